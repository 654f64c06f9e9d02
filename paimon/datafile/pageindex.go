package datafile

import (
	"bytes"

	"github.com/parquet-go/parquet-go/format"
)

// pageIndex collects the column index and the offset index of a chunk.
type pageIndex struct {
	column     format.ColumnIndex
	offset     format.OffsetIndex // counts from the first data page until encode
	size, rows int64
	unbounded  bool // some page has values but no bounds, which a column index cannot say
}

func (x *pageIndex) add(st storage, size, rows int, nulls int64, bounds extremes) {
	x.offset.PageLocations = append(x.offset.PageLocations,
		format.PageLocation{Offset: x.size, CompressedPageSize: int32(size), FirstRowIndex: x.rows})
	x.size, x.rows = x.size+int64(size), x.rows+int64(rows)
	low, high := st.published(bounds)
	x.unbounded = x.unbounded || low == nil && bounds.min != nil
	c := &x.column
	c.NullPages, c.NullCounts = append(c.NullPages, bounds.min == nil), append(c.NullCounts, nulls)
	c.MinValues, c.MaxValues = append(c.MinValues, low), append(c.MaxValues, high)
}

func (x *pageIndex) encode(s *scratch, st storage, start int64) (pageIndexes, error) {
	for i := range x.offset.PageLocations {
		x.offset.PageLocations[i].Offset += start
	}
	data, err := s.marshal(&x.offset)
	indexes := pageIndexes{offset: bytes.Clone(data)}
	if err != nil || x.unbounded {
		return indexes, err
	}
	x.column.BoundaryOrder = x.order(st)
	data, err = s.marshal(&x.column)
	indexes.column = bytes.Clone(data)
	return indexes, err
}

// order tells a reader whether it may search the bounds by halves.
func (x *pageIndex) order(st storage) format.BoundaryOrder {
	rises, falls, previous := false, false, -1
	for i, empty := range x.column.NullPages {
		if empty {
			continue
		}
		if previous >= 0 {
			low := st.compare(x.column.MinValues[i], x.column.MinValues[previous])
			high := st.compare(x.column.MaxValues[i], x.column.MaxValues[previous])
			rises, falls = rises || low > 0 || high > 0, falls || low < 0 || high < 0
		}
		previous = i
	}
	switch {
	case !falls:
		return format.Ascending
	case !rises:
		return format.Descending
	}
	return format.Unordered
}
