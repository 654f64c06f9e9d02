package test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"duckdb-paimon-go/paimon/paimontest"
)

var sqlExample = regexp.MustCompile("(?s)```sql\n(.*?)```")

// besideTestdata returns a new folder in which paths to testdata hold.
func besideTestdata(t *testing.T) string {
	dir := t.TempDir()
	if err := os.Symlink(filepath.Join(paimontest.Root(), "testdata"), filepath.Join(dir, "testdata")); err != nil {
		t.Fatal(err)
	}
	return dir
}

// TestDocExamples runs each page's ```sql examples in order, in a folder that has only testdata.
// One that cannot run there, such as a read from S3, is fenced as ```text.
func TestDocExamples(t *testing.T) {
	pages, err := filepath.Glob("docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("no pages: %v", err)
	}
	for _, page := range append(pages, "README.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			text, err := os.ReadFile(page)
			if err != nil {
				t.Fatal(err)
			}
			c := connect(t)
			t.Chdir(besideTestdata(t))
			for _, example := range sqlExample.FindAllStringSubmatch(string(text), -1) {
				if _, err := c.ExecContext(t.Context(), example[1]); err != nil {
					t.Errorf("%s\n%v", example[1], err)
				}
			}
		})
	}
}
