package simd

import "golang.org/x/sys/cpu"

func fastest() kernels {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return portable
	}
	return kernels{
		squaredRows: squaredRowsAVX2, dotRows: dotRowsAVX2, dotNormRows: dotNormRowsAVX2,
		squaredColumns: squaredColumnsAVX2, dotColumns: dotColumnsAVX2,
		dotCodes: dotCodesAVX2, squaredCodes: squaredCodesAVX2,
		absCodes: absCodesAVX2, signs: signsAVX2, sumTables: sumTablesAVX2, peak: peakAVX2,
		sieve: sieveAVX2, sumFourTables: sumFourTablesAVX2, rowsToBlock: rowsToBlockAVX2, subtract: subtractAVX2,
		dotCodeRow: dotCodeRowAVX2, squaredCodeRow: squaredCodeRowAVX2,
		scoreTile: scoreTileAVX2, least: leastAVX2, sumOfLesser: sumOfLesserAVX2,
		weigh: weighAVX2, widen: widenAVX2, accumulate: accumulateAVX2, toBytes: toBytesAVX2,
		butterflies: butterfliesAVX2, quantize: quantizeAVX2,
	}
}
