package sortkey

import (
	"math"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/types"
)

func TestDecoderUndoesTheEncoder(t *testing.T) {
	integer, float, text := types.IntValue, types.FloatValue, types.BytesValue
	for name, values := range map[string][]types.Value{
		"BOOLEAN":        {integer(0), integer(1)},
		"TINYINT":        {integer(-128), integer(127)},
		"DATE":           {integer(math.MinInt32), integer(1)},
		"BIGINT":         {integer(math.MinInt64), integer(math.MaxInt64)},
		"FLOAT":          {float(-1.5), float(math.Copysign(0, -1)), float(0), float(math.NaN())},
		"DOUBLE":         {float(math.Inf(-1)), float(1e-320), float(math.NaN())},
		"DECIMAL(9, 2)":  {types.DecimalValue(decimal128.FromI64(-5))},
		"DECIMAL(38, 2)": {types.DecimalValue(decimal128.New(-3, 1<<63))},
		"TIMESTAMP(3)":   {types.TimestampValue(-1, 0)},
		"TIMESTAMP(9)":   {types.TimestampValue(-1, 999_999)},
		"STRING":         {text(""), text("é"), text("\x00"), text("a\x00\x00b\x00")},
	} {
		typ, err := types.Parse(name)
		if err != nil {
			t.Fatal(err)
		}
		values = append(values, types.Value{})
		array := column.FromValues(memory.DefaultAllocator, typ, values)
		for i, want := range values {
			if got, rest := DecoderOf(typ)(append(Of(array)(nil, i), 0)); got != want || len(rest) != 1 {
				t.Errorf("%s: got %v and %d bytes, want %v", name, got, len(rest), want)
			}
		}
		array.Release()
	}
}
