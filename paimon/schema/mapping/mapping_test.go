package mapping_test

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"pgregory.net/rapid"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/schema/mapping"
	"duckdb-paimon-go/paimon/types"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// columns parses a list of columns. The last character of each name is the field's id.
func columns(sql string) []types.Field {
	var number func(t *types.Type)
	number = func(t *types.Type) {
		for i, f := range t.Fields {
			t.Fields[i].ID = must(strconv.Atoi(f.Name[len(f.Name)-1:]))
			number(f.Type)
		}
		if t.Elem != nil {
			number(t.Elem)
		}
	}
	row := must(types.Parse("ROW<" + sql + ">"))
	number(row)
	return row.Fields
}

func layout(table, file string) mapping.Layout {
	return mapping.Layout{Table: &schema.Schema{Fields: columns(table)}, Held: columns(file), Zone: func() (*time.Location, error) { return time.UTC, nil }}
}

func TestFieldsAreStoredAbsentOrOfThePartition(t *testing.T) {
	l := layout("p0 INT, b1 INT, a2 BIGINT, a3 INT", "p0 INT, a1 INT, b2 INT, gone4 INT")
	l.Table.PartitionKeys, l.System = l.Table.Fields[:1], []types.Field{types.ValueKind}
	f := l.Table.Fields
	fields := []types.Field{f[3], f[2], f[0], types.ValueKind, f[1], types.RowID, f[2]}
	var b mapping.Builder
	m := must(b.Map(fields, l))
	var got []string
	for _, c := range m.Columns {
		switch c.Source {
		case mapping.Stored:
			got = append(got, fmt.Sprint(m.Stored[c.Index].Name, " ", c.Cast != nil))
		case mapping.Partition:
			got = append(got, fmt.Sprint("partition ", c.Index))
		case mapping.Absent:
			got = append(got, "absent")
		}
	}
	if want := "absent, b2 true, partition 0, _VALUE_KIND false, a1 false, absent, b2 true"; strings.Join(got, ", ") != want || len(m.Stored) != 3 {
		t.Errorf("got %v from %v", got, m.Stored)
	}
	if must(b.Map(fields, l)) != m {
		t.Error("the mapping was made twice")
	}
}

func TestAChangeWithoutCastIsRefusedByName(t *testing.T) {
	l := layout("day1 ARRAY<DATE>", "day1 ARRAY<INT>")
	_, err := new(mapping.Builder).Map(l.Table.Fields, l)
	if !errors.Is(err, fault.ErrUnsupported) || !strings.Contains(err.Error(), `"day1"`) || !strings.Contains(err.Error(), "INT to DATE") {
		t.Errorf("got %v", err)
	}
}

func TestAnInstantIsReadOnceForBothUnits(t *testing.T) {
	l := layout("t1 TIMESTAMP(9) WITH LOCAL TIME ZONE", "t1 TIMESTAMP(9) WITH LOCAL TIME ZONE")
	exact := types.Field{ID: 1, Type: &types.Type{Kind: types.TimestampLTZ, Precision: 9, Nanos: true}}
	m := must(new(mapping.Builder).Map([]types.Field{l.Table.Fields[0], exact}, l))
	if len(m.Stored) != 1 || !m.Stored[0].Type.Nanos || m.Columns[0].Cast == nil || m.Columns[1].Cast != nil {
		t.Errorf("got %+v from %v", m.Columns, m.Stored)
	}
}

