package datafile

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/format"
)

// createdBy has the form that Java must be able to parse before it trusts the bounds of text.
const createdBy = "duckdb-paimon-go version 1.0.0 (build datafile)"

// chunkFooterBytes is about what a column chunk adds to the footer.
const chunkFooterBytes = 80

// fileMetaData is format.FileMetaData with our schemaElement.
type fileMetaData struct {
	Version      int32                `thrift:"1,required"`
	Schema       []schemaElement      `thrift:"2,required"`
	NumRows      int64                `thrift:"3,required"`
	RowGroups    []format.RowGroup    `thrift:"4,required"`
	CreatedBy    string               `thrift:"6,optional"`
	ColumnOrders []format.ColumnOrder `thrift:"7,optional"`
}

// pageIndexes are the encoded indexes of a chunk. It may have no column index.
type pageIndexes struct{ column, offset []byte }

func (w *Writer) writeFooter(s *scratch) error {
	w.out.begin(s)
	width := len(w.layout.chunks)
	for i, index := range w.indexes {
		if chunk := &w.groups[i/width].Columns[i%width]; index.column != nil {
			chunk.ColumnIndexOffset, chunk.ColumnIndexLength = w.out.size, int32(len(index.column))
			w.out.write(index.column)
		}
	}
	for i, index := range w.indexes {
		chunk := &w.groups[i/width].Columns[i%width]
		chunk.OffsetIndexOffset, chunk.OffsetIndexLength = w.out.size, int32(len(index.offset))
		w.out.write(index.offset)
	}
	orders := make([]format.ColumnOrder, width)
	for i := range orders {
		orders[i].Value = &format.TypeDefinedOrder{}
	}
	footer, err := s.marshal(&fileMetaData{
		Version: 1, Schema: w.layout.elements, NumRows: w.rows, RowGroups: w.groups, CreatedBy: createdBy, ColumnOrders: orders,
	})
	if err != nil {
		return err
	}
	w.out.write(footer)
	w.out.write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), magic...))
	return w.out.end()
}
