package plan_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/manifest/manifesttest"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

type (
	options    = map[string]string
	definition = manifesttest.Definition
)

var newTable, ints, deleting = manifesttest.New, manifesttest.Ints, manifesttest.Deleting

func scan(t testing.TB, env *query.Env, dir string, given options, o plan.Options) (*plan.Plan, error) {
	opened, err := table.Open(t.Context(), env, catalog.At(dir), given, nil)
	if err != nil {
		return nil, err
	}
	return plan.Scan(t.Context(), env, opened, o)
}

func names(files []*plan.File, separator string) string {
	var all []string
	for _, f := range files {
		all = append(all, f.Name)
	}
	return strings.Join(all, separator)
}

func runNames(runs [][]*plan.File) string {
	var all []string
	for _, run := range runs {
		all = append(all, names(run, ","))
	}
	return strings.Join(all, " | ")
}

// show spells a plan as in "a b+c[{0 5}] merge(d,e | f) diff(g -> h)", with rows only where they are narrowed.
func show(p *plan.Plan, err error) string {
	if err != nil {
		return err.Error()
	}
	var all []string
	for _, s := range p.Splits {
		text := names(s.Files, "+")
		switch {
		case s.Kind == plan.Merge:
			text = "merge(" + runNames(s.Runs) + ")"
		case s.Kind == plan.Diff:
			text = "diff(" + runNames(s.Before) + " -> " + runNames(s.Runs) + ")"
		case s.Rows.Count() != s.Files[0].Rows:
			text += fmt.Sprint(s.Rows)
		}
		all = append(all, text)
	}
	return strings.Join(all, " ")
}

func expectPlan(t *testing.T, w *manifesttest.Table, filter *predicate.P, want string) {
	t.Helper()
	if got := show(scan(t, paimontest.Env(t), w.Dir, nil, plan.Options{Filter: filter})); got != want {
		t.Errorf("where %v under %v: got %q, want %q", filter, w.Schema.Config.Options, got, want)
	}
}

func test(op predicate.Op, field int, numbers ...int) *predicate.P {
	return predicate.Leaf(op, field, ints(numbers...)...)
}

func is(field int, numbers ...int) *predicate.P { return test(predicate.In, field, numbers...) }

func atLevel(level int, e manifest.Entry) manifest.Entry {
	e.File.Level = level
	return e
}

func keyedTable(t testing.TB, stored options) *manifesttest.Table {
	return newTable(t, definition{Columns: "k INT, v INT", Primary: []string{"k"}, Options: stored})
}

func TestSectionsAndWhatMayPruneThem(t *testing.T) {
	for _, engine := range []string{"deduplicate", "aggregation"} {
		w := keyedTable(t, options{"merge-engine": engine})
		retracting, old := w.File("retracting", ints(30, 7)), w.File("old", ints(40, 7))
		retracting.File.DeleteRows, old.File.DeleteRows = 1, manifest.Unknown
		w.Commit(snapshot.Append, w.File("alone", ints(20, 1)), retracting, old, w.File("touching", ints(9, 3), ints(12, 3)),
			atLevel(5, w.File("a", ints(1, 1), ints(4, 1))), atLevel(5, w.File("b", ints(5, 1), ints(9, 1))), w.File("c", ints(3, 2), ints(6, 2)))

		const section = "merge(a,b | c,touching)"
		expectPlan(t, w, nil, section+" alone merge(retracting) merge(old)")
		expectPlan(t, w, is(0, 2), "a")
		expectPlan(t, w, is(0, 4), "merge(a | c)")
		expectPlan(t, w, is(1, 1), section+" alone")
		expectPlan(t, w, predicate.Or(is(0, 2), is(1, 2)), section)
		expectPlan(t, w, is(1, 4), map[string]string{"aggregation": section}[engine])
	}
}

