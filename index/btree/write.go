package btree

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"math"

	"duckdb-paimon-go/index/key"
	"duckdb-paimon-go/index/sst"
	"duckdb-paimon-go/paimon/binaryrow"
	"duckdb-paimon-go/paimon/rowset"
)

// Options say how a BTree is written.
type Options struct {
	sst.Options
	Version int // 1 or 2
	Bloom   bool
}

// Writer writes a BTree from keys in ascending order, each followed by its rows in ascending order.
type Writer struct {
	options     Options
	file        *sst.Writer
	data, index sst.Builder
	keys        key.Extremes
	hashes      []uint32
	nulls       rowset.Encoder

	// The open key's rows: their ids in version 1, and their gaps in version 2.
	ids             []byte
	count, previous int64
	bitmap          rowset.Encoder
	scratch         []byte
}

// NewWriter returns a writer of a new file.
func NewWriter(out io.Writer, options Options) *Writer {
	return &Writer{options: options, file: sst.NewWriter(out, options.Options)}
}

// AddNull adds a row where the single column is NULL. These too must ascend.
func (w *Writer) AddNull(row int64) { w.nulls.Add(row) }

// StartKey starts the next key, which must get a row.
func (w *Writer) StartKey(key []byte) error {
	w.closeKey()
	w.keys.Add(key)
	if w.options.Bloom {
		w.hashes = append(w.hashes, binaryrow.Hash(key))
	}
	return w.file.Err()
}

// AddRow adds a row to the open key.
func (w *Writer) AddRow(row int64) {
	w.ids, w.count = binary.AppendUvarint(w.ids, uint64(row-w.previous)), w.count+1
	if w.options.Version > 1 {
		w.previous = row
	}
}

// Held returns about how many bytes wait in memory for the end of the key or of the file.
func (w *Writer) Held() int { return len(w.ids) + 4*len(w.hashes) + w.index.Size() + w.nulls.Size() }

func (w *Writer) closeKey() {
	if w.count == 0 {
		return
	}
	head, tail := w.encodePosting()
	w.data.Add(w.keys.Last(), head, tail)
	w.ids, w.count, w.previous = w.ids[:0], 0, 0
	if w.data.Size() > w.options.BlockSize {
		w.closeBlock()
	}
}

func (w *Writer) encodePosting() (head, tail []byte) {
	const leastBitmap = 24
	switch {
	case w.options.Version == 1:
		w.scratch = binary.AppendUvarint(w.scratch[:0], uint64(w.count))
		return w.scratch, w.ids
	case w.count == 1:
		w.scratch = append(w.scratch[:0], tagSingle)
		return w.scratch, w.ids
	}
	w.scratch = binary.AppendUvarint(append(w.scratch[:0], tagGaps), uint64(w.count))
	n := len(w.scratch)
	if n+len(w.ids) > leastBitmap {
		for gaps, row := w.ids, int64(0); len(gaps) > 0; {
			gap, size := binary.Uvarint(gaps)
			gaps, row = gaps[size:], row+int64(gap)
			w.bitmap.Add(row)
		}
		if w.scratch = w.bitmap.Finish(append(w.scratch, tagBitmap)); len(w.scratch)-n < n+len(w.ids) {
			return w.scratch[n:], nil
		}
	}
	return w.scratch[:n], w.ids
}

func (w *Writer) closeBlock() {
	if !w.data.IsEmpty() {
		w.index.Add(w.keys.Last(), w.file.Block(w.data.Finish()).Append(nil), nil)
	}
}

// Finish writes the rest of the file, and returns its _INDEX_META.
func (w *Writer) Finish() (meta []byte, err error) {
	le := binary.LittleEndian
	w.closeKey()
	w.closeBlock()
	var nulls, filter sst.Handle
	if !w.nulls.IsEmpty() {
		bitmap := w.nulls.Finish(nil)
		nulls = w.file.Bytes(bitmap)
		w.file.Bytes(le.AppendUint32(nil, crc32.ChecksumIEEE(bitmap)))
	}
	if len(w.hashes) > 0 {
		filter = w.file.Bytes(newBloom(w.hashes))
	}
	index := w.file.Block(w.index.Finish())

	appendHandle := func(dst []byte, h sst.Handle) []byte {
		return le.AppendUint32(le.AppendUint64(dst, uint64(h.Offset)), uint32(h.Size))
	}
	footer := le.AppendUint64(appendHandle(nil, filter), uint64(len(w.hashes)))
	footer = appendHandle(appendHandle(footer, index), nulls)
	w.file.Bytes(le.AppendUint32(le.AppendUint32(footer, uint32(w.options.Version)), magic))
	return w.keys.Meta(nulls.Size > 0), w.file.Flush()
}

func newBloom(hashes []uint32) bloom {
	b := make(bloom, bloomSize(int64(len(hashes))))
	// Rounding up to whole bytes gives the smallest filters more than bloomProbes.
	probes := int(math.Round(float64(8*len(b)) / float64(len(hashes)) * math.Ln2))
	for _, h := range hashes {
		for i := range probes {
			p := b.position(h, i)
			b[p/8] |= 1 << (p % 8)
		}
	}
	return b
}
