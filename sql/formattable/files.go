package formattable

import (
	"context"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/query"
)

// These end a listing that links lead in a circle. docs/format-tables.md states them.
const (
	mostDepth   = 32
	mostEntries = 1_000_000
)

// place is a file or a directory, with the values of the partition keys that its path has so far.
type place struct {
	path   string
	values []string
}

// list returns the table's directory and its data files, as DuckDB names them.
func (t Table) list(ctx context.Context, env *query.Env) (root string, files []string, err error) {
	isRegistered, err := t.registered(ctx, env)
	if err != nil {
		return "", nil, err
	}
	level, keys, seen := []place{{path: t.Source.Path()}}, len(t.Schema.PartitionKeys), 0
	for depth := 0; len(level) > 0; depth++ {
		if depth == keys {
			level = slices.DeleteFunc(level, func(p place) bool { return !isRegistered(p.values) })
		}
		listings := make([][]fileio.Entry, len(level))
		err := env.Fetch(ctx, t.Source.Path(), len(level), func(_ context.Context, i int) (err error) {
			listings[i], err = env.FS.List(level[i].path)
			return err
		})
		if err != nil {
			return "", nil, err
		}
		var next []place
		for i, entries := range listings {
			if seen += len(entries); seen > mostEntries || depth > keys+mostDepth {
				return "", nil, fault.Unsupported("%s: a format table may have %d files and directories, %d deep", t.Source.Path(), mostEntries, mostDepth)
			}
			for _, e := range entries {
				switch child, isWanted, err := t.enter(level[i], e, depth); {
				case err != nil:
					return "", nil, err
				case isWanted && e.IsDir:
					next = append(next, child)
				case isWanted:
					files = append(files, child.path)
				}
			}
		}
		level = next
	}
	return t.forHost(env, files)
}

// enter says what becomes of a directory's entry. Below the partitions, files count at any depth.
func (t Table) enter(parent place, e fileio.Entry, depth int) (child place, isWanted bool, err error) {
	child = place{fileio.Join(parent.path, e.Name), parent.values}
	if _, isInDirectory := t.Source.(catalog.Directory); isInDirectory && depth == 0 && e.IsDir && e.Name == string(layout.Schemas) {
		return child, false, nil
	}
	if depth < len(t.Schema.PartitionKeys) {
		var value string
		if value, isWanted, err = t.partitionOf(e, depth, child.path); !isWanted {
			return child, false, err
		}
		child.values = append(slices.Clip(parent.values), value)
	} else if isHidden(e.Name) {
		return child, false, nil
	}
	switch suffix := path.Ext(e.Name); {
	case !utf8.ValidString(e.Name) || strings.Contains(e.Name, `\`):
		err = fault.Unsupported("%q: DuckDB's readers take no name that has a backslash or is not UTF-8", child.path)
	case !e.IsDir && t.Schema.Config.FileFormat != "parquet" && slices.Contains([]string{".bz2", ".deflate", ".snappy", ".lz4"}, suffix):
		err = fault.Unsupported("%s: the compression %s is not supported in a format table; .gz and .zst are", child.path, suffix)
	}
	return child, true, err
}

// isHidden is true of markers, checksums and the files of unfinished jobs.
func isHidden(name string) bool { return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") }

// forHost spells the paths as a reader reports them, in order.
func (t Table) forHost(env *query.Env, files []string) (root string, _ []string, err error) {
	if root = t.Source.Path(); fileio.IsAbsolute(root) {
		root, err = env.HostPath(root)
	} else {
		root, err = env.Resolve(root)
	}
	own, _ := fileio.CutQuery(t.Source.Path())
	root, _ = fileio.CutQuery(root)
	for i, file := range files {
		files[i] = root + strings.TrimPrefix(file, own)
	}
	slices.Sort(files)
	return root, files, err
}
