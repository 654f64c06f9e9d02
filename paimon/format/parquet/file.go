// Package parquet reads Parquet data files, page by page, straight into Arrow buffers.
//
// Open reads the footer. Page indexes are read per column when first needed. Both are kept in the cache, as are the
// dictionaries of look-ups and, decompressed, the pages that several queries want. A stream holds, for each column, one
// page and a bounded read-ahead. It lives no longer than its file, but streams of one file may run on different goroutines.
//
//	file   "PAR1", the chunks of each row group, page indexes, footer, the footer's length:uint32le, "PAR1"
//	chunk  a dictionary page if any, data pages
//	page   header, repetition levels, definition levels, values
package parquet

import (
	"context"
	"encoding/binary"
	"errors"
	"iter"
	"slices"
	"sort"
	"strconv"
	"unsafe"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/format/parquet/meta"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerSize    = 8

	maxMetadataSize = 256 << 20 // of a footer or a page index
)

type file struct {
	env    *query.Env
	source fileio.File
	name   string // in the cache
	footer *meta.Footer
	pages  *cache.Cache // nil if none are kept
	coded  bool         // see format.Options.CodedMembers
	io     ioPlan
	folded map[*meta.Node]format.FoldedNames // of the groups looked into; nil unless case is ignored
	tail   []byte                            // the end of the file, if Open had to read it

	storedText bool // see format.Options
}

// Open is a format.Opener.
func Open(ctx context.Context, env *query.Env, source fileio.File, options format.Options) (format.File, error) {
	f := &file{env: env, source: source, io: ioPlanFor(source.Cost()), coded: options.CodedMembers, storedText: options.StoredText}
	if options.Naming.IgnoreCase {
		f.folded = map[*meta.Node]format.FoldedNames{}
	}
	// Paimon's own names are unique, but a migrated file keeps the one that Hive or Spark gave it.
	f.name = source.Path() + "\x00" + strconv.FormatInt(source.Size(), 10)
	if !env.NoPages {
		f.pages = env.Cache.Probationary()
	}
	var err error
	if f.footer, err = cache.Load(ctx, env.Cache, f.key(0), f.readFooter); err != nil {
		return nil, err
	}
	if options.Rows != format.UnknownRows && options.Rows != f.footer.Rows {
		return nil, f.corrupt("it has %d rows, but the table's metadata says %d", f.footer.Rows, options.Rows)
	}
	return f, nil
}

// Rows implements format.File.
func (f *file) Rows() int64 { return f.footer.Rows }

// ArrowSchema implements sharedmap.Described.
func (f *file) ArrowSchema() []byte { return f.footer.ArrowSchema }

func (f *file) key(part int64) cache.Key { return cache.Key{Path: f.name, Part: part} }

func (f *file) corrupt(format string, args ...any) error {
	return fault.Corrupt(f.source.Path(), format, args...)
}

func (f *file) unsupported(format string, args ...any) error {
	return fault.Unsupported("cannot read %s: "+format, append([]any{f.source.Path()}, args...)...)
}

func (f *file) readFooter() (*meta.Footer, int64, error) {
	size := f.source.Size()
	body := meta.Extent{Offset: int64(len(magic)), Length: size - int64(len(magic)) - trailerSize}
	if body.Length < 0 {
		return nil, 0, f.corrupt("%d bytes are too few for a Parquet file", size)
	}
	tail, err := fileio.ReadRange(f.source, max(0, size-f.io.tail), min(size, f.io.tail))
	if err != nil {
		return nil, 0, err
	}
	f.tail = tail
	trailer := tail[len(tail)-trailerSize:]
	length := int64(binary.LittleEndian.Uint32(trailer))
	switch ending := string(trailer[4:]); {
	case ending == encryptedMagic:
		return nil, 0, f.unsupported("it is encrypted")
	case ending != magic:
		return nil, 0, f.corrupt("it does not end as a Parquet file does")
	case length > body.Length:
		return nil, 0, f.corrupt("its footer of %d bytes is longer than the file", length)
	}
	body.Length -= length
	data, err := f.readMetadata(meta.Extent{Offset: body.End(), Length: length})
	if err != nil {
		return nil, 0, err
	}
	footer, err := meta.ParseFooter(data, body)
	if errors.Is(err, fault.ErrUnsupported) {
		return nil, 0, f.unsupported("%w", err)
	} else if err != nil {
		return nil, 0, f.corrupt("footer: %w", err)
	}
	return footer, footer.Size, nil
}

func (f *file) readMetadata(e meta.Extent) ([]byte, error) {
	if e.Length > maxMetadataSize {
		return nil, f.unsupported("it has %d bytes of metadata in one piece; the limit is %d", e.Length, maxMetadataSize)
	}
	data := make([]byte, e.Length)
	return data, f.readInto(data, e.Offset)
}

// readInto asks the file system only for what the tail lacks.
func (f *file) readInto(buf []byte, offset int64) error {
	if err := fileio.CheckRange(f.source, offset, int64(len(buf))); err != nil {
		return err
	}
	tailStart := f.source.Size() - int64(len(f.tail))
	head := min(int64(len(buf)), max(0, tailStart-offset))
	copy(buf[head:], f.tail[max(0, offset-tailStart):])
	return fileio.ReadInto(f.source, buf[:head], offset)
}

// groupsFrom returns the row groups from the one that holds row.
func (f *file) groupsFrom(row int64) []meta.RowGroup {
	groups := f.footer.Groups
	return groups[sort.Search(len(groups), func(i int) bool { return groups[i].EndRow > row }):]
}

// groupsOf yields each row group that has some of rows, and those.
func (f *file) groupsOf(rows rowset.Set) iter.Seq2[*meta.RowGroup, rowset.Set] {
	return func(yield func(*meta.RowGroup, rowset.Set) bool) {
		bounds := rows.Bounds()
		groups := f.groupsFrom(bounds.Start)
		for i := 0; i < len(groups) && groups[i].FirstRow < bounds.End; i++ {
			group, within := &groups[i], rows
			if bounds.Start < group.FirstRow || bounds.End > group.EndRow { // else spare the copy of a range for each deleted row
				within = rows.Clip(group.FirstRow, group.EndRow)
			}
			if len(within) > 0 && !yield(group, within) {
				return
			}
		}
	}
}

// hasOffsetIndex reports whether the chunk has an offset index that can tell more than the footer does.
func hasOffsetIndex(chunk *meta.Chunk) bool {
	return chunk.OffsetIndex.Length > 0 && chunk.DataPages != 1
}

func (f *file) offsetIndex(ctx context.Context, group *meta.RowGroup, node *meta.Node) (meta.OffsetIndex, error) {
	chunk := &group.Chunks[node.Column]
	return cache.Load(ctx, f.env.Cache, f.chunkKey(group, node), func() (meta.OffsetIndex, int64, error) {
		data, err := f.readMetadata(chunk.OffsetIndex)
		if err != nil {
			return nil, 0, err
		}
		index, err := meta.ParseOffsetIndex(data, group, chunk)
		if err != nil {
			return nil, 0, f.corrupt("offset index of column %s: %w", node.Path(), err)
		}
		return slices.Clone(index), int64(len(index)) * int64(unsafe.Sizeof(index[0])), nil
	})
}

// chunkKey goes by the chunk's place in the footer. Offsets would not do: in a damaged footer two chunks may share one.
func (f *file) chunkKey(group *meta.RowGroup, node *meta.Node) cache.Key {
	number := len(f.footer.Groups) - len(f.groupsFrom(group.FirstRow))
	return f.key(int64(number)<<32 | int64(node.Column))
}
