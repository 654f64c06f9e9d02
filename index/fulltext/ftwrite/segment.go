package ftwrite

import (
	"bytes"
	"context"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/query"
)

// The files of a segment, in the order of their suffixes.
const (
	fastFile = iota
	normsFile
	postingsFile
	positionsFile
	storeFile
	termsFile
)

var suffixes = [...]string{"fast", "fieldnorm", "idx", "pos", "store", "term"}

// segment is encoded documents.
type segment struct {
	docs  int
	files [len(suffixes)]encoder
	sizes [len(suffixes)]int64
	// isSpilled says that the files are in the temporary one instead, end to end from offset.
	isSpilled bool
	offset    int64
}

func newSegment(mem memory.Allocator) *segment {
	s := &segment{}
	for i := range s.files {
		s.files[i] = newEncoder(mem)
	}
	return s
}

func (s *segment) size() (n int64) {
	for _, size := range s.sizes {
		n += size
	}
	return n
}

func (s *segment) free() {
	for i := range s.files {
		s.files[i].free()
	}
}

// encode makes the files, and leaves the inverter of no further use. isOnly says that the file has no other segment.
func (s *segment) encode(ctx context.Context, v *inverter, isOnly bool) error {
	v.slots.free()
	if err := query.Sort(ctx, v.terms.items, func(a, b term) int { return bytes.Compare(v.textOf(&a), v.textOf(&b)) }); err != nil {
		return err
	}
	if err := s.encodeTerms(ctx, v, isOnly); err != nil {
		return err
	}
	s.docs = len(v.rows.items)
	s.files[normsFile].add(v.norms.items...)
	writeRowIDs(&s.files[fastFile], v.firstRow, v.rows.items)
	writeEmptyStore(&s.files[storeFile])
	for i := range s.files {
		if i != fastFile && i != storeFile {
			writeFieldDirectory(&s.files[i])
		}
		writeFooter(&s.files[i])
		s.sizes[i] = int64(s.files[i].size())
	}
	return nil
}

func (s *segment) encodeTerms(ctx context.Context, v *inverter, isOnly bool) error {
	w := postingsWriter{inverter: v, postings: &s.files[postingsFile], positions: &s.files[positionsFile]}
	if isOnly && len(v.rows.items) >= blockSize {
		w.saturations = saturationsOf(v)
	}
	w.postings.u64(v.tokens)
	base := w.postings.size()
	here := func(docs uint32) termInfo { return termInfo{w.postings.size() - base, w.positions.size(), docs} }

	writeFST(&s.files[termsFile], v)
	dictionary := newInfoWriter(&s.files[termsFile], len(v.terms.items))
	var infos []termInfo
	for terms := range slices.Chunk(v.terms.items, infosPerHead) {
		if err := query.Checkpoint(ctx); err != nil {
			return err
		}
		infos = infos[:0]
		for i := range terms {
			infos = append(infos, here(terms[i].docs))
			w.write(&terms[i])
		}
		infos = append(infos, here(0))
		dictionary.write(infos)
	}
	dictionary.finish()
	return nil
}

// writeEmptyStore writes an index of no blocks, and a footer of a version and zeros.
func writeEmptyStore(out *encoder) {
	const version, rest = 2, 24
	out.vint(0)
	out.u32(version)
	out.add(make([]byte, rest)...)
}

// writeFieldDirectory says that all of a file so far is the text field's: vint parts, vint offset, u32 field, vint 0, u32 size.
func writeFieldDirectory(out *encoder) {
	const textFieldID = 1
	start := out.size()
	out.vint(1)
	out.vint(0)
	out.u32(textFieldID)
	out.vint(0)
	out.u32(uint32(out.size() - start))
}

func writeFooter(out *encoder) {
	const magic = 1337
	footer := fmt.Appendf(nil, `{"version":{"major":0,"minor":26,"patch":1,"index_format_version":7},"crc":%d}`, crc32.ChecksumIEEE(out.items))
	out.add(footer...)
	out.u32(uint32(len(footer)))
	out.u32(magic)
}
