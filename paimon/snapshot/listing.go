package snapshot

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/layout"
)

// mostProbed bounds a search on a server that says of every file that it exists.
const mostProbed = 1 << 22

// IDs returns the snapshots' ids in ascending order.
func (h History) IDs() ([]int64, error) {
	latest, isServed := h.served()
	if isServed && latest == nil {
		return nil, nil
	}
	ids, err := h.storedIDs()
	if isServed {
		ids = endWith(ids, latest.ID)
	}
	return ids, err
}

// endWith makes last the highest of some ascending ids.
func endWith(ids []int64, last int64) []int64 {
	below, _ := slices.BinarySearch(ids, last)
	return append(ids[:below], last)
}

func (h History) storedIDs() ([]int64, error) {
	ids, listErr := h.listNumbered(layout.Snapshots)
	if !errors.Is(listErr, fileio.ErrNoListing) {
		return ids, listErr
	}
	latest, latestErr := h.hint(layout.LatestHint(h.Dir))
	earliest, earliestErr := h.hint(layout.EarliestHint(h.Dir))
	if err := errors.Join(latestErr, earliestErr); err != nil {
		return nil, err
	}
	// Expiry moves EARLIEST last, so the snapshot that it names may have just gone.
	ids, err := h.probe(layout.Snapshots, latest, latest+1, earliest, earliest+1, 1)
	if len(ids) == 0 && err == nil {
		return nil, fmt.Errorf("no hint leads to a snapshot, so the table is empty or its hints are lost: %w", listErr)
	}
	return ids, err
}

// SchemaIDs returns the schemas' ids in ascending order.
func (h History) SchemaIDs() ([]int64, error) {
	ids, err := h.listNumbered(layout.Schemas)
	if errors.Is(err, fileio.ErrNoListing) {
		ids, err = h.probe(layout.Schemas, 0)
	}
	if h.Served != nil {
		ids = endWith(ids, h.Served.ID)
	}
	return ids, err
}

// probe stands in for a listing. Ids have no gaps, so it returns those around the first of guesses that exists.
func (h History) probe(kind layout.Series, guesses ...int64) (ids []int64, err error) {
	exists := func(id int64) (found bool) {
		if err == nil && id >= 0 {
			found, err = h.Env.FS.Exists(kind.Numbered(h.Dir, id))
		}
		return found
	}
	at := slices.IndexFunc(guesses, exists)
	if at < 0 {
		return nil, err
	}
	start := guesses[at]
	above := reach(func(n int64) bool { return exists(start + n) })
	below := reach(func(n int64) bool { return exists(start - n) })
	if err != nil {
		return nil, err
	} else if above+below >= mostProbed {
		return nil, fault.Unsupported("%s cannot be listed, and seems to have more than %d files", kind.Dir(h.Dir), mostProbed)
	}
	for id := start - below; id <= start+above; id++ {
		ids = append(ids, id)
	}
	return ids, nil
}

// reach returns the greatest n that holds, given that 0 does and all between.
func reach(holds func(n int64) bool) int64 {
	low, high := int64(0), int64(1)
	for high <= mostProbed && holds(high) {
		low, high = high, 2*high
	}
	for high-low > 1 {
		if middle := (low + high) / 2; holds(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

func (h History) listNumbered(kind layout.Series) ([]int64, error) {
	names, err := listPrefixed(h.Env.FS, h.Dir, kind, false)
	var ids []int64
	for _, name := range names {
		if id, err := strconv.ParseInt(name, 10, 64); err == nil && id >= 0 && strconv.FormatInt(id, 10) == name {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, err
}

// listPrefixed returns, sorted, the NAME of each file or each directory dir/KIND/KIND-NAME.
func listPrefixed(fsys fileio.FS, dir string, kind layout.Series, directories bool) ([]string, error) {
	entries, err := fsys.List(kind.Dir(dir))
	var names []string
	for _, e := range entries {
		if name, ok := kind.NameOf(e.Name); ok && e.IsDir == directories {
			names = append(names, name)
		}
	}
	if len(names) == 0 && err == nil && fileio.IsRemote(dir) {
		err = checkEmptyListing(fsys, dir, kind)
	}
	slices.Sort(names)
	return names, err
}

// checkEmptyListing tells an empty directory from a file system that lists nothing, by the one that is never empty.
func checkEmptyListing(fsys fileio.FS, dir string, kind layout.Series) error {
	if kind != layout.Schemas {
		_, err := listPrefixed(fsys, dir, layout.Schemas, false)
		if !errors.Is(err, fileio.ErrNoListing) {
			return err
		}
	} else if found, err := fsys.Exists(layout.Schemas.Numbered(dir, 0)); !found {
		return err
	}
	return fileio.NoListing(kind.Dir(dir), "its file system does not list files that exist, such as schema/schema-0")
}
