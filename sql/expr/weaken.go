package expr

import (
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/types"
)

// Weaken returns a predicate that every row passes for which all conditions are true. columns gives the field behind
// each Column; one without a type is never tested.
func Weaken(conditions []Expr, columns []types.Field) *predicate.P {
	parts := make([]*predicate.P, len(conditions))
	for i, condition := range conditions {
		parts[i] = scope(columns).when(condition, true)
	}
	return simplify(predicate.And(parts...))
}

type scope []types.Field

var (
	opposite = map[string]string{
		"=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<", "is null": "is not null", "is not null": "is null",
		"in": "not in", "not in": "in", "is distinct from": "is not distinct from", "is not distinct from": "is distinct from",
	}
	mirrored = map[string]string{"<": ">", "<=": ">=", ">": "<", ">=": "<="}

	textTests = map[string]predicate.Op{
		"prefix": predicate.StartsWith, "starts_with": predicate.StartsWith, "^@": predicate.StartsWith,
		"suffix": predicate.EndsWith, "ends_with": predicate.EndsWith, "contains": predicate.Contains,
	}
)

// when returns a predicate that holds wherever e is want. Where e is NULL it is neither true nor false, so following
// both outcomes down to the leaves keeps the weakening sound under NOT.
func (s scope) when(e Expr, want bool) *predicate.P {
	switch e := e.(type) {
	case Constant:
		if truth, ok := e.Value.(bool); e.Value == nil || ok && truth != want {
			return predicate.False
		}
	case Column:
		return s.compare("=", e, Constant{want})
	case Call:
		if len(e.Args) > 0 {
			return s.call(e, want)
		}
	}
	return nil
}

func (s scope) call(c Call, want bool) *predicate.P {
	name := c.Name
	switch name {
	case "not":
		return s.when(c.Args[0], !want)
	case "and", "or":
		parts := make([]*predicate.P, len(c.Args))
		for i, arg := range c.Args {
			parts[i] = s.when(arg, want)
		}
		if (name == "and") == want {
			return predicate.And(parts...)
		}
		return unite(predicate.Or(parts...))
	}
	if !want {
		name = opposite[name]
	}
	switch {
	case name == "is null":
		return s.subject(c.Args[0]).leaf(predicate.IsNull)
	case name == "is not null":
		return s.subject(c.Args[0]).leaf(predicate.NotNull)
	case name == "in" || name == "not in":
		if values, ok := constants(c.Args[1:]); ok {
			return s.subject(c.Args[0]).member(name == "in", values)
		}
	case len(c.Args) == 2 && opposite[name] != "":
		return s.compare(name, c.Args[0], c.Args[1])
	case len(c.Args) == 2:
		return s.function(name, c.Args[0], c.Args[1])
	}
	return nil
}

func (s scope) compare(op string, left, right Expr) *predicate.P {
	if _, ok := left.(Constant); ok {
		left, right = right, left
		if other, ok := mirrored[op]; ok {
			op = other
		}
	}
	constant, ok := right.(Constant)
	if !ok {
		return nil
	}
	subject, values := s.subject(left), []any{constant.Value}
	switch null := constant.Value == nil; {
	case op == "is not distinct from" && null:
		return subject.leaf(predicate.IsNull)
	case op == "is distinct from" && null:
		return subject.leaf(predicate.NotNull)
	case null:
		return predicate.False
	case op == "=" || op == "is not distinct from":
		return subject.member(true, values)
	case op == "<>":
		return subject.member(false, values)
	case op == "is distinct from":
		return predicate.Or(subject.member(false, values), subject.leaf(predicate.IsNull))
	}
	return subject.bound(op, constant.Value)
}

// function handles the functions of two arguments that an index or a bound can serve.
func (s scope) function(name string, left, right Expr) *predicate.P {
	if list, ok := left.(Constant); ok {
		switch values, isList := list.Value.([]any); {
		case isList && isListContains(name):
			return s.subject(right).member(true, values)
		case name == "<@" || isListOverlap(name):
			name, left, right = strings.Replace(name, "<@", "@>", 1), right, left
		}
	}
	subject := s.subject(left)
	constant, ok := right.(Constant)
	if !ok || subject.Type == nil {
		return nil
	}
	if text, ok := constant.Value.(string); ok && subject.Type.Kind.IsString() {
		if op, ok := textTests[name]; ok {
			return subject.leaf(op, types.BytesValue(text))
		}
		if name == "~~" {
			return subject.like(text)
		}
	}
	switch values, isList := constant.Value.([]any); {
	case isListContains(name):
		return subject.elements(predicate.HasAny, []any{constant.Value})
	case isList && isListOverlap(name):
		return subject.elements(predicate.HasAny, values)
	case isList && (name == "list_has_all" || name == "array_has_all" || name == "@>"):
		return subject.elements(predicate.HasAll, values)
	}
	return nil
}

func isListContains(name string) bool {
	return slices.Contains([]string{"contains", "list_contains", "list_has", "array_contains", "array_has"}, name)
}

func isListOverlap(name string) bool {
	return name == "list_has_any" || name == "array_has_any" || name == "&&"
}

func constants(args []Expr) ([]any, bool) {
	values := make([]any, len(args))
	for i, arg := range args {
		constant, ok := arg.(Constant)
		if !ok {
			return nil, false
		}
		values[i] = constant.Value
	}
	return values, true
}
