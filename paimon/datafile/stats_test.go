package datafile

import (
	"errors"
	"testing"

	"duckdb-paimon-go/paimon/binaryrow"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/types"
)

// The cases follow Java's TruncateSimpleColStatsCollector.
func TestStats(t *testing.T) {
	text, number, null := types.BytesValue, types.IntValue, types.Value{}
	for _, c := range []struct {
		typ, mode string
		in, want  Bounds
	}{
		{"INT", "none", Bounds{number(1), number(2), 3}, Bounds{null, null, manifest.Unknown}},
		{"INT", "Counts", Bounds{number(1), number(2), 3}, Bounds{null, null, 3}},
		{"INT", "truncate(1)", Bounds{number(100), number(200), 3}, Bounds{number(100), number(200), 3}},
		{"ARRAY<INT>", "full", Bounds{null, null, 3}, Bounds{null, null, 3}},
		{"STRING", "full", Bounds{text("abc"), text("xyz"), 0}, Bounds{text("abc"), text("xyz"), 0}},
		{"STRING", "truncate(2)", Bounds{null, null, 3}, Bounds{null, null, 3}},
		{"STRING", "TRUNCATE(2)", Bounds{text("abc"), text("xyz"), 0}, Bounds{text("ab"), text("xz"), 0}},
		{"STRING", "truncate(2)", Bounds{text("ééé"), text("😀😀"), 0}, Bounds{text("éé"), text("😀😀"), 0}},
		{"STRING", "truncate(2)", Bounds{text(""), text("a\U0010FFFFb"), 0}, Bounds{text(""), text("b"), 0}},
		{"STRING", "truncate(1)", Bounds{text("a"), text("\U0010FFFFb"), 1}, Bounds{null, null, 1}},
		{"STRING", "truncate(1)", Bounds{text("a"), text("\uD7FFb"), 0}, Bounds{text("a"), text("\uE000"), 0}}, // not Java's "?"
		{"BYTES", "truncate(2)", Bounds{text("\x01é"), text("\x7f\xff\x00"), 0}, Bounds{text("\x01\xc3"), text("\x80"), 0}},
		{"BYTES", "truncate(1)", Bounds{text("a"), text("\xff\x00"), 0}, Bounds{null, null, 0}},
	} {
		fields := fieldsOf("c " + c.typ)
		s := must(Stats(fields, []Bounds{c.in}, func(types.Field) string { return c.mode }))
		got := Bounds{must(binaryrow.Decode(s.Min, fields))[0], must(binaryrow.Decode(s.Max, fields))[0], s.NullCounts[0]}
		if got != c.want {
			t.Errorf("%s of %v is %v, want %v", c.mode, c.in, got, c.want)
		}
	}
	for _, mode := range []string{"", "truncate(0)", "truncate(-1)", "truncate(1", "16"} {
		if _, err := Stats(fieldsOf("c INT"), []Bounds{{}}, func(types.Field) string { return mode }); !errors.Is(err, fault.ErrInvalid) {
			t.Errorf("mode %q: %v", mode, err)
		}
	}
}
