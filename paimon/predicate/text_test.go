package predicate

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/javatext"
	"duckdb-paimon-go/paimon/types"
)

func asRead(v types.Value) types.Value {
	return types.BytesValue(string(javatext.AppendUTF8(nil, []byte(v.Bytes()))))
}

// What passes as it is read must pass as it is stored, and by its statistics, whether or not their writer decoded them.
func TestTextKeepsWhatPassesAsItIsRead(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pieces := []string{"a", "b", "é", "ê", "中", "丮", "文", "\uFFFD", "\uFFFE", "😀", "\x80", "\xa3", "\xc3", "\xe4\xb8", "\xe9", "\xf0\x9f", "\xff"}
	stored := func(start string) types.Value {
		for range random.IntN(3) {
			start += pieces[random.IntN(len(pieces))]
		}
		return types.BytesValue(start)
	}
	var pruned, rescued int
	for range 30_000 {
		start := []string{"", "", "中", strings.Repeat("é\uFFFD", 70)}[random.IntN(4)]
		var exact, weak *P
		for range 1 + random.IntN(2) {
			op := []Op{In, NotIn, Less, LessEq, Greater, GreaterEq, StartsWith, EndsWith, Contains}[random.IntN(9)]
			values := []types.Value{asRead(stored(start))}
			for op <= NotIn && random.IntN(4) > 0 {
				values = append(values, asRead(stored(start)))
			}
			exact, weak = And(exact, Leaf(op, 0, values...)), And(weak, Text(op, 0, values...))
		}
		passes := func(p *P, v types.Value) bool { return p.Matches(func(int) (types.Value, bool) { return v, true }) }
		rows := []types.Value{stored(start), stored(start), stored(start)}
		low, high := slices.MinFunc(rows, types.Compare), slices.MaxFunc(rows, types.Compare)
		if random.IntN(2) == 0 {
			low, high = asRead(low), asRead(high)
		}
		kept := weak.MightMatch(func(int) Stats { return Stats{Min: low, Max: high} })
		for _, v := range rows {
			if !passes(exact, asRead(v)) {
				continue
			}
			if !kept || !passes(weak, v) || !passes(weak, asRead(v)) {
				t.Fatalf("%v as %v loses %v, from %v to %v", exact, weak, v, low, high)
			} else if !passes(exact, v) {
				rescued++
			}
		}
		if !kept {
			pruned++
		}
	}
	if pruned < 3000 || rescued < 300 {
		t.Errorf("%d were pruned, and %d passed only as they are read", pruned, rescued)
	}
}

func TestTextIsPrunedWhereNothingMalformedCanPass(t *testing.T) {
	test := func(op Op, text string) *P { return Text(op, 0, types.BytesValue(text)) }
	for _, c := range []struct {
		p         *P
		low, high string
		want      bool
	}{
		{test(Greater, "中"), "a", "z", false},
		{test(Greater, "中"), "a", "é", true},  // A3 lies between
		{test(Greater, "中"), "à", "ÿ", false}, // C3 A0 to C3 BF
		{test(Greater, "文"), "一", "乙", true},  // E4 B8 C0
		{test(Less, "中"), "文", "龍", false},    // U+FFFD is above the bound
		{test(Less, "😀"), "😁", "\xff", true},  // but below this one
		{test(Greater, "商品-5"), "商品-1", "商品-4", false},
		{And(test(Greater, "文"), test(Less, "龍")), "一", "乙", false},
		{test(In, "caf\uFFFD"), "cab", "caff", false},
		{test(In, "caf\uFFFD"), "caf\xe9", "caf\xe9", true},
		{test(In, "é"), "\uFFFD100", "中", true}, // the least may be A3 31 30 30
		{test(In, "a"), "\uFFFD100", "中", false},
	} {
		if got := c.p.MightMatch(func(int) Stats { return Stats{Min: types.BytesValue(c.low), Max: types.BytesValue(c.high)} }); got != c.want {
			t.Errorf("%v from %q to %q: got %v", c.p, c.low, c.high, got)
		}
	}
}
