package ivfwrite

import (
	"context"
	"encoding/binary"
	"io"
	"math"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/vectorsearch/scratch"
)

const (
	headerSize = 64
	entrySize  = 16
	version    = 1
)

var codings = map[string]func(*build) coding{"ivf-flat": newFlat, "ivf-sq": newScalar, "ivf-rq": newRotated, "ivf-pq": newProduct}

// coding is how one type stores vectors. Goroutines call observe, and later encode, at the same time.
type coding interface {
	// observe sees every vector, and train comes after that.
	observe(list int, vector []float32)
	train(ctx context.Context, s *sample) error
	// front returns the start of the header, and the sections between it and the directory.
	front(vectors int64) (h header, sections [][]float32)
	layout() layout
	// encode puts a list's members from first up to end in their places in its data. first starts a block.
	encode(space *scratch.Space, list int, m members, first, end int, data []byte)
}

// untrained is embedded by a coding that needs only the centroids.
type untrained struct{}

func (untrained) observe(int, []float32)               {}
func (untrained) train(context.Context, *sample) error { return nil }

// layout is as in package ivf.
type layout struct {
	rowBytes, countedBytes int
	dataFirst              bool
}

func (y layout) idsSize(e entry) int {
	if y.countedBytes > 0 {
		return 16 + e.idBytes
	}
	return 12 + e.idBytes
}

func (y layout) size(e entry) int {
	if e.count == 0 {
		return 0
	}
	return y.idsSize(e) + e.count*y.rowBytes
}

type header []byte

func newHeader(magic string) header { return header(magic).u32(version) }

func (h header) u32(values ...int) header {
	for _, v := range values {
		h = binary.LittleEndian.AppendUint32(h, uint32(v))
	}
	return h
}

func (h header) u64(v uint64) header { return binary.LittleEndian.AppendUint64(h, v) }

type entry struct {
	count, idBytes int
	lastID         int
}

type directory struct {
	lists   []entry
	vectors int64
}

func (b *build) directory() directory {
	d := directory{lists: make([]entry, b.centroids.Count)}
	for id, label := range b.labels {
		if label == 0 {
			continue
		}
		e := &d.lists[label-1]
		if e.count == 0 {
			e.lastID = id
		}
		e.count, e.idBytes, e.lastID = e.count+1, e.idBytes+(bits.Len(uint(id-e.lastID)|1)+6)/7, id
		d.vectors++
	}
	return d
}

// writeFront writes all that comes before the lists.
func (b *build) writeFront(out io.Writer, d directory) error {
	h, sections := b.coding.front(d.vectors)
	parts, offset := [][]byte{append(h, make([]byte, headerSize-len(h))...)}, headerSize+entrySize*len(d.lists)
	for _, section := range sections {
		parts, offset = append(parts, arrow.GetBytes(section)), offset+4*len(section)
	}
	var table header
	y := b.coding.layout()
	for _, e := range d.lists {
		if max(e.count, e.idBytes, e.count*y.countedBytes) > math.MaxInt32 {
			return fault.Unsupported("a list of %d vectors is too long for the format; raise nlist", e.count)
		}
		table, offset = table.u64(uint64(offset)).u32(e.count, e.idBytes), offset+y.size(e)
	}
	for _, part := range append(parts, table) {
		if _, err := out.Write(part); err != nil {
			return err
		}
	}
	return nil
}

// writeFile codes a few lists at a time, while one thread writes those before them.
func (b *build) writeFile(ctx context.Context, out io.Writer, d directory, lists store) error {
	if err := b.writeFront(out, d); err != nil {
		return err
	}
	spaces := [2]*scratch.Space{scratch.Within(b.env.Mem, b.room), scratch.Within(b.env.Mem, b.room)}
	defer spaces[0].Free()
	defer spaces[1].Free()
	y, mostRows := b.coding.layout(), int(min(b.room.Memory/8, int64(b.env.Threads)<<22)/b.rowBytes())
	var ready []byte
	for first, turn := 0, 0; first < len(d.lists) || len(ready) > 0; turn = 1 - turn {
		end, rows, size := first, 0, 0
		for ; end < len(d.lists) && (rows == 0 || rows+d.lists[end].count <= mostRows); end++ {
			rows, size = rows+d.lists[end].count, size+y.size(d.lists[end])
		}
		spaces[turn].Free()
		coded, parts := scratch.Make[byte](spaces[turn], size), make([][]byte, end-first)
		for i, rest := 0, coded; i < len(parts); i++ {
			parts[i], rest = rest[:y.size(d.lists[first+i])], rest[y.size(d.lists[first+i]):]
		}
		err := b.env.Parallel(ctx, 1+len(parts), func(ctx context.Context, task int) (err error) {
			if list := first + task - 1; task > 0 {
				return b.encodeList(ctx, lists, list, d.lists[list], parts[task-1])
			} else if len(ready) > 0 {
				_, err = out.Write(ready)
			}
			return err
		})
		if err != nil {
			return err
		}
		b.progress.add(writing, float64(rows)/float64(d.vectors))
		first, ready = end, coded
	}
	return nil
}

func (b *build) encodeList(ctx context.Context, lists store, list int, e entry, out []byte) error {
	if e.count == 0 {
		return nil
	}
	space := scratch.Within(b.env.Mem, b.room) // equal vectors make a list of any length
	defer space.Free()
	m, err := lists.load(ctx, space, list, e.count)
	if err != nil {
		return err
	}
	y := b.coding.layout()
	ids, data := header(out[:0]), out[y.idsSize(e):]
	if y.dataFirst {
		ids, data = out[e.count*y.rowBytes:][:0], out[:e.count*y.rowBytes]
	}
	if ids = ids.u64(uint64(m.ids[0])).u32(e.idBytes); y.countedBytes > 0 {
		ids = ids.u32(e.count * y.countedBytes)
	}
	for i, id := range m.ids {
		ids = binary.AppendUvarint(ids, uint64(id-m.ids[max(i-1, 0)]))
	}
	return b.env.Parallel(ctx, ceilDiv(e.count, taskRows), func(_ context.Context, task int) error {
		space := scratch.New(b.env.Mem)
		defer space.Free()
		b.coding.encode(space, list, m, task*taskRows, min((task+1)*taskRows, e.count), data)
		return nil
	})
}
