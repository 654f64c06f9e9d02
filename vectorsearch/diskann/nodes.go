package diskann

import (
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/vectorsearch/simd"
)

const blockNodes = 16

func (h *header) blocks() int64 { return (h.nodes + blockNodes - 1) / blockNodes }

// locate returns where in the file a node's neighbours start, how many they are, and whether they are plain u32s rather
// than varints of their differences. The section of locators is:
//
//	for each 16 nodes, an offset into the pages u64
//	for each node, an offset from that u16
//	for each node, u16: plain in bit 15, the count below it
func (ix *Index) locate(path string, node uint32) (offset int64, count int, plain bool, err error) {
	n, shorts := int64(node), ix.locator[8*ix.blocks():]
	base, info := ix.locator.I64(int(8*(n/blockNodes))), binary.LittleEndian.Uint16(shorts[2*(ix.nodes+n):])
	offset, count = base+int64(binary.LittleEndian.Uint16(shorts[2*n:])), int(info&0x7fff)
	ok := base >= 0 && offset >= 0 && int64(count) <= ix.degree && offset <= ix.pages.length
	if count > 0 {
		ok = ok && offset < ix.pages.length
	}
	if ix.interleaved {
		ok = ok && offset >= ix.recordBytes && (offset-ix.recordBytes)%pageSize+ix.recordBytes <= pageSize
	}
	if !ok {
		return 0, 0, false, fault.Corrupt(path, "node %d is placed outside its pages", node)
	}
	return ix.pages.offset + offset, count, info>>15 != 0, nil
}

// window is a cached piece of the pages or of the vectors. No record crosses its end.
type window []byte

// reader reads nodes for one search.
type reader struct {
	*Index
	env  *query.Env
	file fileio.File
	keep bool // whether windows go into the cache
}

// read returns, for each offset in a section of units that may not be cut, the bytes from there to a unit's end.
func (r *reader) read(ctx context.Context, in section, unit int64, offsets []int64) ([][]byte, error) {
	size := max(max(pageSize, r.file.Cost().Page)/unit, 1) * unit
	startOf := func(offset int64) int64 { return offset - (offset-in.offset)%size }
	starts := make([]int64, len(offsets))
	for i, offset := range offsets {
		starts[i] = startOf(offset)
	}
	slices.Sort(starts)
	starts = slices.Compact(starts)

	windows := make([]window, len(starts))
	load := func(ctx context.Context, i int) (err error) {
		windows[i], err = r.window(ctx, starts[i], min(size, in.end()-starts[i]))
		return err
	}
	if err := r.env.Each(ctx, r.file.Path(), len(starts), load); err != nil {
		return nil, err
	}
	out := make([][]byte, len(offsets))
	for i, offset := range offsets {
		w, _ := slices.BinarySearch(starts, startOf(offset))
		at := offset - starts[w]
		out[i] = windows[w][at : at-at%unit+unit]
	}
	return out, query.Checkpoint(ctx)
}

func (r *reader) window(ctx context.Context, offset, length int64) (window, error) {
	if !r.keep {
		return fileio.ReadRange(r.file, offset, length)
	}
	return cache.Load(ctx, r.env.Cache, cache.Key{Path: r.file.Path(), Part: offset}, func() (window, int64, error) {
		data, err := fileio.ReadRange(r.file, offset, length)
		return data, length, err
	})
}

// neighbours appends the neighbours of nodes to out.
func (r *reader) neighbours(ctx context.Context, nodes, out []uint32) ([]uint32, error) {
	type run struct {
		node  uint32
		count int
		plain bool
	}
	runs, offsets := make([]run, 0, len(nodes)), make([]int64, 0, len(nodes))
	for _, node := range nodes {
		offset, count, plain, err := r.locate(r.file.Path(), node)
		if err != nil {
			return nil, err
		}
		if count > 0 {
			runs, offsets = append(runs, run{node, count, plain}), append(offsets, offset)
		}
	}
	pages, err := r.read(ctx, r.pages, pageSize, offsets)
	if err != nil {
		return nil, err
	}
	for i, run := range runs {
		data, previous := pages[i], uint64(0)
		for n := range run.count {
			next, size := uint64(0), 0
			if !run.plain {
				next, size = binary.Uvarint(data)
				next += previous
			} else if len(data) >= 4 {
				next, size = uint64(binary.LittleEndian.Uint32(data)), 4
			}
			if size <= 0 || next >= uint64(r.nodes) || n > 0 && next <= previous || next == uint64(run.node) {
				return nil, fault.Corrupt(r.file.Path(), "the neighbours of node %d are malformed", run.node)
			}
			out, data, previous = append(out, uint32(next)), data[size:], next
		}
	}
	return out, nil
}

// vectorsOf returns the vectors of nodes, one after another.
func (r *reader) vectorsOf(ctx context.Context, nodes []uint32) ([]float32, error) {
	in, unit, offsets := r.vectors, r.recordBytes, make([]int64, len(nodes))
	for i, node := range nodes {
		offsets[i] = in.offset + int64(node)*r.recordBytes
		if r.interleaved {
			end, _, _, err := r.locate(r.file.Path(), node)
			if err != nil {
				return nil, err
			}
			offsets[i] = end - r.recordBytes
		}
	}
	if r.interleaved {
		in, unit = r.pages, pageSize
	}
	records, err := r.read(ctx, in, unit, offsets)
	if err != nil {
		return nil, err
	}
	d := int(r.dimension)
	values := make([]float32, len(nodes)*d)
	for i, record := range records {
		if vector := values[i*d:][:d]; r.half {
			for c := range vector {
				vector[c] = fromHalf(binary.LittleEndian.Uint16(record[2*c:]))
			}
		} else {
			copy(arrow.GetBytes(vector), record)
		}
	}
	if !simd.Finite(values) {
		return nil, fault.Corrupt(r.file.Path(), "its vectors are not all finite")
	}
	return values, nil
}

// fromHalf widens an IEEE 754 binary16. Arrow's own conversion gets subnormal numbers wrong.
func fromHalf(bits uint16) float32 {
	const exponent = 0x7c00
	if bits&exponent == exponent {
		return float32(math.NaN())
	}
	// With the bits in place, only the exponent's bias is off.
	return math.Float32frombits(uint32(bits&0x8000)<<16|uint32(bits&0x7fff)<<13) * 0x1p112
}
