package bitmap

import (
	"encoding/binary"
	"io"
	"math/bits"

	"duckdb-paimon-go/index/key"
	"duckdb-paimon-go/index/posting"
	"duckdb-paimon-go/index/sst"
	"duckdb-paimon-go/paimon/rowset"
)

// Writer writes a bitmap or multivalue file from keys in ascending order, each followed by its rows in ascending order.
type Writer struct {
	file       *sst.Writer
	blockSize  int
	multivalue bool

	keys              key.Extremes
	rows, nulls       rowset.Encoder
	others            posting.Bits
	dictionary, index entries
	firstInBlock      []byte
	scratch           []byte
}

// entries is a block in the making.
type entries struct {
	data  []byte
	count uint64
}

func (e *entries) add(entry []byte) { e.data, e.count = append(e.data, entry...), e.count+1 }

func (e *entries) sizeWith(entry []byte) int {
	return (bits.Len64(e.count+1)+6)/7 + len(e.data) + len(entry)
}

func (e *entries) finish() []byte {
	body := append(binary.AppendUvarint(nil, e.count), e.data...)
	*e = entries{data: e.data[:0]}
	return body
}

// NewWriter returns a writer of a new file. A multivalue file keeps no record of NULLs or of which rows have a key.
func NewWriter(out io.Writer, options sst.Options, multivalue bool) *Writer {
	return &Writer{file: sst.NewWriter(out, options), blockSize: options.BlockSize, multivalue: multivalue}
}

// AddNull adds a row where the column is NULL. These too must ascend.
func (w *Writer) AddNull(row int64) {
	if !w.multivalue {
		w.nulls.Add(row)
	}
}

// StartKey starts the next key, which must get a row.
func (w *Writer) StartKey(key []byte) error {
	w.closeKey()
	w.keys.Add(key)
	return w.file.Err()
}

// AddRow adds a row to the open key.
func (w *Writer) AddRow(row int64) {
	if w.rows.Add(row); !w.multivalue {
		w.others.Add(row)
	}
}

// Held returns about how many bytes wait in memory for the end of the key or of the file, besides a bit per row.
func (w *Writer) Held() int { return w.rows.Size() + w.nulls.Size() + len(w.index.data) }

func (w *Writer) closeKey() {
	if w.rows.IsEmpty() {
		return
	}
	w.scratch = w.rows.Finish(w.scratch[:0])
	bitmap := w.file.Bytes(w.scratch)
	w.scratch = bitmap.Append(sst.AppendSized(w.scratch[:0], w.keys.Last()))
	if w.dictionary.sizeWith(w.scratch) > w.blockSize {
		w.closeBlock()
	}
	if w.dictionary.count == 0 {
		w.firstInBlock = sst.AppendSized(w.firstInBlock[:0], w.keys.Last())
	}
	w.dictionary.add(w.scratch)
}

func (w *Writer) closeBlock() {
	if w.dictionary.count > 0 {
		w.index.add(w.file.Block(w.dictionary.finish()).Append(w.firstInBlock))
	}
}

// Finish writes the rest of the file, and returns its _INDEX_META.
func (w *Writer) Finish() (meta []byte, err error) {
	w.closeKey()
	w.closeBlock()
	be, hasNulls := binary.BigEndian, !w.nulls.IsEmpty()
	var footer []byte
	for _, h := range []sst.Handle{w.file.Bytes(w.nulls.Finish(nil)), w.file.Bytes(w.others.Encode()), w.file.Block(w.index.finish())} {
		footer = be.AppendUint32(be.AppendUint64(footer, uint64(h.Offset)), uint32(h.Size))
	}
	const version = 1
	w.file.Bytes(append(be.AppendUint32(be.AppendUint32(footer, uint32(w.keys.Count())), version), "BGIX"...))
	return w.keys.Meta(hasNulls), w.file.Flush()
}
