package deletion

import (
	"errors"
	"slices"
	"testing"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/rowset"
)

// The vector has 256 KiB, and its ranges would take 11 MiB.
func TestALargeVectorIsNotReadForEachUnit(t *testing.T) {
	const rows, unit = 1 << 21, 1 << 17
	var deleted rowset.Set
	for row := int64(0); row < rows; row += 3 {
		deleted = deleted.Append(row, row+1)
	}
	var file File
	file.Add("data", deleted)
	size := int64(len(file.Data))
	d := &plan.Deletion{Path: "index", Size: size, DeletionRange: file.Ranges[0]}
	for capacity, passes := range map[int64]int64{4 << 20: 1, 64 << 10: 2} {
		env := paimontest.EnvOver(t, oneFile{data: file.Data})
		env.Cache = cache.New(capacity)
		undeleted := func(wanted rowset.Set) (rowset.Set, error) {
			v, err := Open(t.Context(), env, d)
			if err != nil {
				return nil, err
			}
			return v.Undeleted(t.Context(), env, wanted)
		}
		for start := int64(0); start < rows; start += unit {
			wanted := rowset.Span(start, start+unit)
			if got, err := undeleted(wanted); err != nil || !slices.Equal(got, rowset.Subtract(wanted, deleted)) {
				t.Fatalf("from %d: got %d rows, %v", start, got.Count(), err)
			}
		}
		if got, err := undeleted(rowset.Of(3, 4, 1_500_000, 1_500_001)); err != nil || !slices.Equal(got, rowset.Of(4, 1_500_001)) {
			t.Errorf("got %v, %v", got, err)
		}
		if read := env.Stats.Report().BytesRead; read > passes*size+16<<10 {
			t.Errorf("with a cache of %d bytes, %d were read of %d", capacity, read, size)
		}
		if passes > 1 {
			file.Data[size-100]++
			if _, err := undeleted(rowset.Of(rows - 1)); !errors.Is(err, fault.ErrCorrupt) {
				t.Errorf("after a change to the file: got %v", err)
			}
			file.Data[size-100]--
		}
	}
}
