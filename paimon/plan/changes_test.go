package plan_test

import (
	"os"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/manifest/manifesttest"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/table"
)

func changes(t *testing.T, dir, between string, mode table.Mode, filter *predicate.P) (*plan.Plan, error) {
	env := paimontest.Env(t)
	c, err := table.OpenChanges(t.Context(), env, dir, options{"incremental-between": between, "incremental-between-scan-mode": string(mode)}, nil)
	if err != nil {
		return nil, err
	}
	return plan.Changes(t.Context(), env, c, filter)
}

// expectChanges wants a plan exactly, or an error that has the text after "error: ".
func expectChanges(t *testing.T, w *manifesttest.Table, between string, mode table.Mode, filter *predicate.P, want string) {
	t.Helper()
	p, err := changes(t, w.Dir, between, mode, filter)
	message, wantsError := strings.CutPrefix(want, "error: ")
	if got := show(p, err); wantsError != (err != nil) || got != want && (!wantsError || !strings.Contains(got, message)) {
		t.Errorf("%s %s where %v: got %q, want %q", mode, between, filter, got, want)
	}
}

func TestChangesOfAppendTable(t *testing.T) {
	w := newTable(t, definition{Columns: "a INT"})
	first, second, third := w.File("first", ints(1)), w.File("second", ints(2)), w.File("third", ints(3))
	both := w.File("both", ints(1), ints(2))
	w.Commit(snapshot.Append, first)
	w.Commit(snapshot.Append, second)
	w.Commit("COMPACT", deleting(first), deleting(second), both)
	w.Commit(snapshot.Append, third)
	w.Commit(snapshot.Overwrite, deleting(both), w.File("rest", ints(2)))

	expectChanges(t, w, "0,", table.Delta, nil, "first second third")
	expectChanges(t, w, "1,", table.Delta, is(0, 1, 3), "third")
	expectChanges(t, w, "0,", table.Changelog, nil, "")
	expectChanges(t, w, "0,4", table.Diff, nil, "both third")
	expectChanges(t, w, "1,4", table.Diff, nil, "second third")
	expectChanges(t, w, "2,3", table.Diff, nil, "")
	expectChanges(t, w, "3,4", table.Diff, nil, "third")
	expectChanges(t, w, "4,5", table.Diff, nil, "error: snapshot 5 overwrote")

	if err := os.Remove(w.Dir + "/snapshot/snapshot-2"); err != nil {
		t.Fatal(err)
	}
	expectChanges(t, w, "1,4", table.Diff, nil, "error: commits in between are gone")
	expectChanges(t, w, "1,4", table.Delta, nil, "error: its snapshots are 1, 3 to 5")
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
	expectChanges(t, w, "1,3", table.Diff, nil, "error: from 1 to 2")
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
