package table

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/paimon/zone"
)

// WriterZone returns the time zone of the table's writers, for values that depend on it: the caller's, or else the host's or
// UTC if the table's commits bear that out.
func (t *Table) WriterZone(ctx context.Context, env *query.Env) (*time.Location, error) {
	if t.GivenZone != nil {
		return t.GivenZone, nil
	}
	readings, err := clockReadings(ctx, t.Path, t.History(env), t.Snapshot)
	if err == nil && t.full != nil {
		var more zone.Readings
		more, err = clockReadings(ctx, t.Path, t.full.History(env), t.full.Snapshot)
		readings = slices.Concat(readings, more)
	}
	if err != nil {
		return nil, err
	}
	return readings.Zone(hostZone(env))
}

// CheckGivenZone fails if the table's commits show that none of its writers ran in GivenZone, which must be set.
func (t *Table) CheckGivenZone(ctx context.Context, env *query.Env) error {
	readings, err := clockReadings(ctx, t.Path, t.History(env), t.Snapshot)
	return cmp.Or(err, readings.Check(t.GivenZone))
}

// Clock returns a zone that places the times which writers took from their own clocks, or nil if none is known.
func (t *Table) Clock(ctx context.Context, env *query.Env) (*time.Location, error) {
	if t.GivenZone != nil {
		return t.GivenZone, nil
	}
	return ClockAt(ctx, t.Path, t.History(env), t.Snapshot)
}

// ClockOffset returns how far ahead of UTC the creation times of new files should be. Java reads them on its own clock, so
// where they decide when a partition expires, one that lags behind would lose rows hours early. Elsewhere they are not
// worth reading every commit for.
func (t *Table) ClockOffset(ctx context.Context, env *query.Env) (time.Duration, error) {
	if t.GivenZone != nil {
		_, seconds := time.Now().In(t.GivenZone).Zone()
		return time.Duration(seconds) * time.Second, nil
	}
	if t.Schema.Config.PartitionExpiry != "update-time" {
		return 0, nil
	}
	readings, err := clockReadings(ctx, t.Path, t.History(env), t.Snapshot)
	return readings.Foremost(), err
}

// ClockAt is Table.Clock for a snapshot of the table at root.
func ClockAt(ctx context.Context, root string, h snapshot.History, s *snapshot.Snapshot) (*time.Location, error) {
	readings, err := clockReadings(ctx, root, h, s)
	return readings.Clock(hostZone(h.Env)), err
}

// HasZonedFolders reports whether the names of partitions' directories depend on the writers' zone.
func (t *Table) HasZonedFolders() bool {
	return !t.Schema.Config.LegacyPartitionNames &&
		slices.ContainsFunc(t.Schema.PartitionKeys, func(key types.Field) bool { return key.Type.Kind == types.TimestampLTZ })
}

// findFolderZone sets FolderZone. A guess does no harm there, since a file that is found under it is the right one.
func (t *Table) findFolderZone(ctx context.Context, env *query.Env) (err error) {
	if t.FolderZone = t.GivenZone; t.HasZonedFolders() {
		t.FolderZone, err = t.Clock(ctx, env)
	}
	t.FolderZone = cmp.Or(t.FolderZone, time.UTC)
	return err
}

// hostZone returns nil if we do not know the host's zone by its name.
func hostZone(env *query.Env) *time.Location {
	location, _ := zone.Load(env.TimeZone)
	return location
}

// clockReadings has those of all commits up to a snapshot that have not expired, since any one may be a backfill from another
// zone. It goes on from the readings of an earlier snapshot, if those are cached.
func clockReadings(ctx context.Context, root string, h snapshot.History, s *snapshot.Snapshot) (zone.Readings, error) {
	const bytesEach = 64
	if s == nil {
		return nil, nil
	}
	keyOf := func(s *snapshot.Snapshot) cache.Key { return cache.Key{Path: h.Dir + "\x00" + s.DeltaManifestList} }
	return cache.Load(ctx, h.Env.Cache, keyOf(s), func() (earlier zone.Readings, _ int64, err error) {
		var commits []*snapshot.Snapshot
		var isKnown bool
		for commit, err := range h.Backwards(ctx, s) {
			if err != nil {
				return nil, 0, err
			}
			if earlier, isKnown = cache.Peek[zone.Readings](h.Env.Cache, keyOf(commit)); isKnown {
				break
			}
			commits = append(commits, commit)
		}
		readings, err := readClocks(ctx, h.Env, root, commits)
		readings = append(readings, earlier...)
		return readings, int64(len(readings) * bytesEach), err
	})
}

// readClocks does without a commit that is expiring, unless no other tells the time.
func readClocks(ctx context.Context, env *query.Env, root string, commits []*snapshot.Snapshot) (zone.Readings, error) {
	readings, missing := make(zone.Readings, len(commits)), make([]error, len(commits))
	err := env.Fetch(ctx, root, len(commits), func(ctx context.Context, i int) error {
		if commits[i].WriterVersion == snapshot.Writer {
			return nil // nothing that we write depends on a zone
		}
		created, err := manifest.LastCreated(ctx, env, root, commits[i])
		if created > 0 {
			readings[i] = zone.Reading{Committed: time.UnixMilli(commits[i].TimeMillis), Created: time.UnixMilli(created)}
		}
		if errors.Is(err, fs.ErrNotExist) {
			missing[i], err = err, nil
		}
		return err
	})
	readings = slices.DeleteFunc(readings, func(r zone.Reading) bool { return r.Created.IsZero() })
	if len(readings) == 0 && len(commits) > 1 {
		err = cmp.Or(err, cmp.Or(missing...))
	}
	return readings, err
}
