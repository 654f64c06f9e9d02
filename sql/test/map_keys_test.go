package test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/paimontest"
)

func TestAMapWithAKeyTwiceIsRefused(t *testing.T) {
	for column, keys := range map[string][2]string{
		"short": {"short-b", "short-a"},
		"long":  {"long-49", "long-10"}, // in a map of 40 entries
		"deep":  {"deep-b", "deep-a"},
	} {
		table := paimontest.CopyTable(t, "avro-plain-maps")
		files, err := filepath.Glob(filepath.Join(table, "bucket-0", "data-*.avro"))
		if err != nil || len(files) != 1 {
			t.Fatal(files, err)
		}
		data, err := os.ReadFile(files[0])
		if err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(files[0], bytes.ReplaceAll(data, []byte(keys[0]), []byte(keys[1])), 0o600); err != nil {
			t.Fatal(err)
		}
		c := connect(t)
		if _, err := c.try("SELECT %s FROM paimon_scan(%s)", column, quote(table)); err == nil || !strings.Contains(err.Error(), "same key twice") {
			t.Errorf("%s: got %v", column, err)
		}
		c.rows("SELECT * EXCLUDE (%s) FROM paimon_scan(%s)", column, quote(table))
	}
}
