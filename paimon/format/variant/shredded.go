package variant

import (
	"bytes"
	"errors"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// shredded is a struct of value and typed_value, either of which may be absent.
// Where typed_value is a list or a struct, its elements or members are shredded in turn.
type shredded struct {
	group   *array.Struct
	value   *array.Binary
	typed   arrow.Array
	element *shredded
	members []*shredded

	name []byte // of a member
	id   int    // of that name, in the metadata that the writer had
	seen int    // at this generation
}

var errLayout = errors.New("it is not laid out as a VARIANT")

func parseShredded(values arrow.Array) (*shredded, error) {
	group, ok := values.(*array.Struct)
	if !ok {
		return nil, errLayout
	}
	s := &shredded{group: group, typed: member(group, "typed_value")}
	if value := member(group, "value"); value != nil {
		if s.value, ok = value.(*array.Binary); !ok {
			return nil, errLayout
		}
	}
	var err error
	switch typed := s.typed.(type) {
	case *array.List:
		s.element, err = parseShredded(typed.ListValues())
	case *array.Struct:
		for i, field := range typed.DataType().(*arrow.StructType).Fields() {
			m, err := parseShredded(typed.Field(i))
			if err != nil {
				return nil, err
			}
			m.name = []byte(field.Name)
			s.members = append(s.members, m)
		}
		slices.SortFunc(s.members, func(a, b *shredded) int { return bytes.Compare(a.name, b.name) })
	}
	return s, err
}

func member(group *array.Struct, name string) arrow.Array {
	if i, found := group.DataType().(*arrow.StructType).FieldIdx(name); found {
		return group.Field(i)
	}
	return nil
}

func (s *shredded) hasValue(i int) bool { return s.value != nil && s.value.IsValid(i) }
func (s *shredded) hasTyped(i int) bool { return s.typed != nil && s.typed.IsValid(i) }

// writer encodes one VARIANT at a time.
type writer struct {
	metadata   []byte
	keys       [][]byte
	original   int // of the keys; any others are names of shredded members that the metadata lacked
	generation int // counts the changes of metadata

	out    []byte
	parts  []part // of the containers that are open
	header []byte
}

// part is an element or a member.
type part struct{ id, offset int }

func (w *writer) setMetadata(metadata []byte) (err error) {
	if w.generation > 0 && bytes.Equal(metadata, w.metadata) {
		return nil
	}
	w.keys, err = parseKeys(w.keys[:0], metadata)
	w.metadata, w.original = metadata, len(w.keys)
	w.generation++
	return err
}

func (w *writer) keyID(m *shredded) int {
	if m.seen != w.generation {
		m.seen = w.generation
		if m.id = slices.IndexFunc(w.keys, func(key []byte) bool { return bytes.Equal(key, m.name) }); m.id < 0 {
			m.id, w.keys = len(w.keys), append(w.keys, m.name)
		}
	}
	return m.id
}

// write appends row i of s. A value that is missing where one is needed becomes a null, as the format prescribes.
func (w *writer) write(s *shredded, i, depth int) error {
	if !s.hasTyped(i) {
		if s.hasValue(i) {
			return w.copy(s.value.Value(i), depth)
		}
		w.scalar(typeNull, 0)
		return nil
	}
	start, first := len(w.out), len(w.parts)
	switch typed := s.typed.(type) {
	case *array.Struct:
		if err := w.writeMembers(s, i, depth+1); err != nil {
			return err
		}
		w.closeContainer(basicObject, start, first)
	case *array.List:
		for element, end := typed.ValueOffsets(i); element < end; element++ {
			w.parts = append(w.parts, part{offset: len(w.out) - start})
			if err := w.write(s.element, int(element), depth+1); err != nil {
				return err
			}
		}
		w.closeContainer(basicArray, start, first)
	default:
		return w.writeScalar(typed, i)
	}
	return nil
}

func (w *writer) copy(value []byte, depth int) error {
	size, err := check(value, w.original, depth)
	w.out = append(w.out, value[:size]...)
	return err
}

// writeMembers writes the shredded members of an object, and the others, which value holds.
func (w *writer) writeMembers(s *shredded, i, depth int) error {
	start, first := len(w.out), len(w.parts)
	for _, m := range s.members {
		if m.hasTyped(i) || m.hasValue(i) {
			w.parts = append(w.parts, part{w.keyID(m), len(w.out) - start})
			if err := w.write(m, i, depth); err != nil {
				return err
			}
		}
	}
	if !s.hasValue(i) {
		return nil
	}
	value := s.value.Value(i)
	if _, err := check(value, w.original, depth-1); err != nil {
		return err
	} else if value[0]&3 != basicObject {
		return errors.New("a VARIANT is both an object and something else")
	}
	others, _ := parseContainer(value)
	for j := range others.count {
		w.parts = append(w.parts, part{others.ids.at(j), len(w.out) - start})
		if err := w.copy(others.element(j), depth); err != nil {
			return err
		}
	}
	return w.sortMembers(w.parts[first:])
}

func (w *writer) sortMembers(members []part) error {
	slices.SortFunc(members, func(a, b part) int { return bytes.Compare(w.keys[a.id], w.keys[b.id]) })
	for i := 1; i < len(members); i++ {
		if bytes.Equal(w.keys[members[i-1].id], w.keys[members[i].id]) {
			return errors.New("a VARIANT has an object with a key twice")
		}
	}
	return nil
}

// closeContainer puts a header before the values from start on, which the parts from first on describe.
func (w *writer) closeContainer(basic byte, start, first int) {
	parts, size := w.parts[first:], len(w.out)-start
	offsetWidth, idWidth, large := widthOf(size), 0, min(1, len(parts)>>8)
	details := large<<2 | (offsetWidth - 1)
	if basic == basicObject {
		idWidth = widthOf(len(w.keys))
		details = large<<4 | (idWidth-1)<<2 | (offsetWidth - 1)
	}
	header := appendNumber(append(w.header[:0], byte(details)<<2|basic), uint64(len(parts)), 1+3*large)
	for _, p := range parts {
		header = appendNumber(header, uint64(p.id), idWidth)
	}
	for _, p := range parts {
		header = appendNumber(header, uint64(p.offset), offsetWidth)
	}
	w.header = appendNumber(header, uint64(size), offsetWidth)
	w.out, w.parts = slices.Insert(w.out, start, w.header...), w.parts[:first]
}

func (w *writer) scalar(kind int, bits uint64) {
	w.out = appendNumber(append(w.out, byte(kind<<2)), bits, scalarSizes[kind])
}

// writeScalar gives integers and decimals their shortest type, as Paimon does.
func (w *writer) writeScalar(values arrow.Array, i int) error {
	switch a := values.(type) {
	case *array.Boolean:
		if a.Value(i) {
			w.scalar(typeTrue, 0)
		} else {
			w.scalar(typeFalse, 0)
		}
	case *array.Int64:
		v, kind := a.Value(i), typeInt8
		for unused := 56; v<<unused>>unused != v; unused = 64 - 8*scalarSizes[kind] {
			kind++
		}
		w.scalar(kind, uint64(v))
	case *array.Float32:
		w.scalar(typeFloat, uint64(math.Float32bits(a.Value(i))))
	case *array.Float64:
		w.scalar(typeDouble, math.Float64bits(a.Value(i)))
	case *array.Decimal64:
		w.decimal(decimal128.FromI64(int64(a.Value(i))), a.DataType().(arrow.DecimalType).GetScale())
	case *array.Decimal128:
		w.decimal(a.Value(i), a.DataType().(arrow.DecimalType).GetScale())
	case *array.Date32:
		w.scalar(typeDate, uint64(a.Value(i)))
	case *array.Timestamp:
		if a.DataType().(*arrow.TimestampType).TimeZone != "" {
			w.scalar(typeInstant, uint64(a.Value(i)))
		} else {
			w.scalar(typeTimestamp, uint64(a.Value(i)))
		}
	case *array.Binary:
		w.scalar(typeBinary, uint64(a.ValueLen(i)))
		w.out = append(w.out, a.Value(i)...)
	case *array.String:
		if length := a.ValueLen(i); length <= maxShortText {
			w.out = append(w.out, byte(length<<2|basicText))
		} else {
			w.scalar(typeText, uint64(length))
		}
		w.out = append(w.out, a.Value(i)...)
	default:
		return errLayout
	}
	return nil
}

func (w *writer) decimal(v decimal128.Num, scale int32) {
	kind := typeDecimal16
	if scale <= 9 && v.FitsInPrecision(9) {
		kind = typeDecimal4
	} else if scale <= 18 && v.FitsInPrecision(18) {
		kind = typeDecimal8
	}
	size := scalarSizes[kind] - 1
	w.out = appendNumber(append(w.out, byte(kind<<2), byte(scale)), v.LowBits(), min(size, 8))
	w.out = appendNumber(w.out, uint64(v.HighBits()), max(size-8, 0))
}
