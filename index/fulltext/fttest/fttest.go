// Package fttest serves the tests of full-text search: index files built in memory, and a file system that holds them.
package fttest

import (
	"bytes"
	"io/fs"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/index/fulltext/analyzer"
	"duckdb-paimon-go/index/fulltext/ftwrite"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
)

// Doc is a row with its text.
type Doc struct {
	Row  int64
	Text string
}

// Build returns a file with a segment for each list of documents. Its tokens are the words between spaces, unchanged.
func Build(t testing.TB, segments ...[]Doc) []byte {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	a, err := analyzer.New(analyzer.Config{
		Tokenizer: "whitespace", NgramMin: 3, NgramMax: 3, MaxTokenLength: 40, Language: "english", WithPosition: true,
	})
	check(err)
	w := ftwrite.New(memory.DefaultAllocator, a, fileio.Room{Memory: 1 << 30})
	defer w.Close()
	for i, part := range w.Split(len(segments), 1) {
		for _, doc := range segments[i] {
			check(part.Add(t.Context(), doc.Row, []byte(doc.Text)))
		}
		check(part.End(t.Context()))
	}
	var out bytes.Buffer
	check(w.Finish(t.Context(), &out))
	return out.Bytes()
}

// Files is a file system in memory. A path that is a URL counts as remote.
type Files map[string][]byte

// Open opens a file.
func (f Files) Open(path string, _ int64) (fileio.File, error) {
	if data, found := f[path]; found {
		return fileio.InMemory(path, data), nil
	}
	return nil, fault.Mark(fault.ErrIO, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist})
}

// Exists reports whether there is a file at path.
func (f Files) Exists(path string) (bool, error) { return f[path] != nil, nil }

// List lists nothing.
func (Files) List(string) ([]fileio.Entry, error) { return nil, nil }
