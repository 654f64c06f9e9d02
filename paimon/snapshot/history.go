package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/jsonfile"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema"
)

const (
	maxHintSize = 64
)

// History reads one branch's metadata for one query. Goroutines may share it.
type History struct {
	Env *query.Env
	// Dir holds the branch's snapshot, schema and tag directories.
	Dir string
	// Pinned, unless nil, says which snapshot is the latest. Otherwise the directory does.
	Pinned func() (*Snapshot, error)
	// Served, unless nil, is the latest schema as a service has it. Then that and the pinned snapshot need no files, and
	// files with higher ids do not count.
	Served *schema.Schema
}

// served returns the latest snapshot, and whether a service has vouched for it.
func (h History) served() (latest *Snapshot, ok bool) {
	if h.Served == nil {
		return nil, false
	}
	latest, err := h.Pinned()
	return latest, err == nil
}

// Path returns the file of the snapshot with this id.
func (h History) Path(id int64) string { return layout.Snapshots.Numbered(h.Dir, id) }

// readParsed reads a JSON file and parses it, unless the same bytes have been parsed before.
func readParsed[T any](ctx context.Context, env *query.Env, path string, parse func(string, []byte) (*T, error)) (*T, error) {
	if err := query.Checkpoint(ctx); err != nil {
		return nil, err
	}
	data, err := fileio.ReadAll(env.FS, path, fileio.UnknownSize, jsonfile.MaxSize)
	if err != nil {
		return nil, err
	}
	return cache.Load(ctx, env.Cache, cache.Key{Path: string(data)}, func() (*T, int64, error) {
		parsed, err := parse(path, data)
		return parsed, 4 * int64(len(data)), err
	})
}

// Find returns the snapshot with this id, or nil if there is none.
func (h History) Find(ctx context.Context, id int64) (*Snapshot, error) {
	if latest, ok := h.served(); ok && (latest == nil || id > latest.ID) {
		return nil, nil
	} else if ok && id == latest.ID {
		return latest, nil
	}
	s, err := readParsed(ctx, h.Env, h.Path(id), Parse)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err == nil && s.ID != id:
		return nil, fault.Corrupt(h.Path(id), "it holds snapshot %d", s.ID)
	}
	return s, err
}

// ByID is Find with an error, for a missing snapshot, that says which ones exist.
func (h History) ByID(ctx context.Context, id int64) (*Snapshot, error) {
	if s, err := h.Find(ctx, id); s != nil || err != nil {
		return s, err
	}
	ids, err := h.IDs()
	if err != nil {
		return nil, err
	}
	state := "does not exist"
	if len(ids) > 0 && id > 0 && id < ids[0] {
		state = "has expired"
	}
	return nil, fault.Invalid("snapshot %d of %s %s; %s", id, h.Dir, state, describeIDs(ids))
}

func describeIDs(ids []int64) string {
	switch len(ids) {
	case 0:
		return "it has no snapshots"
	case 1:
		return fmt.Sprintf("its only snapshot is %d", ids[0])
	}
	var spans []string
	for len(ids) > 0 {
		n := 1
		for n < len(ids) && ids[n] == ids[n-1]+1 {
			n++
		}
		span := strconv.FormatInt(ids[0], 10)
		if n > 1 {
			span += fmt.Sprintf(" to %d", ids[n-1])
		}
		spans, ids = append(spans, span), ids[n:]
	}
	return "its snapshots are " + fault.Some(spans)
}

// Latest returns the newest snapshot, or nil if there is none.
func (h History) Latest(ctx context.Context) (*Snapshot, error) {
	if h.Pinned != nil {
		return h.Pinned()
	}
	return h.LatestNear(ctx, 0)
}

// candidate is a snapshot that may be the latest.
type candidate struct {
	snapshot *Snapshot
	findErr  error // of no account if there is a newer one
	hasNewer bool
}

func (h History) tryCandidate(ctx context.Context, id int64) (c candidate, err error) {
	if id <= 0 {
		return c, nil
	}
	err = h.Env.Overlap(ctx, h.Dir, func(context.Context) (err error) {
		c.hasNewer, err = h.Env.FS.Exists(h.Path(id + 1))
		return err
	}, func(ctx context.Context) error {
		c.snapshot, c.findErr = h.Find(ctx, id)
		return nil
	})
	return c, err
}

