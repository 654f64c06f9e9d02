package meta

import "fmt"

// Physical is how a column's values are stored.
type Physical int

// The physical types, numbered as in the file.
const (
	Boolean Physical = iota
	Int32
	Int64
	Int96
	Float
	Double
	ByteArray
	FixedLenByteArray
	// Group stands for a node that has children instead of values.
	Group Physical = -1
)

func (p Physical) String() string {
	return nameOf(int(p)+1, "a group", "BOOLEAN", "INT32", "INT64", "INT96", "FLOAT", "DOUBLE", "BYTE_ARRAY",
		"FIXED_LEN_BYTE_ARRAY")
}

// Encoding is how a page holds its values or levels.
type Encoding int

// The encodings, numbered as in the file.
const (
	Plain Encoding = iota
	_
	PlainDictionary
	RLE
	BitPacked
	DeltaBinaryPacked
	DeltaLengthByteArray
	DeltaByteArray
	RLEDictionary
	ByteStreamSplit
)

func (e Encoding) String() string {
	return nameOf(int(e), "PLAIN", "GROUP_VAR_INT", "PLAIN_DICTIONARY", "RLE", "BIT_PACKED", "DELTA_BINARY_PACKED",
		"DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY", "RLE_DICTIONARY", "BYTE_STREAM_SPLIT", "ALP")
}

// IsDictionary reports whether a data page in this encoding holds indices into a dictionary.
func (e Encoding) IsDictionary() bool { return e == PlainDictionary || e == RLEDictionary }

// Codec is how a chunk's pages are compressed.
type Codec int

// The codecs, numbered as in the file.
const (
	Uncompressed Codec = iota
	Snappy
	Gzip
	LZO
	Brotli
	LZ4
	Zstd
	LZ4Raw
)

func (c Codec) String() string {
	return nameOf(int(c), "UNCOMPRESSED", "SNAPPY", "GZIP", "LZO", "BROTLI", "LZ4", "ZSTD", "LZ4_RAW")
}

func nameOf(i int, names ...string) string {
	if i < 0 || i >= len(names) {
		return fmt.Sprintf("number %d", i)
	}
	return names[i]
}

// Logical is what a node's values mean, from its logical type or else its converted type.
type Logical uint8

// The annotations that make a difference to a reader.
const (
	Unannotated Logical = iota
	String
	List
	Map
	Decimal
	Date
	Time
	Timestamp
	Signed
	Unsigned
	AlwaysNull
	Other
)

// Unit is the number of nanoseconds in a step of a time or timestamp.
type Unit int64

// The units. A column without an annotation has none.
const (
	Nanos  Unit = 1
	Micros Unit = 1_000
	Millis Unit = 1_000_000
)
