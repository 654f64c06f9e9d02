package functions

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"duckdb-paimon-go/index/fulltext/analyzer"
	"duckdb-paimon-go/index/fulltext/dsl"
	"duckdb-paimon-go/index/scan"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/textsearch"
	"duckdb-paimon-go/vectorsearch/stored"
	"duckdb-paimon-go/vectorsearch/topk"
)

var textParams = []Param{{"scoring", sqlText}}

func textSearchFunction() Function {
	required := []Param{{"table", sqlText}, {"column", sqlText}, {"query", sqlTextQuery}}
	return Function{
		Name:        "paimon_full_text_search",
		Description: "Returns the k rows of an Apache Paimon table whose text best matches some words, best first, with their _score.",
		Example:     "FROM paimon_full_text_search('warehouse/shop.db/products', 'name', 'wireless speaker', 10) WHERE in_stock",
		Forms:       [][]Param{required, append(slices.Clone(required), Param{"k", sqlInteger})},
		Named:       slices.Concat(textParams, searchParams),
		Lateral:     []string{"query"},
		Bind:        bindTextSearch,
	}
}

func bindTextSearch(ctx context.Context, env *query.Env, in Input) (*Call, error) {
	k, err := in.Args.positive("k", defaultK)
	if err != nil {
		return nil, err
	}
	r, err := bindTextRoute(ctx, env, in, "column")
	if err != nil {
		return nil, err
	}
	columns := withVirtual(visible(append(in.shown(r.table.Schema.Fields), rankingField)...), append(rowFields(r.table), scoreField)...)
	rankBy(columns, rankingField, Descending)
	rankBy(columns, scoreField, Descending)
	return &Call{
		Columns:       searchColumns(columns, in, isComputed),
		EstimatedRows: min(int64(k), estimatedRows(r.table)), Table: r.table,
		Facts:      append(tableFacts(r.table), Fact{"Search", fmt.Sprintf("%d best by %s", k, r.options.Column.Name)}, r.fact()),
		Repeatable: true,
		Start: func(ctx context.Context, env *query.Env, request Request) (*Source, error) {
			rows, searcher, err := r.start(ctx, env, request)
			if err != nil {
				return nil, err
			} else if request.listsRows() {
				return listRows(env, rows, request), nil
			}
			return searchSource(ctx, env, request, searcher, func(ctx context.Context, arguments []any, subset stored.Subset) (found, error) {
				hits, err := r.search(ctx, searcher, arguments, k, subset)
				return found{hits, func(_ types.Field, i int) types.Value { return floatValue(scoreOf(hits[i].Distance)) }}, err
			})
		},
	}, nil
}

// textRoute is a full-text search, alone or as a half of a hybrid one.
type textRoute struct {
	table   *table.Table
	options textsearch.Options
	scan    scan.Options
	query   dsl.Query // nil in a lateral call
	rows    sharedRows
}

// bindTextRoute opens the table. The argument of the given name is the column's.
func bindTextRoute(ctx context.Context, env *query.Env, in Input, columnParam string) (*textRoute, error) {
	r := &textRoute{}
	if err := r.parseOptions(in); err != nil {
		return nil, err
	}
	name, err := in.Args.text(columnParam)
	if err != nil {
		return nil, err
	}
	var given map[string]string
	if in.Args, given, err = takeAnalyzerOptions(in.Args); err != nil {
		return nil, err
	}
	if r.table, err = openTable(ctx, env, in); err != nil {
		return nil, err
	}
	if r.options.Column, err = findColumn(r.table, name); err != nil {
		return nil, err
	}
	if err = textsearch.CheckColumn(r.options.Column); err == nil && !in.Lateral {
		r.query, err = r.parse(in.Args["query"])
	}
	if err == nil {
		r.options.Analysis, err = textsearch.ChooseAnalysis(ctx, env, r.table, r.options.Column, given)
	}
	return r, err
}

func (r *textRoute) parseOptions(in Input) (err error) {
	scoring := optional(in.Args, "scoring", "table")
	if r.options.ByFile = strings.EqualFold(scoring, "file"); !r.options.ByFile && !strings.EqualFold(scoring, "table") {
		return fault.Invalid("scoring must be 'table' or 'file', not '%s'", scoring)
	}
	if r.scan.Shard, r.scan.Shards, err = shardOf(in.Args); err != nil {
		return err
	}
	r.options.Memory = in.MemoryLimit / 2
	r.scan.Fast, err = isFast(in.Args)
	r.scan.NoIndexes, r.options.NoIndex, r.options.Fast = !in.UseIndexes, !optional(in.Args, "use_index", true), r.scan.Fast
	return err
}

// takeAnalyzerOptions returns the arguments without those options, and the options without their prefix.
func takeAnalyzerOptions(args Args) (Args, map[string]string, error) {
	options, err := args.Options("options")
	given, others := map[string]string{}, []any{}
	for key, value := range options {
		name, found := strings.CutPrefix(key, config.FullTextPrefix)
		switch {
		case !found:
			others = append(others, []any{key, value})
		case slices.Contains(analyzer.OptionNames(), name):
			given[name] = value
		default:
			return nil, nil, fault.Invalid("there is no option '%s'; after %s come %s", key, config.FullTextPrefix, strings.Join(analyzer.OptionNames(), ", "))
		}
	}
	args = maps.Clone(args)
	args["options"] = others
	return args, given, err
}

// parse reads an argument of type sqlTextQuery.
func (r *textRoute) parse(argument any) (dsl.Query, error) {
	if words, ok := argument.(string); ok {
		return dsl.Words(words)
	}
	items, _ := argument.([]any)
	if len(items) != 1 {
		return nil, fault.Invalid("the query must not be NULL")
	}
	text, _ := items[0].(string)
	q, err := dsl.Parse([]byte(text))
	if err != nil {
		return nil, err
	}
	for _, name := range dsl.Columns(q) {
		// Paimon's library calls the one column of its files "text".
		if name != "text" && !strings.EqualFold(name, r.options.Column.Name) {
			return nil, fault.Invalid("the query names the column %q, but a search has one, here %q", name, r.options.Column.Name)
		}
	}
	return q, nil
}

func (r *textRoute) fact() Fact { return Fact{"Analyzer", r.options.Analysis.String()} }

// start returns the eligible rows and, unless the request is for those, a searcher.
func (r *textRoute) start(ctx context.Context, env *query.Env, request Request) (*stored.Eligible, *textsearch.Searcher, error) {
	scanned, options := r.scan, r.options
	scanned.Filter, options.IsNarrowed = request.Filter, request.Filter != nil || request.Exact != nil || scanned.Shards > 0
	rows, err := r.rows.get(request, func() (*stored.Eligible, error) {
		return textsearch.FindEligible(ctx, env, r.table, scanned, request.Exact)
	})
	if err != nil || request.listsRows() {
		return rows, nil, err
	}
	searcher, err := textsearch.New(ctx, env, r.table, rows, options)
	return rows, searcher, err
}

// search answers the call's query or, in a lateral call, the last of the arguments.
func (r *textRoute) search(ctx context.Context, searcher *textsearch.Searcher, arguments []any, k int, subset stored.Subset) (_ []topk.Hit, err error) {
	q := r.query
	if len(arguments) > 0 {
		argument := arguments[len(arguments)-1]
		if argument == nil {
			return nil, nil // NULL matches nothing
		}
		if q, err = r.parse(argument); err != nil {
			return nil, err
		}
	}
	return searcher.Search(ctx, q, k, subset)
}
