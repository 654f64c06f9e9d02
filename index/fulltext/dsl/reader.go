package dsl

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"duckdb-paimon-go/paimon/fault"
)

// reader reads JSON values in order, and remembers the first failure, after which it reads nothing.
// Decoding into structs would ignore the case of keys, repeated keys and nulls, none of which the library does.
type reader struct {
	decoder *json.Decoder
	path    []string // such as ".boolean", ".must", "[0]"
	err     error
}

func newReader(text []byte) *reader {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return &reader{decoder: decoder}
}

// failWhole rejects the query without naming a place in it.
func (r *reader) failWhole(format string, args ...any) {
	if r.err == nil {
		r.err = fault.Invalid("invalid full-text query: "+format, args...)
	}
}

func (r *reader) fail(format string, args ...any) {
	if len(r.path) == 0 {
		r.failWhole(format, args...)
	} else if r.err == nil {
		r.err = fault.Invalid("invalid full-text query at %s: %s", strings.Join(r.path, "")[1:], fmt.Sprintf(format, args...))
	}
}

func (r *reader) unexpected(token json.Token, expected string) {
	found := fmt.Sprintf("%.40v", token)
	switch token {
	case nil:
		found = "null"
	case json.Delim('{'):
		found = "an object"
	case json.Delim('['):
		found = "a list"
	}
	if word, ok := token.(string); ok {
		found = fmt.Sprintf("%.40q", word)
	}
	r.fail("expected %s, not %s", expected, found)
}

func (r *reader) finish() error {
	if _, err := r.decoder.Token(); !errors.Is(err, io.EOF) {
		r.failWhole("there is text after its end")
	}
	return r.err
}

func (r *reader) next() json.Token {
	if r.err != nil {
		return nil
	}
	token, err := r.decoder.Token()
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		r.failWhole("the JSON ends too soon")
	} else if err != nil {
		r.failWhole("malformed JSON after %d bytes: %v", r.decoder.InputOffset(), err)
	}
	return token
}

// elements calls read for each member of the object or list that comes next.
func (r *reader) elements(open json.Delim, expected string, read func(i int)) {
	if token := r.next(); token != open {
		r.unexpected(token, expected)
	}
	for i := 0; r.err == nil && r.decoder.More(); i++ {
		read(i)
	}
	r.next()
}

func (r *reader) within(step string, read func()) {
	r.path = append(r.path, step)
	read()
	r.path = r.path[:len(r.path)-1]
}

func (r *reader) array(read func()) {
	r.elements('[', "a list", func(i int) { r.within(fmt.Sprintf("[%d]", i), read) })
}

func (r *reader) object(read func(key string)) {
	r.elements('{', "an object", func(int) {
		key := r.string()
		r.within(fmt.Sprintf(".%.40s", key), func() { read(key) })
	})
}

type field struct {
	name, alias    string
	required, seen bool
	read           func()
}

// fields reads an object that has each field at most once, and no others.
func (r *reader) fields(fields []field) {
	r.object(func(key string) {
		i := slices.IndexFunc(fields, func(f field) bool { return key == f.name || key == f.alias && key != "" })
		switch {
		case i < 0:
			var names []string
			for _, f := range fields {
				names = append(names, f.name)
			}
			r.fail("unknown field; expected one of %s", strings.Join(names, ", "))
		case fields[i].seen:
			r.fail("%s is given twice", fields[i].name)
		default:
			fields[i].seen = true
			fields[i].read()
		}
	})
	for _, f := range fields {
		if f.required && !f.seen {
			r.fail("the field %s is missing", f.name)
		}
	}
}

func (r *reader) string() string { return r.asString(r.next()) }

func (r *reader) asString(token json.Token) string {
	s, ok := token.(string)
	if !ok {
		r.unexpected(token, "a string")
	}
	return s
}

func integer(token json.Token) (uint64, bool) {
	number, _ := token.(json.Number)
	n, err := strconv.ParseUint(string(number), 10, 64)
	return n, err == nil
}

func (r *reader) asInteger(token json.Token, least, most uint64) uint64 {
	n, ok := integer(token)
	if !ok || n < least || n > most {
		r.unexpected(token, fmt.Sprintf("an integer from %d to %d", least, most))
	}
	return n
}

// float rounds twice, through float64, as the library does.
func (r *reader) float(expected string, valid func(float32) bool) float32 {
	token := r.next()
	number, _ := token.(json.Number)
	wide, err := number.Float64()
	f := float32(wide)
	if err != nil || math.IsInf(float64(f), 0) || !valid(f) {
		r.unexpected(token, expected)
	}
	return f
}
