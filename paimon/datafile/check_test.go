package datafile

import (
	"errors"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/types"
)

// expectCheck wants an error with these parts, which "…" separates, or none if there are no parts.
func expectCheck(t *testing.T, f types.Field, values arrow.Array, want string) {
	t.Helper()
	err := Check(f, values)
	if want == "" && err != nil {
		t.Errorf("%s: %v", f.Type, err)
	}
	for part := range strings.SplitSeq(want, "…") {
		if want != "" && (!errors.Is(err, fault.ErrInvalid) || !strings.Contains(err.Error(), part)) {
			t.Errorf("%s: got %v, want %s", f.Type, err, part)
		}
	}
}

func TestCheck(t *testing.T) {
	for _, c := range [][3]string{
		{"INT NOT NULL", `[1, null]`, `column "c" is INT NOT NULL and cannot hold NULL…coalesce`},
		{"ROW<a ARRAY<INT NOT NULL>>", `[{"a": [1]}, {"a": [null]}]`, `"c.a.element"…NULL`},
		{"ROW<a INT NOT NULL>", `[null, {"a": 1}]`, ""},
		{"VECTOR<FLOAT, 2>", `[null, [1, 2]]`, ""},
		{"VECTOR<FLOAT, 2>", `[null, [1, null]]`, "VECTOR and cannot hold NULL"},
		{"MAP<INT, CHAR(1)>", `[[{"key": 1, "value": "ab"}]]`, `"c.value"…'ab'…left(x, 1)`},
		{"MULTISET<INT>", `[[], [{"key": 1, "value": 0}]]`, "the count 0"},
		{"MULTISET<INT>", `[[{"key": 1, "value": null}]]`, "cannot hold NULL"},
		{"VARCHAR(2)", `["éé", null, "😀😀"]`, ""},
		{"VARCHAR(2)", `["ééé"]`, "3 characters 'ééé'…left(x, 2)"},
		{"VARBINARY(2)", `["YWJj"]`, "3 bytes 0x616263…x[1:2]"},
		{"DATE", `[2147483647]`, "hold infinity…isfinite"},
		{"DATE", `[-2147483647]`, "hold -infinity"},
		{"TIME(3)", `[86399999, 86400000]`, "24:00:00"},
		{"TIME(0)", `[1000, 1500]`, "00:00:01.5…date_trunc('second'"},
		{"TIMESTAMP(6)", `[9223372036854775807]`, "hold infinity"},
		{"TIMESTAMP(9)", `[-9223372036854775807]`, "hold -infinity"},
		{"TIMESTAMP(3)", `[-1000, -1]`, "1969-12-31 23:59:59.999999…x::TIMESTAMP_MS"},
		{"TIMESTAMP(5)", `[10, 11]`, "00.000011…INTERVAL '10 microseconds'"},
		{"TIMESTAMP(7)", `[100, 110]`, "00.00000011…// 100 * 100"},
		{"TIMESTAMP(0) WITH LOCAL TIME ZONE", `[1000]`, "00.001+00…date_trunc('second', x)"},
		{"TIMESTAMP(7) WITH LOCAL TIME ZONE", `[1]`, ""},
	} {
		f := fieldsOf("c " + c[0])[0]
		expectCheck(t, f, fromJSON(f.Type, c[1]), c[2])
	}
}

func TestCheckDecimals(t *testing.T) {
	for _, sql := range []string{"c DECIMAL(9, 0)", "c DECIMAL(18, 0)", "c DECIMAL(38, 0)"} {
		f := fieldsOf(sql)[0]
		one := func(v decimal128.Num) arrow.Array {
			return generate(f, 1, func(int) types.Value { return types.DecimalValue(v) })
		}
		least := decimal128.GetMaxValue(int32(f.Type.Precision)).Negate()
		expectCheck(t, f, one(least), "")
		expectCheck(t, f, one(least.Sub(decimal128.FromI64(1))), "-1"+strings.Repeat("0", f.Type.Precision)+":")
	}
}

func TestCheckSeesOnlyWhatRowsHold(t *testing.T) {
	f := fieldsOf("c CHAR(1) NOT NULL")[0]
	entries, index := fromJSON(f.Type, `["a", "long", null]`), types.Of(types.Int)
	expectCheck(t, f, coded(entries, fromJSON(index, "[0, 0]")), "")
	expectCheck(t, f, coded(entries, fromJSON(index, "[0, 1]")), "'long'")
	expectCheck(t, f, coded(entries, fromJSON(index, "[0, 2]")), "NULL:")
	expectCheck(t, f, coded(entries, fromJSON(index, "[0, null]")), "NULL:")

	f = fieldsOf("c ARRAY<CHAR(1)>")[0]
	lists := fromJSON(f.Type, `[["long"], ["a"], ["long"]]`)
	expectCheck(t, f, array.NewSlice(lists, 1, 2), "")
	expectCheck(t, f, array.NewSlice(lists, 1, 3), "'long'")
	onlySecond := []*memory.Buffer{memory.NewBufferBytes([]byte{0b010}), lists.Data().Buffers()[1]}
	expectCheck(t, f, array.MakeFromData(array.NewData(lists.DataType(), 3, onlySecond, lists.Data().Children(), 2, 0)), "")
}
