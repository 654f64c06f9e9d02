// Package footer parses the Protocol Buffers messages of an ORC file. Field numbers are those of orc_proto.proto.
//
//	"ORC" | stripe ... | stripe statistics | footer | postscript | u8 length of the postscript
//	stripe: row indexes | data streams | stripe footer
//
// All but the postscript are compressed like streams; the parsers take decompressed bytes. What they return is
// immutable and may point into those bytes. Errors do not name the file; refusals are fault.ErrUnsupported.
package footer

import (
	"errors"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

var errMalformed = errors.New("it is not a well-formed message")

// message walks the fields of a message, and remembers failure.
type message struct {
	rest []byte
	err  error

	field  protowire.Number
	packed bool
	number uint64 // the value of a varint or fixed-width field
	bytes  []byte // the value of any other
}

func (m *message) next() bool {
	if len(m.rest) == 0 || m.err != nil {
		return false
	}
	field, kind, tag := protowire.ConsumeTag(m.rest)
	if tag < 0 {
		return m.check(errMalformed)
	}
	m.field, m.packed, m.number, m.bytes = field, kind == protowire.BytesType, 0, nil
	n := -1
	switch value := m.rest[tag:]; kind {
	case protowire.VarintType:
		m.number, n = protowire.ConsumeVarint(value)
	case protowire.Fixed64Type:
		m.number, n = protowire.ConsumeFixed64(value)
	case protowire.Fixed32Type:
		_, n = protowire.ConsumeFixed32(value)
	case protowire.BytesType:
		m.bytes, n = protowire.ConsumeBytes(value)
	}
	if n < 0 {
		return m.check(errMalformed)
	}
	m.rest = m.rest[tag+n:]
	return true
}

// check remembers err, if it is the first, and reports whether all is well.
func (m *message) check(err error) bool {
	if m.err == nil {
		m.err = err
	}
	return m.err == nil
}

// size returns the field as a length or a count, small enough for a few to be added.
func (m *message) size() int64 {
	if m.number > math.MaxInt64/8 {
		m.check(errors.New("it has an impossible length"))
		return 0
	}
	return int64(m.number)
}

// small returns the field as an id, an enumeration's value or a parameter of a type.
func (m *message) small() int { return int(min(m.number, math.MaxInt32)) }

// appendNumbers adds the values of a repeated integer field, packed or not, until dst has most.
func (m *message) appendNumbers(dst []uint64, most int) []uint64 {
	if !m.packed && len(dst) < most {
		return append(dst, m.number)
	}
	for rest := m.bytes; len(rest) > 0 && len(dst) < most; {
		v, n := protowire.ConsumeVarint(rest)
		if n < 0 {
			m.check(errMalformed)
			break
		}
		dst, rest = append(dst, v), rest[n:]
	}
	return dst
}
