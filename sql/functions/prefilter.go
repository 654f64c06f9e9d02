package functions

import (
	"errors"
	"slices"
	"sync/atomic"

	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/vectorsearch/stored"
)

// A search of any kind gets its WHERE in two parts. What names only the table's columns is Request.Exact, and decides
// which rows are eligible. For the rest, the shell starts the call once more, with the same Request.Exact, and asks for
// rowNumberField. That run lists the eligible rows, DuckDB tests them, and each query of the search comes with the
// numbers of those that passed. extension/search/row_set_plan.hpp has the other side.
var rowNumberField = types.Field{ID: -103, Name: "__paimon_row_number", Type: types.Of(types.BigInt)}

// searchColumns returns the columns of a search: the table's, those that it computes, and last the row number, which
// the shell hides.
func searchColumns(columns []Column, in Input, isComputed func(types.Field) bool) []Column {
	for i := range columns {
		columns[i].Prefilter = !isComputed(columns[i].Field) && optional(in.Args, "prefilter", true)
	}
	return append(columns, Column{Field: rowNumberField, Virtual: true})
}

// sharedRows gives the runs of one call the same eligible rows, and so the same numbers.
type sharedRows struct {
	rows atomic.Pointer[stored.Eligible]
}

// get returns the rows, which the first run finds. No run waits for another, which may need its thread.
func (s *sharedRows) get(request Request, find func() (*stored.Eligible, error)) (*stored.Eligible, error) {
	if !request.SharesRows() {
		return find()
	}
	if s.rows.Load() == nil {
		rows, err := find()
		if err != nil {
			return nil, err
		}
		s.rows.CompareAndSwap(nil, rows)
	}
	return s.rows.Load(), nil
}

// SharesRows reports whether a run of a search leaves its rows to other runs, or takes theirs.
func (r Request) SharesRows() bool { return r.PerInput || r.listsRows() }

// listsRows reports whether a request to a search is for its eligible rows.
func (r Request) listsRows() bool { return types.IndexOf(r.Fields, rowNumberField.ID) >= 0 }

func listRows(env *query.Env, rows *stored.Eligible, request Request) *Source {
	at := types.IndexOf(request.Fields, rowNumberField.ID)
	units, open := rows.Scan(env, slices.Delete(slices.Clone(request.Fields), at, at+1), at)
	return &Source{Units: units, Open: open}
}

var errSearchInput = errors.New("the shell sent a malformed input to a search")

// searchInput decodes what Source.OpenFor is given: ((argument ...) ([only]) (except ...)). A set of no rows may be NULL.
func searchInput(input any) (arguments []any, subset stored.Subset, _ error) {
	items, _ := input.([]any)
	if len(items) != 3 {
		return nil, subset, errSearchInput
	}
	only, _ := items[1].([]any)
	except, _ := items[2].([]any)
	numbers := func(set any) stored.Numbers {
		encoded, _ := set.(string)
		return stored.Numbers(encoded)
	}
	if len(only) > 0 {
		subset.Only = new(numbers(only[0]))
	}
	for _, set := range except {
		rows, err := numbers(set).Decode()
		if err != nil {
			return nil, subset, err
		}
		subset.Except = rowset.Union(subset.Except, rows)
	}
	arguments, _ = items[0].([]any)
	return arguments, subset, nil
}
