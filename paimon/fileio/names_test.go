package fileio_test

import (
	"testing"

	"duckdb-paimon-go/paimon/fileio"
)

func TestNormalize(t *testing.T) {
	for path, want := range map[string]string{
		"a/b//": "a/b", "/": "/", "": "", "file:/a/%20": "/a/%20", "FILE:///a/": "/a", "file://localhost/a": "/a",
		"S3://Bucket/a/": "s3://Bucket/a", "/a/B:/c": "/a/B:/c",
	} {
		if got := fileio.Normalize(path); got != want {
			t.Errorf("%q: got %q, want %q", path, got, want)
		}
	}
}

func TestIsName(t *testing.T) {
	for name, want := range map[string]bool{
		"a": true, "a..b": true, "..a": true, "": false, ".": false, "..": false, "a/b": false, `..\a`: false, "a\x00": false,
	} {
		if got := fileio.IsName(name); got != want {
			t.Errorf("%q: got %v", name, got)
		}
	}
}
