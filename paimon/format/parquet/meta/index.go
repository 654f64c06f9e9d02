package meta

import (
	"errors"
	"fmt"
	"sort"
)

// PageLocation is a data page with its header, and the rows that it holds, numbered through the whole file.
type PageLocation struct {
	Extent
	FirstRow, EndRow int64
}

// OffsetIndex lists a chunk's data pages. They ascend, lie within the chunk, and share out the row group's rows.
type OffsetIndex []PageLocation

// From returns the pages from the one that holds row.
func (x OffsetIndex) From(row int64) OffsetIndex {
	return x[sort.Search(len(x), func(i int) bool { return x[i].EndRow > row }):]
}

// ParseOffsetIndex decodes the offset index of a chunk of group.
func ParseOffsetIndex(data []byte, group *RowGroup, chunk *Chunk) (OffsetIndex, error) {
	var pages OffsetIndex
	c, rest := newCursor(data), chunk.Extent
	for id := range c.fields {
		if id != 1 {
			continue
		}
		for range c.elements {
			page, last := c.pageLocation(group), len(pages)-1
			inOrder := last < 0 && page.FirstRow == group.FirstRow || last >= 0 && page.FirstRow >= pages[last].FirstRow
			if !inOrder || page.FirstRow > group.EndRow || page.Length == 0 || !rest.Holds(page.Extent) {
				c.Fail(fmt.Errorf("page %d is out of place", len(pages)))
			} else if last >= 0 {
				pages[last].EndRow = page.FirstRow
			}
			pages, rest = append(pages, page), Extent{page.End(), rest.End() - page.End()}
		}
	}
	if len(pages) == 0 {
		c.Fail(errors.New("it lists no pages"))
	}
	return pages, c.Err
}

func (c *cursor) pageLocation(group *RowGroup) PageLocation {
	page := PageLocation{EndRow: group.EndRow}
	for id := range c.fields {
		switch id {
		case 1:
			page.Offset = c.int64()
		case 2:
			page.Length = int64(c.int())
		case 3:
			page.FirstRow = group.FirstRow + c.int64()
		}
	}
	return page
}

// ColumnIndex has the statistics of each page of a chunk.
type ColumnIndex struct {
	Min, Max [][]byte
	NoBounds []bool  // writers say so of a page of NULLs, and some of a page of NaNs
	Nulls    []int64 // nil or negative where unknown
}

// Page returns the statistics of a page.
func (x *ColumnIndex) Page(i int) Stats {
	s := Stats{Nulls: -1}
	if !x.NoBounds[i] {
		s.Min, s.Max = x.Min[i], x.Max[i]
	}
	if x.Nulls != nil {
		s.Nulls = x.Nulls[i]
	}
	return s
}

// ParseColumnIndex decodes the column index of a chunk of so many pages.
func ParseColumnIndex(data []byte, pages int) (*ColumnIndex, error) {
	x, c := &ColumnIndex{}, newCursor(data)
	for id := range c.fields {
		switch id {
		case 1:
			x.NoBounds = listOf(&c, pages, (*cursor).bool)
		case 2:
			x.Min = listOf(&c, pages, (*cursor).binary)
		case 3:
			x.Max = listOf(&c, pages, (*cursor).binary)
		case 5:
			x.Nulls = listOf(&c, pages, (*cursor).int64)
		}
	}
	if x.NoBounds == nil || x.Min == nil || x.Max == nil {
		c.Fail(errors.New("a list is missing"))
	}
	return x, c.Err
}

func listOf[T any](c *cursor, pages int, element func(*cursor) T) []T {
	list, count := make([]T, pages), 0
	for range c.elements {
		if count < pages {
			list[count] = element(c)
		}
		count++
	}
	if count != pages {
		c.Fail(fmt.Errorf("it describes %d of %d pages", count, pages))
	}
	return list
}
