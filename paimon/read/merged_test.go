package read

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

func loadMerged(t *testing.T, name string) *fixture {
	f := loadCase(t, name)
	f.splits = must(plan.Scan(t.Context(), f.env, f.table, plan.Options{})).Splits
	return f
}

func loadDiff(t *testing.T) *fixture {
	f := &fixture{TB: t, env: paimontest.Env(t)}
	changes := must(table.OpenChanges(t.Context(), f.env, catalog.At(paimontest.Table("changes-pk-delta-and-diff")),
		map[string]string{"incremental-between": "before,after"}, time.UTC))
	f.table, f.splits = changes.Table, must(plan.Changes(t.Context(), f.env, changes, nil)).Splits
	return f
}

func TestMergedSystemFields(t *testing.T) {
	f := loadMerged(t, "pk-upsert")
	older, newer := f.splits[0].Files[0], f.splits[0].Files[1]
	if older.MinSequence > newer.MinSequence {
		older, newer = newer, older
	}
	f.expect("v _POSITION rowkind filename id", "new 0 +I "+newer.Path+" 1", "two 1 +I "+older.Path+" 2")
	f.expect("", "", "")
	f.splits[0].Rows = rowset.Of(1)
	f.expect("_POSITION v", "1 two")
}

func TestValueFilterRevivesNoOldVersion(t *testing.T) {
	f := loadMerged(t, "pk-upsert")
	got, err := f.read("id v", predicate.Leaf(predicate.In, f.fields("v")[0].ID, types.BytesValue("old")))
	if err != nil || slices.Contains(got, "1 old") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestDiffOfTwoTags(t *testing.T) {
	got, err := loadDiff(t).read("id rowkind v", nil)
	slices.Sort(got)
	if want := []string{"1 +U AA", "2 -D b", "4 -D d", "5 +I e", "6 +I f"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestPartsOfAMergeMakeTheWhole(t *testing.T) {
	lone := loadMerged(t, "pk-nullable-key")
	for i := range lone.splits {
		lone.splits[i].Kind, lone.splits[i].Runs = plan.Merge, [][]*plan.File{lone.splits[i].Files}
	}
	for _, f := range []*fixture{
		loadMerged(t, "pk-nullable-key"), loadMerged(t, "bucket-key-types"), loadMerged(t, "aggregation-retractions"), loadDiff(t), lone,
	} {
		r := New(f.env, f.table.Schema.Fields, nil)
		whole := must(f.drain(r, r.Units(f.splits)))
		for parts := 2; parts <= 4; parts++ {
			var units []Unit
			for i := range f.splits {
				for part := range parts {
					units = append(units, Unit{Split: &f.splits[i], Part: part, Parts: parts})
				}
			}
			if got := must(f.drain(r, units)); len(got) == 0 || !slices.Equal(got, whole) {
				t.Errorf("%s in %d parts:\n%s\nwant\n%s", f.table.Path, parts, strings.Join(got, "\n"), strings.Join(whole, "\n"))
			}
		}
	}
}

func TestLargeMergeIsCutUnlessThatCannotHelp(t *testing.T) {
	f := loadMerged(t, "pk-upsert")
	id := f.fields("id")[0].ID
	units := func(names, suffix string, filter *predicate.P) int {
		s := f.splits[0]
		file := &plan.File{DataFile: &manifest.DataFile{Name: "data" + suffix, Rows: 1 << 20}}
		s.Runs = [][]*plan.File{{file}, {file}}
		return len(New(f.env, f.fields(names), filter).Units([]plan.Split{s}))
	}
	got := []int{
		units("v", ".parquet", nil),
		units("v", ".avro", nil),
		units("_POSITION", ".parquet", nil),
		units("v", ".parquet", predicate.Leaf(predicate.In, id, types.IntValue(1))),
	}
	if want := []int{2 * f.env.Threads, 1, 1, 1}; !slices.Equal(got, want) {
		t.Errorf("got %v units, want %v", got, want)
	}
}

func TestKeyBoundsPassTheirRange(t *testing.T) {
	keys := []types.Field{{ID: 0, Type: types.Of(types.Int)}, {ID: 1, Type: types.Of(types.Int)}}
	key := rapid.SliceOfN(rapid.SampledFrom([]types.Value{{}, types.IntValue(1), types.IntValue(2), types.IntValue(3)}), 2, 2)
	rapid.Check(t, func(t *rapid.T) {
		bound, row := key.Draw(t, "bound"), key.Draw(t, "row")
		value := func(field int) (types.Value, bool) { return row[field], true }
		order := slices.CompareFunc(row, bound, types.CompareTotal)
		if order >= 0 && !atLeast(keys, bound).Matches(value) || (order <= 0) != atMost(keys, bound, true).Matches(value) {
			t.Fatalf("%v is wrongly placed against %v", row, bound)
		}
	})
}
