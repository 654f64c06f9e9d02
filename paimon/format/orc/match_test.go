package orc

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/format/orc/footer"
	"duckdb-paimon-go/paimon/types"
)

func TestColumnsAreMatched(t *testing.T) {
	columns := fieldsOf("a INT, day INT, b INT")
	partitioned := format.Naming{Columns: columns, PartitionKeys: columns[1:2]}
	forced := partitioned
	forced.PositionalLevels = 1
	wanted := []types.Field{columns[2], columns[0], {Name: "_ROW_ID", Type: types.Of(types.Int)}}
	for _, c := range []struct {
		stored string
		naming format.Naming
		want   string // column ids, or an error
	}{
		{"b a", partitioned, "[1 2 -1]"},
		{"B a", partitioned, "[-1 2 -1]"},
		{"B A", format.Naming{IgnoreCase: true}, "[1 2 -1]"},
		{"B a b", format.Naming{IgnoreCase: true}, `column b is ambiguous: the file has both "B" and "b"`},
		{"b a", forced, "[2 1 -1]"},
		{"x", forced, "[-1 1 -1]"},
		{"a day b _ROW_ID", forced, "[3 1 4]"}, // as Paimon writes it
		{"_col0 _col1", partitioned, "[2 1 -1]"},
		{"_col0 b", partitioned, "[2 -1 -1]"},
		{"operation originalTransaction bucket rowId currentTransaction row", partitioned, "transactional Hive table"},
	} {
		f := must(open(t, build(0, "", builtColumn{kind: footer.Int}), format.Options{Rows: format.UnknownRows, Naming: c.naming})).(*file)
		root := footer.Type{Kind: footer.Struct, Names: strings.Fields(c.stored)}
		for i := range root.Names {
			root.Children = append(root.Children, i+1)
		}
		f.Types = append([]footer.Type{root}, slices.Repeat([]footer.Type{{Kind: footer.Int}}, len(root.Names))...)
		nodes, err := f.match(wanted)
		var ids []int
		for _, n := range nodes {
			ids = append(ids, n.id)
		}
		if got := fmt.Sprint(ids, err); !strings.Contains(got, c.want) || err != nil && !errors.Is(err, fault.ErrUnsupported) {
			t.Errorf("%s: got %s, want %s", c.stored, got, c.want)
		}
	}
}
