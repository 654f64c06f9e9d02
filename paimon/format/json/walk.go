package json

import (
	"encoding/json"
	"iter"
	"strconv"
	"strings"

	"duckdb-paimon-go/paimon/javatext"
)

// These functions take apart JSON that encoding/json has found valid. Its own maps would lose the order of a MAP's
// entries, and its tokens cost several allocations each.

const whitespace = " \t\r\n"

// items yields the elements of an array, or the names and values of an object in turn.
func items(value string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := 1; value[at] != ']' && value[at] != '}'; {
			if c := value[at]; c <= ' ' || c == ',' || c == ':' {
				at++
				continue
			}
			item := value[at : at+sizeOf(value[at:])]
			if at += len(item); !yield(item) {
				return
			}
		}
	}
}

// members yields the decoded names of an object, and their values.
func members(value string) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		var name string
		for item := range items(value) {
			if name == "" {
				name = item
				continue
			}
			if !yield(textOf(name), item) {
				return
			}
			name = ""
		}
	}
}

// sizeOf returns the size of the value that starts the rest of an array or object.
func sizeOf(rest string) int {
	if c := rest[0]; c != '"' && c != '[' && c != '{' {
		return strings.IndexAny(rest, ",]}"+whitespace)
	}
	for at, depth := 0, 0; ; at++ {
		switch rest[at] {
		case '"':
			for at++; rest[at] != '"'; at++ {
				if rest[at] == '\\' {
					at++
				}
			}
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
		if depth == 0 {
			return at + 1
		}
	}
}

// textOf returns what Jackson takes for the text of a value: a fraction has been a double, and a container has none.
func textOf(value string) string {
	switch c := value[0]; {
	case c == '"' && !strings.Contains(value, `\`):
		return value[1 : len(value)-1]
	case c == '"':
		var text string
		_ = json.Unmarshal([]byte(value), &text) // it is valid
		return text
	case c == '[' || c == '{':
		return ""
	case value == "-0":
		return "0"
	case c <= '9' && strings.ContainsAny(value, ".eE"):
		f, _ := strconv.ParseFloat(value, 64) // infinite if out of range
		return string(javatext.AppendFloat(nil, f, 64))
	}
	return value
}
