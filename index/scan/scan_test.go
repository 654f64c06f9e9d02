package scan

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"duckdb-paimon-go/index/indextest"
	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/read"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t testing.TB, path string, options ...string) *table.Table {
	given := map[string]string{}
	for _, option := range options {
		name, value, _ := strings.Cut(option, "=")
		given[name] = value
	}
	return must(table.Open(t.Context(), paimontest.Env(t), catalog.At(path), given, time.UTC))
}

// A case is "table NAME [OPTION=VALUE]", then lines of "where|fast FILTER", "top COLUMN asc|desc LIMIT" and "indexes".
func TestPlans(t *testing.T) {
	indextest.RunCases(t, "testdata/plans.txt", func(t *testing.T, input []string) string {
		header := strings.Fields(input[0])
		tbl := open(t, paimontest.Table(header[1]), header[2:]...)
		var out strings.Builder
		line := func(text string, notes []string) {
			out.WriteString(strings.Join(slices.Insert(notes, 0, text), "\n  ") + "\n")
		}
		for _, command := range input[1:] {
			env, words, fields := paimontest.Env(t), strings.Fields(command), tbl.Schema.Fields
			var o Options
			switch words[0] {
			case "indexes":
				for _, info := range must(Coverage(t.Context(), env, tbl)) {
					line(fmt.Sprintf("%s %v: %d of %d rows", info.Type, info.Columns, info.RowsCovered, info.RowsTotal), info.Reasons)
				}
				continue
			case "top":
				o.Top = &Top{Field: fields[types.IndexOfName(fields, words[1])].ID, Descending: words[2] == "desc", Limit: int64(must(strconv.Atoi(words[3])))}
			default:
				o = Options{Filter: indextest.Filter(t, command[len(words[0]):], fields), Fast: words[0] == "fast"}
			}
			var rows int64
			for _, s := range must(Plan(t.Context(), env, tbl, o)).Splits {
				rows += must(read.Live(t.Context(), env, &s)).Count()
			}
			text, report := fmt.Sprint(rows, " rows"), env.Stats.Report()
			if report.Indexes != nil {
				text += " by " + strings.Join(report.Indexes, ", ")
			}
			line(text, report.Notes)
		}
		return out.String()
	})
}

type row = []types.Value

// rowsOf reads what a plan selects and keeps the rows that pass the filter, as the host does.
func rowsOf(t *testing.T, env *query.Env, tbl *table.Table, o Options) (rows []row) {
	fields := tbl.Schema.Fields
	reader := read.New(env, fields, nil)
	for _, unit := range reader.Units(must(Plan(t.Context(), env, tbl, o)).Splits) {
		stream := must(reader.Open(t.Context(), unit))
		defer stream.Close()
		for {
			batch, err := stream.Next(t.Context())
			if errors.Is(err, io.EOF) {
				break
			}
			for i := range must(batch, err).Rows {
				if o.Filter.Matches(func(id int) (types.Value, bool) {
					return column.ValueAt(batch.Columns[types.IndexOf(fields, id)], i), true
				}) {
					values := make(row, len(fields))
					for c := range values {
						values[c] = column.ValueAt(batch.Columns[c], i)
					}
					rows = append(rows, values)
				}
			}
			batch.Release()
		}
	}
	return rows
}

// randomFilter takes its values from one row, so that most filters match something.
func randomFilter(r *rand.Rand, fields []types.Field, sample row, depth int) *predicate.P {
	if depth > 0 && r.IntN(3) > 0 {
		combine := []func(...*predicate.P) *predicate.P{predicate.And, predicate.And, predicate.Or}[r.IntN(3)]
		return combine(randomFilter(r, fields, sample, depth-1), randomFilter(r, fields, sample, depth-1))
	}
	at := r.IntN(len(fields))
	if sample[at].IsNull() {
		return predicate.Leaf(predicate.IsNull, fields[at].ID)
	}
	ops := []predicate.Op{predicate.In, predicate.In, predicate.In, predicate.In, predicate.NotIn, predicate.Less, predicate.GreaterEq}
	return predicate.Leaf(ops[r.IntN(len(ops))], fields[at].ID, sample[at])
}

