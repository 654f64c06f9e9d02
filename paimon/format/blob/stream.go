package blob

import (
	"context"
	"errors"
	"hash/crc32"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

type stream struct {
	*File
	fields []types.Field
	stored *types.Type // nil if no field wants the file's column
	wanted rowset.Set
}

func holdsBlobs(t *types.Type) bool {
	return t.Kind == types.Blob || (t.Kind == types.Array || t.Kind == types.Map) && t.Elem.Kind == types.Blob
}

// Read streams these rows. Fields that hold no BLOBs read as NULL.
func (f *File) Read(_ context.Context, fields []types.Field, rows rowset.Set) (column.Stream, error) {
	s := &stream{File: f, fields: fields, wanted: rows.Clip(0, f.Rows())}
	for _, field := range fields {
		if !holdsBlobs(field.Type) {
			continue
		}
		if s.stored != nil && !s.stored.Same(field.Type) {
			return nil, fault.Corrupt(f.source.Path(), "a blob file has one column, but %q would be its second", field.Name)
		}
		s.stored = field.Type
	}
	return s, nil
}

// readsRecords reports whether the index alone is not enough.
func (s *stream) readsRecords() bool {
	return s.stored != nil && (!s.descriptors || s.stored.Kind != types.Blob)
}

// take returns the rows of the next batch, and the size of their records if those are to be read.
func (s *stream) take() (rows rowset.Set, size int64) {
	for n := 0; n < column.BatchRows && len(s.wanted) > 0; n++ {
		row := s.wanted[0].Start
		if s.readsRecords() {
			more := s.offsets[row+1] - s.offsets[row]
			if n > 0 && size+more > column.BatchBytes {
				break
			}
			size += more
		}
		rows = rows.Append(row, row+1)
		if s.wanted[0].Start++; s.wanted[0].Len() == 0 {
			s.wanted = s.wanted[1:]
		}
	}
	return rows, size
}

func (s *stream) Next(ctx context.Context) (column.Batch, error) {
	if err := query.Checkpoint(ctx); err != nil {
		return column.Batch{}, err
	}
	rows, size := s.take()
	if len(rows) == 0 {
		return column.Batch{}, io.EOF
	}
	var stored arrow.Array
	if s.stored != nil {
		var err error
		if stored, err = s.decode(ctx, rows, size); err != nil {
			return column.Batch{}, err
		}
		defer stored.Release()
	}
	batch := column.Batch{Rows: int(rows.Count()), Columns: make([]arrow.Array, len(s.fields))}
	defer batch.Release() // also if an allocation panics
	for i, field := range s.fields {
		if holdsBlobs(field.Type) {
			stored.Retain()
			batch.Columns[i] = stored
		} else {
			batch.Columns[i] = column.Nulls(s.env.Mem, field.Type, batch.Rows)
		}
	}
	return batch.Slice(0, batch.Rows), nil
}

func (s *stream) decode(ctx context.Context, rows rowset.Set, size int64) (arrow.Array, error) {
	path := s.source.Path()
	if size > MaxValueSize {
		return nil, fault.Unsupported("row %d of %s has %d bytes; the limit for a BLOB is %d", rows[0].Start, path, size, MaxValueSize)
	}
	builder := array.NewBuilder(s.env.Mem, s.stored.Arrow())
	defer builder.Release()
	var records []byte
	if size > 0 {
		records = s.env.Mem.Allocate(int(size))
		defer s.env.Mem.Free(records)
		if err := s.fetch(ctx, rows, records); err != nil {
			return nil, err
		}
		if values, ok := builder.(*array.BinaryBuilder); ok {
			values.ReserveData(int(size))
		}
	}
	for row := range rows.Rows() {
		offset, length := s.offsets[row], s.offsets[row+1]-s.offsets[row]
		switch {
		case length == 0:
			builder.AppendNull()
		case !s.readsRecords():
			s.appendDescriptor(builder, offset+recordHead, length-recordHead-recordTail)
		default:
			if err := s.appendRecord(builder, records[:length], offset); errors.Is(err, fault.ErrUnsupported) {
				return nil, fault.Unsupported("row %d of %s: %w", row, path, err)
			} else if err != nil {
				return nil, fault.Corrupt(path, "the record at offset %d: %w", offset, err)
			}
			records = records[length:]
		}
	}
	return builder.NewArray(), nil
}

// fetch reads the records of these rows, one after the other.
func (s *stream) fetch(ctx context.Context, rows rowset.Set, records []byte) error {
	parts := make([][]byte, len(rows))
	for i, r := range rows {
		size := s.offsets[r.End] - s.offsets[r.Start]
		parts[i], records = records[:size], records[size:]
	}
	return s.env.Fetch(ctx, s.source.Path(), len(rows), func(_ context.Context, i int) error {
		return fileio.ReadInto(s.source, parts[i], s.offsets[rows[i].Start])
	})
}

func (s *stream) appendRecord(builder array.Builder, record []byte, offset int64) error {
	tail := record[len(record)-recordTail:]
	if le.Uint32(record) != recordMagic || le.Uint64(tail) != uint64(len(record)) {
		return errors.New("it is not framed as a record")
	}
	if crc32.ChecksumIEEE(record[:len(record)-crc32.Size]) != le.Uint32(tail[8:]) {
		return errors.New("it fails its checksum")
	}
	payload := piece{record[recordHead : len(record)-recordTail], offset + recordHead}
	switch builder := builder.(type) {
	case *array.MapBuilder:
		return s.appendMap(builder, payload)
	case *array.ListBuilder:
		return s.appendArray(builder, payload)
	}
	s.appendBlob(builder, payload)
	return nil
}

// piece is some bytes of the file, and where they are.
type piece struct {
	bytes  []byte
	offset int64
}

func (s *stream) appendBlob(builder array.Builder, value piece) {
	if s.descriptors {
		s.appendDescriptor(builder, value.offset, int64(len(value.bytes)))
	} else {
		builder.(*array.BinaryBuilder).Append(value.bytes)
	}
}

func (s *stream) appendDescriptor(builder array.Builder, offset, length int64) {
	builder.(*array.BinaryBuilder).Append(Descriptor{URI: s.source.Path(), Offset: offset, Length: length}.Append(nil))
}

func (s *stream) Close() {}
