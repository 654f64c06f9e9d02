package rowset

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
)

// fromMask is the model: a set of rows below 16 is the bits of a number.
func fromMask(mask uint16) Set {
	var rows []int64
	for row := int64(15); row >= 0; row-- {
		if mask>>row&1 == 1 {
			rows = append(rows, row)
		}
	}
	return Of(rows...)
}

func TestAlgebraAgreesWithBits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		x, y := uint16(random.Uint32()), uint16(random.Uint32()&random.Uint32())
		start, end := random.Int64N(17), random.Int64N(17)
		window := uint16((1<<end - 1) &^ (1<<start - 1))
		a, b := fromMask(x), fromMask(y)
		below, rest := a.Cut(start)
		for name, c := range map[string]struct {
			got  Set
			want uint16
		}{
			"union": {Union(a, b), x | y}, "intersect": {Intersect(a, b), x & y}, "subtract": {Subtract(a, b), x &^ y},
			"subtract from few": {Subtract(b, a), y &^ x}, "clip": {a.Clip(start, end), x & window},
			"below a cut": {below, x & uint16(1<<start-1)}, "above it": {rest, x &^ uint16(1<<start-1)},
			"append all": {a.Clip(0, 8).AppendAll(b.Clip(4, 12), 4), x&0xff | y&0xff0<<4},
			"shift":      {a.Clip(4, 16).Shift(-4), x >> 4}, "rows": {Of(slices.Collect(a.Rows())...), x}, "unchanged": {a, x},
		} {
			if !slices.Equal(c.got, fromMask(c.want)) {
				t.Fatalf("%s of %v and %v, or [%d, %d), is %v", name, a, b, start, end, c.got)
			}
		}
		if a.Count() != int64(bits.OnesCount16(x)) || a.Overlaps(start, end) != (x&window != 0) ||
			a.Covers(start, end) != (x&window == window) || a.Contains(start) != (x>>start&1 == 1) {
			t.Fatalf("%v is wrong about [%d, %d)", a, start, end)
		}
	}
}

func TestNeighboursJoin(t *testing.T) {
	if got, want := Of(5, 1, 2, 2, 3), (Set{{1, 4}, {5, 6}}); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
