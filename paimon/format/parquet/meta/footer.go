package meta

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"duckdb-paimon-go/paimon/fault"
)

// Footer describes a file. Its row counts add up, and every chunk and index lies within the file.
type Footer struct {
	Root    *Node
	Columns []*Node
	Rows    int64
	Groups  []RowGroup
	// ArrowSchema is the value of the key ARROW:schema, or nil.
	ArrowSchema []byte
	// Size is about how much memory the footer takes.
	Size int64
}

// RowGroup is the rows from FirstRow up to EndRow, with a chunk for each column.
type RowGroup struct {
	FirstRow, EndRow int64
	Chunks           []Chunk
}

// Rows returns the number of rows.
func (g *RowGroup) Rows() int64 { return g.EndRow - g.FirstRow }

// Extent is a range of a file's bytes.
type Extent struct{ Offset, Length int64 }

// End returns the offset after the last byte.
func (e Extent) End() int64 { return e.Offset + e.Length }

// Holds reports whether all of inner lies within e.
func (e Extent) Holds(inner Extent) bool {
	return inner.Offset >= e.Offset && inner.Offset <= e.End() && inner.Length >= 0 && inner.Length <= e.End()-inner.Offset
}

// Chunk is the pages of one column in one row group.
type Chunk struct {
	Extent
	Codec        Codec
	Values       int64 // with NULLs
	Uncompressed int64
	DataPages    int  // 0 where unknown
	Elsewhere    bool // it is encrypted or in another file, and the other fields mean nothing

	// The parts of the page index have no length where the file lacks them.
	OffsetIndex, ColumnIndex Extent
	Stats                    Stats
}

// Stats are bounds in the PLAIN encoding, without a length prefix, or nil where unknown.
type Stats struct {
	Min, Max []byte
	Signed   bool  // they are an old writer's, which compared even text and decimals as signed bytes
	Nulls    int64 // negative where unknown
}

// ParseFooter decodes the FileMetaData of a file whose pages and indexes lie in body.
func ParseFooter(data []byte, body Extent) (*Footer, error) {
	f, c := &Footer{}, newCursor(data)
	var schema schemaBuilder
	for id := range c.fields {
		switch id {
		case 2:
			for range c.elements {
				c.schemaElement(&schema)
			}
		case 3:
			f.Rows = c.int64()
		case 4:
			c.rowGroups(f, schema.columns)
		case 5:
			for range c.elements {
				if key, value := c.keyValue(); string(key) == "ARROW:schema" {
					f.ArrowSchema = value
				}
			}
		case 7:
			c.columnOrders(schema.columns)
		}
	}
	switch {
	case c.Err != nil:
		return nil, c.Err
	case schema.root == nil || len(schema.open) > 0:
		return nil, errors.New("the schema is incomplete")
	case f.Rows != f.endRow():
		return nil, fmt.Errorf("it counts %d rows, but its row groups have %d", f.Rows, f.endRow())
	}
	f.Root, f.Columns = schema.root, schema.columns
	const nodeSize = 2 * int(unsafe.Sizeof(Node{})) // with its name and its place in the parent
	f.Size = int64(cap(data) + schema.nodes*nodeSize + len(f.Groups)*len(f.Columns)*int(unsafe.Sizeof(Chunk{})))
	return f, f.check(body)
}

func (f *Footer) endRow() int64 {
	if len(f.Groups) == 0 {
		return 0
	}
	return f.Groups[len(f.Groups)-1].EndRow
}

func (f *Footer) check(body Extent) error {
	room := body.Length // for page indexes: one that all columns shared would be decoded for each
	for g, group := range f.Groups {
		if len(group.Chunks) != len(f.Columns) {
			return fmt.Errorf("row group %d has %d of %d columns", g, len(group.Chunks), len(f.Columns))
		}
		for i := range group.Chunks {
			chunk := &group.Chunks[i]
			for _, e := range [...]Extent{chunk.Extent, chunk.OffsetIndex, chunk.ColumnIndex} {
				if e.Length != 0 && !chunk.Elsewhere && group.Rows() > 0 && !body.Holds(e) {
					return fmt.Errorf("column %s has %d bytes at offset %d, outside the file", f.Columns[i].Path(), e.Length, e.Offset)
				}
			}
			if room -= max(chunk.OffsetIndex.Length, 0) + max(chunk.ColumnIndex.Length, 0); room < 0 {
				return errors.New("its page indexes overlap")
			}
		}
	}
	return nil
}

func (c *cursor) keyValue() (key, value []byte) {
	for id := range c.fields {
		switch id {
		case 1:
			key = c.binary()
		case 2:
			value = c.binary()
		}
	}
	return key, value
}

func (c *cursor) columnOrders(columns []*Node) {
	for range c.elements {
		for id := range c.fields {
			if id == 1 && len(columns) > 0 {
				columns[0].TypeOrder = true
			}
		}
		columns = columns[min(1, len(columns)):]
	}
}

// maxChunks is about as many as a writer fits in the largest footer. One may be stored in a fiftieth of its memory.
const maxChunks = 1 << 22

