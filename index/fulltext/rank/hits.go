package rank

import (
	"cmp"
	"slices"
)

// Compare orders hits best first, and then by row id.
func Compare(a, b Hit) int {
	if a.Score > b.Score {
		return -1
	}
	if a.Score < b.Score {
		return 1
	}
	return cmp.Compare(a.Row, b.Row)
}

// topHits keeps the best k hits. Once there are so many they form a heap, with the worst first.
type topHits struct {
	k     int
	floor float32 // no lower score can enter
	hits  []Hit
}

func (t *topHits) admits(h Hit) bool {
	return h.Score >= t.floor && (len(t.hits) < t.k || Compare(h, t.hits[0]) < 0)
}

func (t *topHits) offer(h Hit) {
	switch {
	case !t.admits(h):
		return
	case len(t.hits) == t.k:
		t.hits[0] = h
		t.sink(0)
	default:
		if t.hits = append(t.hits, h); len(t.hits) < t.k {
			return
		}
		for i := t.k/2 - 1; i >= 0; i-- {
			t.sink(i)
		}
	}
	t.floor = t.hits[0].Score
}

func (t *topHits) sink(i int) {
	for hits := t.hits; ; {
		worse := 2*i + 1
		if worse+1 < len(hits) && Compare(hits[worse+1], hits[worse]) > 0 {
			worse++
		}
		if worse >= len(hits) || Compare(hits[worse], hits[i]) <= 0 {
			return
		}
		hits[i], hits[worse] = hits[worse], hits[i]
		i = worse
	}
}

func (t *topHits) sorted() []Hit {
	slices.SortFunc(t.hits, Compare)
	return t.hits
}
