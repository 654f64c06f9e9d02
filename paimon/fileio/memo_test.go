package fileio_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
)

type unreachableFS struct{ fileio.FS }

func (unreachableFS) Open(string, int64) (fileio.File, error) { return nil, fault.ErrIO }

func TestMemoKeepsAnswersButNotFailures(t *testing.T) {
	dir := t.TempDir()
	hint, later := filepath.Join(dir, "LATEST"), filepath.Join(dir, "later")
	var memo fileio.Memo
	if _, err := memo.Over(unreachableFS{}).Open(hint, fileio.UnknownSize); !errors.Is(err, fault.ErrIO) {
		t.Fatalf("got %v", err)
	}
	for _, commit := range []map[string]string{{hint: "1"}, {hint: "2", later: ""}} {
		for path, content := range commit {
			if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		fsys := memo.Over(fileio.Local{})
		data, readErr := fileio.ReadAll(fsys, hint, fileio.UnknownSize, 8)
		exists, probeErr := fsys.Exists(later)
		entries, listErr := fsys.List(dir)
		if err := errors.Join(readErr, probeErr, listErr); err != nil || string(data) != "1" || exists || len(entries) != 1 {
			t.Errorf("after %v: %q, %t, %v: %v", commit, data, exists, entries, err)
		}
		if _, err := fsys.Open(later, fileio.UnknownSize); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("after %v: got %v", commit, err)
		}
	}
}
