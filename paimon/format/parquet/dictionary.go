package parquet

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/format/parquet/encoding"
	"duckdb-paimon-go/paimon/format/parquet/meta"
)

// dictionary is a chunk's dictionary page, decoded. Its data has encoding.Slack.
type dictionary struct {
	values
	entries int
	longest int // the bytes of an entry

	// What holds the values, unless they are on Go's heap for the cache.
	dataBuffer, offsetBuffer *memory.Buffer
}

func (d *dictionary) release() {
	if d != nil && d.dataBuffer != nil {
		d.dataBuffer.Release()
		d.offsetBuffer.Release()
	}
}

var errNotKept = errors.New("the dictionary is too large for the cache")

// cachedDictionary is for look-ups, which would otherwise spend more on the dictionary than on their page.
// A large one stays in the host's memory, where it counts against the limit.
func (r *chunkReader) cachedDictionary(ctx context.Context) (*dictionary, error) {
	var large *dictionary
	d, err := cache.Load(ctx, r.file.env.Cache, r.file.chunkKey(r.group, r.node), func() (*dictionary, int64, error) {
		d, err := r.readDictionary()
		if err != nil {
			return nil, 0, err
		} else if int64(len(d.data)+4*len(d.offsets)) > r.io.dictionary {
			large = d
			return nil, 0, errNotKept
		}
		defer d.release()
		data := append(make([]byte, 0, len(d.data)+encoding.Slack), d.data...)
		kept := &dictionary{values: values{data, d.width, slices.Clone(d.offsets)}, entries: d.entries, longest: d.longest}
		return kept, int64(cap(data) + 4*len(d.offsets)), nil
	})
	if large != nil {
		return large, nil
	}
	return d, err
}

// readDictionary reads the first page of the chunk, and leaves the current page as it is.
func (r *chunkReader) readDictionary() (*dictionary, error) {
	in := input{file: r.file, held: r.in.held, offset: r.in.offset}
	if r.front.held != nil {
		in.held, in.offset = r.front.held, r.front.offset
	}
	defer in.close()
	h, err := r.firstPage(&in)
	if err != nil {
		return nil, err
	} else if h.Kind != meta.DictionaryPage {
		return nil, r.corrupt(errors.New("its dictionary is missing"))
	}
	d, err := r.decodeDictionary(&h)
	if err != nil {
		return nil, r.corrupt(fmt.Errorf("dictionary: %w", err))
	}
	return d, nil
}

func (r *chunkReader) firstPage(in *input) (p storedPage, err error) {
	if p, ok := r.kept(r.chunk.Offset); ok {
		return p, nil
	}
	if length := r.dictionaryLength; length > 0 {
		if _, err := in.get(meta.Extent{Offset: r.chunk.Offset, Length: length}, 0); err != nil {
			return p, err
		}
	}
	if p.PageHeader, err = r.header(in, r.chunk.Offset); err == nil && p.Kind == meta.DictionaryPage {
		p.data, err = in.get(meta.Extent{Offset: r.chunk.Offset + int64(p.Length), Length: int64(p.Stored)}, 0)
	}
	return p, err
}

func (r *chunkReader) decodeDictionary(h *storedPage) (*dictionary, error) {
	if h.Encoding != meta.Plain && h.Encoding != meta.PlainDictionary {
		return nil, fmt.Errorf("it has the encoding %v", h.Encoding)
	}
	if err := checkCRC(&h.PageHeader, h.data); err != nil {
		return nil, err
	}
	var (
		mem     = r.file.env.Mem
		b       body
		data    vec[byte]
		offsets vec[int32]
	)
	defer b.buffer.free(mem)
	defer data.free(mem)
	defer offsets.free(mem)
	if err := b.open(r.file, r.codecOf(h), h.data, h.Uncompressed, h.Uncompressed); err != nil {
		return nil, err
	}
	if r.worthKeeping(r.chunk.Offset, h) {
		r.keep(r.chunk.Offset, h, b.ready)
	}
	d := &dictionary{entries: h.Values, longest: r.node.Width}
	offsets.append(mem, 0)
	switch width := r.node.Width; {
	case r.node.Physical == meta.Boolean && d.entries <= b.size*8:
		if err := encoding.Booleans(data.extend(mem, d.entries), b.ready); err != nil {
			return nil, err
		}
	case width > 0 && d.entries <= b.size/width:
		data.append(mem, b.ready[:d.entries*width]...)
	case width == 0 && d.entries <= b.size/4:
		data.reserve(mem, b.size-4*d.entries)
		var count int
		if data.s, count, _ = encoding.AppendStrings(data.s, offsets.extend(mem, d.entries), b.ready); count < d.entries {
			return nil, encoding.ErrShort
		}
		for i := range d.entries {
			d.longest = max(d.longest, int(offsets.s[i+1]-offsets.s[i]))
		}
	default:
		return nil, encoding.ErrShort
	}
	d.values = values{data.s, r.node.Width, offsets.s}
	d.dataBuffer, d.offsetBuffer = data.finish(mem), offsets.finish(mem)
	return d, nil
}
