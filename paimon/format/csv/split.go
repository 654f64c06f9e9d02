package csv

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"duckdb-paimon-go/paimon/javatext"
)

type dialect struct{ delimiter, quote, escape rune }

type cell struct {
	text   string
	quoted bool
}

// splitter cuts lines into their first cells.
type splitter struct {
	dialect
	most  int
	cells []cell
	text  []byte
}

// split returns cells that are valid until the next call. A blank line has none, and one whose quote stays open is lost.
func (s *splitter) split(line string) []cell {
	if s.cells = s.cells[:0]; javatext.IsBlank(line) {
		return nil
	}
	isPlain := !s.hasMarks(line)
	for start := 0; start <= len(line) && len(s.cells) < s.most; {
		end := len(line)
		if at := strings.IndexRune(line[start:], s.delimiter); at >= 0 {
			end = start + at
		}
		c, closed := cell{text: line[start:end]}, true
		if !isPlain && s.hasMarks(c.text) {
			c, end, closed = s.unquote(line, start)
		}
		if closed {
			s.cells = append(s.cells, c)
		}
		start = end + utf8.RuneLen(s.delimiter)
	}
	return s.cells
}

func (d dialect) hasMarks(text string) bool {
	return strings.ContainsRune(text, d.quote) || strings.ContainsRune(text, d.escape)
}

// unquote reads the cell at start, and returns where it ends.
func (s *splitter) unquote(line string, start int) (c cell, end int, closed bool) {
	inQuotes, begun := false, false
	s.text = s.text[:0]
	for end = start; end < len(line); {
		r, size := utf8.DecodeRuneInString(line[end:])
		if r == s.delimiter && !inQuotes {
			break
		}
		next, nextSize := utf8.DecodeRuneInString(line[end+size:])
		escapes := (inQuotes || begun) && nextSize > 0 && (r == s.quote && next == s.quote || r == s.escape && (next == s.quote || next == s.escape))
		switch {
		case escapes:
			s.text, size = utf8.AppendRune(s.text, next), size+nextSize
		case r == s.escape: // dropped
		case r == s.quote:
			if nextSize > 0 && next != s.delimiter && s.isInner(line[:end]) {
				s.addInnerQuote()
			}
			c.quoted = c.quoted || !inQuotes && len(s.text) == 0
			inQuotes = !inQuotes
		default:
			s.text, begun = utf8.AppendRune(s.text, r), true
		}
		if r == s.quote && r != s.escape {
			begun = !begun
		}
		end += size
	}
	c.text = string(s.text)
	return c, end, !inQuotes
}

// isInner reports whether a quote after these characters is in the middle of a cell. To Java, none among a line's first
// three UTF-16 units is.
func (d dialect) isInner(before string) bool {
	const bytesOfTwoUnits = 6
	last, _ := utf8.DecodeLastRuneInString(before)
	return last != d.delimiter && (len(before) > bytesOfTwoUnits || len(utf16.Encode([]rune(before))) > 2)
}

// addInnerQuote keeps a quote as text, unless it follows only whitespace, which it then removes.
func (s *splitter) addInnerQuote() {
	if len(s.text) > 0 && javatext.IsBlank(unsafe.String(&s.text[0], len(s.text))) {
		s.text = s.text[:0]
	} else {
		s.text = utf8.AppendRune(s.text, s.quote)
	}
}
