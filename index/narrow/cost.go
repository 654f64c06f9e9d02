package narrow

import (
	"errors"
	"fmt"
	"math"

	"duckdb-paimon-go/index/inventory"
	"duckdb-paimon-go/paimon/rowset"
)

// When an index pays. The limits are shares of the rows that a look-up could spare.
const (
	// smallTable is the most rows for which any index is used: nothing that it can cost there matters.
	smallTable = 100_000
	// pageRows is what reading a single row costs, since a page is decompressed whole.
	pageRows = 20_000
	// rowsPerHit: gathering a hit and reading it singly takes about as long as scanning so many rows.
	rowsPerHit = 256
	// rowsPerProbe: likewise for searching for a key.
	rowsPerProbe = 512
	// bytesPerRow: reading and checking so many bytes of an index takes about as long as scanning one row.
	bytesPerRow = 24
	// A query may always spend so much, divided among its look-ups, and each of them the least.
	freeHits, leastHits = 4096, 64
	leastBytes          = 512 << 10
)

var errTooLong = errors.New("reading so much of it would take longer than a scan")

// allowance is what one look-up in one group may cost.
type allowance struct{ hits, probes, bytes int64 }

// allow returns the allowance of a look-up that could spare the given rows, which shares it with so many others.
func (s *space) allow(g group, rows rowset.Set, groups, branches int) allowance {
	if !s.isLarge() {
		return allowance{math.MaxInt64, math.MaxInt64, math.MaxInt64}
	}
	rows = rowset.Intersect(rows, g.covers)
	spared := min(rowset.Intersect(s.rows, g.covers).Count(), rows.Count()+pageRows*int64(len(rows))) / int64(branches)
	free := max(int64(freeHits/groups/branches), leastHits)
	return allowance{
		hits:   max(spared/rowsPerHit, free),
		probes: max(spared/rowsPerProbe, free),
		bytes:  max(min(spared, math.MaxInt64/bytesPerRow)*bytesPerRow, leastBytes),
	}
}

func (s *space) isLarge() bool {
	rows, known := s.table.EstimatedRows()
	return rows > smallTable || !known && s.rows.Count() > smallTable
}

// budget is the table's own limit on the bytes that a scan of keys may select in one group.
type budget struct {
	option string
	bytes  int64
}

func (s *space) budgetOf(ix *index) (budget, error) {
	const standard = 256 << 20
	option := ix.Kind.Name + "-index.fallback-scan-max-size"
	bytes, err := inventory.OptionsOf(s.table, ix.Definition).Bytes(option, standard)
	return budget{option, bytes}, err
}

func (b budget) check(selected int64) error {
	if selected > b.bytes {
		return fmt.Errorf("the scan of its keys is over the budget of %d bytes (%s)", b.bytes, b.option)
	}
	return nil
}
