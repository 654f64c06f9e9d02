package predicate

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"duckdb-paimon-go/paimon/types"
)

func TestDroppedLeafTakesItsOr(t *testing.T) {
	one := types.IntValue(1)
	p := And(Or(Leaf(In, 1, one), Leaf(In, 2, one)), Leaf(Less, 1, one), Leaf(IsNull, 2))
	if got := p.Only(func(field int) bool { return field == 1 }).String(); got != "#1 < 1" {
		t.Errorf("got %s", got)
	}
}

// Statistics must never rule out rows of which one passes.
func TestBoundsKeepEveryMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	floats := []types.Value{}
	for _, f := range []float64{math.Inf(-1), -1, math.Copysign(0, -1), 0, 1, math.Inf(1), math.NaN()} {
		floats = append(floats, types.FloatValue(f))
	}
	texts := []types.Value{}
	for _, s := range []string{"", "a", "ab", "abc", "b", "ba", "\xff"} {
		texts = append(texts, types.BytesValue(s))
	}
	pruned := 0
	for i := range 20000 {
		domain, lastOp := floats, NotNull
		if i%2 == 0 {
			domain, lastOp = texts, Contains
		}
		pick := func() types.Value { return domain[random.IntN(len(domain))] }
		p := Leaf(In+Op(random.IntN(int(lastOp-In)+1)), 0, pick())
		rows := []types.Value{pick(), pick(), {}}[:1+random.IntN(3)]
		// Writers leave NULL and NaN out of the bounds.
		bounded := slices.DeleteFunc(slices.Clone(rows), func(v types.Value) bool { return v.IsNull() || v.IsNaN() })
		stats := Stats{NoNulls: !slices.ContainsFunc(rows, types.Value.IsNull)}
		if len(bounded) > 0 {
			stats.Min, stats.Max = slices.MinFunc(bounded, types.CompareTotal), slices.MaxFunc(bounded, types.CompareTotal)
		}
		if !p.MightMatch(func(int) Stats { return stats }) {
			pruned++
			if slices.ContainsFunc(rows, p.Accepts) {
				t.Fatalf("%v prunes %v", p, rows)
			}
		}
	}
	if pruned < 2000 {
		t.Errorf("only %d were pruned", pruned)
	}
}

func TestFloatsCompareAsInDuckDB(t *testing.T) {
	zero, minusZero, nan := types.FloatValue(0), types.FloatValue(math.Copysign(0, -1)), types.FloatValue(math.NaN())
	if !Leaf(In, 0, zero).Accepts(minusZero) || !Leaf(In, 0, nan).Accepts(nan) ||
		!Leaf(Greater, 0, types.FloatValue(math.Inf(1))).Accepts(nan) || Leaf(Less, 0, zero).Accepts(minusZero) {
		t.Error("the zeros must be equal, and NaN the greatest")
	}
	if types.CompareTotal(minusZero, zero) >= 0 {
		t.Error("keys put -0.0 first")
	}
}
