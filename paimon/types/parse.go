package types

import (
	"fmt"
	"strconv"
	"strings"

	"duckdb-paimon-go/paimon/fault"
)

// MaxDepth bounds how deeply types may nest, and with that every recursion over a type.
const MaxDepth = 100

var (
	errTooDeep = fault.Unsupported("a column type is nested more than %d levels deep", MaxDepth)
	errUnknown = fault.Unsupported("is not supported")
)

// Parse reads a type as Paimon's SQL spells it, such as "DECIMAL(8, 2) NOT NULL" or "MAP<STRING, ROW<a INT>>".
// The members of ROWs are numbered from 0 in the order of their appearance. An unknown name is fault.ErrUnsupported.
func Parse(sql string) (*Type, error) {
	p := parser{text: sql, rest: sql}
	t := p.parseType(0)
	if p.peek() != "" {
		p.fail("the end")
	}
	if p.err != nil {
		return nil, p.err
	}
	return t, nil
}

// parser remembers its first failure, after which it sees no more tokens.
type parser struct {
	text, rest string
	nextID     int
	err        error
}

const (
	spaces      = " \t\r\n"
	punctuation = "<>(),`'"
)

// peek returns the next word or punctuation mark.
func (p *parser) peek() string {
	p.rest = strings.TrimLeft(p.rest, spaces)
	switch end := strings.IndexAny(p.rest, spaces+punctuation); end {
	case -1:
		return p.rest
	case 0:
		return p.rest[:1]
	default:
		return p.rest[:end]
	}
}

func (p *parser) next() string {
	token := p.peek()
	p.rest = p.rest[len(token):]
	return token
}

func (p *parser) accept(token string) bool {
	found := strings.EqualFold(p.peek(), token)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(tokens ...string) {
	for _, token := range tokens {
		if !p.accept(token) {
			p.fail(token)
		}
	}
}

func (p *parser) fail(expected string) {
	p.stop(fmt.Errorf("type %.200q: expected %s at position %d", p.text, expected, len(p.text)-len(p.rest)+1))
}

func (p *parser) stop(err error) {
	if p.rest = ""; p.err == nil {
		p.err = err
	}
}

func (p *parser) number(low, high int) int {
	n, err := strconv.Atoi(p.peek())
	if err != nil || n < low || n > high {
		p.fail(fmt.Sprintf("a number from %d to %d", low, high))
	}
	p.next()
	return n
}

// parameter reads an optional number in parentheses.
func (p *parser) parameter(fallback, low, high int) int {
	if !p.accept("(") {
		return fallback
	}
	defer p.expect(")")
	return p.number(low, high)
}

// quoted reads text up to the closing quote, which is doubled where it stands for itself.
func (p *parser) quoted(quote string) string {
	var text strings.Builder
	for {
		part, rest, closed := strings.Cut(p.rest, quote)
		if !closed {
			p.fail("a closing " + quote)
			return ""
		}
		text.WriteString(part)
		var doubled bool
		if p.rest, doubled = strings.CutPrefix(rest, quote); !doubled {
			return text.String()
		}
		text.WriteString(quote)
	}
}

func (p *parser) parseType(depth int) *Type {
	if depth > MaxDepth {
		p.stop(errTooDeep)
	}
	t := p.parseNamed(strings.ToUpper(p.next()), depth)
	if t.NotNull = p.accept("NOT"); t.NotNull {
		p.expect("NULL")
	} else {
		p.accept("NULL")
	}
	return t
}

func (p *parser) parseNamed(name string, depth int) *Type {
	switch kind := kindOf(name); kind {
	case 0:
		if name == "" || strings.Contains(punctuation, name) {
			p.fail("a type")
		}
		p.stop(fmt.Errorf("the column type %.200s %w", name, errUnknown))
		return &Type{}
	case Char, Varchar, Binary, Varbinary:
		if name == "STRING" || name == "BYTES" {
			return Of(kind)
		}
		return &Type{Kind: kind, Length: p.parameter(1, 0, Unbounded)}
	case Double:
		p.accept("PRECISION")
		return Of(kind)
	case Decimal:
		return p.parseDecimal()
	case Time, Timestamp, TimestampLTZ:
		return p.parseTemporal(kind)
	case Geometry, Geography:
		return p.parseSpatial(kind)
	case Array, Vector, Multiset, Map, Row:
		return p.parseNested(kind, depth+1)
	default:
		return Of(kind)
	}
}

func kindOf(name string) Kind {
	switch name {
	case "STRING":
		return Varchar
	case "BYTES":
		return Varbinary
	case "INTEGER":
		return Int
	case "DEC", "NUMERIC":
		return Decimal
	case "TIMESTAMP_LTZ":
		return TimestampLTZ
	}
	for kind := Boolean; kind <= Row; kind++ {
		if kind.String() == name {
			return kind
		}
	}
	return 0
}

func (p *parser) parseDecimal() *Type {
	t := &Type{Kind: Decimal, Precision: 10}
	if p.accept("(") {
		if t.Precision = p.number(1, 38); p.accept(",") {
			t.Scale = p.number(0, t.Precision)
		}
		p.expect(")")
	}
	return t
}

func (p *parser) parseTemporal(kind Kind) *Type {
	precision := 6
	if kind == Time {
		precision = 0
	}
	t := &Type{Kind: kind, Precision: p.parameter(precision, 0, 9)}
	if kind == Timestamp && p.accept("WITH") {
		p.expect("LOCAL", "TIME", "ZONE")
		t.Kind = TimestampLTZ
	} else if kind != TimestampLTZ && p.accept("WITHOUT") {
		p.expect("TIME", "ZONE")
	}
	return t
}

func (p *parser) parseSpatial(kind Kind) *Type {
	t := &Type{Kind: kind, CRS: "OGC:CRS84"}
	if kind == Geography {
		t.Edges = "spherical"
	}
	if p.accept("(") {
		if t.CRS = p.word(); kind == Geography && p.accept(",") {
			t.Edges = strings.ToLower(p.word())
		}
		p.expect(")")
	}
	return t
}

// word reads a parameter that is bare or in quotes, and not empty.
func (p *parser) word() string {
	word := p.next()
	if word == "'" {
		word = p.quoted("'")
	} else if strings.Contains(punctuation, word) {
		word = ""
	}
	if word == "" {
		p.fail("a name")
	}
	return word
}

func (p *parser) parseNested(kind Kind, depth int) *Type {
	t := &Type{Kind: kind}
	p.expect("<")
	switch kind {
	case Row:
		for more := p.peek() != ">"; more; more = p.accept(",") {
			t.Fields = append(t.Fields, p.parseField(depth))
		}
	case Multiset:
		t.Key, t.Elem = p.parseType(depth), Of(Int)
	case Map:
		t.Key = p.parseType(depth)
		p.expect(",")
		t.Elem = p.parseType(depth)
	case Vector:
		t.Elem = p.parseType(depth)
		p.expect(",")
		t.Length = p.number(1, Unbounded)
	default:
		t.Elem = p.parseType(depth)
	}
	p.expect(">")
	return t
}

func (p *parser) parseField(depth int) Field {
	f := Field{ID: p.nextID, Name: p.next()}
	p.nextID++
	if f.Name == "`" {
		f.Name = p.quoted("`")
	}
	if f.Type = p.parseType(depth); p.accept("'") {
		f.Description = p.quoted("'")
	}
	return f
}
