package write

import (
	"context"
	"fmt"
	"math"
	"time"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema/ddl"
	"duckdb-paimon-go/paimon/table"
)

// checkTable refuses a table whose rows we cannot write correctly.
func checkTable(t *table.Table) error {
	c := t.Schema.Config
	switch err := ddl.CheckWrite(t.Schema); {
	case err != nil:
		return fmt.Errorf("%s: %w", t.Path, err)
	case looksUp(t) && c.TopLevel() < 2:
		return fault.Unsupported("%s: option 'num-levels' must be at least 3 for a write to make its rows visible", t.Path)
	case t.HasZonedFolders() && t.GivenZone == nil:
		return fault.Unsupported("the folders of %s spell instants in its writers' time zone; name that with LOCAL_TIME_ZONE", t.Path)
	}
	return nil
}

// CheckAction refuses a change that the table's options would not carry out as SQL means it.
func CheckAction(t *table.Table, verb Verb) error {
	switch c := t.Schema.Config; {
	case !t.HasPrimaryKey() || verb == Insert || verb == Match:
	case c.MergeEngine != "deduplicate":
		return fault.Unsupported("%s has 'merge-engine' = '%s', so it takes INSERT and TRUNCATE, but no DELETE or UPDATE", t.Path, c.MergeEngine)
	case c.IgnoreDelete && verb == Delete:
		return fault.Unsupported("%s has 'ignore-delete' = 'true', so a DELETE would do nothing", t.Path)
	}
	return nil
}

// isSafeBesideJob reports whether a statement does no harm to a streaming job, which reads a bucket's state only once.
func (s *Statement) isSafeBesideJob() bool {
	t := s.table
	return s.isBlind() && (!t.HasPrimaryKey() || len(t.Schema.Config.SequenceFields) > 0 && !hasDynamicBuckets(t) && !looksUp(t))
}

// jobSilence is how long after its last commit a streaming job is taken to have stopped.
const jobSilence = time.Hour

// lastJobCommit is cached for a snapshot: the time of a job's last commit up to there, or 0 if none was recent.
type lastJobCommit int64

// checkJobs refuses what is named if a streaming job has committed lately. A batch commit has the highest identifier.
func (x *Transaction) checkJobs(ctx context.Context, env *query.Env, what string) error {
	t, since := x.base, time.Now().Add(-jobSilence).UnixMilli()
	if x.exclusive || t.Snapshot == nil {
		return nil
	}
	keyOf := func(list string) cache.Key { return cache.Key{Path: t.Path + "\x00" + list} }
	last, err := cache.Load(ctx, env.Cache, keyOf(t.Snapshot.DeltaManifestList), func() (lastJobCommit, int64, error) {
		for s, err := range t.History(env).Backwards(ctx, t.Snapshot) {
			if err != nil || s.TimeMillis < since {
				return 0, 0, err
			} else if s.CommitIdentifier != math.MaxInt64 {
				return lastJobCommit(s.TimeMillis), 0, nil
			} else if known, ok := cache.Peek[lastJobCommit](env.Cache, keyOf(s.DeltaManifestList)); ok {
				return known, 0, nil
			}
		}
		return 0, 0, nil
	})
	if err != nil || int64(last) < since {
		return err
	}
	return fault.Unsupported("a streaming job committed to %s %v ago, and %s beside it could lose rows or fail the job. Only appends, and upserts "+
		"to fixed buckets with a sequence.field, are safe. If the job has stopped, wait until an hour has passed, or use ASSUME_EXCLUSIVE",
		t.Path, time.Since(time.UnixMilli(int64(last))).Round(time.Second), what)
}