// damagedCopy returns a copy of a table in which every other index file is missing, cut short or overwritten.
func damagedCopy(t *testing.T, name string, r *rand.Rand) *table.Table {
	tbl, n := open(t, paimontest.CopyTable(t, name)), 0
	paths := must(filepath.Glob(filepath.Join(tbl.Path, "bucket-*", "*.index")))
	for _, b := range must(plan.Buckets(t.Context(), paimontest.Env(t), tbl)) {
		for _, ix := range b.Indexes {
			paths = append(paths, ix.Path)
		}
	}
	for _, path := range paths {
		var err error
		switch size := must(os.Stat(path)).Size(); n % 6 {
		case 0:
			err = os.Truncate(path, r.Int64N(size))
		case 2:
			err = os.Remove(path)
		case 4:
			err = os.WriteFile(path, make([]byte, size), 0o644)
		}
		n = must(n+1, err)
	}
	return tbl
}

func TestIndexesNeverChangeTheRows(t *testing.T) {
	for seed, name := range []string{
		"btree-float-keys", "btree-stale-after-update", "composite-competing", "bitmap-global",
		"pk-mixed-and-or", "pk-btree-inactive-sources", "file-bitmap-versions",
	} {
		t.Run(name, func(t *testing.T) {
			r := rand.New(rand.NewPCG(uint64(seed), 0))
			sound, damaged := open(t, paimontest.Table(name)), damagedCopy(t, name, r)
			soundEnv, damagedEnv, fields := paimontest.Env(t), paimontest.Env(t), sound.Schema.Fields
			all := rowsOf(t, soundEnv, sound, Options{NoIndexes: true})
			for range 8 {
				filter := randomFilter(r, fields[1:], all[r.IntN(len(all))][1:], 2)
				want := rowsOf(t, soundEnv, sound, Options{Filter: filter, NoIndexes: true})
				for tbl, env := range map[*table.Table]*query.Env{sound: soundEnv, damaged: damagedEnv} {
					if got := rowsOf(t, env, tbl, Options{Filter: filter}); !slices.EqualFunc(got, want, slices.Equal) {
						t.Errorf("%v in %s: %d rows, but %d without indexes", filter, tbl.Path, len(got), len(want))
					}
				}
			}
			if used, notes := soundEnv.Stats.Report().Indexes, damagedEnv.Stats.Report().Notes; used == nil || !strings.Contains(fmt.Sprint(notes), damaged.Path) {
				t.Errorf("the filters used the indexes %v, and the damage left the notes %v", used, notes)
			}
		})
	}
}

// Both tables have deleted rows that their indexes still list, and rows that no index covers.
func TestTopKeepsTheFirstRows(t *testing.T) {
	for _, name := range []string{"pk-mixed-and-or", "pk-btree-inactive-sources"} {
		tbl, env := open(t, paimontest.Table(name)), paimontest.Env(t)
		all := rowsOf(t, env, tbl, Options{})
		for _, limit := range []int{1, 55, 500} {
			for _, sign := range []int{1, -1} {
				first := func(rows []row) []row {
					slices.SortFunc(rows, func(a, b row) int {
						return sign * slices.CompareFunc(row{a[1], a[0]}, row{b[1], b[0]}, types.Compare)
					})
					return rows[:min(limit, len(rows))]
				}
				kept := rowsOf(t, env, tbl, Options{Top: &Top{Field: tbl.Schema.Fields[1].ID, Descending: sign < 0, Limit: int64(limit)}})
				if !slices.EqualFunc(first(kept), first(all), slices.Equal) || len(kept) > len(all)/2 {
					t.Errorf("%s, limit %d, order %d: the %d rows kept are too many or the wrong ones", name, limit, sign, len(kept))
				}
			}
		}
	}
}

func TestCoverageShowsDamagedFiles(t *testing.T) {
	tbl := damagedCopy(t, "btree-single-and-composite", rand.New(rand.NewPCG(0, 0)))
	infos := must(Coverage(t.Context(), paimontest.Env(t), tbl))
	damaged := slices.DeleteFunc(slices.Clone(infos), func(i IndexInfo) bool { return i.RowsCovered == i.RowsTotal })
	if len(damaged) != 1 || damaged[0].RowsCovered != 0 || damaged[0].Files != 1 || !strings.Contains(damaged[0].Reasons[0], "is corrupt") {
		t.Errorf("got %+v", infos)
	}
}

func BenchmarkWarmLookup(b *testing.B) {
	for name, text := range map[string]string{
		"demo-orders": "customer_id = 1042", "btree-single-and-composite": "category = 'cat-7' and item_number = 42",
	} {
		tbl, env := open(b, paimontest.Table(name)), paimontest.Env(b)
		o := Options{Filter: indextest.Filter(b, text, tbl.Schema.Fields)}
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(Plan(b.Context(), env, tbl, o))
			}
		})
	}
}
