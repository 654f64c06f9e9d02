package table

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"strings"
	"time"

	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/snapshot"
)

// selectSnapshot returns the snapshot that the options choose, or nil if they choose none.
func (t *Table) selectSnapshot(ctx context.Context, env *query.Env, c *config.Config) (*snapshot.Snapshot, error) {
	keys := c.Options.Selectors()
	if len(keys) == 0 {
		return nil, nil
	}
	if len(keys) > 1 {
		return nil, fault.Invalid("only one of %s may choose the snapshot", strings.Join(keys, " and "))
	}
	zone := cmp.Or(t.GivenZone, time.UTC)
	return t.head.Select(keys[0]+"="+c.Options[keys[0]]+"\x00"+zone.String(), func() (*snapshot.Snapshot, error) {
		return bySelector(ctx, t.History(env), c, zone)
	})
}

func bySelector(ctx context.Context, h snapshot.History, c *config.Config, zone *time.Location) (*snapshot.Snapshot, error) {
	if err := cmp.Or(c.SnapshotID.Err, c.TimestampMillis.Err, c.Watermark.Err); err != nil {
		return nil, err
	}
	millis, isTime, err := chosenTime(c, zone)
	switch {
	case err != nil:
		return nil, err
	case isTime:
		return h.AtTime(ctx, millis)
	case c.Tag != "":
		return h.ByTag(ctx, c.Tag)
	case c.Version != "":
		return byVersion(ctx, h, c.Version)
	case c.Watermark.IsSet:
		return h.AtWatermark(ctx, c.Watermark.Value)
	}
	return h.ByID(ctx, c.SnapshotID.Value)
}

// chosenTime returns the time by which the options choose a snapshot, if they do. zone may be nil.
func chosenTime(c *config.Config, zone *time.Location) (millis int64, isTime bool, err error) {
	if c.Timestamp == "" {
		return c.TimestampMillis.Value, c.TimestampMillis.IsSet, c.TimestampMillis.Err
	}
	millis, err = parseTime("scan.timestamp", c.Timestamp, cmp.Or(zone, time.UTC))
	return millis, true, err
}

// isSnapshotID reports whether a version is a snapshot's id, unless a tag has that name.
func isSnapshotID(version string) bool {
	_, err := strconv.ParseUint(version, 10, 63)
	return err == nil
}

// byVersion tries a version as a tag, as "watermark-N" and as a snapshot id.
func byVersion(ctx context.Context, h snapshot.History, version string) (*snapshot.Snapshot, error) {
	if tag, err := h.FindTag(ctx, version); err != nil {
		return nil, err
	} else if tag != nil {
		return tag.Snapshot, nil
	}
	number, isWatermark := strings.CutPrefix(version, "watermark-")
	switch n, err := strconv.ParseInt(number, 10, 64); {
	case err != nil:
		return h.ByTag(ctx, version)
	case isWatermark:
		return h.AtWatermark(ctx, n)
	default:
		return h.ByID(ctx, n)
	}
}

// lastCompaction returns the snapshot that scan.mode = compacted-full reads: the last compaction's, or else the latest.
// Where full compactions follow every so many checkpoints, only those count.
func lastCompaction(ctx context.Context, h snapshot.History, latest *snapshot.Snapshot, c *config.Config) (*snapshot.Snapshot, error) {
	every, err := c.CommitsPerFullCompaction.Value, c.CommitsPerFullCompaction.Err
	if err == nil && every < 1 {
		err = fault.Invalid("option 'full-compaction.delta-commits' must be at least 1, not %d", every)
	}
	if err != nil {
		return nil, err
	}
	for s, err := range h.Backwards(ctx, latest) {
		if err != nil || s.CommitKind == "COMPACT" && (s.CommitIdentifier%every == 0 || s.CommitIdentifier == math.MaxInt64) {
			return s, err
		}
	}
	return latest, nil
}

// parseTime returns the milliseconds since 1970 of an option's date or time, which is in zone unless it has an offset.
func parseTime(key, text string, zone *time.Location) (int64, error) {
	spaced := strings.Replace(strings.TrimSpace(text), "T", " ", 1)
	for _, layout := range []string{"2006-1-2 15:4:5", "2006-1-2 15:4", "2006-1-2", "2006-1-2 15:4:5Z07:00", "2006-1-2 15:4:5Z07"} {
		if t, err := time.ParseInLocation(layout, spaced, zone); err == nil {
			return t.UnixMilli(), nil
		}
	}
	return 0, fault.Invalid("option '%s' needs a time such as '2024-01-31 10:00:00', not '%s'", key, text)
}
