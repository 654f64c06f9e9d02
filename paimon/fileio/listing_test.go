package fileio_test

import (
	"fmt"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/fileio"
)

func TestEntries(t *testing.T) {
	const both = "[{a.db true} {notes false}]"
	for _, c := range []struct{ style, dir, listed, want string }{
		{"local", "/data/lake", "a.db/ notes", both},
		{"s3fs", "s3://bucket/lake", "bucket/lake/a.db/ bucket/lake/notes", both},
		{"s3fs, a bucket", "s3://bucket", "bucket/a.db/ bucket/notes", both},
		{"s3fs, a file", "s3://bucket/lake/notes", "bucket/lake/notes", "[]"},
		{"fsspec, absolute", "hdfs://node/lake", "/lake/a.db/ /lake/notes", both},
		{"fsspec, URLs", "https://host/lake", "https://host/lake/a.db/ https://host/lake/notes", both},
		{"httpfs", "s3://bucket/lake", "a.db/t/schema/schema-0 a.db/u/schema/schema-0 notes", both},
		{"httpfs, folder markers", "s3://bucket/lake", "a.db/ a.db/t/ notes", both},
		{"httpfs, a namesake", "s3://bucket/lake", "lake/x a.db/t/x", "[{lake true} {a.db true}]"},
		{"nothing", "s3://bucket/lake", "", "[]"},
	} {
		if got := fmt.Sprint(fileio.Entries(c.dir, strings.Fields(c.listed))); got != c.want {
			t.Errorf("%s: got %s, want %s", c.style, got, c.want)
		}
	}
}
