package session

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/sql/functions"
)

// without hides one file.
type without struct {
	fileio.Local
	path string
}

func (w without) Open(path string, size int64) (fileio.File, error) {
	if path == w.path {
		path += ".gone"
	}
	return w.Local.Open(path, size)
}

func TestAFileThatGoesAfterBindingIsSaidToHaveExpired(t *testing.T) {
	for _, name := range []string{"demo-orders", "blob-sidecars", "evolution-column-updates", "file-bloom-filter"} {
		failures := 0
		err := filepath.WalkDir(paimontest.Table(name), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			c := newClient()
			call, err := c.bind("paimon_scan", functions.Args{"table": paimontest.Table(name)})
			if err != nil {
				return err
			}
			c.fsys = without{path: path}
			if err := c.read(call, func(column.Batch) {}); err != nil {
				if failures++; !strings.Contains(err.Error(), "has expired") || !strings.Contains(err.Error(), path) {
					t.Errorf("without %s: %v", path, err)
				}
			}
			return nil
		})
		if err != nil || failures == 0 {
			t.Errorf("%s: %d failures, %v", name, failures, err)
		}
	}
}

// changing has something happen before the first file of a folder is opened or looked for.
type changing struct {
	fileio.Local
	folder string
	change *func()
}

func (c changing) reach(path string) {
	if change := *c.change; change != nil && filepath.Base(filepath.Dir(path)) == c.folder {
		*c.change = nil
		change()
	}
}

func (c changing) Open(path string, size int64) (fileio.File, error) {
	c.reach(path)
	return c.Local.Open(path, size)
}

func (c changing) Exists(path string) (bool, error) {
	c.reach(path)
	return c.Local.Exists(path)
}

// Cached manifests could otherwise answer for the old table's snapshot under the new table's schema.
func TestATableThatIsReplacedBetweenItsSnapshotAndItsSchema(t *testing.T) {
	for name, successor := range map[string]string{"dropped": "", "created again": `"timeMillis" : 9`} {
		table, c := paimontest.CopyTable(t, "pk-upsert"), newClient()
		schemaPath := filepath.Join(table, "schema", "schema-0")
		schema, err := os.ReadFile(schemaPath)
		change := func() {
			if err = errors.Join(err, os.RemoveAll(table)); successor != "" {
				later := strings.Replace(string(schema), `"timeMillis" : 1`, successor, 1)
				err = errors.Join(err, os.MkdirAll(filepath.Dir(schemaPath), 0o755), os.WriteFile(schemaPath, []byte(later), 0o644))
			}
		}
		c.fsys = changing{folder: "schema", change: &change}
		_, got := c.bind("paimon_scan", functions.Args{"table": table})
		if err != nil || got == nil || !strings.Contains(got.Error(), "was dropped") {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
}