func (c *cursor) rowGroups(f *Footer, columns []*Node) {
	ahead := *c
	if _, groups := ahead.listHeader(); groups <= uint64(len(c.Rest)) && (len(f.Groups)+int(groups))*max(len(columns), 1) > maxChunks {
		c.Fail(fault.Unsupported("it has more than %d column chunks", maxChunks))
	}
	for range c.elements {
		f.Groups = append(f.Groups, c.rowGroup(f.endRow(), columns))
	}
}

func (c *cursor) rowGroup(firstRow int64, nodes []*Node) RowGroup {
	g, rows, columns := RowGroup{FirstRow: firstRow}, int64(-1), len(nodes)
	for id := range c.fields {
		switch id {
		case 1:
			g.Chunks = slices.Grow(g.Chunks[:0], min(columns, len(c.Rest)))
			for range c.elements {
				if len(g.Chunks) == columns {
					c.Fail(fmt.Errorf("a row group has more than %d columns", columns))
					break
				}
				g.Chunks = append(g.Chunks, c.columnChunk(nodes[len(g.Chunks)]))
			}
		case 3:
			rows = c.int64()
		}
	}
	if rows < 0 || rows > math.MaxInt64/2-firstRow || len(g.Chunks) < columns {
		c.Fail(fmt.Errorf("a row group has %d rows in %d of %d columns", rows, len(g.Chunks), columns))
		return g
	}
	g.EndRow = firstRow + rows
	return g
}

func (c *cursor) columnChunk(node *Node) Chunk {
	chunk, described := Chunk{Stats: Stats{Nulls: -1}}, false
	for id := range c.fields {
		switch id {
		case 1:
			chunk.Elsewhere = len(c.binary()) > 0
		case 3:
			c.columnMetaData(&chunk, node)
			described = true
		case 4:
			chunk.OffsetIndex.Offset = c.int64()
		case 5:
			chunk.OffsetIndex.Length = int64(c.int())
		case 6:
			chunk.ColumnIndex.Offset = c.int64()
		case 7:
			chunk.ColumnIndex.Length = int64(c.int())
		case 8:
			chunk.Elsewhere = true
		}
	}
	if chunk.Elsewhere {
		return Chunk{Elsewhere: true, Stats: Stats{Nulls: -1}}
	}
	if !described {
		c.Fail(errors.New("a column chunk has no metadata"))
	}
	return chunk
}

// checkPath compares a chunk's path with the schema. A column whose name is damaged would otherwise read as NULL.
func (c *cursor) checkPath(node *Node) {
	var room [8]*Node
	path := room[:0]
	for n := node; n.Parent != nil; n = n.Parent {
		path = append(path, n)
	}
	for range c.elements {
		if last := len(path) - 1; last >= 0 {
			// Writers have differed in the paths that they give within a nested column.
			name, n := c.binary(), path[last]
			if string(name) != n.Name && n.Parent.Parent == nil {
				c.Fail(fmt.Errorf("%.200q of its schema is %.200q in a row group", n.Name, name))
			}
			path = path[:last]
		}
	}
}

func (c *cursor) columnMetaData(chunk *Chunk, node *Node) {
	var dictionary int64
	for id := range c.fields {
		switch id {
		case 1:
			if Physical(c.int()) != node.Physical {
				c.Fail(fmt.Errorf("column %s has another type in a row group than in the schema", node.Path()))
			}
		case 3:
			c.checkPath(node)
		case 4:
			chunk.Codec = Codec(c.int())
		case 5:
			chunk.Values = c.int64()
		case 6:
			chunk.Uncompressed = c.int64()
		case 7:
			chunk.Length = c.int64()
		case 9:
			chunk.Offset = c.int64()
		case 11:
			dictionary = c.int64()
		case 12:
			if chunk.Stats = c.statistics(); chunk.Stats.Nulls > 0 && node.Def == 0 {
				c.Fail(fmt.Errorf("column %s is required, but counts NULLs", node.Path()))
			}
		case 13:
			for range c.elements {
				chunk.DataPages += c.dataPageCount()
			}
		}
	}
	// Some writers give 0 for no dictionary, and some point at the dictionary as if it were the first data page.
	if dictionary > 0 && dictionary < chunk.Offset {
		chunk.Offset = dictionary
	}
}

func (c *cursor) dataPageCount() (count int) {
	var kind PageKind
	for id := range c.fields {
		switch id {
		case 1:
			kind = PageKind(c.int())
		case 3:
			count = c.int()
		}
	}
	if !kind.IsData() {
		return 0
	}
	return count
}

func (c *cursor) statistics() Stats {
	s := Stats{Nulls: -1}
	var signedMin, signedMax []byte
	for id := range c.fields {
		switch id {
		case 1:
			signedMax = c.binary()
		case 2:
			signedMin = c.binary()
		case 3:
			s.Nulls = c.int64()
		case 5:
			s.Max = c.binary()
		case 6:
			s.Min = c.binary()
		}
	}
	if s.Signed = s.Min == nil || s.Max == nil; s.Signed {
		s.Min, s.Max = signedMin, signedMax
	} else if signedMin != nil && signedMax != nil && (!bytes.Equal(s.Min, signedMin) || !bytes.Equal(s.Max, signedMax)) {
		s.Min, s.Max = nil, nil // writers give both pairs only where they agree, so one is damaged
	}
	return s
}
