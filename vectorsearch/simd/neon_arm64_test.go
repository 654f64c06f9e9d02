package simd

import (
	"os"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// fenced returns a copy of values that ends where an unreadable page begins.
func fenced[T any](t *testing.T, values []T) []T {
	page, size := os.Getpagesize(), len(values)*int(unsafe.Sizeof(values[0]))
	end := (size/page + 1) * page
	memory, err := unix.Mmap(-1, 0, end+page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(memory) })
	if err := unix.Mprotect(memory[end:], unix.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	out := unsafe.Slice((*T)(unsafe.Pointer(&memory[end-size])), len(values))
	copy(out, values)
	return out
}

// Small whole numbers leave nothing to round, so every kernel must give exactly what its portable twin does.
func TestNEONEqualsPortableWithinItsSlices(t *testing.T) {
	for d := 1; d <= 26; d++ {
		n, width := 1+d%9, (1+d%3)*PanelColumns
		whole := func(n int) []float32 {
			values := make([]float32, n)
			for i := range values {
				values[i] = float32(random.IntN(5) - 2)
			}
			return fenced(t, values)
		}
		query, steps, rows, columns := whole(d), whole(d), whole(n*d), whole(d*width)
		panels, scores, limits, block := whole((d+1)*width), whole(n*width), whole(n*width), fenced(t, codes(d*BlockRows))
		length := d % 3 * codeStep
		weights, rowSteps, row := whole(length), whole(length), fenced(t, codes(length))
		tables := fenced(t, codes(d*BlockRows))
		for i := range tables {
			tables[i] &= MostInTable
		}
		starts := [TileRows]int{0, (n - 1) * d, n / 2, n / 3 * d, n / 2 * d, n - 1}

		results := func(k kernels) map[string][]float32 {
			got := map[string][]float32{}
			out := func(kernel string, n int) []float32 {
				got[kernel] = whole(n)
				return got[kernel]
			}
			k.squaredRows(query, rows, out("squaredRows", n))
			k.dotRows(query, rows, out("dotRows", n))
			k.dotNormRows(query, rows, out("dotNormRows", n), out("norms", n))
			k.squaredColumns(query, columns, out("squaredColumns", width))
			k.dotColumns(query, columns, out("dotColumns", width))
			k.dotCodes(query, block, (*[BlockRows]float32)(out("dotCodes", BlockRows)))
			k.squaredCodes(query, steps, block, (*[BlockRows]float32)(out("squaredCodes", BlockRows)))
			k.absCodes(query, steps, block, (*[BlockRows]float32)(out("absCodes", BlockRows)))
			out("dotCodeRow", 1)[0] = k.dotCodeRow(weights, row)
			out("squaredCodeRow", 1)[0] = k.squaredCodeRow(weights, rowSteps, row)
			k.scoreTile(rows, starts, d, panels, out("scoreTile", TileRows*width), width)
			out("sumOfLesser", 1)[0] = k.sumOfLesser(scores, 1, limits)
			copy(out("weigh", len(scores)), scores)
			k.weigh(got["weigh"], 3, limits)

			places, sums := fenced(t, make([]int32, n)), fenced(t, slices.Repeat([]float64{5}, len(scores)))
			k.least(scores, width, places)
			for _, place := range places {
				got["least"] = append(got["least"], float32(place))
			}
			totals := fenced(t, slices.Repeat([]uint32{1 << 16}, BlockRows))
			k.sumTables(tables, block, (*[BlockRows]uint32)(totals))
			for _, total := range totals {
				got["sumTables"] = append(got["sumTables"], float32(total))
			}
			k.accumulate(sums, scores, 3)
			for _, sum := range sums {
				got["accumulate"] = append(got["accumulate"], float32(sum))
			}
			return got
		}
		want := results(portable)
		for kernel, got := range results(active) {
			if !slices.Equal(got, want[kernel]) {
				t.Errorf("%s, dimension %d: got %v, want %v", kernel, d, got, want[kernel])
			}
		}
		Prefetch(rows)
	}
}
