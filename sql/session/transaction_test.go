package session

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/sql/functions"
)

// lake is a warehouse whose table db.t has had the first of its two commits.
type lake struct {
	*client
	t          *testing.T
	dir, table string
	attachment *Attachment
	second     []byte
}

func newLake(t *testing.T, fsys fileio.FS, scheme string) *lake {
	l := &lake{client: newClient(), t: t, dir: t.TempDir()}
	l.fsys, l.table = fsys, filepath.Join(l.dir, "db.db", "t")
	l.check(os.CopyFS(l.table, os.DirFS(paimontest.Table("pk-upsert"))))
	var err error
	l.second, err = os.ReadFile(l.table + "/snapshot/snapshot-2")
	l.check(errors.Join(err, os.Remove(l.table+"/snapshot/snapshot-2"), os.WriteFile(l.table+"/snapshot/LATEST", []byte("1"), 0o600)))
	l.attachment, err = l.Attach(l.host(), l.statement(), AttachRequest{Path: scheme + l.dir})
	l.check(err)
	return l
}

func (l *lake) check(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

func (l *lake) commit() {
	staged := l.table + "/snapshot/staged"
	l.check(errors.Join(os.WriteFile(staged, l.second, 0o600), os.Rename(staged, l.table+"/snapshot/snapshot-2")))
}

// snapshot returns the one that a statement reads by a path, or else by the attached name.
func (l *lake) snapshot(s Statement, path string) int64 {
	request := BindRequest{Function: "paimon_scan", Args: functions.Args{"table": path}}
	if path == "" {
		request.Attachment, request.Table = l.attachment, TableName{Database: "db", Name: "t"}
	}
	call, err := l.Bind(l.host(), s, request)
	if err != nil {
		l.t.Error(err)
		return 0
	}
	return call.Table.Snapshot.ID
}

func TestAStatementPinsEachTableOnce(t *testing.T) {
	l := newLake(t, fileio.Local{}, "")
	link := filepath.Join(t.TempDir(), "link")
	l.check(os.Symlink(l.table, link))
	s := l.statement()
	l.snapshot(s, l.table)
	l.commit()
	for _, spelling := range []string{l.table, l.table + "/", "file:" + l.table, l.dir + "/./db.db/t", link, ""} {
		if got := l.snapshot(s, spelling); got != 1 {
			t.Errorf("as %q the statement reads snapshot %d", spelling, got)
		}
	}
	s.Number++
	if byPath, byName := l.snapshot(s, l.table), l.snapshot(s, ""); byPath != 2 || byName != 1 {
		t.Errorf("the transaction's next statement reads snapshot %d by path and %d by name", byPath, byName)
	}
	s.Transaction++
	if got := l.snapshot(s, ""); got != 2 {
		t.Errorf("the next transaction reads snapshot %d", got)
	}
}

func TestGoroutinesOfAStatementAgreeOnASnapshot(t *testing.T) {
	l := newLake(t, fileio.Local{}, "")
	s, seen := l.statement(), make([]int64, 16)
	var all sync.WaitGroup
	for i := range seen {
		all.Go(func() {
			_, listErr := l.List(l.host(), s, l.attachment, "db", i%2 == 0, false)
			if _, err := l.FindTables(l.host(), s, l.attachment, "DB", []string{"T", "none"}, false); err != nil || listErr != nil {
				t.Error(err, listErr)
			}
			seen[i] = l.snapshot(s, []string{"", l.table}[i%2])
		})
	}
	l.commit()
	if all.Wait(); slices.Min(seen) != slices.Max(seen) {
		t.Errorf("they read the snapshots %v", seen)
	}
}

// deepLister is a store on which a complete listing of a directory takes a request for every thousand files below it.
type deepLister struct {
	fileio.Local
	complete atomic.Int64
}

const deepScheme = "deep://"

func (d *deepLister) Open(path string, size int64) (fileio.File, error) {
	return d.Local.Open(strings.TrimPrefix(path, deepScheme), size)
}

func (d *deepLister) Exists(path string) (bool, error) {
	return d.Local.Exists(strings.TrimPrefix(path, deepScheme))
}

func (d *deepLister) List(dir string) ([]fileio.Entry, error) {
	if !strings.Contains(dir, ".db/") {
		d.complete.Add(1)
	}
	return d.Local.List(strings.TrimPrefix(dir, deepScheme))
}

func (d *deepLister) ListSome(dir string) ([]fileio.Entry, bool, error) {
	entries, err := d.Local.List(strings.TrimPrefix(dir, deepScheme))
	return entries[:min(len(entries), 1)], false, err
}

func TestOnlyACompleteListingListsAWarehouseWhole(t *testing.T) {
	store := &deepLister{}
	l := newLake(t, store, deepScheme)
	l.check(os.CopyFS(filepath.Join(l.dir, "later.db", "u"), os.DirFS(l.table)))
	s := l.statement()
	found, err := l.FindTables(l.host(), s, l.attachment, "LATER", []string{"U", "typo"}, false)
	if want := []TableName{{Database: "later", Name: "u"}, {}}; err != nil || !slices.Equal(found, want) {
		t.Errorf("got %v, %v", found, err)
	}
	if name, err := l.FindDatabase(l.host(), s, l.attachment, "typo"); name != "" || err != nil {
		t.Errorf("got %q, %v", name, err)
	}
	if _, err := l.List(l.host(), s, l.attachment, "", false, false); err != nil || store.complete.Load() > 0 {
		t.Errorf("there were %d complete listings, and %v", store.complete.Load(), err)
	}
	if names, err := l.List(l.host(), s, l.attachment, "", true, false); err != nil || !slices.Equal(names, []string{"db", "later"}) {
		t.Errorf("got %v, %v", names, err)
	}
}
