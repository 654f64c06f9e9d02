package table

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"strings"
	"time"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/snapshot"
)

// selectors are the options that choose a snapshot.
var selectors = []string{
	"scan.snapshot-id", "scan.tag-name", "scan.timestamp-millis", "scan.timestamp", "scan.watermark", "scan.version",
}

func selectorsIn(options schema.Options) []string { return setAmong(options, selectors) }

func setAmong(options schema.Options, keys []string) (set []string) {
	for _, key := range keys {
		if options[key] != "" {
			set = append(set, key)
		}
	}
	return set
}

// selectSnapshot returns the snapshot that the options choose, or nil if they choose none.
func (t *Table) selectSnapshot(ctx context.Context, env *query.Env, options schema.Options) (*snapshot.Snapshot, error) {
	keys := selectorsIn(options)
	if len(keys) == 0 {
		return nil, nil
	}
	if len(keys) > 1 {
		return nil, fault.Invalid("only one of %s may choose the snapshot", strings.Join(keys, " and "))
	}
	zone := cmp.Or(t.GivenZone, time.UTC)
	return t.head.Select(keys[0]+"="+options[keys[0]]+"\x00"+zone.String(), func() (*snapshot.Snapshot, error) {
		return bySelector(ctx, t.History(env), keys[0], options, zone)
	})
}

func bySelector(ctx context.Context, h snapshot.History, key string, options schema.Options, zone *time.Location) (*snapshot.Snapshot, error) {
	value := options[key]
	switch key {
	case "scan.tag-name":
		return h.ByTag(ctx, value)
	case "scan.version":
		return byVersion(ctx, h, value)
	case "scan.timestamp":
		millis, err := parseTime(key, value, zone)
		if err != nil {
			return nil, err
		}
		return h.AtTime(ctx, millis)
	}
	n, err := options.Int(key, 0)
	switch {
	case err != nil:
		return nil, err
	case key == "scan.timestamp-millis":
		return h.AtTime(ctx, n)
	case key == "scan.watermark":
		return h.AtWatermark(ctx, n)
	}
	return h.ByID(ctx, n)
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
func lastCompaction(ctx context.Context, h snapshot.History, latest *snapshot.Snapshot, options schema.Options) (*snapshot.Snapshot, error) {
	const key = "full-compaction.delta-commits"
	every, err := options.Int(key, 1)
	if err == nil && every < 1 {
		err = fault.Invalid("option '%s' must be at least 1, not %d", key, every)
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
