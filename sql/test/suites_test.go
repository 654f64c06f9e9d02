package test

import (
	"os"
	"path/filepath"
	"testing"

	"duckdb-paimon-go/sql/test/logictest"
)

// TestSuites runs each sqllogictest file of this folder in a database of its own.
func TestSuites(t *testing.T) {
	paths, err := filepath.Glob("sql/test/*.test")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no suites: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			script, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			records, err := logictest.Parse(string(script))
			if err != nil {
				t.Fatalf("%s: %v", path, err)
			}
			runner := logictest.Runner{DB: open(t), TestDir: t.TempDir()}
			for _, record := range records {
				if err := runner.Run(t.Context(), record); err != nil {
					t.Errorf("%s:%d\n%s\n%v", path, record.Line, record.SQL, err)
				}
			}
			if err := runner.Close(); err != nil {
				t.Error(err)
			}
		})
	}
}