func TestLevels(t *testing.T) {
	for _, c := range []struct {
		stored options
		want   string
		hidden bool
	}{
		{nil, "merge(new | mid | old)", false},
		{options{"deletion-vectors.enabled": "true"}, "mid old", true},
		{options{"merge-engine": "first-row"}, "mid old", true},
		{options{"deletion-vectors.enabled": "true", "deletion-vectors.merge-on-read": "true"}, "merge(new | mid | old)", false},
	} {
		w := keyedTable(t, c.stored)
		w.Commit(snapshot.Append, w.File("new", ints(1, 3), ints(2, 3)), atLevel(1, w.File("mid", ints(1, 2), ints(3, 2))),
			atLevel(5, w.File("old", ints(1, 1), ints(4, 1))))
		env := paimontest.Env(t)
		if got := show(scan(t, env, w.Dir, nil, plan.Options{Unmerged: true})); got != "new mid old" || len(env.Stats.Report().Notes) > 0 {
			t.Errorf("%v, unmerged: got %q, %v", c.stored, got, env.Stats.Report().Notes)
		}
		got := show(scan(t, env, w.Dir, nil, plan.Options{}))
		if notes := fmt.Sprint(env.Stats.Report().Notes); got != c.want || strings.Contains(notes, "2 committed rows") != c.hidden {
			t.Errorf("%v: got %q, %s", c.stored, got, notes)
		}
	}
}

func TestUnmergeableFilesAreHiddenOrRefused(t *testing.T) {
	postponing := keyedTable(t, options{"bucket": "-2"})
	waiting := postponing.File("waiting", ints(1, 2))
	waiting.Bucket = -2
	postponing.Commit(snapshot.Append, waiting, atLevel(1, postponing.File("placed", ints(1, 1))))
	clustered := keyedTable(t, options{"pk-clustering-override": "true", "deletion-vectors.enabled": "true"})
	clustered.Commit(snapshot.Append, clustered.File("waiting", ints(1, 2)), atLevel(1, clustered.File("placed", ints(1, 1))))

	for w, option := range map[*manifesttest.Table]string{postponing: "postpone.merge-on-read", clustered: "deletion-vectors.merge-on-read"} {
		expectPlan(t, w, nil, "placed")
		if _, err := scan(t, paimontest.Env(t), w.Dir, options{option: "true"}, plan.Options{}); !errors.Is(err, fault.ErrUnsupported) {
			t.Errorf("%s: got %v", option, err)
		}
	}
}

func TestClusteredFilesLoseTheirRetractionsOneByOne(t *testing.T) {
	w := keyedTable(t, options{"pk-clustering-override": "true", "deletion-vectors.enabled": "true"})
	retracting := w.File("retracting", ints(9, 1), ints(2, 2))
	retracting.File.DeleteRows = 1
	w.Commit(snapshot.Append, atLevel(1, w.File("plain", ints(5, 1), ints(1, 2))), atLevel(1, retracting))
	p, err := scan(t, paimontest.Env(t), w.Dir, nil, plan.Options{})
	if err != nil || len(p.Splits) != 2 || p.Splits[0].Kind != plan.Raw || p.Splits[1].Kind != plan.Merge || runNames(p.Splits[1].Runs) != "retracting" {
		t.Errorf("got %s", show(p, err))
	}
}

func TestStatisticsFollowFieldIDsAndTypes(t *testing.T) {
	w := newTable(t, definition{Columns: "a INT, b BIGINT, c INT"})
	dense, bare := w.File("dense", ints(1, 300, 5)), w.File("bare", ints(1, 300, 5))
	dense.File.ValueStatsCols, dense.File.ValueStats = []string{"c"}, manifesttest.Stats(w.Schema.Fields[2:], [][]types.Value{ints(5)})
	bare.File.ValueStatsCols, bare.File.ValueStats = []string{}, manifesttest.Stats(nil, nil)
	w.Commit(snapshot.Append, w.File("full", ints(1, 300, 5)), dense, bare)
	w.Alter(definition{Columns: "c BIGINT, b TINYINT, a INT, added INT"})

	expectPlan(t, w, is(0, 5), "dense bare")
	expectPlan(t, w, is(2, 1), "bare")
	expectPlan(t, w, is(1, 44), "full dense bare") // 300 wraps to 44
	expectPlan(t, w, is(3, 0), "")
	expectPlan(t, w, test(predicate.IsNull, 3), "full dense bare")
}

