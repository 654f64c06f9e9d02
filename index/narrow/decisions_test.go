package narrow_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"duckdb-paimon-go/index/indextest"
	"duckdb-paimon-go/index/narrow"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/types"
)

// digits makes a, b and c the last three digits of the row's number, and its tags a and 10 + b.
func digits(row int64, field int) []types.Value {
	a, b, c := types.IntValue(row%10), types.IntValue(row/10%10), types.IntValue(row/100%10)
	return [][]types.Value{{types.IntValue(row)}, {a}, {b}, {c}, {{}}, {{}}, {a, types.IntValue(10 + b.Int())}}[field]
}

// The commands of a case are:
//
//	evolving|keyed FILES ROWS-PER-FILE [large]
//	option KEY VALUE
//	btree|bitmap|multivalue COLUMNS FIRST-FILE LAST-FILE [FAULT]
//	promoted|merged|replaced FILE
//	where|fast FILTER
//	top COLUMN asc|desc LIMIT
func TestDecisions(t *testing.T) {
	for _, path := range []string{"testdata/evolving.txt", "testdata/keyed.txt", "testdata/cost.txt"} {
		indextest.RunCases(t, path, decide)
	}
}

func decide(t *testing.T, input []string) string {
	var x *fixture
	var merged []int
	var out strings.Builder
	for _, line := range input {
		words := strings.Fields(line)
		number := func(i int) int {
			n, err := strconv.Atoi(words[i])
			if err != nil {
				t.Fatal(err)
			}
			return n
		}
		switch command := words[0]; command {
		case "evolving", "keyed":
			if x = newFixture(command == "keyed", int64(number(1)), int64(number(2)), digits); slices.Contains(words, "large") {
				*x.table.Snapshot.TotalRecordCount = 100_001
			}
		case "option":
			x.setOption(words[1], strings.Join(words[2:], " "))
		case "promoted":
			x.bucket.Files[number(1)].Source = manifest.SourceAppend
		case "replaced":
			x.bucket.Files[number(1)].Name += "-new"
		case "merged":
			merged = append(merged, number(1))
		case "where", "fast", "top":
			env, splits := paimontest.EnvOver(t, x), x.splits()
			for _, i := range merged {
				splits[i].Kind = plan.Merge
			}
			var err error
			switch text := line[len(command):]; command {
			case "top":
				top := narrow.Top{Field: types.IndexOfName(fields, words[1]), Descending: words[2] == "desc", Limit: int64(number(3))}
				_, err = narrow.ByTop(t.Context(), env, x.table, nil, splits, nil, top)
			case "fast":
				err = narrow.ByFilterFast(t.Context(), env, x.table, []*plan.Bucket{x.bucket}, splits, indextest.Filter(t, text, fields))
			default:
				err = narrow.ByFilter(t.Context(), env, x.table, nil, splits, indextest.Filter(t, text, fields))
			}
			if err != nil {
				t.Fatal(err)
			}
			out.WriteString("rows")
			for _, s := range splits {
				fmt.Fprintf(&out, " %d", s.Rows.Count())
			}
			report := env.Stats.Report()
			if report.Indexes != nil {
				out.WriteString(" by " + strings.Join(report.Indexes, ", "))
			}
			out.WriteString(strings.Join(slices.Insert(report.Notes, 0, ""), "\n  ") + "\n")
		default:
			x.addFaulty(t, x.group(command, words[1], number(2), number(3)), strings.Join(words[4:], " "))
		}
	}
	return out.String()
}

func (x *fixture) addFaulty(t *testing.T, g group, fault string) {
	switch fault {
	case "":
		x.add(g)
	case "in two files":
		x.add(g.halves()[0])
		x.add(g.halves()[1])
	case "without its second file":
		x.add(g.halves()[0])
	case "missing":
		delete(x.stored, x.add(g).Path)
	case "with a damaged second posting":
		g.Entries[1].Posting = []byte{0xff}
		x.add(g)
	case "with a row out of range":
		g.Entries[0].Rows[0] = g.Rows()
		x.add(g)
	case "with trailing source bytes":
		global := x.add(g).Global
		global.SourceMeta = append(global.SourceMeta, 0)
	case "with a wrong row count":
		x.add(g).Rows++
	case "with a wrong source row count":
		global := x.add(g).Global
		global.SourceMeta[len(global.SourceMeta)-1]++
	case "without keys in the manifest":
		x.add(g).Global.Meta = nil
	case "of type fm":
		x.add(g).Type = "fm"
	case "with a dropped column":
		global := x.add(g).Global
		global.Fields = append(global.Fields, 99)
	default:
		t.Fatalf("no such fault: %s", fault)
	}
}
