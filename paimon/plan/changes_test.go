package plan_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/manifest/manifesttest"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/table"
)

// complete is the mode of a call that names none.
const complete table.Mode = "auto"

func changes(t *testing.T, dir, between string, mode table.Mode, filter *predicate.P) (*plan.Plan, error) {
	env := paimontest.Env(t)
	c, err := table.OpenChanges(t.Context(), env, catalog.At(dir), options{"incremental-between": between, "incremental-between-scan-mode": string(mode)}, nil)
	if err != nil {
		return nil, err
	}
	c.Complete = mode == complete
	return plan.Changes(t.Context(), env, c, filter)
}

// showChanges is show with a sign before the splits that have a side.
func showChanges(p *plan.Plan, err error) string {
	if err != nil {
		return err.Error()
	}
	var all []string
	for i, s := range p.Splits {
		all = append(all, map[plan.Side]string{plan.Removed: "-", plan.Added: "+"}[s.Side]+show(&plan.Plan{Splits: p.Splits[i : i+1]}, nil))
	}
	return strings.Join(all, " ")
}

func expire(t *testing.T, w *manifesttest.Table, id int) {
	if err := os.Remove(fmt.Sprint(w.Dir, "/snapshot/snapshot-", id)); err != nil {
		t.Fatal(err)
	}
}

// compacted returns an entry as a compaction writes it.
func compacted(e manifest.Entry, level int) manifest.Entry {
	e.File.Source, e.File.Level = manifest.SourceCompaction, level
	return e
}

// expectChanges wants a plan exactly, or an error that has the text after "error: ".
func expectChanges(t *testing.T, w *manifesttest.Table, between string, mode table.Mode, filter *predicate.P, want string) {
	t.Helper()
	p, err := changes(t, w.Dir, between, mode, filter)
	message, wantsError := strings.CutPrefix(want, "error: ")
	if got := showChanges(p, err); wantsError != (err != nil) || got != want && (!wantsError || !strings.Contains(got, message)) {
		t.Errorf("%s %s where %v: got %q, want %q", mode, between, filter, got, want)
	}
}

func TestChangesOfAppendTable(t *testing.T) {
	w := newTable(t, definition{Columns: "a INT"})
	first, second, third := w.File("first", ints(1)), w.File("second", ints(2)), w.File("third", ints(3))
	both := compacted(w.File("both", ints(1), ints(2)), 0)
	w.Commit(snapshot.Append, first)
	w.Commit(snapshot.Append, second)
	w.Commit("COMPACT", deleting(first), deleting(second), both)
	w.Commit(snapshot.Append, third)
	w.Commit(snapshot.Overwrite, deleting(both), w.File("rest", ints(2)))

	expectChanges(t, w, "0,", table.Delta, nil, "first second third")
	expectChanges(t, w, "1,", table.Delta, is(0, 1, 3), "third")
	expectChanges(t, w, "0,", table.Changelog, nil, "")
	expectChanges(t, w, "0,4", table.Diff, nil, "+both +third")
	expectChanges(t, w, "1,4", table.Diff, nil, "-first +both +third")
	expectChanges(t, w, "3,4", table.Diff, nil, "+third")
	expectChanges(t, w, "4,5", table.Diff, nil, "-both +rest")
	expectChanges(t, w, "0,", complete, nil, "first second third -both +rest")
	expectChanges(t, w, "0,", complete, is(0, 1), "first -both")

	expire(t, w, 2)
	expectChanges(t, w, "1,4", table.Diff, nil, "-first +both +third")
	expectChanges(t, w, "1,4", table.Delta, nil, "error: its snapshots are 1, 3 to 5")
	expectChanges(t, w, "1,4", complete, nil, "error: mode := 'diff'")
	expectChanges(t, w, "2,4", complete, nil, "third")
	expire(t, w, 4)
	expectChanges(t, w, "4,5", complete, nil, "error: rows of snapshot 4, which has expired; mode := 'diff'")
}

func TestCommitsThatTheirKindMisdescribes(t *testing.T) {
	w := newTable(t, definition{Columns: "a INT"})
	first, second := w.File("first", ints(1), ints(2), ints(3)), w.File("second", ints(1), ints(2))
	fewer, written, updated := compacted(w.File("fewer", ints(1)), 0), w.File("written", ints(7)), compacted(w.File("updated", ints(8)), 0)
	written.File.Source = manifest.SourceAppend
	w.Commit(snapshot.Append, first)
	w.Commit(snapshot.Append, deleting(first), second)
	w.Commit(snapshot.Compact, deleting(second), fewer)
	w.Commit(snapshot.Compact, deleting(fewer), written)
	w.Commit(snapshot.Compact, deleting(written), written) // as when its indexes are rewritten
	w.Commit("ANALYZE")
	w.Snapshot.Operation = "UPDATE"
	w.Commit(snapshot.Compact, deleting(written), updated)
	w.Commit(snapshot.Overwrite, deleting(updated))

	expectChanges(t, w, "1,", complete, nil, "-first +second -second +fewer -fewer +written -written +updated -updated")
	expectChanges(t, w, "1,", table.Delta, nil, "error: it appends, yet removes first; mode := 'diff'")
}