func TestBoundsThatMislead(t *testing.T) {
	millis := types.TimestampValue
	for _, c := range []struct {
		column         string
		stored, wanted types.Value
		want           string
	}{
		{"CHAR(3)", types.BytesValue("a  "), types.BytesValue("a"), "f.orc"},
		{"TIMESTAMP_LTZ(3)", millis(5, 0), millis(9, 0), "f.orc"},
		{"TIMESTAMP(6)", millis(5, 0), millis(5, 7000), "f.orc"},
		{"TIMESTAMP(6)", millis(5, 0), millis(6, 0), ""},
		{"TIMESTAMP_LTZ(9)", millis(5, 1500), millis(5, 1000), "f.orc f.parquet"},
		{"DOUBLE", types.FloatValue(math.NaN()), types.FloatValue(1), "f.orc f.parquet"},
		{"DOUBLE", types.FloatValue(1), types.FloatValue(math.NaN()), "f.orc f.parquet"},
	} {
		w := newTable(t, definition{Columns: "c " + c.column})
		w.Commit(snapshot.Append, w.File("f.orc", []types.Value{c.stored}), w.File("f.parquet", []types.Value{c.stored}))
		expectPlan(t, w, predicate.Leaf(predicate.In, 0, c.wanted), c.want)
	}
}

func TestBucketsFollowEachEntrysTotal(t *testing.T) {
	d := definition{Columns: "p INT, k INT", Partition: []string{"p"}, Options: options{"bucket": "2", "bucket-key": "k", "bucket-function.type": "mod"}}
	w := newTable(t, d)
	var entries []manifest.Entry
	for partition, total := range []int{2, 4} {
		for number := range total {
			e := w.File(fmt.Sprintf("%d-of-%d", number, total), ints(partition, 0), ints(partition, 99))
			e.Bucket, e.TotalBuckets = number, total
			entries = append(entries, e)
		}
	}
	w.Commit(snapshot.Append, entries...)
	expectPlan(t, w, is(1, 7), "1-of-2 3-of-4")
	if got := show(scan(t, paimontest.Env(t), w.Dir, options{"scan.bucket": "1"}, plan.Options{})); got != "1-of-2 1-of-4" {
		t.Errorf("scan.bucket: got %q", got)
	}

	d.Columns = "p INT, k BIGINT"
	w.Alter(d)
	w.Commit("COMPACT", w.File("retyped", ints(0, 7)))
	expectPlan(t, w, is(1, 7), "retyped 1-of-2 3-of-4")
}

func evolvingFile(w *manifesttest.Table, name string, sequence, firstRow int64, columns []string, rows ...[]types.Value) manifest.Entry {
	e := w.File(name, rows...)
	e.File.MaxSequence, e.File.FirstRowID, e.File.WriteCols = sequence, firstRow, columns
	if columns != nil {
		i := types.IndexOfName(w.Schema.Fields, columns[0])
		e.File.ValueStats = manifesttest.Stats(w.Schema.Fields[i:i+1], [][]types.Value{rows[0][i : i+1], rows[len(rows)-1][i : i+1]})
	}
	return e
}

