package simd

var portable = kernels{
	squaredRows: squaredRows, dotRows: dotRows, dotNormRows: dotNormRows,
	squaredColumns: squaredColumns, dotColumns: dotColumns,
	dotCodes: dotCodes, squaredCodes: squaredCodes,
	absCodes: absCodes, signs: signs, sumTables: sumTables, peak: peak,
	sieve: sieve, rowsToBlock: rowsToBlock, subtract: subtract, dotCodeRow: dotCodeRow, squaredCodeRow: squaredCodeRow,
	scoreTile: scoreTile, least: least, sumOfLesser: sumOfLesser,
	weigh: weigh, widen: widen, accumulate: accumulate, toBytes: toBytes,
	butterflies: butterflies, quantize: quantize,
}

// lanes are the partial sums of a vector register. Adding in its order gives its bits, provided that each product is
// converted to float32, which forbids the compiler to fuse it with the addition.
type lanes [8]float32

func (s *lanes) sum() float32 {
	return ((s[0] + s[1]) + (s[2] + s[3])) + ((s[4] + s[5]) + (s[6] + s[7]))
}

func squaredRows(query, rows, out []float32) {
	for i := range out {
		var s lanes
		for c, v := range rows[i*len(query):][:len(query)] {
			d := query[c] - v
			s[c&7] += float32(d * d)
		}
		out[i] = s.sum()
	}
}

func dot(a, b []float32) float32 {
	var s lanes
	for c, v := range b[:len(a)] {
		s[c&7] += float32(a[c] * v)
	}
	return s.sum()
}

func dotRows(query, rows, out []float32) {
	for i := range out {
		out[i] = dot(query, rows[i*len(query):])
	}
}

func dotNormRows(query, rows, out, norms []float32) {
	for i := range out {
		row := rows[i*len(query):][:len(query)]
		out[i], norms[i] = dot(query, row), dot(row, row)
	}
}

func squaredColumns(query, columns, out []float32) {
	clear(out)
	for c, q := range query {
		for i, v := range columns[c*len(out):][:len(out)] {
			out[i] += (q - v) * (q - v)
		}
	}
}

func dotColumns(query, columns, out []float32) {
	clear(out)
	for c, q := range query {
		for i, v := range columns[c*len(out):][:len(out)] {
			out[i] += q * v
		}
	}
}

func dotCodes(weights []float32, codes []byte, out *[BlockRows]float32) {
	clear(out[:])
	for c, w := range weights {
		for i, code := range codes[c*BlockRows:][:BlockRows] {
			out[i] += w * float32(code)
		}
	}
}

func squaredCodes(offsets, steps []float32, codes []byte, out *[BlockRows]float32) {
	clear(out[:])
	for c, offset := range offsets {
		for i, code := range codes[c*BlockRows:][:BlockRows] {
			v := offset + steps[c]*float32(code)
			out[i] += v * v
		}
	}
}
