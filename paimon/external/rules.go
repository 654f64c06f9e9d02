// Package external decides which of the paths that a table names may be opened. Whoever writes a table chooses them,
// but they are opened with the rights of its reader.
package external

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
)

// Rules serves one query, for which it remembers where symbolic links lead. Goroutines may share it.
type Rules struct {
	prefixes []string
	host     fileio.Writer // only to resolve local paths

	allowed     func() []location
	homes, dirs sync.Map // of []location by table, and of real paths by directory
}

// NewRules returns the rules under the prefixes of paimon_external_paths.
func NewRules(prefixes []string, host fileio.Writer) *Rules {
	r := &Rules{prefixes: prefixes, host: host}
	r.allowed = sync.OnceValue(func() (allowed []location) {
		for _, prefix := range prefixes {
			// What the host forbids, no prefix allows.
			if at, _, err := r.locate(fileio.Normalize(prefix)); err == nil && prefix != "" {
				allowed = append(allowed, at)
			}
		}
		return allowed
	})
	return r
}

// Locate returns the path by which to open what the table at root names. In the table's own kind of object store, that
// has the parameters of root.
func Locate(root, named string) string {
	path := fileio.Normalize(named)
	if _, query := fileio.CutQuery(root); query != "" && !strings.Contains(path, "?") {
		table, _, _ := parseURL(root)
		at, _, _ := parseURL(path)
		if scheme, _, _ := strings.Cut(table.store, "/"); !table.isWeb() && strings.HasPrefix(at.store, scheme) {
			return path + query
		}
	}
	return path
}

// NeedsPrefix reports whether a file of the table at root may be at path only if a prefix allows it.
func NeedsPrefix(root, path string) bool { return crossing(root, path) != "" }

// crossing says what sets path apart from an ordinary external path, if anything does.
func crossing(root, path string) string {
	if strings.HasPrefix(root, "/") && strings.HasPrefix(path, "/") {
		return ""
	}
	table, _, tableIsURL := parseURL(root)
	switch at, _, isURL := parseURL(path); {
	case !isURL && tableIsURL:
		return "a local file"
	case at.isWeb() && at.store != table.store:
		return "an address on another host"
	case at.settings != "" && at.settings != table.settings:
		return "an address with connection settings of its own"
	}
	return ""
}

// CheckFile fails unless the table at root may have a data or index file at path, which is from Locate.
func (r *Rules) CheckFile(root, path string) error {
	what := crossing(root, path)
	if what == "" {
		return nil
	}
	at, _, err := r.locate(path)
	if err != nil || anyHolds(r.allowed(), at) {
		return err
	}
	return r.refuse(root, what, path, at)
}

// Confine returns the path by which to reach what the table at root names, or fails if that lies outside its warehouse
// and the prefixes. It is stricter than CheckFile: it serves BLOB descriptors, for which any file will do, and writes.
func (r *Rules) Confine(root, uri string) (string, error) {
	at, plain, err := r.locate(Locate(root, uri))
	if err != nil {
		return "", err
	}
	home, err := r.home(root)
	if err != nil {
		return "", err
	}
	if anyHolds(home, at) || anyHolds(r.allowed(), at) {
		return plain, nil
	}
	return "", r.refuse(root, "a file outside its warehouse", uri, at)
}

func anyHolds(dirs []location, at location) bool {
	return slices.ContainsFunc(dirs, func(dir location) bool { return dir.holds(at) })
}

func (r *Rules) refuse(root, what, named string, at location) error {
	if at.store == "" && at.path != fileio.Normalize(named) {
		named += ", which is " + at.path
	}
	suggested := at.parent().asPrefix()
	if suggested == "/" && at.path != "" {
		suggested = at.path // rather than the whole disk
	}
	var list []string
	for _, prefix := range append(slices.Clone(r.prefixes), suggested) {
		list = append(list, "'"+strings.ReplaceAll(prefix, "'", "''")+"'")
	}
	return fault.Mark(fault.ErrPermission, fmt.Errorf(
		"the table %s names %s: %s. If you trust its writers with what is there, run\n  SET paimon_external_paths = [%s];",
		root, what, named, strings.Join(list, ", ")))
}

// home returns the directories that count as the warehouse of the table at root. There are several where the table or
// its database is a symbolic link.
func (r *Rules) home(root string) ([]location, error) {
	if known, ok := r.homes.Load(root); ok {
		return known.([]location), nil
	}
	table, _, isURL := parseURL(root)
	home := enclosing(table)
	if !isURL {
		path, err := r.absolute(root)
		if err != nil {
			return nil, err
		}
		home = enclosing(location{path: path})
		for i := range home {
			if home[i].path, err = r.real(home[i].path); err != nil {
				return nil, err
			}
		}
		home = append(home, enclosing(home[0])...)
	}
	r.homes.Store(root, home)
	return home, nil
}

// enclosing returns a table's directory and, if it lies in a database's, that and the warehouse. The whole disk is none.
func enclosing(table location) []location {
	database := table.parent()
	if !strings.HasSuffix(database.path, ".db") {
		return []location{table}
	}
	if warehouse := database.parent(); warehouse != (location{}) {
		return []location{table, database, warehouse}
	}
	return []location{table, database}
}

// locate returns where a normalized path leads, and a spelling of it that leads nowhere else.
func (r *Rules) locate(path string) (at location, plain string, err error) {
	at, plain, isURL := parseURL(path)
	if isURL {
		return at, plain, nil
	}
	if plain, err = r.absolute(path); err == nil {
		plain, err = r.real(plain)
	}
	return location{path: strings.TrimSuffix(plain, "/")}, plain, err
}

func (r *Rules) absolute(path string) (string, error) {
	path, err := r.host.Resolve(strings.TrimPrefix(path, "local://"))
	if err != nil {
		return "", err
	}
	if path, err = filepath.Abs(path); err != nil {
		return "", fault.Mark(fault.ErrIO, err)
	}
	return path, nil
}

// real follows the symbolic links in a clean, absolute path. What cannot be looked at cannot be opened either, and is
// kept as it is, so that a refusal does not tell whether a file exists.
func (r *Rules) real(path string) (string, error) {
	const longestPath = 4096
	dir, name := filepath.Dir(path), filepath.Base(path)
	if len(path) > longestPath {
		return "", fault.Mark(fault.ErrIO, fmt.Errorf("the path %.200s... is too long", path))
	} else if dir == path {
		return path, nil
	}
	realDir, ok := r.dirs.Load(dir)
	if !ok {
		var err error
		if realDir, err = r.real(dir); err != nil {
			return "", err
		}
		r.dirs.Store(dir, realDir)
	}
	path = filepath.Join(realDir.(string), name)
	if info, err := os.Lstat(path); err != nil || info.Mode()&fs.ModeSymlink == 0 {
		return path, nil //nolint:nilerr // See above.
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		// Such a link may still open, as those in /proc do.
		return "", fault.Mark(fault.ErrIO, fmt.Errorf("the symbolic link %s leads to no file: %w", path, cause(err)))
	}
	return target, nil
}

func cause(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}
