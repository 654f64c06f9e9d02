package limits

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"duckdb-paimon-go/paimon/codec"
	"duckdb-paimon-go/paimon/fileio"
)

var le, be = binary.LittleEndian, binary.BigEndian

// sparse is a file with so many zeros in its middle.
type sparse struct {
	head  []byte
	zeros int64
	tail  []byte
}

func (sparse) Path() string  { return "the-file" }
func (sparse) Close() error  { return nil }
func (s sparse) Size() int64 { return int64(len(s.head)+len(s.tail)) + s.zeros }

func (s sparse) ReadAt(buf []byte, offset int64) (int, error) {
	if offset+int64(len(buf)) > s.Size() {
		return 0, io.EOF
	}
	clear(buf)
	copy(buf, s.head[min(offset, int64(len(s.head))):])
	if at := int64(len(s.head)) + s.zeros - offset; at < int64(len(buf)) {
		copy(buf[max(at, 0):], s.tail[max(-at, 0):])
	}
	return len(buf), nil
}

// disk has the same file under every name.
type disk struct {
	fileio.FS
	file *sparse
}

func (d disk) Open(string, int64) (fileio.File, error) {
	if d.file == nil {
		return nil, fs.ErrNotExist
	}
	return d.file, nil
}

func (disk) List(dir string) ([]fileio.Entry, error) {
	return []fileio.Entry{{Name: path.Base(dir) + "-a"}}, nil
}

func compressed(kind codec.Kind, data []byte) []byte {
	return must(must(codec.NewCompressor(kind, 1))(nil, data))
}

// zstdZeros returns frames of so many MiB of zeros.
func zstdZeros(mib int) []byte { return bytes.Repeat(compressed(codec.Zstd, make([]byte, 1<<20)), mib) }

// avro encodes numbers, and strings or bytes after their length.
func avro(values ...any) (data []byte) {
	for _, value := range values {
		if n, ok := value.(int); ok {
			data = binary.AppendVarint(data, int64(n))
		} else {
			text := fmt.Appendf(nil, "%s", value)
			data = append(binary.AppendVarint(data, int64(len(text))), text...)
		}
	}
	return data
}

// avroFile has blocks of one record each. Its sync marker is zeros.
func avroFile(codec, fields string, blocks ...[]byte) sparse {
	sync := make([]byte, 16)
	schema := `{"type": "record", "name": "r", "fields": [` + fields + `]}`
	data := slices.Concat([]byte("Obj\x01"), avro(2, "avro.codec", codec, "avro.schema", schema, 0), sync)
	for _, block := range blocks {
		data = append(append(data, avro(1, block)...), sync...)
	}
	return sparse{head: data}
}

// The fields of an entry of a manifest list, up to its name, which comes last.
const listFields = `{"name": "_VERSION", "type": "int"}, {"name": "_FILE_SIZE", "type": "long"},
	{"name": "_NUM_ADDED_FILES", "type": "long"}, {"name": "_NUM_DELETED_FILES", "type": "long"}, {"name": "_SCHEMA_ID", "type": "long"},
	{"name": "_PARTITION_STATS", "type": {"type": "record", "name": "s", "fields": [
		{"name": "_MIN_VALUES", "type": "bytes"}, {"name": "_MAX_VALUES", "type": "bytes"}]}},
	{"name": "_FILE_NAME", "type": "string"}`

var listEntry = avro(2, 1, 1, 0, 0, "", "", "name")

// thrift encodes a struct from pairs of an id and an int, a string, a struct as bytes, or structs.
func thrift(pairs ...any) (data []byte) {
	for pair := range slices.Chunk(pairs, 2) {
		field := func(wire byte) []byte { return binary.AppendVarint(append(data, wire), int64(pair[0].(int))) }
		switch value := pair[1].(type) {
		case int:
			data = binary.AppendVarint(field(6), int64(value))
		case string:
			data = append(binary.AppendUvarint(field(8), uint64(len(value))), value...)
		case []byte:
			data = append(field(12), value...)
		case structs:
			data = append(binary.AppendUvarint(append(field(9), 0xfc), uint64(value.count)), value.data...)
		}
	}
	return append(data, 0)
}

type structs struct {
	count int
	data  []byte
}

func listOf(items ...[]byte) structs { return structs{len(items), slices.Concat(items...)} }

func repeated(item []byte, n int) structs { return structs{n, bytes.Repeat(item, n)} }

func (s structs) and(more structs) structs {
	return structs{s.count + more.count, slices.Concat(s.data, more.data)}
}