// LatestNear returns the directory's newest snapshot. likely is the id that it probably has, or 0; if so, no request waits
// for another.
func (h History) LatestNear(ctx context.Context, likely int64) (*Snapshot, error) {
	var hint int64
	var hintErr, candidateErr error
	var c candidate
	err := h.Env.Overlap(ctx, h.Dir, func(context.Context) error {
		hint, hintErr = h.hint(layout.LatestHint(h.Dir))
		return nil
	}, func(ctx context.Context) error {
		c, candidateErr = h.tryCandidate(ctx, likely)
		return nil
	})
	// A snapshot that was missing may have been committed before the hint was read.
	if err == nil && (hint != likely || candidateErr != nil || c.snapshot == nil) {
		c, err = h.tryCandidate(ctx, hint)
	}
	if err != nil {
		return nil, err
	}
	newer := c.hasNewer
	if !newer && (c.snapshot != nil || c.findErr != nil) {
		return c.snapshot, c.findErr
	}
	const attempts = 5 // a listed snapshot may be rolled back or expire before it is read
	for range attempts {
		ids, err := h.IDs()
		if err == nil && newer && (len(ids) == 0 || ids[len(ids)-1] <= hint) { // a stale listing, or a rollback
			var unlisted []int64
			unlisted, err = h.probe(layout.Snapshots, hint+1)
			ids, newer = append(ids, unlisted...), false
		}
		if err != nil {
			return nil, err
		}
		if len(ids) == 0 {
			return nil, hintErr
		}
		if s, err := h.Find(ctx, ids[len(ids)-1]); s != nil || err != nil {
			if s != nil && s.ID < hint {
				h.Env.Stats.Note("the hint LATEST names %s, which is missing; the newest snapshot is %d", h.Path(hint), s.ID)
			}
			return s, err
		}
	}
	return nil, fault.Mark(fault.ErrIO, fmt.Errorf("the newest snapshot of %s is listed but cannot be found, perhaps because it has expired", h.Dir))
}

// hint returns what LATEST or EARLIEST says, or 0. It fails only if the file is there and cannot be read.
func (h History) hint(path string) (int64, error) {
	data, err := fileio.ReadAll(h.Env.FS, path, fileio.UnknownSize, maxHintSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fault.ErrUnsupported) {
		return 0, err
	}
	id, _ := strconv.ParseInt(strings.TrimSpace(string(data)), 10, 63)
	return id, nil
}

// Read returns the snapshots with these ids, with nil for each that does not exist.
func (h History) Read(ctx context.Context, ids []int64) ([]*Snapshot, error) {
	snapshots := make([]*Snapshot, len(ids))
	err := h.Env.Fetch(ctx, h.Dir, len(ids), func(ctx context.Context, i int) (err error) {
		snapshots[i], err = h.Find(ctx, ids[i])
		return err
	})
	return snapshots, err
}

// All returns every snapshot, oldest first.
func (h History) All(ctx context.Context) ([]*Snapshot, error) {
	ids, err := h.IDs()
	if err != nil {
		return nil, err
	}
	snapshots, err := h.Read(ctx, ids)
	return slices.DeleteFunc(snapshots, func(s *Snapshot) bool { return s == nil }), err
}

// Between returns the snapshots after start, up to and including end. It fails if one of them is gone.
func (h History) Between(ctx context.Context, start, end int64) ([]*Snapshot, error) {
	const step = 256 // the range is the user's, and may be absurd
	var all []*Snapshot
	for start < end {
		ids := make([]int64, min(end-start, step))
		for i := range ids {
			start++
			ids[i] = start
		}
		snapshots, err := h.Read(ctx, ids)
		for i := 0; i < len(ids) && err == nil; i++ {
			if snapshots[i] == nil {
				snapshots[i], err = h.ByID(ctx, ids[i])
			}
		}
		if err != nil {
			return nil, err
		}
		all = append(all, snapshots...)
	}
	return all, nil
}
