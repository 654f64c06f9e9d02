package posting

import (
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"duckdb-paimon-go/paimon/rowset"
)

func TestSetIsTheUnionOfWhatWasAdded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// A small end takes the way through bits, a large one that through sorting.
		list, want := NewList(rapid.SampledFrom([]int64{1100, 1 << 40}).Draw(t, "end"), 1000), rowset.Set(nil)
		fork := list.Fork()
		for range rapid.SampledFrom([]int{0, 5, 100}).Draw(t, "entries") {
			start, length := rapid.Int64Range(0, 999).Draw(t, "start"), rapid.SampledFrom([]int64{1, 1, 3, 100}).Draw(t, "length")
			err := fork.Add(uint64(start))
			if length > 1 {
				err = errors.Join(err, list.AddSet(rowset.Span(start, start+length)))
			}
			if want = rowset.Union(want, rowset.Span(start, start+length)); err != nil {
				t.Fatal(err)
			}
		}
		list.Join(fork)
		if got := list.Set(); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestLongLists(t *testing.T) {
	const n = 3*chunkIDs + 1
	list := NewList(n, n)
	fork := list.Fork()
	for i := range uint64(n) {
		if err := fork.Add(n - 1 - i); err != nil {
			t.Fatal(err)
		}
	}
	if list.Join(fork); !slices.Equal(list.Set(), rowset.Span(0, n)) {
		t.Error("some ids were lost")
	}
}

func TestLimits(t *testing.T) {
	list := NewList(1000, 3)
	if list.Add(1000) == nil || list.AddSet(rowset.Span(999, 1001)) == nil {
		t.Error("an id beyond the end was taken")
	}
	if err := errors.Join(list.AddSet(rowset.Span(0, 1000)), list.Fork().Reserve(2)); err != nil {
		t.Errorf("a run counts as more than one entry: %v", err)
	}
	if !errors.Is(list.ExpectBitmap(100), ErrTooMany) || !errors.Is(list.Reserve(1), ErrTooMany) {
		t.Error("the limit is not shared with a fork")
	}
}
