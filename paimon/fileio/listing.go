package fileio

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/fault"
)

// ErrNoListing marks the error of a file system that opens files but cannot list them, as on a web server.
var ErrNoListing = errors.New("no listing")

// NoListing returns such an error.
func NoListing(dir, reason string) error {
	return fault.Mark(fault.ErrIO, fault.Mark(ErrNoListing, fmt.Errorf("cannot list %s: %s", dir, reason)))
}

// Entries makes sense of a host's listing of dir, in which the name of a directory ends with a slash. The local file
// system gives names, fsspec whole paths, and httpfs the relative path of every file at any depth, but no directory.
func Entries(dir string, listed []string) []Entry {
	dir, _ = CutQuery(dir)
	if len(listed) == 1 && strings.Contains(listed[0], "/") && strings.HasSuffix(dir, listed[0]) {
		return nil // fsspec lists a file as itself
	}
	whole := !slices.ContainsFunc(listed, func(name string) bool {
		return !IsAbsolute(name) && path.Base(path.Dir(strings.TrimSuffix(name, "/"))) != path.Base(dir)
	})
	entries := make([]Entry, 0, len(listed))
	folders := map[string]bool{}
	for _, name := range listed {
		if whole {
			name = name[strings.LastIndexByte(strings.TrimSuffix(name, "/"), '/')+1:]
		}
		name, _, isDir := strings.Cut(name, "/")
		if name == "" || isDir && folders[name] {
			continue
		}
		if isDir {
			folders[name] = true
		}
		entries = append(entries, Entry{Name: name, IsDir: isDir})
	}
	return entries
}
