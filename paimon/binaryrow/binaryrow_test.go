package binaryrow_test

import (
	"encoding/hex"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"pgregory.net/rapid"

	"duckdb-paimon-go/paimon/binaryrow"
	"duckdb-paimon-go/paimon/types"
)

func field(sql string) types.Field {
	t, err := types.Parse(sql)
	if err != nil {
		panic(err)
	}
	return types.Field{Type: t}
}

// The expected bytes follow the count and the header of a row of one field.
var layouts = []struct {
	sql   string
	value types.Value
	bytes string
}{
	{"BOOLEAN", types.BoolValue(true), "0100000000000000"},
	{"TINYINT", types.IntValue(-2), "fe00000000000000"},
	{"SMALLINT", types.IntValue(-2), "feff000000000000"},
	{"INT", types.IntValue(10), "0a00000000000000"},
	{"DATE", types.IntValue(-1), "ffffffff00000000"},
	{"FLOAT", types.FloatValue(1), "0000803f00000000"},
	{"STRING", types.BytesValue(""), "0000000000000080"},
	{"STRING", types.BytesValue("abcdefg"), "6162636465666787"},
	{"STRING", types.BytesValue("abcdefghi"), "0900000010000000 6162636465666768 6900000000000000"},
	{"DECIMAL(18, 2)", types.DecimalValue(decimal128.FromI64(-1)), "ffffffffffffffff"},
	{"DECIMAL(19, 2)", types.DecimalValue(decimal128.FromI64(128)), "0200000010000000 0080000000000000 0000000000000000"},
	{"DECIMAL(19, 2)", types.DecimalValue(decimal128.FromI64(-128)), "0100000010000000 8000000000000000 0000000000000000"},
	{"TIMESTAMP(3)", types.TimestampValue(5, 0), "0500000000000000"},
	{"TIMESTAMP(6)", types.TimestampValue(-1, 1000), "e803000010000000 ffffffffffffffff"},
}

func TestLayout(t *testing.T) {
	for _, c := range layouts {
		want, _ := hex.DecodeString("00000001" + "0000000000000000" + strings.ReplaceAll(c.bytes, " ", ""))
		f := field(c.sql)
		if got := binaryrow.Encode([]types.Value{c.value}, []types.Field{f}); got != string(want) {
			t.Errorf("%s %v: encoded as %x, want %x", c.sql, c.value, got, want)
		}
		row := string(want)
		allocations := testing.AllocsPerRun(1, func() {
			if got, err := binaryrow.Field(row, 0, f.Type); got != c.value || err != nil {
				t.Errorf("%s %v: decoded as %v, %v", c.sql, c.value, got, err)
			}
		})
		if allocations > 0 {
			t.Errorf("%s: decoding allocates", c.sql)
		}
		if _, err := binaryrow.Field(row[:min(len(row)-1, 20)], 0, f.Type); err == nil {
			t.Errorf("%s: a row that is cut short was accepted", c.sql)
		}
	}
}

func TestRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var fields []types.Field
		var values []types.Value
		for range rapid.IntRange(0, 130).Draw(t, "fields") {
			n := rapid.Int64().Draw(t, "n")
			choices := map[string]types.Value{
				"INT": {}, "BIGINT": types.IntValue(n), "BYTES": types.BytesValue(strings.Repeat("x", int(n&31))),
				"DECIMAL(38)": types.DecimalValue(decimal128.New(n>>20, uint64(n))), "TIMESTAMP(9)": types.TimestampFromNanos(n),
			}
			sql := rapid.SampledFrom([]string{"INT", "BIGINT", "BYTES", "DECIMAL(38)", "TIMESTAMP(9)"}).Draw(t, "type")
			fields, values = append(fields, field(sql)), append(values, choices[sql])
		}
		row := binaryrow.Encode(values, fields)
		if got, err := binaryrow.Decode(row, fields); err != nil || !slices.Equal(got, values) {
			t.Fatalf("got %v, %v; want %v", got, err, values)
		}
		if _, err := binaryrow.Decode(row, append(fields, field("INT"))); err == nil {
			t.Fatal("a row with a field too few was accepted")
		}
	})
}

func FuzzField(f *testing.F) {
	var fields []types.Field
	for i, c := range layouts {
		fields = append(fields, field(c.sql))
		f.Add(binaryrow.Encode([]types.Value{c.value}, fields[i:]), 0)
	}
	f.Fuzz(func(t *testing.T, row string, i int) {
		for j, f := range fields {
			v, err := binaryrow.Field(row, i, f.Type)
			if err != nil {
				continue
			}
			if again, err := binaryrow.Field(binaryrow.Encode([]types.Value{v}, fields[j:j+1]), 0, f.Type); again != v {
				t.Errorf("%v reads back as %v, %v", v, again, err)
			}
		}
	})
}
