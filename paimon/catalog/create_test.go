package catalog

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/paimontest"
)

const someUUID = "0a8737d0-306a-4c30-b2b0-ea54982ea25c"

// besideRival stages a file in a directory where another writer has a temporary file.
func besideRival(t *testing.T, name, rivalName string) (p *publication, rival string) {
	t.Helper()
	dir := t.TempDir()
	rival = filepath.Join(dir, rivalName)
	if err := os.WriteFile(rival, []byte("theirs"), 0o600); err != nil {
		t.Fatal(err)
	}
	p, err := stage(paimontest.Env(t), fileio.Local{}, filepath.Join(dir, name), []byte("ours"))
	if err != nil {
		t.Fatal(err)
	}
	return p, rival
}

func TestARivalThatPassedItsCheckIsAwaited(t *testing.T) {
	for _, name := range []string{"snapshot-7", "schema-1"} {
		for _, rivalName := range []string{"." + name + "." + someUUID + ".tmp", name + someUUID + ".tmp", name + ".tmp"} {
			for _, renames := range []bool{true, false} {
				p, rival := besideRival(t, name, rivalName)
				acted := make(chan error)
				go func() {
					for _, err := os.Stat(p.target); err != nil; _, err = os.Stat(p.target) {
						time.Sleep(time.Millisecond)
					}
					time.Sleep(20 * time.Millisecond) // so that a publisher who does not wait is done
					if renames {
						acted <- os.Rename(rival, p.target)
					} else {
						acted <- os.Remove(rival)
					}
				}()
				seen, err := p.create()
				if err := <-acted; err != nil {
					t.Fatal(err)
				}
				if !seen || errors.Is(err, ErrOvertaken) != renames || (err == nil) == renames {
					t.Errorf("%s, renamed %v: got %v, %v", rivalName, renames, seen, err)
				}
			}
		}
	}
}

func TestATemporaryFileThatStays(t *testing.T) {
	defer func(wait time.Duration) { renameWait = wait }(renameWait)
	renameWait = time.Millisecond
	const javas = ".snapshot-7." + someUUID + ".tmp"
	for _, c := range []struct {
		rival   string
		age     time.Duration
		doubted bool
	}{
		{javas, 0, true},
		{javas, time.Hour, false},
		{".snapshot-70." + someUUID + ".tmp", 0, false},
		{"snapshot-70" + someUUID + ".tmp", 0, false},
		{temporary("snapshot-7"), 0, false},
	} {
		p, rival := besideRival(t, "snapshot-7", c.rival)
		if err := os.Chtimes(rival, time.Time{}, time.Now().Add(-c.age)); err != nil {
			t.Fatal(err)
		}
		seen, err := p.create()
		if !seen || (err != nil) != c.doubted || c.doubted && !strings.Contains(err.Error(), "may yet replace it: its temporary file "+javas) {
			t.Errorf("%+v: got %v, %v", c, seen, err)
		}
	}
}
