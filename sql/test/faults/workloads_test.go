package faults

import (
	"path/filepath"
	"slices"
	"testing"

	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/sql/expr"
)

// workload is the queries that are put to one fixture.
type workload struct {
	fixture string
	calls   []call
}

func on(fixture string, calls ...call) workload { return workload{fixture, calls} }

func scan(where ...condition) call { return call{function: "paimon_scan", where: where} }

func scanWith(a args) call { return call{function: "paimon_scan", args: a} }

func listing(name string) call { return call{function: "paimon_" + name} }

func changes(start, end any) call {
	return call{function: "paimon_changes", args: args{"start": start, "end": end}}
}

func is(column string, value any) condition {
	if n, ok := value.(int); ok {
		value = int64(n)
	}
	return condition{column, "=", value}
}

// search looks at all of an index and re-ranks plenty, so that it finds what an exact search finds.
func search(dimension int, where ...condition) call {
	vector := make([]any, dimension)
	for i := range vector {
		vector[i] = float64(i*7%5-2) / 3
	}
	return call{function: "paimon_vector_search", where: where, args: args{
		"column": "embedding", "query": vector, "k": int64(3), "nprobe": int64(1000), "l_search": int64(200), "refine_factor": int64(30),
	}}
}

func words(where ...condition) call {
	return call{function: "paimon_full_text_search", where: where, args: args{"column": "body", "query": "lake river table data"}}
}

var count = call{function: "paimon_scan", counts: true}

func workloads(t *testing.T) []workload {
	all := []workload{
		on("hint-stale", scan(), count, listing("snapshots"),
			scanWith(args{"snapshot_from_timestamp": expr.Timestamp{Value: types.TimestampValue(1<<42, 0), Zoned: true}})),
		on("pk-upsert", scan(), scan(is("id", 1)), scanWith(args{"merge": false}), listing("files"), listing("buckets")),
		on("dv-append-32", scan(), count, listing("partitions")),
		on("dv-append-64", scan()),
		on("row-tracking", scan(), scan(is("pt", 1)), listing("manifests")),
		on("travel-tags", scanWith(args{"tag": "v1.0"}), scanWith(args{"snapshot_from_id": int64(5)}), scanWith(args{"version": "5"}),
			listing("tags"), listing("schemas"), listing("options"), listing("consumers")),
		on("travel-fallback-branch", scan(), scanWith(args{"branch": "stream"}), listing("branches"), listing("partitions")),
		on("changes-pk-delta-and-diff", changes(int64(1), int64(4)), changes("before", "after")),
		on("changes-rewrites", changes(int64(1), int64(6)), changes("first", "third")),
		on("changes-producer-input", changes(int64(0), int64(3))),
		on("schema-nested-parquet", scan()),
		on("types-nested-orc", scan()),
		on("types-nested-avro", scan()),
		on("pk-row-json-csv", scan()),
		on("manifest-codecs", scan()),
		on("blob-sidecars", scan()),
		on("evolution-blob-and-vector-files", scan()),
		on("evolution-column-updates", scan(is("id", 2045))),
		on("orc-stripes", scan(is("id", 2048))),
		on("parquet-pages-v2", scan(is("id", 2048))),
		on("btree-single-and-composite", scan(is("serial", 1234)), scan(is("category", "cat-7"), is("item_number", 42)),
			call{function: "paimon_scan", first: "serial"}, call{function: "paimon_scan", first: "id"}, listing("indexes")),
		on("btree-stale-after-update", scan(is("k", 159))),
		on("bitmap-global", scan(is("colour", "colour-of-the-year-40"))),
		on("multivalue-global", scan(condition{"tags", "list_contains", "tag7"})),
		on("pk-mixed-and-or", scan(is("a", 9), is("b", "b16")), listing("indexes")),
		on("file-bloom-filter", scan(is("serial", -7))),
		on("file-bitmap-versions", scan(is("old", "w30")), scan(is("new", "w30"))),
		on("file-range-bitmap", scan(is("n", -14)), scan(condition{"n", ">", int64(191)})),
		on("file-index-types", scan(is("i64", -2))),
		on("pk-no-index-merged", search(3)),
		on("demo-products", search(8, is("brand", "Otterworks"))),
		on("pk-ivf-flat-deletions", search(8)),
		on("ivf-sq-inner-product-partitions", search(9)),
		on("diskann-cosine", search(13)),
		on("full-text-deletions", words(condition{"id", ">", int64(302)})),
		on("full-text-appended", words()),
		on("chain-days", scan()),
	}
	if !*long {
		return all
	}
	all = append(all, on("ivf-pq-l2-opq", search(16)), on("pk-ivf-rq-l2-partitions", search(20)))
	cases, err := filepath.Glob(filepath.Join(paimontest.Root(), "testdata", "*", "case.json"))
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range cases {
		if name := filepath.Base(filepath.Dir(path)); !slices.ContainsFunc(all, func(w workload) bool { return w.fixture == name }) {
			all = append(all, on(name, scan()))
		}
	}
	return all
}

// healthy returns the outcome of a call when nothing fails. Its rows are those without any index, which TestCases in
// package test compares with Java's.
func healthy(t *testing.T, path string, c call) outcome {
	plain, exact := newDatabase(t), c
	if plain.noIndexes = true; c.function == "paimon_vector_search" {
		exact.args = args{"use_index": false, "column": c.args["column"], "query": c.args["query"], "k": c.args["k"]}
	}
	got, want := newDatabase(t).query(&store{}, path, c), plain.query(&store{}, path, exact)
	if got.err != nil || got.answer != want.answer || got.rows == 0 && len(c.where) > 0 {
		t.Fatalf("%v: got %v, and without indexes %v", c, got, want)
	}
	return got
}

// places are the prefixes of a table's path. Remote tables are read ahead, and cached, in other ways.
var places = []string{"", remote}
