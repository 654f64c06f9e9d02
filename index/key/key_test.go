package key

import (
	"encoding/hex"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"duckdb-paimon-go/paimon/types"
)

type tuple = []types.Value

var (
	null    types.Value
	integer = types.IntValue
	float   = types.FloatValue
	text    = types.BytesValue
)

func decimal(n int64) types.Value { return types.DecimalValue(decimal128.FromI64(n)) }

func codecOf(t testing.TB, row string) Codec {
	t.Helper()
	parsed, err := types.Parse("ROW<" + row + ">")
	if err != nil {
		t.Fatal(err)
	}
	var columns []*types.Type
	for _, f := range parsed.Fields {
		columns = append(columns, f.Type)
	}
	c, err := NewCodec(columns...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func unhex(s string) []byte {
	data, _ := hex.DecodeString(s)
	return data
}

var keys = []struct {
	columns string
	values  tuple
	hex     string
}{
	{"k BOOLEAN", tuple{types.BoolValue(true)}, "01"},
	{"k TINYINT", tuple{integer(-128)}, "80"},
	{"k SMALLINT", tuple{integer(-255)}, "01ff"},
	{"k DATE", tuple{integer(-1)}, "ffffffff"},
	{"k BIGINT", tuple{integer(math.MinInt64)}, "0000000000000080"},
	{"k FLOAT", tuple{float(math.NaN())}, "0000c07f"},
	{"k FLOAT", tuple{float(math.Copysign(0, -1))}, "00000080"},
	{"k DOUBLE", tuple{float(math.NaN())}, "000000000000f87f"},
	{"k DECIMAL(18, 2)", tuple{decimal(-2)}, "feffffffffffffff"},
	{"k DECIMAL(19, 0)", tuple{decimal(0)}, "00"},
	{"k DECIMAL(19, 0)", tuple{decimal(128)}, "0080"},
	{"k DECIMAL(19, 0)", tuple{decimal(-128)}, "80"},
	{"k DECIMAL(19, 0)", tuple{decimal(-129)}, "ff7f"},
	{"k DECIMAL(38, 0)", tuple{types.DecimalValue(decimal128.New(1, 2))}, "010000000000000002"},
	{"k TIMESTAMP(3)", tuple{types.TimestampFromMicros(-1000)}, "ffffffffffffffff"},
	{"k TIMESTAMP(6)", tuple{types.TimestampFromMicros(-999)}, "ffffffffffffffffe807"},
	{"k STRING", tuple{text("")}, ""},
	{"a STRING, b INT, c INT", tuple{text("a"), integer(-2), null}, "00040161feffffff"},
	{"a DECIMAL(20, 0), b STRING", tuple{decimal(128), text("")}, "000002008000"},
	{
		"a INT, b INT, c INT, d INT, e INT, f INT, g INT, h TINYINT, i INT",
		tuple{null, null, null, null, null, null, null, integer(7), null}, "007f0107",
	},
}

func TestBytesOfKeys(t *testing.T) {
	for _, k := range keys {
		c := codecOf(t, k.columns)
		if got, fits := c.Append([]byte{9}, k.values); !fits || hex.EncodeToString(got[1:]) != k.hex {
			t.Errorf("%s %v: wrote %x (%v), want %s", k.columns, k.values, got[1:], fits, k.hex)
		}
		if got, err := c.Decode(nil, unhex(k.hex)); err != nil || !slices.Equal(got, k.values) {
			t.Errorf("%s %s: read %v (%v), want %v", k.columns, k.hex, got, err, k.values)
		}
	}
}

func TestLiteralsThatFitNoKey(t *testing.T) {
	for columns, v := range map[string]types.Value{
		"k TINYINT": integer(128), "k INT": integer(1 << 32), "k FLOAT": float(0.1), "k STRING": null,
		"k DECIMAL(18, 0)": types.DecimalValue(decimal128.New(0, 1<<63)), "k TIMESTAMP(3)": types.TimestampFromMicros(1),
	} {
		if _, fits := codecOf(t, columns).Append(nil, tuple{v}); fits {
			t.Errorf("%v fits %s", v, columns)
		}
	}
}

func TestMalformedKeys(t *testing.T) {
	for columns, data := range map[string]string{
		"k BIGINT": "01000000", "k INT": "0100000000000000", "k DECIMAL(20, 0)": "", "k TIMESTAMP(9)": "0000000000000000c0843d",
		"a STRING, b INT": "0000ffffffffffffffffff01", "a INT, b INT": "00",
	} {
		if got, err := codecOf(t, columns).Decode(nil, unhex(data)); err == nil {
			t.Errorf("%s read %s as %v", columns, data, got)
		}
	}
}

func TestBoundsAndKeysShareOneOrder(t *testing.T) {
	c := codecOf(t, "a INT, b STRING")
	one, x := integer(-1), text("x")
	ascending := []Bound{
		Before(), Before(null), After(null), Before(one), Before(one, null), After(one, null),
		Before(one, x), After(one, x), After(one), Before(integer(256)), After(),
	}
	raw, _ := c.Append(nil, tuple{one, x})
	for i, a := range ascending {
		for j, b := range ascending {
			if order := Compare(a, b); order < 0 != (i < j) || order > 0 != (i > j) {
				t.Errorf("Compare(%v, %v) = %d", a, b, order)
			}
		}
		if below, err := c.Below(raw, a); err != nil || below != (i >= 7) {
			t.Errorf("Below(%v) = %v, %v", a, below, err)
		}
	}
}

func TestMeta(t *testing.T) {
	const empty = "0000000000000000"
	for _, test := range []struct {
		columns, hex string
		want         *Meta
	}{
		{"k STRING", "0100000061010000006200" + "0100", &Meta{First: tuple{text("a")}, Last: tuple{text("b")}}},
		{"k STRING", empty + "010103", &Meta{HasNulls: true}},
		{"k STRING", empty + "010100", &Meta{First: tuple{text("")}, Last: tuple{text("")}, HasNulls: true}},
		{"k STRING", empty + "01", &Meta{First: tuple{text("")}, Last: tuple{text("")}, HasNulls: true, MaybeEmpty: true}},
		{"k INT", empty + "01", &Meta{HasNulls: true, MaybeEmpty: true}},
		{"k STRING", "0100000062010000006100", nil},
		{"k STRING", empty + "010203", nil},
		{"k STRING", "ffffffff", nil},
		{"k INT", "0100000061010000006200", nil},
	} {
		got, err := codecOf(t, test.columns).DecodeMeta(unhex(test.hex))
		if (err != nil) != (test.want == nil) || err == nil && !reflect.DeepEqual(&got, test.want) {
			t.Errorf("%s %s: got %v, %v; want %v", test.columns, test.hex, got, err, test.want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	codecs := make([]Codec, len(keys))
	for i, k := range keys {
		codecs[i] = codecOf(f, k.columns)
		f.Add(uint8(i), unhex(k.hex))
	}
	f.Add(uint8(1), unhex("01000000010100000002000100"))
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		c := codecs[int(which)%len(codecs)]
		if m, err := c.DecodeMeta(data); err == nil && len(m.First) != len(m.Last) {
			t.Fatalf("%v has one end", m)
		}
		values, err := c.Decode(nil, data)
		if err != nil {
			return
		}
		raw, fits := c.Append(nil, values)
		if again, err := c.Decode(nil, raw); !fits || err != nil || !slices.Equal(again, values) {
			t.Fatalf("%v came back as %v, %v", values, again, err)
		}
	})
}
