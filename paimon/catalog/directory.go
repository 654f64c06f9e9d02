package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"sync/atomic"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/snapshot"
)

// Directory is a table whose own files say what is latest.
type Directory struct{ path string }

// At returns the table at a path, whether or not there is one.
func At(path string) Directory { return Directory{fileio.Normalize(path)} }

// Path implements Table.
func (d Directory) Path() string { return d.path }

// ID implements Table.
func (d Directory) ID() string {
	if fileio.IsRemote(d.path) {
		return d.path
	}
	absolute, err := filepath.EvalSymlinks(d.path)
	if err == nil {
		absolute, err = filepath.Abs(absolute)
	}
	if err != nil {
		return d.path
	}
	return absolute
}

// lastHead is the ids that a branch had at its head when it was last read. They are only where to look first, so they may
// change while they are cached.
type lastHead struct {
	snapshot, schema atomic.Int64
}

// Head implements Table. While nothing changes it takes three small reads and two probes, all at once where that saves time.
func (d Directory) Head(ctx context.Context, env *query.Env, branch string) (*Head, error) {
	if d.path == "" || !layout.Branches.Allows(branch) {
		return nil, nil
	}
	history := snapshot.History{Env: env, Dir: layout.BranchDir(d.path, branch)}
	last, err := cache.Load(ctx, env.Cache, cache.Key{Path: history.Dir}, func() (*lastHead, int64, error) { return &lastHead{}, 0, nil })
	if err != nil {
		return nil, err
	}
	h := &Head{}
	err = env.Overlap(ctx, d.path, func(ctx context.Context) error {
		h.Snapshot, h.SnapshotErr = history.LatestNear(ctx, last.snapshot.Load())
		return nil
	}, func(ctx context.Context) error {
		h.Schema, h.SchemaErr = history.LatestSchema(ctx, last.schema.Load())
		return nil
	})
	if s := h.Snapshot; s != nil && h.SchemaErr == nil {
		latest, err := d.schemaFor(ctx, history, s, h.Schema)
		h.Schema, h.SchemaErr = cmp.Or(latest, h.Schema), err
	}
	switch {
	case err != nil:
		return nil, err
	case fault.Fatal(h.SnapshotErr):
		return nil, h.SnapshotErr
	case fault.Fatal(h.SchemaErr):
		return nil, h.SchemaErr
	case h.Schema == nil && h.Snapshot == nil && (h.SchemaErr == nil || errors.Is(h.SchemaErr, fault.ErrIO)):
		if isFile, _ := env.FS.Exists(d.path); h.SchemaErr != nil && isFile {
			return nil, nil
		}
		return nil, cmp.Or(h.SchemaErr, h.SnapshotErr)
	}
	if h.Snapshot != nil {
		last.snapshot.Store(h.Snapshot.ID)
	}
	if h.Schema != nil {
		if last.schema.Store(h.Schema.ID); h.Schema.TimeMillis > 0 {
			h.SchemaVersion = strconv.FormatInt(h.Schema.ID, 10) + "@" + strconv.FormatInt(h.Schema.TimeMillis, 10)
		}
	}
	return h, nil
}

// schemaFor returns the latest schema of the table that has snapshot s, given one, or none, that may have been found
// before s. One that is younger than its own snapshot comes from writers whose clocks differ, or from a table that has
// been created again in between.
func (d Directory) schemaFor(ctx context.Context, history snapshot.History, s *snapshot.Snapshot, latest *schema.Schema) (_ *schema.Schema, err error) {
	isMissing := func() bool { return latest == nil || latest.ID < s.SchemaID }
	if isMissing() {
		if latest, err = history.LatestSchema(ctx, s.SchemaID); err != nil {
			return nil, err
		}
	}
	if !isMissing() && (latest.ID > s.SchemaID || latest.TimeMillis <= s.TimeMillis) {
		return latest, nil
	}
	list := layout.Manifest(d.path, s.DeltaManifestList)
	switch exists, err := history.Env.FS.Exists(list); {
	case err != nil:
		return nil, err
	case !exists:
		return nil, fault.Mark(fault.ErrIO, fmt.Errorf("%s is missing, perhaps because snapshot %d has expired or the table was dropped meanwhile", list, s.ID))
	case isMissing():
		return nil, fault.Corrupt(history.Dir, "snapshot %d needs %s, which is missing", s.ID, history.SchemaPath(s.SchemaID))
	}
	return latest, nil
}
