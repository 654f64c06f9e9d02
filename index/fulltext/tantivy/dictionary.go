package tantivy

import (
	"errors"

	"duckdb-paimon-go/index/fulltext/fst"
	"duckdb-paimon-go/paimon/binio"
)

// A field's part of .term maps a term to its rank, and that to the places of its lists.
//
//	FST, infos, u64le size of the infos, u32le 1, u32le 1
//	infos  u64le size of the heads, u64le number of terms, a head for each 256 terms, bit-packed data
//	head   u64le offset in the data; of its first term u32le documents, then u64le start and u32le size of the postings and of
//	       the positions; u8 widths of documents, postings and positions
//	data   for each later term the start of its postings and of its positions, from the first term's, and its documents;
//	       then the two ends
const (
	headSize  = 39
	headTerms = 256
)

var errDictionary = errors.New("the term dictionary is malformed")

// Term is an entry of a segment's dictionary.
type Term struct {
	// Docs is the number of documents that hold it.
	Docs                uint32
	postings, positions span
}

type dictionary struct {
	ranks       fst.Map
	heads, data []byte
}

func openDictionary(part []byte) (d dictionary, err error) {
	if len(part) == 0 {
		return d, nil
	}
	part, kind := cutNumber(part, 4)
	part, version := cutNumber(part, 4)
	part, infos, ok := cutSized(part, 8)
	in := binio.Cursor{Rest: infos}
	size, terms := in.LittleEndian(8), in.LittleEndian(8)
	d.heads = in.Take(int64(size))
	d.data = in.Rest
	if !ok || in.Err != nil || kind != 1 || version != 1 || terms > size/headSize*headTerms {
		return d, errDictionary
	}
	if d.ranks, err = fst.Open(part); err == nil && d.ranks.Len() != terms {
		err = errDictionary
	}
	return d, err
}

// term returns the entry of a rank, with places that count from the start of the field's lists and are not yet checked.
func (d *dictionary) term(rank uint64) (Term, error) {
	if rank >= d.ranks.Len() {
		return Term{}, errDictionary
	}
	in := binio.Cursor{Rest: d.heads[rank/headTerms*headSize:]}
	offset := in.LittleEndian(8)
	t := Term{Docs: uint32(in.LittleEndian(4))}
	for _, s := range [...]*span{&t.postings, &t.positions} {
		s.start = int64(in.LittleEndian(8))
		s.end = s.start + int64(in.LittleEndian(4))
	}
	if rank%headTerms == 0 {
		return t, nil
	}
	if offset > uint64(len(d.data)) {
		return Term{}, errDictionary
	}
	docsWidth, postingsWidth, positionsWidth := in.Byte(), in.Byte(), in.Byte()
	stride := uint64(docsWidth) + uint64(postingsWidth) + uint64(positionsWidth)
	packed := bitReader{data: d.data[offset:], at: (rank%headTerms - 1) * stride}
	postings, positions := t.postings.start, t.positions.start
	t.postings.start = postings + int64(packed.read(postingsWidth))
	t.positions.start = positions + int64(packed.read(positionsWidth))
	t.Docs = uint32(packed.read(docsWidth))
	t.postings.end = postings + int64(packed.read(postingsWidth))
	t.positions.end = positions + int64(packed.read(positionsWidth))
	if packed.bad {
		return Term{}, errDictionary
	}
	return t, nil
}
