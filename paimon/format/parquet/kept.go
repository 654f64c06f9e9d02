package parquet

import (
	"context"
	"slices"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/codec"
	"duckdb-paimon-go/paimon/format/parquet/encoding"
	"duckdb-paimon-go/paimon/format/parquet/meta"
)

// storedPage is a page as the file has it, or as the cache does: checked and decompressed.
type storedPage struct {
	meta.PageHeader
	data []byte
	kept bool
}

// keptChunk says that the cache was given pages of a chunk.
type keptChunk struct{}

// kept returns the page at an offset if the cache has it.
func (r *chunkReader) kept(offset int64) (storedPage, bool) {
	if r.file.pages != nil {
		if p, ok := cache.Peek[*storedPage](r.file.pages, r.file.key(offset)); ok && offset+int64(p.Length+p.Stored) <= r.chunk.End() {
			return *p, true
		}
	}
	return storedPage{}, false
}

func (r *chunkReader) hasKeptPages() (has bool) {
	if r.file.pages != nil {
		_, has = cache.Peek[keptChunk](r.file.pages, r.file.key(r.chunk.Offset))
	}
	return has
}

// worthKeeping reports whether an earlier query wanted the page too, and there is room. A scan wants about all of a chunk's
// pages, and so they share one record.
func (r *chunkReader) worthKeeping(offset int64, p *storedPage) bool {
	switch {
	case p.kept || r.file.pages == nil:
		return false
	case r.io.lookup:
		return cache.Admits[storedPage](r.file.pages, r.file.key(offset), int64(p.Uncompressed))
	}
	return cache.Admits[keptChunk](r.file.pages, r.file.key(r.chunk.Offset), int64(p.Uncompressed))
}

// keep gives the cache a page whose body has been decompressed whole.
func (r *chunkReader) keep(offset int64, p *storedPage, body []byte) {
	var slack [encoding.Slack]byte
	kept := &storedPage{p.PageHeader, slices.Concat(p.data[:p.RepBytes+p.DefBytes], body, slack[:]), true}
	kept.data, kept.HasCRC = kept.data[:len(kept.data)-len(slack)], false
	const headerBytes = 160
	ctx := context.Background() // nothing waits for longer than a map takes
	_, _ = cache.Load(ctx, r.file.pages, r.file.key(offset), func() (*storedPage, int64, error) { return kept, int64(cap(kept.data)) + headerBytes, nil })
	_, _ = cache.Load(ctx, r.file.pages, r.file.key(r.chunk.Offset), func() (keptChunk, int64, error) { return keptChunk{}, 0, nil })
}

// codecOf returns how a page's body is compressed.
func (r *chunkReader) codecOf(p *storedPage) codec.Kind {
	if p.kept || p.Raw {
		return codec.None
	}
	return codecs[r.chunk.Codec]
}
