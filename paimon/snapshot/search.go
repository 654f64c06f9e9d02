package snapshot

import (
	"context"
	"math"
	"sort"
	"time"

	"duckdb-paimon-go/paimon/fault"
)

// search reads listed snapshots on demand, each once, and remembers the first failure.
type search struct {
	history History
	ids     []int64
	seen    map[int]*Snapshot
	err     error
}

func (h History) newSearch() *search {
	ids, err := h.IDs()
	return &search{history: h, ids: ids, seen: map[int]*Snapshot{}, err: err}
}

// at returns the i-th snapshot, or nil if there is none, as when it has expired since the listing.
func (s *search) at(ctx context.Context, i int) *Snapshot {
	if _, ok := s.seen[i]; !ok && s.err == nil && i >= 0 && i < len(s.ids) {
		s.seen[i], s.err = s.history.Find(ctx, s.ids[i])
	}
	return s.seen[i]
}

// Earliest returns the oldest snapshot, or nil if there is none.
func (h History) Earliest(ctx context.Context) (*Snapshot, error) {
	s := h.newSearch()
	for i := range s.ids {
		if found := s.at(ctx, i); found != nil {
			return found, nil
		}
	}
	return nil, s.err
}

// FindAtTime returns the last snapshot that was committed at or before millis, or nil if there is none.
func (h History) FindAtTime(ctx context.Context, millis int64) (*Snapshot, error) {
	// A time after the last commit must agree with Latest, which may be pinned. If that fails, older ones may yet be read.
	if latest, _ := h.Latest(ctx); latest != nil && latest.TimeMillis <= millis {
		return latest, nil
	}
	s := h.newSearch()
	later := sort.Search(len(s.ids), func(i int) bool {
		found := s.at(ctx, i)
		return found != nil && found.TimeMillis > millis
	})
	found := s.at(ctx, later-1)
	return found, s.err
}

// AtTime is FindAtTime with an error, where there is none, that says when history begins.
func (h History) AtTime(ctx context.Context, millis int64) (*Snapshot, error) {
	if found, err := h.FindAtTime(ctx, millis); found != nil || err != nil {
		return found, err
	}
	earliest, err := h.Earliest(ctx)
	if err != nil {
		return nil, err
	}
	if earliest == nil {
		return nil, fault.Invalid("%s has no snapshots, so none at or before %s", h.Dir, formatTime(millis))
	}
	return nil, fault.Invalid("%s has no snapshot at or before %s; its earliest, snapshot %d, is of %s",
		h.Dir, formatTime(millis), earliest.ID, formatTime(earliest.TimeMillis))
}

func formatTime(millis int64) string {
	return time.UnixMilli(millis).UTC().Format("2006-01-02 15:04:05.000 MST")
}

// AtWatermark returns the oldest snapshot whose watermark has reached watermark.
func (h History) AtWatermark(ctx context.Context, watermark int64) (*Snapshot, error) {
	const none = math.MinInt64
	s := h.newSearch()
	// A snapshot without a watermark counts as the nearest earlier one that has one.
	reached := func(i, floor int) int64 {
		for ; i >= floor; i-- {
			if found := s.at(ctx, i); found != nil && found.Watermark != nil && *found.Watermark != none {
				return *found.Watermark
			}
		}
		return none
	}
	low, highest := 0, int64(none)
	for high := len(s.ids); low < high; {
		middle := (low + high) / 2
		if w := reached(middle, low); w != none && w >= watermark {
			high = middle
		} else {
			low, highest = middle+1, max(highest, w)
		}
	}
	switch found := s.at(ctx, low); {
	case found != nil || s.err != nil:
		return found, s.err
	case highest == none:
		return nil, fault.Invalid("no snapshot of %s has a watermark", h.Dir)
	}
	return nil, fault.Invalid("no snapshot of %s has reached watermark %d; the highest is %d", h.Dir, watermark, highest)
}
