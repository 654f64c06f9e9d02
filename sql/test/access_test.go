package test

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"testing"

	"duckdb-paimon-go/paimon/format/blob"
	"duckdb-paimon-go/paimon/manifest/manifesttest"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/types"
)

func (c client) confineTo(dir string) {
	c.rows("SET allowed_directories = [%s]; SET enable_external_access = false", quote(dir))
}

// commitRow has DuckDB write a data file of one row at path, and commits it under that path.
func (c client) commitRow(w *manifesttest.Table, path, row string) {
	c.rows("COPY (SELECT %s) TO %s (FORMAT parquet)", row, quote(path))
	info, err := os.Stat(path)
	if err != nil {
		c.t.Fatal(err)
	}
	entry := w.File(filepath.Base(path), make([]types.Value, len(w.Schema.Fields)))
	entry.File.Size, entry.File.ExternalPath = info.Size(), "file:"+path
	w.Commit(snapshot.Append, entry)
}

func TestExternalDataFilesKeepToTheAllowedDirectories(t *testing.T) {
	c, w := connect(t), manifesttest.New(t, manifesttest.Definition{Columns: "id INT"})
	c.commitRow(w, filepath.Join(t.TempDir(), "data.parquet"), "7 AS id")
	c.expectText("7", "FROM paimon_scan(%s)", quote(w.Dir))
	c.confineTo(w.Dir)
	c.expectFailure("Permission Error", "FROM paimon_scan(%s)", quote(w.Dir))
}

func TestBlobDescriptorsKeepToTheAllowedDirectories(t *testing.T) {
	c, content := connect(t), filepath.Join(t.TempDir(), "content")
	if err := os.WriteFile(content, []byte("abc"), 0o600); err != nil {
		t.Fatal(err)
	}
	w := manifesttest.New(t, manifesttest.Definition{Columns: "id INT, doc BLOB", Options: map[string]string{"blob-descriptor-field": "doc"}})
	through := w.Dir + "/../" + filepath.Base(filepath.Dir(content)) + "/content" // it begins as an allowed path does
	descriptor := hex.EncodeToString(blob.Descriptor{URI: through, Length: 3}.Append(nil))
	c.commitRow(w, filepath.Join(w.Dir, "data.parquet"), "7 AS id, unhex('"+descriptor+"') AS doc")
	c.expectFailure("SET paimon_external_paths", "SELECT doc FROM paimon_scan(%s)", quote(w.Dir))
	c.rows("SET paimon_external_paths = [%s]", quote(filepath.Dir(content)))
	c.expectText("abc", "SELECT decode(doc) FROM paimon_scan(%s)", quote(w.Dir))
	c.confineTo(w.Dir)
	c.expectFailure("Permission Error", "SELECT doc FROM paimon_scan(%s)", quote(w.Dir))
	c.expectText("7", "SELECT id FROM paimon_scan(%s)", quote(w.Dir))
}

func TestACachedIndexIsSkippedOnceItIsForbidden(t *testing.T) {
	c, dir := connect(t), paimontest.CopyTable(t, "btree-file-versions")
	c.rows("CALL paimon_create_index(%s, 'id', options := MAP {'global-index.external-path': %s})", quote(dir), quote(t.TempDir()))
	lookUp := func(indexed string) {
		c.expectText("77", "SELECT id FROM paimon_scan(%s) WHERE id = 77", quote(dir))
		c.expectText(indexed, "SELECT 'btree(id)' IN indexes FROM paimon_scan_stats()")
	}
	lookUp("true")
	c.confineTo(dir)
	lookUp("false")
}

func TestATransactionForgetsWhatBecomesForbidden(t *testing.T) {
	for _, rule := range []string{"enable_external_access = false", "disabled_filesystems = 'LocalFileSystem'"} {
		c := connect(t)
		c.rows("ATTACH %s AS lake (TYPE paimon); BEGIN", quote(filepath.Join(paimontest.Table("demo-orders"), "../../warehouse")))
		c.expectText("20111", "SELECT count(*) FROM lake.shop.orders")
		c.rows("SET %s", rule)
		c.expectFailure("Permission Error", "SELECT count(*) FROM lake.shop.orders")
	}
}

func TestAForbiddenFolderIsNotListed(t *testing.T) {
	for _, rule := range []string{"enable_external_access = false", "disabled_filesystems = 'LocalFileSystem'"} {
		c := connect(t)
		c.rows("ATTACH 'testdata/warehouse' AS lake (TYPE paimon)")
		const query = "SELECT count(*) FROM duckdb_tables()"
		c.expectText("5", query)
		c.rows("SET %s", rule)
		c.expectFailure("Permission Error: cannot list", query)
	}
}
