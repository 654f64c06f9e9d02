package ivf

import "duckdb-paimon-go/vectorsearch/simd"

// In memory, ivf-sq and ivf-rq keep a byte per component in full blocks of simd.BlockRows rows.
const blockRows = simd.BlockRows

type blockSums = [blockRows]float32

func paddedRows(count int) int { return (count + blockRows - 1) / blockRows * blockRows }

// scoreBlocks calls score for each block that has one of rows, with the number of its first row, and returns the results
// for rows, or for all if rows is nil.
func scoreBlocks(l *list, rows []int32, s *scratch, score func(first int, out *blockSums)) []float32 {
	out := resize(&s.distances, paddedRows(len(l.ids)))
	if rows == nil {
		for first := 0; first < len(out); first += blockRows {
			score(first, (*blockSums)(out[first:]))
		}
	}
	end := 0
	for _, row := range rows {
		if int(row) >= end {
			first := int(row) / blockRows * blockRows
			score(first, (*blockSums)(out[first:]))
			end = first + blockRows
		}
	}
	return pick(out[:len(l.ids)], rows)
}

// rowAt returns the ith of rows, which are all if they are nil.
func rowAt(rows []int32, i int) int {
	if rows == nil {
		return i
	}
	return int(rows[i])
}
