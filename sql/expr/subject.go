package expr

import (
	"strings"

	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/types"
)

// A subject is what a leaf can test: a column, or one key of a map. Without a Type it is something else, and every
// test of it is the nil predicate.
type subject struct {
	types.Field
	mapKey types.Value
}

func (s scope) subject(e Expr) subject {
	switch e := e.(type) {
	case Column:
		if e >= 0 && int(e) < len(s) {
			return subject{Field: s[e]}
		}
	case Cast:
		if inner := s.subject(e.Arg); inner.Type != nil && e.keepsValue(inner.Type) {
			return inner
		}
	case Call:
		if e.Name == "map_extract_value" && len(e.Args) == 2 {
			return s.subject(e.Args[0]).entry(e.Args[1])
		}
	}
	return subject{}
}

func (s subject) entry(key Expr) subject {
	constant, ok := key.(Constant)
	if !ok || s.Type == nil || s.Type.Kind != types.Map || !s.mapKey.IsNull() {
		return subject{}
	}
	if l, ok := toLiteral(constant.Value, s.Type.Key); ok && l.isPoint() && !predicate.HasReplacement(l.low) {
		return subject{types.Field{ID: s.ID, Type: s.Type.Elem}, l.low}
	}
	return subject{}
}

func (s subject) leaf(op predicate.Op, values ...types.Value) *predicate.P {
	// Whether a VARIANT or a BLOB is NULL does not show in what is stored for it.
	if s.Type == nil || s.Type.Kind == types.Variant || s.Type.Kind == types.Blob || s.Type.Kind == types.Unknown {
		return nil
	}
	test := predicate.Leaf
	if s.Type.Kind.IsString() || s.Type.Kind == types.Array && s.Type.Elem.Kind.IsString() {
		test = predicate.Text
	}
	return test(op, s.ID, values...).Rewrite(func(leaf *predicate.P) *predicate.P {
		leaf.MapKey = s.mapKey
		return leaf
	})
}

// member is IN, or NOT IN.
func (s subject) member(in bool, constants []any) *predicate.P {
	if s.Type == nil {
		return nil
	}
	var points []types.Value
	var spans []*predicate.P
	for _, constant := range constants {
		l, ok := toLiteral(constant, s.Type)
		switch {
		case constant == nil && !in:
			return predicate.False
		case constant == nil || ok && l.isEmpty():
		case !ok:
			return s.leaf(predicate.NotNull)
		case l.isPoint():
			points = append(points, l.low)
		default:
			spans = append(spans, predicate.And(s.leaf(predicate.GreaterEq, l.low), s.leaf(predicate.LessEq, l.high)))
		}
	}
	if !in {
		return s.leaf(predicate.NotIn, points...)
	}
	return predicate.Or(append(spans, s.leaf(predicate.In, points...))...)
}

func (s subject) bound(op string, constant any) *predicate.P {
	if s.Type == nil {
		return nil
	}
	l, ok := toLiteral(constant, s.Type)
	switch {
	case !ok:
		return s.leaf(predicate.NotNull)
	case op == "<":
		return s.leaf(predicate.Less, l.low)
	case op == "<=":
		return s.leaf(predicate.LessEq, l.high)
	case op == ">":
		return s.leaf(predicate.Greater, l.high)
	default:
		return s.leaf(predicate.GreaterEq, l.low)
	}
}

// like keeps what a LIKE pattern says about the start of the text.
func (s subject) like(pattern string) *predicate.P {
	// A backslash is taken for a wildcard, so it does not matter whether it escapes.
	switch end := strings.IndexAny(pattern, `%_\`); {
	case end < 0:
		return s.leaf(predicate.In, types.BytesValue(pattern))
	case end > 0:
		return s.leaf(predicate.StartsWith, types.BytesValue(pattern[:end]))
	}
	return s.leaf(predicate.NotNull)
}

// elements tests an array's elements. DuckDB's list functions ignore NULL among the constants.
func (s subject) elements(op predicate.Op, constants []any) *predicate.P {
	if s.Type.Kind != types.Array {
		return nil
	}
	var points []types.Value
	for _, constant := range constants {
		if l, ok := toLiteral(constant, s.Type.Elem); ok && l.isPoint() {
			points = append(points, l.low)
		} else if constant != nil {
			return nil
		}
	}
	return s.leaf(op, points...)
}
