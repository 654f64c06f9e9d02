package footer

import (
	"errors"
	"fmt"

	"duckdb-paimon-go/paimon/codec"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/format/orc/stream"
)

// Magic starts a file and ends its postscript.
const Magic = "ORC"

// maxColumns bounds a file's columns, nested ones included.
const maxColumns = 1 << 18

// Postscript tells how to read the rest of a file's tail.
type Postscript struct {
	Compression      stream.Compression
	FooterLength     int64
	StatisticsLength int64 // of the stripe statistics
	WriterVersion    int   // counts the faults that the writer no longer has
}

// ParsePostscript parses a postscript.
func ParsePostscript(data []byte) (Postscript, error) {
	codecs := [...]codec.Kind{codec.None, codec.Deflate, codec.Snappy, codec.LZO, codec.LZ4Block, codec.Zstd, codec.Brotli}
	p := Postscript{Compression: stream.Compression{ChunkSize: 256 << 10}}
	var (
		version     []uint64
		compression int
		magic       string
	)
	m := message{rest: data}
	for m.next() {
		switch m.field {
		case 1:
			p.FooterLength = m.size()
		case 2:
			compression = m.small()
		case 3:
			p.Compression.ChunkSize = m.small()
		case 4:
			version = m.appendNumbers(version, 2)
		case 5:
			p.StatisticsLength = m.size()
		case 6:
			p.WriterVersion = m.small()
		case 8000:
			magic = string(m.bytes)
		}
	}
	switch {
	case m.err != nil || magic != Magic:
		return p, errors.New("the file does not end as ORC files do")
	case len(version) > 0 && version[0] > 0:
		return p, fault.Unsupported("ORC format version %v is not supported, only 0.11 and 0.12", version)
	case compression >= len(codecs):
		return p, fault.Unsupported("ORC compression number %d is not supported", compression)
	case compression > 0 && (p.Compression.ChunkSize == 0 || p.Compression.ChunkSize > 1<<23):
		return p, fmt.Errorf("it gives a chunk size of %d bytes", p.Compression.ChunkSize)
	}
	p.Compression.Codec = codecs[compression]
	return p, nil
}

// Kind is an ORC type without its parameters.
type Kind int

// The kinds.
const (
	Boolean Kind = iota
	Byte
	Short
	Int
	Long
	Float
	Double
	String
	Binary
	Timestamp
	List
	Map
	Struct
	Union
	Decimal
	Date
	Varchar
	Char
	Instant
)

func (k Kind) String() string {
	names := [...]string{
		"boolean", "tinyint", "smallint", "int", "bigint", "float", "double", "string", "binary", "timestamp", "array",
		"map", "struct", "uniontype", "decimal", "date", "varchar", "char", "timestamp with local time zone",
	}
	if int(k) < len(names) {
		return names[k]
	}
	return fmt.Sprintf("type number %d", int(k))
}

// Type describes a column. Columns are numbered in pre-order; the root, a struct, is 0.
type Type struct {
	Kind             Kind
	Children         []int
	Names            []string // of a struct's children
	Length           int      // of a varchar or char
	Precision, Scale int
}

// Stripe is where some rows are.
type Stripe struct {
	FirstRow, Rows      int64
	Index, Data, Footer stream.Extent
}

// Footer describes a file.
type Footer struct {
	Rows       int64
	Stride     int64 // rows per entry of a row index, or 0
	ByJava     bool  // whether Apache ORC's Java library wrote the file
	Types      []Type
	Stripes    []Stripe
	Statistics []Statistics
	// ArrowSchema is the user metadata ARROW:schema, or nil.
	ArrowSchema []byte

	children, names int // of all Types
}

