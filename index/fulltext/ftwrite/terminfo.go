package ftwrite

import (
	"encoding/binary"
	"math/bits"
)

// Term infos follow the FST, and say where each term's postings and positions are (Tantivy 0.26):
//
//	u64 size of the heads, u64 terms, a head for each 256 terms, their bit-packed data
//	head  u64 offset of the data; the first term's u32 documents, u64 + u32 postings, u64 + u32 positions; three widths
//	data  for each later term where its postings and positions start, and its documents; then where the last ones end
const (
	infosPerHead = 256
	headSize     = 39
)

type termInfo struct {
	postings, positions uint64 // where they start
	docs                uint32
}

// infoWriter appends the term infos to a .term file.
type infoWriter struct {
	*encoder
	start, head, data int
}

func newInfoWriter(out *encoder, terms int) *infoWriter {
	w := &infoWriter{encoder: out, start: len(out.items)}
	heads := (terms + infosPerHead - 1) / infosPerHead * headSize
	out.u64(uint64(heads))
	out.u64(uint64(terms))
	w.head = out.extend(heads)
	w.data = len(out.items)
	return w
}

// write takes the infos of one head, and after them one that says where the last ends.
func (w *infoWriter) write(infos []termInfo) {
	first, second, end := infos[0], infos[1], infos[len(infos)-1]
	var docs uint32
	for _, info := range infos[1:] {
		docs |= info.docs
	}
	docsWidth, postingsWidth, positionsWidth := bits.Len32(docs), bits.Len64(end.postings-first.postings), bits.Len64(end.positions-first.positions)
	le := binary.LittleEndian
	head := le.AppendUint32(le.AppendUint64(make([]byte, 0, headSize), uint64(len(w.items)-w.data)), first.docs)
	head = le.AppendUint32(le.AppendUint64(head, first.postings), uint32(second.postings-first.postings))
	head = le.AppendUint32(le.AppendUint64(head, first.positions), uint32(second.positions-first.positions))
	w.head += copy(w.items[w.head:], append(head, byte(docsWidth), byte(postingsWidth), byte(positionsWidth)))
	for _, info := range infos[1:] {
		w.bits(info.postings-first.postings, postingsWidth)
		w.bits(info.positions-first.positions, positionsWidth)
		if info.docs > 0 {
			w.bits(uint64(info.docs), docsWidth)
		}
	}
	w.endBits()
}

func (w *infoWriter) finish() {
	const fstFormat, dictionaryType = 1, 1
	w.u64(uint64(len(w.items) - w.start))
	w.u32(fstFormat)
	w.u32(dictionaryType)
}