func TestDataEvolution(t *testing.T) {
	w := newTable(t, definition{Columns: "a INT, b INT, c INT", Options: options{"row-tracking.enabled": "true", "data-evolution.enabled": "true"}})
	w.Commit(snapshot.Append,
		evolvingFile(w, "later", 2, 2, []string{"a"}, ints(3, 0, 0), ints(4, 0, 0)),
		evolvingFile(w, "part.blob", 4, 1, []string{"c"}, ints(0, 0, 0)),
		evolvingFile(w, "update", 3, 0, []string{"b"}, ints(0, 50, 0), ints(0, 51, 0)),
		evolvingFile(w, "base", 1, 0, nil, ints(1, 10, 0), ints(2, 11, 0)))

	const group = "base+update+part.blob"
	id := types.RowID.ID
	expectPlan(t, w, nil, group+" later")
	expectPlan(t, w, is(1, 10), "")
	expectPlan(t, w, predicate.And(is(0, 1), is(1, 50)), group)
	expectPlan(t, w, test(predicate.IsNull, 1), "later")
	expectPlan(t, w, is(2, 9), group)
	expectPlan(t, w, is(id, -1, 1, 2, 9), group+"[{1 2}] later[{0 1}]")
	expectPlan(t, w, predicate.And(test(predicate.Greater, id, 1), test(predicate.NotIn, id, 2)), "later[{1 2}]")
	expectPlan(t, w, predicate.Or(test(predicate.Less, id, 1), test(predicate.GreaterEq, id, 3)), group+"[{0 1}] later[{1 2}]")
	expectPlan(t, w, predicate.Or(is(id, 3), is(0, 4)), "later")

	w.Commit(snapshot.Append, evolvingFile(w, "astride", 5, 1, []string{"b"}, ints(0, 0, 0), ints(0, 0, 0)))
	if _, err := scan(t, paimontest.Env(t), w.Dir, nil, plan.Options{}); !errors.Is(err, fault.ErrCorrupt) {
		t.Errorf("files that do not line up: got %v", err)
	}
}

func TestStoredRowIDsAreNotNarrowed(t *testing.T) {
	w := newTable(t, definition{Columns: "a INT", Options: options{"row-tracking.enabled": "true"}})
	rewritten := evolvingFile(w, "rewritten", 1, 10, nil, ints(1), ints(2))
	rewritten.File.WriteCols = []string{"a", "_ROW_ID"}
	w.Commit(snapshot.Append, w.File("compacted", ints(1), ints(2)), rewritten, evolvingFile(w, "fresh", 1, 0, nil, ints(1), ints(2)))
	expectPlan(t, w, is(types.RowID.ID, 1), "compacted rewritten fresh[{1 2}]")
}

