package read

import (
	"context"
	"slices"

	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// Unit is one of the parts of a split. The parts have no row in common, and in order they are the whole split.
// Where they end depends on the Reader, so all must be opened by the same.
type Unit struct {
	Split       *plan.Split
	Part, Parts int
}

// Work is reckoned in rows decoded.
const (
	// leastWork is worth opening a file again and decoding its dictionaries again.
	leastWork = 32_000
	// mostWork keeps the last units short, and little waiting behind a slow one where order is kept.
	mostWork = 400_000
	// remoteUnits is how many times that a unit may be where each costs requests for its pages and its dictionaries.
	remoteUnits = 4
	// seekWork is the cost of reaching a row far from the previous one: half of a page.
	seekWork = 10_000
	// rowBytes is the size above which a row counts as several.
	rowBytes = 128
	// mostParts bounds the units of a split whose manifest entry is absurd.
	mostParts = 1 << 14
	// mostCuts does so for all splits together.
	mostCuts = 1 << 20
)

// Units returns the units of splits in their order, without I/O. Large splits are cut so that the threads finish together.
func (r *Reader) Units(splits []plan.Split) []Unit {
	work := make([]int64, len(splits))
	var total int64
	for i := range splits {
		if s := &splits[i]; s.Kind == plan.Raw || s.Kind == plan.Columns {
			work[i] = min(max(r.workOf(s), 0), mostParts*mostWork)
		} else {
			work[i] = mergedWork(s)
		}
		total += work[i]
	}
	threads, most := int64(r.env.Threads), int64(mostWork)
	if len(splits) > 0 && isRemote(&splits[0]) {
		most *= remoteUnits
	}
	rounds := max(ceilDiv(total, threads*most), min(threads, 2))
	size := max(ceilDiv(total, threads*rounds), leastWork, total/mostCuts)
	if most > mostWork {
		size += size / 4 // so that files of about that size stay whole
	}

	units := make([]Unit, 0, len(splits))
	for i := range splits {
		s := &splits[i]
		parts := int(max(min(ceilDiv(work[i], size), work[i]/leastWork, mostParts), 1))
		if s.Kind == plan.Merge || s.Kind == plan.Diff {
			parts = r.mergedParts(s, total)
		}
		for part := range parts {
			units = append(units, Unit{Split: s, Part: part, Parts: parts})
		}
	}
	return units
}

func isRemote(s *plan.Split) bool { return s.Table != nil && fileio.CostOf(s.Table.Path).Waits }

func ceilDiv(n, d int64) int64 { return (n + d - 1) / d }

// workOf estimates the work of reading a Raw or Columns split.
func (r *Reader) workOf(s *plan.Split) int64 {
	rows := s.Files[0].Rows
	selected, seeks := weigh(s.Rows, rows)
	var bytes int64
	if slices.ContainsFunc(r.fields, mayBeLarge) {
		for _, f := range s.Files {
			if !f.IsSidecar() || slices.ContainsFunc(f.WriteCols, r.readsColumn) {
				bytes += f.Size
			}
		}
	}
	return selected*min(max(bytes/max(rows, 1)/rowBytes, 1), leastWork) + seeks
}

func mayBeLarge(f types.Field) bool {
	kind := f.Type.Kind
	return !f.IsSystem() && (!kind.IsScalar() || kind.IsString() || kind.IsBinary())
}

// readsColumn goes by name, which will do for an estimate.
func (r *Reader) readsColumn(name string) bool { return types.IndexOfName(r.fields, name) >= 0 }

// weigh returns how many of the first n rows are selected, and the work of getting from each range to the next.
func weigh(rows rowset.Set, n int64) (selected, seeks int64) {
	for i, r := range rows {
		if r.Start < n {
			selected, seeks = selected+min(r.End, n)-r.Start, seeks+seekTo(rows, i)
		}
	}
	return selected, seeks
}

func seekTo(rows rowset.Set, i int) int64 {
	if i == 0 {
		return 0
	}
	return min(rows[i].Start-rows[i-1].End, seekWork)
}

// boundary returns the row, of n, before which lie so many parts of the work of reading rows. It never falls as part rises.
func boundary(rows rowset.Set, n int64, part, parts int) int64 {
	switch part {
	case 0:
		return 0
	case parts:
		return n
	}
	selected, seeks := weigh(rows, n)
	left := int64(float64(selected+seeks) * float64(part) / float64(parts))
	for i, r := range rows {
		left = max(left-seekTo(rows, i), 0)
		if left < r.Len() {
			return min(r.Start+left, n)
		}
		left -= r.Len()
	}
	return n
}

// rowsOf returns the selected rows of a unit. Neighbours compute their common boundary alike, from the same file.
func rowsOf(ctx context.Context, u Unit, guide *source) (rowset.Set, error) {
	rows, n := u.Split.Rows, u.Split.Files[0].Rows
	if u.Parts <= 1 {
		return rows, nil
	}
	start, err := guide.cut(ctx, boundary(rows, n, u.Part, u.Parts))
	if err != nil {
		return nil, err
	}
	end, err := guide.cut(ctx, boundary(rows, n, u.Part+1, u.Parts))
	return rows.Clip(start, end), err
}
