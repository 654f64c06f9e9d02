package table

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"strings"
	"time"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/snapshot"
)

// Mode says what counts as a change.
type Mode string

// The modes.
const (
	// Delta is the records that each commit appended, as stored.
	Delta Mode = "delta"
	// Changelog is the records that the table's changelog producer wrote.
	Changelog Mode = "changelog"
	// Diff is what tells the rows at the end from those at the start.
	Diff Mode = "diff"
)

// Changes is the commits of a table after one snapshot, up to and including another.
type Changes struct {
	// Table has the latest schema, and the snapshot at the end; that is nil if the range lies before every snapshot.
	Table *Table
	Mode  Mode
	// After is the id of the snapshot at the start, whose own changes are left out. It is 0 before the first.
	After int64
	// Before is that snapshot, or nil for the empty table before the first. Except under Diff, it may be nil all the same.
	Before *snapshot.Snapshot
	// Earliest, unless 0, is the oldest snapshot that is left, where the range starts at a time before it and others have expired.
	Earliest int64

	// The caller may ask for more than Java gives.

	// Complete has every commit that changes rows give its changes, or fail the read.
	Complete bool
	// Removals has the diff of a table without a primary key give the removed rows as well as the added ones.
	Removals bool
}

// IsDiff reports whether the two ends are compared, so that a change belongs to no one commit.
func (c *Changes) IsDiff() bool { return c.Mode == Diff }

// IsEmpty reports whether the range holds no commit.
func (c *Changes) IsEmpty() bool { return c.Table.Snapshot == nil || c.Table.Snapshot.ID <= c.After }

// OpenChanges pins the range that the option incremental-between (snapshot ids or tags) or incremental-between-timestamp
// gives as "start,end". Without an end it runs to the latest snapshot. The arguments are otherwise those of Open.
func OpenChanges(ctx context.Context, env *query.Env, source catalog.Table, options map[string]string, zone *time.Location) (*Changes, error) {
	t, err := newRequest(source, options, zone).open(ctx, env)
	if err != nil {
		return nil, err
	}
	key, err := checkChanges(t)
	if err != nil {
		return nil, err
	}
	between := cmp.Or(t.Schema.Config.Between, t.Schema.Config.BetweenTimes)
	start, end, found := strings.Cut(between, ",")
	if start, end = strings.TrimSpace(start), strings.TrimSpace(end); !found || start == "" || strings.Contains(end, ",") {
		return nil, fault.Invalid("option '%s' must be 'start,end' or 'start,', not '%s'", key, between)
	}
	c := &Changes{Table: t, Mode: Mode(t.Schema.Config.BetweenMode)}
	if t.Schema.Config.Between != "" {
		err = c.betweenVersions(ctx, t.History(env), start, end)
	} else {
		err = c.betweenTimes(ctx, t.History(env), start, end)
	}
	if err != nil {
		return nil, err
	}
	if c.Mode == "auto" {
		if c.Mode = Changelog; t.Schema.Config.ChangelogProducer == "none" {
			c.Mode = Delta
		}
	}
	return c, nil
}

// checkChanges returns the option that gives the range.
func checkChanges(t *Table) (string, error) {
	c := t.Schema.Config
	keys := c.Options.Ranges()
	if len(keys) != 1 {
		return "", fault.Invalid("changes need a range, from exactly one of the options incremental-between and incremental-between-timestamp")
	}
	if chosen := c.Options.Selectors(); len(chosen) > 0 {
		return "", fault.Invalid("option '%s' chooses one snapshot, and cannot be combined with '%s'", chosen[0], keys[0])
	}
	if isChained(c, t.Branch) {
		return "", fault.Unsupported("changes of a chain table (option 'chain-table.enabled') are not supported; read those of one branch, such as '%s'",
			c.DeltaBranch)
	}
	if option, _ := t.otherBranch(); option != "" {
		return "", fault.Unsupported("option '%s' is not supported for changes; to read those of branch '%s' alone, set it to ''",
			option, t.Branch)
	}
	return keys[0], cmp.Or(
		c.ScanMode.Check("scan.mode", "default", "incremental"),
		c.BetweenMode.Check("incremental-between-scan-mode", "auto", string(Delta), string(Changelog), string(Diff)))
}

