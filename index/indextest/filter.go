package indextest

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/types"
)

var token = regexp.MustCompile(`'[^']*'|[\[\](),]|[^\s\[\](),]+`)

var operators = map[string]predicate.Op{
	"=": predicate.In, "in": predicate.In, "<>": predicate.NotIn, "not-in": predicate.NotIn,
	"<": predicate.Less, "<=": predicate.LessEq, ">": predicate.Greater, ">=": predicate.GreaterEq,
	"is-null": predicate.IsNull, "not-null": predicate.NotNull,
	"starts-with": predicate.StartsWith, "ends-with": predicate.EndsWith, "contains": predicate.Contains,
	"has-any": predicate.HasAny, "has-all": predicate.HasAll,
}

// Filter parses a filter on integer, floating-point and string fields, such as
//
//	a in 1, 5..9 and (m['key'] = 'x' or f < -0.0) and b not-null
func Filter(t testing.TB, text string, fields []types.Field) *predicate.P {
	t.Helper()
	p := &parser{t, token.FindAllString(text, -1), slices.Concat(fields, []types.Field{types.RowID})}
	filter := p.or()
	if len(p.tokens) > 0 {
		t.Fatalf("unexpected %v in %s", p.tokens, text)
	}
	return filter
}

type parser struct {
	t      testing.TB
	tokens []string
	fields []types.Field
}

func (p *parser) next() string {
	if len(p.tokens) == 0 {
		p.t.Fatal("the filter ends too early")
	}
	next := p.tokens[0]
	p.tokens = p.tokens[1:]
	return next
}

func (p *parser) skip(word string) bool {
	return len(p.tokens) > 0 && p.tokens[0] == word && p.next() == word
}

func (p *parser) or() *predicate.P {
	filter := p.term()
	for p.skip("and") {
		filter = predicate.And(filter, p.term())
	}
	if p.skip("or") {
		return predicate.Or(filter, p.or())
	}
	return filter
}

func (p *parser) term() *predicate.P {
	if p.skip("(") {
		defer p.skip(")")
		return p.or()
	}
	name := p.next()
	at := types.IndexOfName(p.fields, name)
	var mapKey types.Value
	if p.skip("[") {
		mapKey = types.BytesValue(strings.Trim(p.next(), "'"))
		p.skip("]")
	}
	op, known := operators[p.next()]
	if at < 0 || !known {
		p.t.Fatalf("no column %s, or no operator after it", name)
	}
	var values []types.Value
	for more := op != predicate.IsNull && op != predicate.NotNull; more; more = p.skip(",") {
		values = append(values, p.values(p.next(), p.fields[at].Type)...)
	}
	leaf := predicate.Leaf(op, p.fields[at].ID, values...)
	leaf.MapKey = mapKey
	return leaf
}

func (p *parser) values(text string, of *types.Type) (values []types.Value) {
	if strings.HasPrefix(text, "'") {
		return []types.Value{types.BytesValue(strings.Trim(text, "'"))}
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil && of.Kind.IsFloat() {
		return []types.Value{types.FloatValue(f)}
	}
	from, to, isRange := strings.Cut(text, "..")
	if !isRange {
		to = from
	}
	first, firstErr := strconv.ParseInt(from, 10, 64)
	last, lastErr := strconv.ParseInt(to, 10, 64)
	if firstErr != nil || lastErr != nil {
		p.t.Fatalf("%s is no value of type %v", text, of)
	}
	for i := range last - first + 1 {
		values = append(values, types.IntValue(first+i))
	}
	return values
}
