package fileindex

import (
	"context"
	"errors"
	"fmt"

	"duckdb-paimon-go/paimon/binio"
	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
)

const (
	// Small reads go through cached pages, so that neighbouring parts cost one request.
	leastPage = 16 << 10

	// MaxPartSize bounds what is read at once: a table of keys, a bitmap, or all bit slices of a column.
	MaxPartSize = 64 << 20
)

// source is the bytes of a container: in a file, or embedded in a manifest.
type source struct {
	path     string
	embedded []byte
	file     fileio.File
	cache    *cache.Cache
	pagesKey string
}

func (s *source) use(file fileio.File) {
	// With the size in the key, a file that was cut short and then restored does not meet its old pages.
	s.path, s.file, s.pagesKey = file.Path(), file, fmt.Sprint(file.Path(), "#", file.Size())
}

type extent struct{ start, size int64 }

func (e extent) end() int64 { return e.start + e.size }

// section is a stretch of a container.
type section struct {
	*source
	extent
}

// part returns the section at e, which counts from the start of s.
func (s section) part(e extent) (section, error) {
	if e.start < 0 || e.size < 0 || e.end() > s.size {
		return section{}, fault.Corrupt(s.path, "%d bytes at offset %d lie outside their index", e.size, s.start+e.start)
	}
	return section{s.source, extent{s.start + e.start, e.size}}, nil
}

// read returns the bytes at e, which must not be changed.
func (s section) read(ctx context.Context, e extent) ([]byte, error) {
	s, err := s.part(e)
	switch {
	case err != nil || s.size == 0:
		return nil, err
	case s.size > MaxPartSize:
		return nil, fault.Unsupported("%s has a part of %d bytes; the limit is %d", s.path, s.size, MaxPartSize)
	case s.file == nil:
		return s.embedded[s.start:s.end()], nil
	case s.size > s.pageSize():
		return fileio.ReadRange(s.file, s.start, s.size)
	}
	skip := s.start % s.pageSize()
	first, err := s.page(ctx, s.start-skip)
	if err != nil {
		return nil, err
	}
	if first = first[skip:]; s.size <= int64(len(first)) {
		return first[:s.size], nil
	}
	second, err := s.page(ctx, s.start-skip+s.pageSize())
	if err != nil {
		return nil, err
	}
	return append(append(make([]byte, 0, s.size), first...), second[:s.size-int64(len(first))]...), nil
}

func (s *source) pageSize() int64 { return max(leastPage, 2*fileio.CostOf(s.path).Gap) }

type page []byte

func (s *source) page(ctx context.Context, start int64) (page, error) {
	read := func() (page, int64, error) {
		data, err := fileio.ReadRange(s.file, start, min(s.pageSize(), s.file.Size()-start))
		return data, int64(len(data)), err
	}
	return cache.Load(ctx, s.cache, cache.Key{Path: s.pagesKey, Part: start}, read)
}

// parse gives the bytes at e to decode, which must consume them.
func (s section) parse(ctx context.Context, e extent, decode func(c *cursor)) error {
	data, err := s.read(ctx, e)
	if err != nil {
		return err
	}
	c := newCursor(data)
	decode(c)
	c.require(c.Left() == 0, "a part that is longer than its content")
	return s.blame(c.Err)
}

// parsePrefix gives decode ever more of the start of s, until that is enough.
func (s section) parsePrefix(ctx context.Context, decode func(c *cursor)) error {
	for size := int64(1 << 8); ; size *= 8 {
		data, err := s.read(ctx, extent{0, min(size, s.size)})
		if err != nil {
			return err
		}
		c := newCursor(data)
		if decode(c); size >= s.size || !errors.Is(c.Err, binio.ErrShort) {
			return s.blame(c.Err)
		}
	}
}

// blame names the file in a cursor's failure.
func (s section) blame(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fault.ErrUnsupported):
		return fault.Blame(s.path, fmt.Errorf("%s: %w", s.path, err))
	}
	return fault.Corrupt(s.path, "%w", err)
}

// remember caches what load decodes from the part of s that starts at offset.
func remember[T any](ctx context.Context, s section, offset int64, load func() (T, int64, error)) (T, error) {
	if s.file == nil {
		value, _, err := load()
		return value, err
	}
	return cache.Load(ctx, s.cache, cache.Key{Path: s.path, Part: s.start + offset}, load)
}
