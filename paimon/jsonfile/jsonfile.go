// Package jsonfile decodes a table's JSON files, which people sometimes edit.
package jsonfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
)

// Unmarshal is json.Unmarshal after any byte-order mark. Its errors point at a line or a key, and do not name the file.
func Unmarshal(data []byte, into any) error {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	err := json.Unmarshal(data, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s must be %s, but is the JSON %.40s", cmp.Or(wrong.Field, "it"), describe(wrong.Type), wrong.Value)
	}
	switch syntax, ok := errors.AsType[*json.SyntaxError](err); {
	case ok && len(data) == 0:
		return errors.New("it is empty")
	case ok:
		before := data[:min(max(syntax.Offset-1, 0), int64(len(data)))]
		return fmt.Errorf("line %d is not JSON: %w", 1+bytes.Count(before, []byte("\n")), err)
	}
	return err
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Int, reflect.Int64:
		return "a whole number of 64 bits"
	case reflect.String:
		return "a string"
	case reflect.Slice:
		return "an array"
	}
	return "an object"
}

// Marshal returns the content of a file, indented as Java's are.
func Marshal(v any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(v)
	return bytes.TrimSpace(text.Bytes()), err
}

// MaxSize bounds the files that are read.
const MaxSize = 64 << 20
