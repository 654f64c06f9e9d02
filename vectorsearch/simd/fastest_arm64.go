package simd

// Every arm64 processor has NEON. It serves distances and k-means, while plain Go makes the codes.
func fastest() kernels {
	k := portable
	k.squaredRows, k.dotRows, k.dotNormRows = squaredRowsNEON, dotRowsNEON, dotNormRowsNEON
	k.squaredColumns, k.dotColumns = squaredColumnsNEON, dotColumnsNEON
	k.dotCodes, k.squaredCodes = dotCodesNEON, squaredCodesNEON
	k.dotCodeRow, k.squaredCodeRow = dotCodeRowNEON, squaredCodeRowNEON
	k.absCodes, k.sumTables = absCodesNEON, sumTablesNEON
	k.scoreTile, k.least, k.sumOfLesser = scoreTileNEON, leastNEON, sumOfLesserNEON
	k.weigh, k.accumulate = weighNEON, accumulateNEON
	return k
}

//go:noescape
func squaredRowsNEON(query, rows, out []float32)

//go:noescape
func dotRowsNEON(query, rows, out []float32)

//go:noescape
func dotNormRowsNEON(query, rows, out, norms []float32)

//go:noescape
func squaredColumnsNEON(query, columns, out []float32)

//go:noescape
func dotColumnsNEON(query, columns, out []float32)

//go:noescape
func dotCodesNEON(weights []float32, codes []byte, out *[BlockRows]float32)

//go:noescape
func squaredCodesNEON(offsets, steps []float32, codes []byte, out *[BlockRows]float32)

//go:noescape
func absCodesNEON(offsets, steps []float32, codes []byte, out *[BlockRows]float32)

//go:noescape
func dotCodeRowNEON(weights []float32, codes []byte) float32

//go:noescape
func squaredCodeRowNEON(offsets, steps []float32, codes []byte) float32

//go:noescape
func sumTablesNEON(tables, signs []byte, out *[BlockRows]uint32)

//go:noescape
func prefetch(values []float32)

//go:noescape
func scoreTileNEON(values []float32, starts [TileRows]int, dimension int, panels, out []float32, stride int)

//go:noescape
func leastNEON(scores []float32, width int, out []int32)

//go:noescape
func sumOfLesserNEON(values []float32, addend float32, limits []float32) float32

//go:noescape
func weighNEON(values []float32, addend float32, weights []float32)

//go:noescape
func accumulateNEON(sums []float64, values []float32, factor float64)
