package sortkey_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/merge/sortkey"
	"duckdb-paimon-go/paimon/types"
)

func TestSpellingsSortAsValues(t *testing.T) {
	for name, ascending := range map[string]string{
		"BOOLEAN":              `false, true`,
		"TINYINT":              `-128, -1, 0, 127`,
		"INT":                  `-2147483648, -1, 0, 256, 2147483647`,
		"BIGINT":               `-4294967296, -1, 0, 255, 4294967296`,
		"FLOAT":                `"-Inf", -2, -1, "-0", 0, 1e-40, 1, "Inf", "NaN"`,
		"DECIMAL(30, 0)":       `"-1e25", "-1", "0", "18446744073709551615", "18446744073709551616"`,
		"STRING":               `"", "\u0000", "\u0000\u0000", "\u0000a", "\u0001", "a", "a\u0000", "ab", "é"`,
		"ARRAY<STRING>":        `[], [null], [null, ""], [""], ["", null], ["a"]`,
		"ROW<a STRING, b INT>": `{}, {"b": 9}, {"a": ""}, {"a": "a", "b": 9}, {"a": "a\u0000", "b": 1}`,
	} {
		typ, err := types.Parse(name)
		if err != nil {
			t.Fatal(err)
		}
		padded, _, err := array.FromJSON(memory.DefaultAllocator, typ.Arrow(), strings.NewReader("[null, null, "+ascending+"]"))
		if err != nil {
			t.Fatal(name, err)
		}
		values := array.NewSlice(padded, 1, int64(padded.Len()))
		var up, down sortkey.Rows
		up.Encode(sortkey.Of(values, values), values.Len())
		down.Encode(sortkey.Descending(values), values.Len())
		for i := range int32(values.Len()) {
			for j := range int32(values.Len()) {
				want := cmp.Compare(i, j)
				if got := strings.Compare(up.At(i), up.At(j)); got != want {
					t.Errorf("%s: rows %d and %d compare as %d", name, i, j, got)
				}
				if i > 0 && j > 0 {
					want = -want
				}
				if got := strings.Compare(down.At(i), down.At(j)); got != want {
					t.Errorf("%s, descending: rows %d and %d compare as %d", name, i, j, got)
				}
			}
		}
	}
}