func TestPaths(t *testing.T) {
	w := newTable(t, definition{Columns: "`a/b` STRING, d DATE", Partition: []string{"a/b", "d"}, Options: options{"data-file.path-directory": "data"}})
	outside := w.File("f", []types.Value{types.BytesValue("z"), {}})
	outside.File.ExternalPath = "FILE:/elsewhere/f"
	w.Commit(snapshot.Append, outside,
		w.File("f", []types.Value{types.BytesValue("x=é +%\n"), types.IntValue(19723)}),
		w.File("f", []types.Value{types.BytesValue("y\xe4"), {}}),
		w.File("f", []types.Value{types.BytesValue(" \t"), {}}))
	p, err := scan(t, paimontest.Env(t), w.Dir, nil, plan.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range p.Splits {
		got = append(got, strings.TrimPrefix(s.Files[0].Path, w.Dir), strings.TrimPrefix(s.Files[0].OtherPath, w.Dir))
	}
	want := []string{
		"/data/a%2Fb=__DEFAULT_PARTITION__/d=__DEFAULT_PARTITION__/bucket-0/f", "",
		"/data/a%2Fb=x%3Dé +%25%0A/d=19723/bucket-0/f", "/data/a%2Fb=x%3Dé +%25%0A/d=2024-01-01/bucket-0/f",
		"/data/a%2Fb=y\uFFFD/d=__DEFAULT_PARTITION__/bucket-0/f", "",
		"/elsewhere/f", "",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestFallbackIsDecidedBeforeFiltering(t *testing.T) {
	p, err := scan(t, paimontest.Env(t), paimontest.Table("travel-fallback-branch"), nil,
		plan.Options{Filter: predicate.Leaf(predicate.In, 2, types.BytesValue("stream"))})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range p.Splits {
		if s.Table.Branch != "main" {
			got = append(got, s.Table.Branch+s.Bucket.Partition[0].Bytes())
		}
	}
	if want := []string{"stream03", "stream04"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCount(t *testing.T) {
	for name, want := range map[string]int64{
		"dv-append-64": 50, "evolution-column-updates": 3013, "travel-fallback-branch": 4, "empty-no-snapshot": 0, "first-row": 3, "pk-upsert": -1,
	} {
		env := paimontest.Env(t)
		opened, err := table.Open(t.Context(), env, catalog.At(paimontest.Table(name)), nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got, known, err := plan.Count(t.Context(), env, opened); err != nil || known != (want >= 0) || known && got != want {
			t.Errorf("%s: got %d, %v, %v; want %d", name, got, known, err, want)
		}
	}
}

func TestOnlyNeededManifestsAreRead(t *testing.T) {
	w := newTable(t, definition{Columns: "day INT", Partition: []string{"day"}})
	for day := range 10 {
		w.Commit(snapshot.Append, w.File(fmt.Sprint("f", day), ints(day)))
	}
	env := paimontest.Env(t)
	expectReads := func(filter *predicate.P, splits int, manifests int64) {
		t.Helper()
		opened, err := table.Open(t.Context(), env, catalog.At(w.Dir), nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		const requestsPerFile = 2
		before := env.Stats.Report().Requests
		p, err := plan.Scan(t.Context(), env, opened, plan.Options{Filter: filter})
		if read := (env.Stats.Report().Requests - before) / requestsPerFile; err != nil || len(p.Splits) != splits || read != manifests {
			t.Errorf("where %v: got %q from %d files, want %d splits from %d", filter, show(p, err), read, splits, manifests)
		}
	}
	const lists = 2
	expectReads(is(0, 3), 1, lists+1)
	expectReads(is(0, 3), 1, 0)
	expectReads(nil, 10, 9)
	expectReads(is(0, 4), 1, 0)
	w.Commit(snapshot.Overwrite, deleting(w.File("f3", ints(3))))
	expectReads(is(0, 3), 0, lists+1)
	expectReads(nil, 9, 0)

	// A large part is read alone at first. The next query gets the whole, which serves all later ones.
	env = paimontest.Env(t)
	expectReads(test(predicate.GreaterEq, 0, 5), 5, lists+5)
	expectReads(test(predicate.GreaterEq, 0, 4), 6, 6)
	expectReads(nil, 9, 0)
}

func TestMissingOldSchemaFailsTheScan(t *testing.T) {
	w := newTable(t, definition{Columns: "a INT"})
	w.Commit(snapshot.Append, w.File("f", ints(1)))
	w.Alter(definition{Columns: "a INT, b INT"})
	w.Commit(snapshot.Append)
	if err := os.Remove(w.Dir + "/schema/schema-0"); err != nil {
		t.Fatal(err)
	}
	if got := show(scan(t, paimontest.Env(t), w.Dir, nil, plan.Options{Filter: is(0, 1)})); !strings.Contains(got, "schema-0") {
		t.Errorf("got %q", got)
	}
}

func TestLostIndexManifestMattersOnlyToDeletionVectors(t *testing.T) {
	for _, vectors := range []bool{false, true} {
		w, env := newTable(t, definition{Columns: "a INT", Options: options{"deletion-vectors.enabled": fmt.Sprint(vectors)}}), paimontest.Env(t)
		w.Snapshot.IndexManifest = "index-manifest-lost"
		w.Commit(snapshot.Append, w.File("f", ints(1)))
		p, err := scan(t, env, w.Dir, nil, plan.Options{})
		told := fmt.Sprint(err, env.Stats.Report().Notes)
		if (show(p, err) == "f") == vectors || !strings.Contains(told, "index-manifest-lost") {
			t.Errorf("with deletion vectors %v: got %q, %s", vectors, show(p, err), told)
		}
	}
}
