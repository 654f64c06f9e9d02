package schema

import (
	"bytes"
	"encoding/json"
	"maps"
	"strconv"
	"sync"
)

const defaultKey = "defaultValue"

// unparsed is what a schema file holds beyond the fields of Schema, kept so that the next schema loses nothing.
type unparsed struct {
	table map[string]any
	// fields goes by the ids that lead to a field, since names change and some writers repeat ids in nested types.
	fields map[string]map[string]any
}

func pathOf(ids ...int) (path string) {
	for _, id := range ids {
		path += "/" + strconv.Itoa(id)
	}
	return path
}

// unparsedIn puts the work off, since reads never ask.
func unparsedIn(file []byte) func() *unparsed {
	file = bytes.Clone(bytes.TrimPrefix(file, []byte("\ufeff")))
	return sync.OnceValue(func() *unparsed {
		u := &unparsed{fields: map[string]map[string]any{}}
		decoder := json.NewDecoder(bytes.NewReader(file))
		decoder.UseNumber()
		_ = decoder.Decode(&u.table) // it was decoded once before
		u.collect(u.table, "")
		for _, key := range []string{"version", "id", "fields", "highestFieldId", "partitionKeys", "primaryKeys", "options", "comment", "timeMillis"} {
			delete(u.table, key)
		}
		return u
	})
}

// collect notes the further keys of the fields within a type.
func (u *unparsed) collect(node any, path string) {
	object, isNested := node.(map[string]any)
	if !isNested {
		return
	}
	for _, part := range []string{"element", "key", "value"} {
		u.collect(object[part], path)
	}
	fields, _ := object["fields"].([]any)
	for _, node := range fields {
		field, _ := node.(map[string]any)
		number, _ := field["id"].(json.Number)
		id, _ := number.Float64()
		inner := path + pathOf(int(id))
		u.collect(field["type"], inner)
		for _, key := range []string{"id", "name", "type", "description"} {
			delete(field, key)
		}
		if len(field) > 0 {
			u.fields[inner] = field
		}
	}
}

func (s *Schema) rest() *unparsed {
	if s.unparsed == nil {
		return &unparsed{}
	}
	return s.unparsed()
}

// Default returns a column's default value as Paimon stores it: text to cast to its type, perhaps in single quotes.
func (s *Schema) Default(fieldID int) (text string, ok bool) {
	switch value := s.rest().fields[pathOf(fieldID)][defaultKey].(type) {
	case string:
		return value, true
	case json.Number:
		return value.String(), true
	case bool:
		return strconv.FormatBool(value), true
	}
	return "", false
}

// WithDefault returns a copy in which a column has this default value, or none if text is empty.
func (s *Schema) WithDefault(fieldID int, text string) *Schema {
	old, path := s.rest(), pathOf(fieldID)
	field := map[string]any{}
	maps.Copy(field, old.fields[path])
	if field[defaultKey] = text; text == "" {
		delete(field, defaultKey)
	}
	u := &unparsed{table: old.table, fields: map[string]map[string]any{}}
	maps.Copy(u.fields, old.fields)
	u.fields[path] = field
	changed := *s
	changed.unparsed = func() *unparsed { return u }
	return &changed
}
