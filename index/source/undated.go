package source

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/rowset"
)

// mostCompactions bounds the earlier snapshots whose files are looked at for one column of an index file.
const mostCompactions = 16

// updatedSinceListed judges an index that names no snapshot, as PyPaimon and Java 2.0 write it, by the one that first
// lists it. History is read only if the column may have been written after its rows were.
func (c column) updatedSinceListed(ctx context.Context) (string, error) {
	// A compaction gives a file the newest sequence number of its inputs, which may have been appends or other columns'
	// updates. hidden has the rows of such files by that number: the files of that snapshot tell.
	hidden := map[int64]rowset.Set{}
	doubt := fmt.Sprintf("it may be stale: it does not record when it was built, "+
		"and the table's history does not show whether %s was updated since", c.field.Name)
	for files, looks := c.files, 0; ; looks++ {
		writes, err := c.laterWrites(ctx, files)
		if err != nil || len(writes) == 0 && len(hidden) == 0 {
			return "", err
		}
		listed, err := c.listingOf(ctx, c.index)
		if err != nil {
			return "", err
		}
		for _, w := range writes {
			switch {
			case w.snapshot <= listed.before.snapshot:
			case w.snapshot < listed.first || w.snapshot > c.table.Snapshot.ID:
				return doubt, nil
			case w.Source != manifest.SourceCompaction && w.MinSequence == w.MaxSequence:
				return c.updatedAfterBuild(), nil
			default:
				covered := rangeOf(c.index.Global)
				hidden[w.snapshot] = rowset.Union(hidden[w.snapshot], rowset.Span(max(w.FirstRowID, covered.Start), min(w.FirstRowID+w.Rows, covered.End)))
			}
		}
		if len(hidden) == 0 {
			return "", nil
		} else if looks == mostCompactions {
			return doubt, nil
		}
		newest := slices.Max(slices.Collect(maps.Keys(hidden)))
		if files, err = c.filesAt(ctx, newest, c.index, hidden[newest]); files == nil {
			return doubt, err
		}
		delete(hidden, newest)
	}
}

// write is a file that holds a column, and the last snapshot whose values of it are there.
type write struct {
	*plan.File
	snapshot int64
}

// laterWrites returns the files whose values of the column may be younger than their rows.
func (c column) laterWrites(ctx context.Context, files []*plan.File) (writes []write, err error) {
	files = slices.SortedFunc(slices.Values(files), func(a, b *plan.File) int { return cmp.Compare(a.FirstRowID, b.FirstRowID) })
	for len(files) > 0 {
		n, end, oldest := 1, files[0].FirstRowID+files[0].Rows, files[0].MinSequence
		for ; n < len(files) && files[n].FirstRowID < end; n++ {
			end, oldest = max(end, files[n].FirstRowID+files[n].Rows), min(oldest, files[n].MinSequence)
		}
		for _, f := range files[:n] {
			if f.MaxSequence <= oldest {
				continue
			}
			written, err := c.writtenBy(ctx, f)
			if err != nil {
				return nil, err
			} else if written > oldest {
				writes = append(writes, write{f, written})
			}
		}
		files = files[n:]
	}
	return writes, nil
}
