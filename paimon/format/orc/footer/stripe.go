package footer

import (
	"errors"
	"fmt"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/format/orc/stream"
)

// The kinds of stream that a reader needs.
const (
	PresentStream = iota
	DataStream
	LengthStream
	DictionaryStream
	_
	SecondaryStream
	RowIndexStream
	streamKinds
)

// Column is how one stripe stores one column.
type Column struct {
	Streams        [streamKinds]stream.Extent // empty where missing
	Version2       bool                       // of the encoding of integers
	Dictionary     bool
	DictionarySize int
}

// StripeFooter describes a stripe.
type StripeFooter struct {
	Columns []Column
	Zone    string // the writer's, or empty
}

// ParseStripe parses the footer of a stripe in a file of so many columns. Streams lie in the order of their mention.
func ParseStripe(data []byte, stripe Stripe, columns int) (*StripeFooter, error) {
	f := &StripeFooter{Columns: make([]Column, columns)}
	offset, encodings := stripe.Index.Start, 0
	m := message{rest: data}
	for m.next() {
		switch m.field {
		case 1:
			length, err := f.addStream(m.bytes, offset)
			if offset += length; m.check(err) && offset > stripe.Data.End {
				return nil, errors.New("its streams do not fit the stripe")
			}
		case 2:
			if encodings < columns {
				m.check(f.Columns[encodings].parseEncoding(m.bytes))
			}
			encodings++
		case 3:
			const longerThanAnyZone = 100
			f.Zone = string(m.bytes[:min(len(m.bytes), longerThanAnyZone)])
		}
	}
	if encodings != columns {
		m.check(fmt.Errorf("it has encodings for %d of %d columns", encodings, columns))
	}
	return f, m.err
}

func (f *StripeFooter) addStream(data []byte, offset int64) (length int64, err error) {
	var kind, column int
	m := message{rest: data}
	for m.next() {
		switch m.field {
		case 1:
			kind = m.small()
		case 2:
			column = m.small()
		case 3:
			length = m.size()
		}
	}
	if column >= len(f.Columns) {
		return 0, fmt.Errorf("it has a stream for column %d, which does not exist", column)
	}
	if kind < streamKinds {
		f.Columns[column].Streams[kind] = stream.Extent{Start: offset, End: offset + length}
	}
	return length, m.err
}

func (c *Column) parseEncoding(data []byte) error {
	m := message{rest: data}
	for m.next() {
		switch m.field {
		case 1:
			if m.number > 3 {
				return fault.Unsupported("ORC column encoding number %d is not supported", m.number)
			}
			c.Dictionary, c.Version2 = m.number&1 != 0, m.number&2 != 0
		case 2:
			c.DictionarySize = m.small()
		}
	}
	return m.err
}

// IndexEntry describes one stride of one column.
type IndexEntry struct {
	// Positions is where the stride starts in each stream of the column, one after the other.
	Positions  []uint64
	Statistics Statistics
}

// RowIndex has an entry for each stride of a stripe.
type RowIndex []IndexEntry

// ParseRowIndex parses the row index of a stripe with so many strides. It returns nil for one of another length,
// or too long to keep.
func ParseRowIndex(data []byte, strides int64) (RowIndex, error) {
	const (
		mostStrides   = 1 << 18
		mostPositions = 13 // one more than any column has, so that an entry with too many stays wrong
	)
	var (
		index     RowIndex
		positions []uint64
	)
	m := message{rest: data}
	for m.next() {
		if m.field != 1 {
			continue
		}
		if int64(len(index)) == min(strides, mostStrides) {
			return nil, nil
		}
		var entry IndexEntry
		start, fields := len(positions), message{rest: m.bytes}
		for fields.next() {
			switch fields.field {
			case 1:
				positions = fields.appendNumbers(positions, start+mostPositions)
			case 2:
				entry.Statistics = fields.bytes
			}
		}
		m.check(fields.err)
		entry.Positions = positions[start:]
		index = append(index, entry)
	}
	if m.err != nil || int64(len(index)) != strides {
		return nil, m.err
	}
	return index, nil
}