func TestOverwrittenKeys(t *testing.T) {
	const refused = "error: (OVERWRITE) changes rows without "
	for _, c := range []struct{ option, value, want string }{
		{"bucket", "1", "diff(old -> ) diff( -> new)"},
		{"changelog-producer", "input", "diff(old -> ) diff( -> new)"},
		{"changelog-producer", "lookup", refused + "a changelog; mode := 'diff'"},
		{"merge-engine", "aggregation", refused + "records"},
		{"sequence.field", "v", refused + "records"},
	} {
		w := keyedTable(t, options{"bucket": "1", c.option: c.value})
		old := w.File("old", ints(1, 0))
		w.Commit(snapshot.Append, old)
		w.Commit(snapshot.Overwrite, deleting(old), w.File("new", ints(2, 0)))
		w.Commit(snapshot.Overwrite)
		expectChanges(t, w, "1,", complete, nil, c.want)
		expectChanges(t, w, "2,", complete, nil, "")
	}
}

func TestCompactionsThatChangeKeys(t *testing.T) {
	w := keyedTable(t, options{"bucket": "-2"})
	postponed, placed := w.File("postponed", ints(1, 0)), w.File("placed", ints(1, 0))
	postponed.Bucket, placed.TotalBuckets = -2, 1
	merged := compacted(placed, 5)
	w.Commit(snapshot.Append, postponed)
	w.Commit(snapshot.Compact, deleting(postponed), placed)
	w.Commit(snapshot.Compact, deleting(placed), merged)
	w.Alter(definition{Columns: "k INT, v INT", Primary: []string{"k"}, Options: options{"bucket": "-2", "record-level.expire-time": "1 d"}})
	w.Commit(snapshot.Compact, deleting(merged))
	expectChanges(t, w, "0,", complete, nil, "diff( -> placed) diff(placed -> )")
}

func TestWritesWithoutAChangelog(t *testing.T) {
	producing := func(producer string) definition {
		return definition{Columns: "k INT, v INT", Primary: []string{"k"}, Options: options{"bucket": "1", "changelog-producer": producer}}
	}
	w := newTable(t, producing("none"))
	early, late := w.File("early", ints(1, 0)), w.File("late", ints(2, 0))
	w.Commit(snapshot.Append, early)
	w.Commit(snapshot.Compact, deleting(early), compacted(early, 5))
	w.Alter(producing("input"))
	expectChanges(t, w, "0,", complete, nil, "early")

	w.Alter(producing("full-compaction"))
	w.Commit(snapshot.Append, late)
	w.Commit(snapshot.Compact, deleting(late), compacted(late, 4))
	w.Commit(snapshot.Compact, deleting(compacted(late, 4)), compacted(late, 5)) // which found nothing to log
	expectChanges(t, w, "0,", complete, nil, "error: before the table had its changelog-producer; mode := 'diff'")
	expectChanges(t, w, "2,3", complete, nil, "error: what snapshot 3 of")
	expectChanges(t, w, "2,4", complete, nil, "error: what snapshot 3 of")
	expectChanges(t, w, "2,5", complete, nil, "")
	expectChanges(t, w, "2,4", table.Changelog, nil, "")
}

func TestDiffOfKeys(t *testing.T) {
	w := keyedTable(t, options{"bucket": "1"})
	low, middle, high := w.File("low", ints(1, 0), ints(5, 0)), w.File("middle", ints(10, 0)), w.File("high", ints(20, 0))
	w.Commit(snapshot.Append, low, middle, high)
	w.Commit(snapshot.Overwrite, deleting(high), w.File("update", ints(3, 9)), w.File("insert", ints(30, 0)))

	expectChanges(t, w, "1,2", table.Diff, nil, "diff(low -> low | update) diff(high -> ) diff( -> insert)")
	expectChanges(t, w, "1,2", table.Diff, predicate.And(is(0, 3), is(1, 7)), "diff(low -> low | update)")
	expectChanges(t, w, "1,2", table.Diff, is(0, 1), "")

	rescaled := w.File("rescaled", ints(1, 0))
	rescaled.TotalBuckets = 2
	w.Commit(snapshot.Overwrite, deleting(low), deleting(middle), deleting(w.File("update", ints(3, 9))),
		deleting(w.File("insert", ints(30, 0))), rescaled)
	expectChanges(t, w, "1,3", table.Diff, nil, "diff(low -> rescaled) diff(middle -> ) diff(high -> )")
}

func TestChangelogComesInCommitOrder(t *testing.T) {
	p, err := changes(t, paimontest.Table("changes-producer-input"), "0,3", "auto", nil)
	if err != nil {
		t.Fatal(err)
	}
	var rows [4]int64
	for i, s := range p.Splits {
		if rows[s.SnapshotID] += s.Rows.Count(); i > 0 && s.SnapshotID < p.Splits[i-1].SnapshotID || !strings.HasPrefix(s.Files[0].Name, "log-") {
			t.Errorf("split %d is %s of snapshot %d", i, s.Files[0].Name, s.SnapshotID)
		}
	}
	if rows != [4]int64{0, 3, 6, 2} {
		t.Errorf("got %v rows by snapshot", rows)
	}
}