// Parquet's repetitions, types, encodings and codecs.
const (
	required, optional, repeating = 0, 1, 2
	int32s, byteArrays            = 1, 6
	plain, rle, byDictionary      = 0, 3, 8
	uncompressed, zstd            = 0, 6
)

func group(name string, repetition, children int) []byte {
	return thrift(3, repetition, 4, name, 5, children)
}

func leaf(name string, repetition, physical int) []byte {
	return thrift(1, physical, 3, repetition, 4, name)
}

func parquetEnd(footer []byte) []byte {
	return append(le.AppendUint32(footer, uint32(len(footer))), "PAR1"...)
}

// parquetFile has one row group, whose columns all have the same pages.
func parquetFile(schema structs, columns, rows, codec int, pages []byte) sparse {
	chunk := thrift(3, thrift(4, codec, 5, 1<<40, 7, len(pages), 9, 4))
	footer := thrift(2, schema, 3, rows, 4, listOf(thrift(1, repeated(chunk, columns), 3, rows)))
	return sparse{head: slices.Concat([]byte("PAR1"), pages, parquetEnd(footer))}
}

func dataPage(values, encoding, size int, stored []byte) []byte {
	return append(thrift(1, 0, 2, size, 3, len(stored), 5, thrift(1, values, 2, encoding, 3, rle, 4, rle)), stored...)
}

// listPage has so many elements at definition level 1, and no values. The first has the given repetition level.
func listPage(elements int, first byte) []byte {
	var body []byte
	for _, start := range []byte{first, 1} {
		runs := append(binary.AppendUvarint([]byte{2, start}, uint64(elements-1)<<1), 1)
		body = append(le.AppendUint32(body, uint32(len(runs))), runs...)
	}
	return dataPage(elements, plain, len(body), body)
}

// proto encodes a message from pairs of a field's number and an int or bytes.
func proto(pairs ...any) (message []byte) {
	for pair := range slices.Chunk(pairs, 2) {
		field := protowire.Number(pair[0].(int))
		if n, isInt := pair[1].(int); isInt {
			message = protowire.AppendVarint(protowire.AppendTag(message, field, protowire.VarintType), uint64(n))
		} else {
			message = protowire.AppendBytes(protowire.AppendTag(message, field, protowire.BytesType), pair[1].([]byte))
		}
	}
	return message
}

// protoHead starts a field of so many bytes.
func protoHead(field protowire.Number, size int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.BytesType), uint64(size))
}

// orcStream returns data, and then so many MiB of zeros, in compressed chunks.
func orcStream(data []byte, mib int) (stream []byte) {
	chunk := func(data []byte) []byte {
		stored := compressed(codec.Zstd, data)
		return append(le.AppendUint32(nil, uint32(2*len(stored)))[:3], stored...)
	}
	for part := range slices.Chunk(data, 1<<20) {
		stream = append(stream, chunk(part)...)
	}
	return append(stream, bytes.Repeat(chunk(make([]byte, 1<<20)), mib)...)
}

func orcFile(stripe, footer []byte) sparse {
	postscript := proto(1, len(footer), 2, 5, 3, 1<<20, 8000, []byte("ORC"))
	return sparse{head: slices.Concat([]byte("ORC"), stripe, footer, postscript, []byte{byte(len(postscript))})}
}

// ORC's kinds of stream.
const dataStream, lengthStream, dictionaryStream, rowIndexStream = 1, 2, 3, 6

// orcTexts has two rows, in strides of one, of the string columns c0, c1 and so on, which all have the same streams.
func orcTexts(columns int, encoding []byte, streams map[int][]byte) sparse {
	var body, types []byte
	directory, root := proto(2, proto(1, 0)), proto(1, 12)
	for id := 1; id <= columns; id++ {
		for kind, stream := range streams {
			body, directory = append(body, stream...), append(directory, proto(1, proto(1, kind, 2, id, 3, len(stream)))...)
		}
		directory = append(directory, proto(2, encoding)...)
		root, types = append(root, proto(2, id, 3, fmt.Append(nil, "c", id-1))...), append(types, proto(4, proto(1, 7))...)
	}
	directory = orcStream(directory, 0)
	footer := proto(3, proto(1, 3, 2, len(body), 4, len(directory), 5, 2), 6, 2, 8, 1, 4, root)
	return orcFile(append(body, directory...), orcStream(append(footer, types...), 0))
}

// orcNumbers is a stream of two unsigned integers.
func orcNumbers(a, b uint64) []byte {
	return orcStream(binary.AppendUvarint(binary.AppendUvarint([]byte{0xfe}, a), b), 0)
}

func (s sparse) Cost() fileio.Cost { return fileio.CostOf(s.Path()) }