// Parse parses the footer of a file whose stripes lie before the offset end.
func Parse(data []byte, end int64) (*Footer, error) {
	f := &Footer{ByJava: true}
	m := message{rest: data}
	for m.next() {
		switch m.field {
		case 3:
			m.check(f.addStripe(m.bytes, end))
		case 4:
			m.check(f.addType(m.bytes))
		case 5:
			m.check(f.addMetadata(m.bytes))
		case 6:
			f.Rows = m.size()
		case 7:
			f.Statistics = appendStatistics(f.Statistics, m.bytes)
		case 8:
			f.Stride = int64(m.small())
		case 9:
			f.ByJava = m.number == 0
		case 10:
			for encryption := (message{rest: m.bytes}); encryption.next(); {
				if encryption.field == 3 {
					return nil, fault.Unsupported("ORC column encryption is not supported")
				}
			}
		}
	}
	if m.err != nil {
		return nil, m.err
	}
	if rows := f.stripeRows(); rows != f.Rows {
		return nil, fmt.Errorf("it gives %d rows, but the stripes have %d", f.Rows, rows)
	}
	return f, f.checkTypes()
}

func (f *Footer) addMetadata(data []byte) error {
	var fields [3][]byte // name and value
	m := message{rest: data}
	for m.next() {
		if int(m.field) < len(fields) {
			fields[m.field] = m.bytes
		}
	}
	if string(fields[1]) == "ARROW:schema" {
		f.ArrowSchema = fields[2]
	}
	return m.err
}

func (f *Footer) stripeRows() int64 {
	if len(f.Stripes) == 0 {
		return 0
	}
	last := f.Stripes[len(f.Stripes)-1]
	return last.FirstRow + last.Rows
}

func (f *Footer) addStripe(data []byte, end int64) error {
	const mostRows = 1 << 48
	var fields [6]int64 // offset; lengths of index, data and footer; rows
	m := message{rest: data}
	for m.next() {
		if int(m.field) < len(fields) {
			fields[m.field] = m.size()
		}
	}
	s := Stripe{FirstRow: f.stripeRows(), Rows: fields[5]}
	s.Index = stream.Extent{Start: fields[1], End: fields[1] + fields[2]}
	s.Data = stream.Extent{Start: s.Index.End, End: s.Index.End + fields[3]}
	s.Footer = stream.Extent{Start: s.Data.End, End: s.Data.End + fields[4]}
	start := int64(len(Magic))
	if len(f.Stripes) > 0 {
		start = f.Stripes[len(f.Stripes)-1].Footer.End
	}
	if s.Index.Start < start || s.Footer.End > end || s.Footer.Len() == 0 || s.FirstRow+s.Rows > mostRows {
		m.check(fmt.Errorf("stripe %d does not fit the file", len(f.Stripes)))
	}
	f.Stripes = append(f.Stripes, s)
	return m.err
}

func (f *Footer) addType(data []byte) error {
	var (
		t        Type
		children []uint64
	)
	m := message{rest: data}
	for m.next() && len(t.Names) <= maxColumns {
		switch m.field {
		case 1:
			t.Kind = Kind(m.small())
		case 2:
			children = m.appendNumbers(children, maxColumns+1)
		case 3:
			t.Names = append(t.Names, string(m.bytes))
		case 4:
			t.Length = m.small()
		case 5:
			t.Precision = m.small()
		case 6:
			t.Scale = m.small()
		}
	}
	f.children, f.names = f.children+len(children), f.names+len(t.Names)
	if max(len(f.Types)+1, f.children, f.names) > maxColumns {
		return fault.Unsupported("ORC files with more than %d columns are not supported", maxColumns)
	}
	for _, child := range children {
		t.Children = append(t.Children, int(min(child, maxColumns)))
	}
	f.Types = append(f.Types, t)
	return m.err
}

// checkTypes makes sure that the types form a tree.
func (f *Footer) checkTypes() error {
	if len(f.Types) == 0 || f.Types[0].Kind != Struct {
		return errors.New("the rows are not structs")
	}
	taken := make([]bool, len(f.Types))
	for id, t := range f.Types {
		n := len(t.Children)
		if t.Kind == List && n != 1 || t.Kind == Map && n != 2 || t.Kind == Struct && n != len(t.Names) {
			return fmt.Errorf("column %d, of type %v, has %d children", id, t.Kind, n)
		}
		for _, child := range t.Children {
			if child <= id || child >= len(f.Types) || taken[child] {
				return fmt.Errorf("column %d cannot have column %d as a child", id, child)
			}
			taken[child] = true
		}
	}
	return nil
}
