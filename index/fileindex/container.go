package fileindex

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"unicode/utf16"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
)

// All indexes of a data file are in one container (FileIndexFormat, version 1). Here and in them numbers are big-endian.
//
//	i64 magic | i32 version | i32 size of this head | i32 columns | columns | i32 size of spare bytes | those | indexes
//	column: name | i32 indexes | per index: its type's name | i32 start, or -1 if it saw no value | i32 size
//	name:   u16 size | Java's modified UTF-8
const (
	containerMagic = 1493475289347502
	emptyIndex     = -1
)

// head is the table of contents of a container.
type head struct {
	path    string
	size    int64
	columns map[string]map[string]extent // by the column's name as it is stored, then by the type of index
}

type container struct {
	*head
	source *source
}

func openContainer(ctx context.Context, env *query.Env, f *plan.File) (*container, error) {
	if len(f.EmbeddedIndex) > 0 {
		// A manifest may replace this index under the same file name, so nothing of it is cached.
		s := &source{path: "the index in its manifest entry", embedded: f.EmbeddedIndex}
		h, _, err := readHead(ctx, s, int64(len(f.EmbeddedIndex)))
		return &container{h, s}, err
	}
	name := sidecarName(f)
	if !fileio.IsName(name) || strings.Contains(name, `\`) {
		return nil, fault.Corrupt("its manifest entry", "the index %q is not beside the data file", name)
	}
	beside := func(path string) string { return fileio.Beside(path, name) }
	s := &source{cache: env.Cache}
	h, err := cache.Load(ctx, env.Cache, cache.Key{Path: beside(f.Path)}, func() (*head, int64, error) {
		file, err := env.FS.Open(beside(f.Path), fileio.UnknownSize)
		if errors.Is(err, fs.ErrNotExist) && f.OtherPath != "" {
			file, err = env.FS.Open(beside(f.OtherPath), fileio.UnknownSize)
		}
		if err != nil {
			return nil, 0, err
		}
		s.use(file)
		return readHead(ctx, s, file.Size())
	})
	c := &container{h, s}
	if err != nil {
		c.close()
		return nil, err
	}
	if s.file == nil {
		s.use(fileio.Lazy(env.FS, h.path, h.size))
	}
	return c, nil
}

func (c *container) close() {
	if c.source.file != nil {
		_ = c.source.file.Close() // it was only read
	}
}

func readHead(ctx context.Context, s *source, size int64) (h *head, footprint int64, err error) {
	err = section{s, extent{0, size}}.parsePrefix(ctx, func(c *cursor) {
		h = &head{path: s.path, size: size, columns: map[string]map[string]extent{}}
		name := func() string { return string(c.Take(c.BigEndian(2) & 0xffff)) }
		c.require(c.BigEndian(8) == containerMagic, "the wrong magic number")
		c.version(4, 1)
		headSize, bodySize := c.size(), int64(0)
		for n := c.count(); n > 0 && c.Err == nil; n-- {
			column, indexes := name(), map[string]extent{}
			for n := c.count(); n > 0 && c.Err == nil; n-- {
				kind, e := name(), extent{c.BigEndian(4), c.size()}
				c.require(e == extent{emptyIndex, 0} || e.start >= headSize && e.size > 0 && e.end() <= size, "a part outside the file")
				indexes[kind], bodySize = e, bodySize+e.size
			}
			c.require(h.columns[column] == nil, "a column twice")
			h.columns[column] = indexes
		}
		c.Take(c.size())
		c.require(c.pos() == headSize && headSize+bodySize == size, "parts that do not add up to its size")
		footprint = 16 * headSize
	})
	return h, footprint, err
}

// javaUTF spells a name as Java's writeUTF does: each UTF-16 unit on its own, and NUL in two bytes.
func javaUTF(name string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(name)) {
		switch {
		case unit > 0 && unit < 0x80:
			out = append(out, byte(unit))
		case unit < 0x800:
			out = append(out, 0xC0|byte(unit>>6), 0x80|byte(unit&0x3F))
		default:
			out = append(out, 0xE0|byte(unit>>12), 0x80|byte(unit>>6&0x3F), 0x80|byte(unit&0x3F))
		}
	}
	return string(out)
}
