package ann

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"duckdb-paimon-go/paimon/rowset"
)

func TestMaskAllowsExactlyItsRows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var rows rowset.Set
		var end int64
		for range rapid.IntRange(0, 5).Draw(t, "ranges") {
			start := end + rapid.Int64Range(0, 70).Draw(t, "gap")
			end = start + rapid.Int64Range(0, 140).Draw(t, "length")
			rows = rows.Append(start, end)
		}
		mask := NewMask(end+rapid.Int64Range(0, 70).Draw(t, "tail"), rows)
		var every []uint32
		var allowed []int32
		for ordinal := range mask.Ordinals {
			if every = append(every, uint32(ordinal)); rows.Contains(ordinal) {
				allowed = append(allowed, int32(ordinal))
			}
			if mask.Allows(uint32(ordinal)) != rows.Contains(ordinal) {
				t.Fatalf("ordinal %d of %v", ordinal, rows)
			}
		}
		if !mask.All() && !slices.Equal(mask.Select(nil, every), allowed) {
			t.Fatalf("selected %v of %v", mask.Select(nil, every), rows)
		}
	})
}

func TestWiden(t *testing.T) {
	mask := NewMask(100, rowset.Span(0, 30))
	if got, capped := mask.Widen(4, 50), mask.Widen(40, 50); got != 14 || capped != 50 {
		t.Errorf("got %d and %d", got, capped)
	}
}
