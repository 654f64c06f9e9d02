package builder

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"duckdb-paimon-go/index/fulltext/tantivy"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/paimontest"
)

// textFiles describes the entries of the table's full-text indexes, and what their files hold.
func (f fixture) textFiles() (files []string) {
	for _, e := range f.entries() {
		if e.Type != "full-text" {
			continue
		}
		x := must(tantivy.Open(f.Context(), paimontest.Env(f), layout.IndexDir(f.dir)+"/"+e.Name, e.Size))
		g, prefix := e.Global, strings.Split(e.Name, "index-")[0]
		text := fmt.Sprint(prefix, e.Bucket, e.Rows, g.FirstRow, g.LastRow, g.Fields, string(g.Meta), x.Docs(), x.Tokens(), x.ConfigKey())
		if f.open().HasPrimaryKey() {
			text += string(g.SourceMeta)
		}
		files = append(files, text)
	}
	slices.Sort(files)
	return files
}

func TestTextIndexesAreListedAsPaimonListsThem(t *testing.T) {
	for name, request := range map[string]string{
		"full-text-default":     "full-text body",
		"full-text-primary-key": "full-text body",
	} {
		f := copyOf(t, name)
		want := f.textFiles()
		f.drop(request)
		f.create(request)
		if got := f.textFiles(); len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%s has\n%q, and Paimon's were\n%q", name, got, want)
		}
	}
}
