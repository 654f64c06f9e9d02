package types

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// UnmarshalJSON reads a type as schema files have it: SQL text, or an object for the nested kinds.
func (t *Type) UnmarshalJSON(data []byte) error {
	var node any
	if err := json.Unmarshal(data, &node); err != nil {
		return err
	}
	var d jsonDecoder
	decoded, err := d.decodeType(node, 0)
	if err == nil {
		*t = *decoded
	}
	return err
}

// UnmarshalJSON reads a field as schema files have it.
func (f *Field) UnmarshalJSON(data []byte) (err error) {
	var node any
	if err := json.Unmarshal(data, &node); err != nil {
		return err
	}
	d := jsonDecoder{needIDs: true}
	*f, err = d.decodeField(node, 0)
	return err
}

// jsonDecoder walks a decoded tree, since an Unmarshaler per level would scan the text once per level.
type jsonDecoder struct {
	needIDs bool // types given in options may leave ids out; schemas may not
	nextID  int
}

func (d *jsonDecoder) decodeField(node any, depth int) (f Field, err error) {
	object, _ := node.(map[string]any)
	var ok bool
	if f.Name, ok = object["name"].(string); !ok {
		return f, errors.New("a field has no name")
	}
	if f.ID, ok = naturalNumber(object["id"]); !ok {
		if d.needIDs {
			return f, fmt.Errorf("field %q has no valid id", f.Name)
		}
		f.ID = d.nextID
		d.nextID++
	}
	f.Description, _ = object["description"].(string)
	if f.Type, err = d.decodeType(object["type"], depth); err != nil && depth == 0 {
		err = fmt.Errorf("column %q: %w", f.Name, err)
	}
	return f, err
}

func (d *jsonDecoder) decodeType(node any, depth int) (t *Type, err error) {
	if depth > MaxDepth {
		return nil, errTooDeep
	}
	if sql, ok := node.(string); ok {
		if t, err = Parse(sql); errors.Is(err, errUnknown) {
			return unknown(node)
		}
		return t, err
	}
	object, _ := node.(map[string]any)
	text, ok := object["type"].(string)
	if !ok {
		return nil, errors.New("a type is missing")
	}
	name := (&parser{rest: text}).peek()
	t = &Type{Kind: kindOf(name), NotNull: strings.HasSuffix(text, "NOT NULL")}
	switch t.Kind {
	case Array:
		t.Elem, err = d.decodeType(object["element"], depth+1)
	case Vector:
		if t.Length, _ = naturalNumber(object["length"]); t.Length == 0 {
			return nil, errors.New("a VECTOR has no valid length")
		}
		t.Elem, err = d.decodeType(object["element"], depth+1)
	case Multiset:
		t.Elem = Of(Int)
		t.Key, err = d.decodeType(object["element"], depth+1)
	case Map:
		if t.Key, err = d.decodeType(object["key"], depth+1); err == nil {
			t.Elem, err = d.decodeType(object["value"], depth+1)
		}
	case Row:
		t.Fields, err = d.decodeMembers(object["fields"], depth+1)
	default:
		return unknown(node)
	}
	return t, err
}

// unknown keeps a type that we do not know as it is, so that a later schema can repeat it.
func unknown(node any) (*Type, error) {
	spelling, err := json.Marshal(node)
	return &Type{Kind: Unknown, Spelling: string(spelling)}, err
}

// unknownName returns the text of a type, or of the key "type" where it is an object.
func unknownName(spelling string) string {
	var object struct{ Type string }
	if json.Unmarshal([]byte(spelling), &object.Type) != nil {
		_ = json.Unmarshal([]byte(spelling), &object)
	}
	return object.Type
}

func (d *jsonDecoder) decodeMembers(node any, depth int) ([]Field, error) {
	members, ok := node.([]any)
	if !ok {
		return nil, errors.New("a ROW has no list of fields")
	}
	fields := make([]Field, len(members))
	for i, member := range members {
		var err error
		if fields[i], err = d.decodeField(member, depth); err != nil {
			return nil, err
		}
	}
	return fields, CheckDistinct(fields)
}

// CheckDistinct fails if two fields share an id or a name.
func CheckDistinct(fields []Field) error {
	ids, names := make(map[int]bool, len(fields)), make(map[string]bool, len(fields))
	for _, f := range fields {
		if ids[f.ID] || names[f.Name] {
			return fmt.Errorf("field %q (id %d) repeats the name or the id of another", f.Name, f.ID)
		}
		ids[f.ID], names[f.Name] = true, true
	}
	return nil
}

func naturalNumber(node any) (int, bool) {
	n, ok := node.(float64)
	if !ok || n < 0 || n > math.MaxInt32 || n != math.Trunc(n) {
		return 0, false
	}
	return int(n), true
}

// EncodeType returns a type as schema files have it.
func EncodeType(t *Type) (json.RawMessage, error) {
	var e jsonEncoder
	e.encodeType(t)
	return e.text.Bytes(), e.err
}

// EncodeFields returns fields as schema files have them. more gives the further keys of the field that some ids lead
// to, the column's first.
func EncodeFields(fields []Field, more func(ids []int) map[string]any) (json.RawMessage, error) {
	e := jsonEncoder{more: more}
	e.encodeFields(fields)
	return e.text.Bytes(), e.err
}

// jsonEncoder writes keys in Java's order.
type jsonEncoder struct {
	more func(ids []int) map[string]any
	ids  []int
	text bytes.Buffer
	err  error
}

func (e *jsonEncoder) put(before string, value any) {
	e.text.WriteString(before)
	encoder := json.NewEncoder(&e.text)
	encoder.SetEscapeHTML(false)
	e.err = errors.Join(e.err, encoder.Encode(value))
}

func (e *jsonEncoder) encodeFields(fields []Field) {
	e.text.WriteByte('[')
	for i, f := range fields {
		if i > 0 {
			e.text.WriteByte(',')
		}
		e.ids = append(e.ids, f.ID)
		e.put(`{"id":`, f.ID)
		e.put(`,"name":`, f.Name)
		e.encodePart("type", f.Type)
		if f.Description != "" {
			e.put(`,"description":`, f.Description)
		}
		if e.more != nil {
			more := e.more(e.ids)
			for _, key := range slices.Sorted(maps.Keys(more)) {
				e.put(",", key)
				e.put(":", more[key])
			}
		}
		e.ids = e.ids[:len(e.ids)-1]
		e.text.WriteByte('}')
	}
	e.text.WriteByte(']')
}

func (e *jsonEncoder) encodePart(key string, t *Type) {
	e.text.WriteString(`,"` + key + `":`)
	e.encodeType(t)
}

func (e *jsonEncoder) encodeType(t *Type) {
	switch {
	case t == nil || t.Kind == 0:
		e.err = errors.New("a type is missing")
		return
	case t.Kind == Unknown:
		e.text.WriteString(t.Spelling)
		return
	case t.Kind < Array:
		e.put("", t.String())
		return
	case t.NotNull:
		e.put(`{"type":`, t.Kind.String()+" NOT NULL")
	default:
		e.put(`{"type":`, t.Kind.String())
	}
	switch t.Kind {
	case Vector:
		e.encodePart("element", t.Elem)
		e.put(`,"length":`, t.Length)
	case Multiset:
		e.encodePart("element", t.Key)
	case Map:
		e.encodePart("key", t.Key)
		e.encodePart("value", t.Elem)
	case Row:
		e.text.WriteString(`,"fields":`)
		e.encodeFields(t.Fields)
	default:
		e.encodePart("element", t.Elem)
	}
	e.text.WriteByte('}')
}