func TestNestedColumns(t *testing.T) {
	for name, c := range map[string]struct {
		file, table, read string // read is the table unless given
		stored            string // what is asked of the file; nothing if empty
		rows, want        string // of the last column that is read; the first row is sliced off
	}{
		"members by id": {
			file: "r1 ROW<a2 INT, b3 STRING, c4 INT>", table: "r1 ROW<title3 STRING, c5 INT, a2 BIGINT>",
			stored: "r1 ROW<a2 INT, b3 STRING>",
			rows:   `[null, {"a2": 1, "b3": "x"}, null]`, want: `[{"title3": "x", "a2": 1}, null]`,
		},
		"one member of a map's rows": {
			file: "m1 MAP<INT, ROW<a2 INT, b3 INT>>", table: "m1 MAP<INT, ROW<a2 INT, b3 STRING>>", read: "m1 MAP<INT, ROW<b3 STRING>>",
			stored: "m1 MAP<INT, ROW<b3 INT>>",
			rows:   `[[{"key": 0, "value": null}], [{"key": 1, "value": {"b3": 7}}, {"key": 2, "value": null}], null, []]`,
			want:   `[[{"key": 1, "value": {"b3": "7"}}, {"key": 2, "value": null}], null, []]`,
		},
		"only a new member: the cheapest old one gives the shape": {
			file: "l1 ARRAY<ROW<gone2 INT, s3 STRING, n4 INT>>", table: "l1 ARRAY<ROW<s3 STRING, n4 INT, new5 INT>>", read: "l1 ARRAY<ROW<new5 INT>>",
			stored: "l1 ARRAY<ROW<n4 INT>>",
			rows:   `[[{"n4": 0}], [{"n4": 1}, null], null]`, want: `[[{"new5": null}, null], null]`,
		},
		"every member replaced": {file: "l1 ARRAY<ROW<a2 INT>>", table: "l1 ARRAY<ROW<a3 INT>>"},
		"every member of an inner row replaced": {
			file: "r1 ROW<k2 INT, sub3 ROW<a4 INT>>", table: "r1 ROW<k2 INT, sub3 ROW<a5 INT>>", read: "r1 ROW<sub3 ROW<a5 INT>>",
			stored: "r1 ROW<k2 INT>",
			rows:   `[null, {"k2": 1}, null]`, want: `[{"sub3": null}, null]`,
		},
		"two reads of one column": {
			file: "r1 ROW<a2 INT, b3 INT, c4 INT>", table: "r1 ROW<a2 INT, b3 INT, c4 INT>", read: "r1 ROW<c4 INT>, s1 ROW<a2 INT>",
			stored: "r1 ROW<a2 INT, c4 INT>",
			rows:   `[null, {"a2": 1, "c4": 2}]`, want: `[{"a2": 1}]`,
		},
		"instants in nanoseconds for a cast to text": {
			file: "l1 ARRAY<TIMESTAMP(9) WITH LOCAL TIME ZONE>", table: "l1 STRING", stored: "l1 ARRAY<TIMESTAMP(9) WITH LOCAL TIME ZONE>",
			rows: `[null, ["2024-01-01T00:00:00.123456789Z"]]`, want: `["[2024-01-01 00:00:00.123456789]"]`,
		},
		"whole for a cast to text": {
			file: "r1 ROW<a2 INT, b3 ARRAY<DOUBLE>, m4 MAP<STRING, INT>>", table: "r1 STRING",
			stored: "r1 ROW<a2 INT, b3 ARRAY<DOUBLE>, m4 MAP<STRING, INT>>",
			rows:   `[{"b3": [0]}, {"b3": [1, null], "m4": [{"key": "k", "value": 2}]}, null]`, want: `["{null, [1.0, null], {k -> 2}}", null]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			mem, l := paimontest.Env(t).Mem, layout(c.table, c.file)
			fields := l.Table.Fields
			if c.read != "" {
				fields = columns(c.read)
			}
			m := must(new(mapping.Builder).Map(fields, l))
			if c.stored == "" {
				if m.Stored != nil || m.Columns[0].Source != mapping.Absent {
					t.Fatalf("reads %v", m.Stored)
				}
				return
			}
			if len(m.Stored) != 1 || m.Stored[0].Type.String() != columns(c.stored)[0].Type.String() {
				t.Fatalf("reads %v", m.Stored)
			}
			parse := func(of *types.Type, text string) arrow.Array {
				values, _, err := array.FromJSON(mem, of.Arrow(), strings.NewReader(text))
				t.Cleanup(must(values, err).Release)
				return values
			}
			last, rows := len(fields)-1, parse(m.Stored[0].Type, c.rows)
			rows = array.NewSlice(rows, 1, int64(rows.Len()))
			defer rows.Release()
			got := must(m.Columns[last].Cast.Apply(mem, rows))
			defer got.Release()
			if want := parse(fields[last].Type, c.want); !array.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}

func leaf(op predicate.Op, field int, values ...int64) *predicate.P {
	literals := make([]types.Value, len(values))
	for i, v := range values {
		literals[i] = types.IntValue(v)
	}
	return predicate.Leaf(op, field, literals...)
}

func TestFiltersAreRewrittenForTheFile(t *testing.T) {
	l := layout("p0 INT, same1 INT, wider2 BIGINT, narrower3 INT, new4 INT, text5 STRING, cut6 VARCHAR(9)",
		"p0 INT, same1 INT, wider2 TINYINT, narrower3 BIGINT, text5 VARCHAR(3), cut6 VARCHAR(3)")
	l.Table.PartitionKeys = l.Table.Fields[:1]
	same := leaf(predicate.In, 1, 1)
	for filter, want := range map[*predicate.P]string{
		leaf(predicate.In, 2, 5, 128):                                            "#2 IN 5",
		leaf(predicate.Less, 2, 128):                                             "#2 IS NOT NULL",
		leaf(predicate.Less, 2, -129):                                            "FALSE",
		predicate.And(same, leaf(predicate.IsNull, 3)):                           "#1 IN 1",
		predicate.Or(same, leaf(predicate.In, 3, 1)):                             "TRUE",
		predicate.Or(same, leaf(predicate.In, 4, 1)):                             "#1 IN 1",
		predicate.Or(same, leaf(predicate.IsNull, 4)):                            "TRUE",
		predicate.Or(same, leaf(predicate.In, 0, 8)):                             "#1 IN 1",
		predicate.And(same, leaf(predicate.In, 0, 7), leaf(predicate.In, -1, 0)): "#1 IN 1",
		predicate.And(leaf(predicate.NotNull, 5), leaf(predicate.NotNull, 6)):    "#5 IS NOT NULL",
	} {
		got, tested := l.Filter(filter, []types.Value{types.IntValue(7)})
		if got.String() != want || len(tested) != len(got.Fields()) {
			t.Errorf("%v became %v on %v, want %s", filter, got, tested, want)
		}
	}
}

func TestWidenedIntegersKeepTheirAnswers(t *testing.T) {
	now, was := columns("n1 INT"), columns("n1 TINYINT")
	rapid.Check(t, func(t *rapid.T) {
		op, most := predicate.Op(rapid.IntRange(int(predicate.In), int(predicate.GreaterEq)).Draw(t, "op")), 1
		if op <= predicate.NotIn {
			most = 3
		}
		filter := leaf(op, 1, rapid.SliceOfN(rapid.Int64Range(-130, 130), 1, most).Draw(t, "literals")...)
		rewritten := mapping.Predicate(filter, now, was)
		for _, v := range rewritten.Values {
			if v.Int() != int64(int8(v.Int())) {
				t.Fatalf("%v became %v", filter, rewritten)
			}
		}
		for n := int64(-128); n <= 127; n++ {
			value := func(int) (types.Value, bool) { return types.IntValue(n), true }
			if filter.Matches(value) != rewritten.Matches(value) {
				t.Fatalf("%v became %v, which differs at %d", filter, rewritten, n)
			}
		}
	})
}