// betweenVersions takes two names as tags if both are; otherwise a number is a snapshot id.
func (c *Changes) betweenVersions(ctx context.Context, h snapshot.History, start, end string) (err error) {
	startTag, err := h.FindTag(ctx, start)
	if err != nil {
		return err
	}
	var endTag *snapshot.Tag
	if startTag != nil && end != "" {
		if endTag, err = h.FindTag(ctx, end); err != nil {
			return err
		}
	}
	startID, notID := strconv.ParseInt(start, 10, 64)
	tagsMeanDiff := !c.Table.Schema.Config.TagsAsSnapshots
	switch {
	case endTag != nil:
		c.Before, c.Table.Snapshot = startTag.Snapshot, endTag.Snapshot
		if tagsMeanDiff {
			c.Mode = Diff
		}
	case notID != nil:
		if c.Before, err = h.ByTag(ctx, start); tagsMeanDiff && end == "" && c.Mode == "auto" {
			c.Mode = Diff
		}
	case startID < 0:
		err = fault.Invalid("changes cannot start at snapshot %d; 0 stands for the time before the first", startID)
	case c.IsDiff() && startID > 0:
		c.Before, err = h.ByID(ctx, startID)
	}
	if err == nil && endTag == nil && end != "" {
		c.Table.Snapshot, err = byIDOrTag(ctx, h, end)
	}
	if err != nil {
		return err
	}
	if c.After = startID; c.Before != nil {
		c.After = c.Before.ID
	}
	if last := c.Table.Snapshot; last != nil && last.ID < c.After {
		return fault.Invalid("changes cannot start at snapshot %d and end at the earlier snapshot %d", c.After, last.ID)
	}
	return nil
}

func byIDOrTag(ctx context.Context, h snapshot.History, name string) (*snapshot.Snapshot, error) {
	switch id, err := strconv.ParseInt(name, 10, 64); {
	case err != nil:
		return h.ByTag(ctx, name)
	case id == 0:
		return nil, fault.Invalid("changes cannot end at snapshot 0; the first is 1")
	default:
		return h.ByID(ctx, id)
	}
}

func (c *Changes) betweenTimes(ctx context.Context, h snapshot.History, start, end string) error {
	millis := func(text string) (int64, error) {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return n, nil
		} else if text == "" {
			return math.MaxInt64, nil
		}
		return parseTime("incremental-between-timestamp", text, cmp.Or(c.Table.GivenZone, time.UTC))
	}
	from, startErr := millis(start)
	to, err := millis(end)
	if err = cmp.Or(startErr, err); err != nil {
		return err
	}
	if to < from {
		return fault.Invalid("changes cannot start at %s and end at the earlier time %s", start, end)
	}
	if c.Table.Snapshot, err = h.FindAtTime(ctx, to); err != nil {
		return err
	}
	if c.Before, err = h.FindAtTime(ctx, from); err != nil {
		return err
	} else if c.Before != nil {
		c.After = c.Before.ID
		return nil
	}
	return c.fromEarliest(ctx, h)
}

// fromEarliest starts the range as early as what is left of the history allows.
func (c *Changes) fromEarliest(ctx context.Context, h snapshot.History) error {
	earliest, err := h.Earliest(ctx)
	if err != nil {
		return err
	}
	if earliest = cmp.Or(earliest, c.Table.Snapshot); earliest == nil || earliest.ID <= 1 {
		return nil
	}
	c.Earliest = earliest.ID
	if c.After = earliest.ID - 1; c.IsDiff() {
		c.After, c.Before = earliest.ID, earliest
	}
	h.Env.Stats.Note("snapshots before %d have expired, so the changes begin after snapshot %d", earliest.ID, c.After)
	return nil
}
