package expr

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"duckdb-paimon-go/paimon/types"
)

const (
	n Column = iota
	s
	price
	clock
	instant
	tags
	attributes
	flag
)

func columns(t *testing.T) []types.Field {
	var fields []types.Field
	for id, sql := range []string{
		"INT", "STRING", "DECIMAL(10, 2)", "TIME(3)", "TIMESTAMP(9) WITH LOCAL TIME ZONE", "ARRAY<INT>", "MAP<STRING, STRING>", "BOOLEAN",
	} {
		typ, err := types.Parse(sql)
		if err != nil {
			t.Fatal(err)
		}
		fields = append(fields, types.Field{ID: id, Type: typ})
	}
	return fields
}

// call makes constants of the arguments that are not expressions.
func call(name string, args ...any) Expr {
	c := Call{Name: name}
	for _, arg := range args {
		if e, ok := arg.(Expr); ok {
			c.Args = append(c.Args, e)
		} else if i, ok := arg.(int); ok {
			c.Args = append(c.Args, Constant{int64(i)})
		} else {
			c.Args = append(c.Args, Constant{arg})
		}
	}
	return c
}

func TestWeaken(t *testing.T) {
	opaque := call("=", call("%", n, 2), 0)
	thousandths := func(v int64) Decimal { return Decimal{decimal128.FromI64(v), 3} }
	finer := Cast{Type: "DECIMAL", Scale: 3, Arg: price}
	noon := Timestamp{types.TimestampFromMicros(5), true}
	for _, c := range []struct {
		condition Expr
		want      string
	}{
		{call(">", 3, n), "#0 < 3"},
		{call("not", call("<", n, 3)), "#0 >= 3"},
		{call("and", call("=", n, 1), opaque), "#0 IN 1"},
		{call("or", call("=", n, 1), opaque), "TRUE"},
		{call("not", call("and", call("=", n, 1), opaque)), "TRUE"},
		{call("not", call("or", call("=", n, 1), opaque)), "#0 NOT IN 1"},
		{call("or", call("=", n, 2), call("is null", s), call("=", n, 1)), "(#0 IN 1, 2 OR #1 IS NULL)"},
		{call("and", call("in", n, 1, 5, 9, nil), call("<", n, 9), call("in", n, 5, 9)), "#0 IN 5"},
		{call("not in", n, 1, nil), "FALSE"},
		{call("not", call("=", n, nil)), "FALSE"},
		{call("is distinct from", n, 1), "(#0 NOT IN 1 OR #0 IS NULL)"},
		{call("not", call("is distinct from", n, nil)), "#0 IS NULL"},
		{call("not", flag), "#7 IN 0"},
		{call("&&", []any{int64(1)}, []any{int64(2)}), "TRUE"},

		{call("=", finer, thousandths(1230)), "#2 IN 123"},
		{call("=", finer, thousandths(1235)), "FALSE"},
		{call("<>", finer, thousandths(1235)), "#2 IS NOT NULL"},
		{call("<", finer, thousandths(-1235)), "#2 < -123"},
		{call("<=", finer, thousandths(-1235)), "#2 <= -124"},
		{call("=", Cast{Type: "DECIMAL", Scale: 1, Arg: price}, Decimal{decimal128.FromI64(12), 1}), "TRUE"},
		{call("=", Cast{Type: "INTEGER", Arg: price}, 1), "TRUE"},
		{call("=", Cast{Type: "VARCHAR", Arg: n}, "1"), "TRUE"},
		{call("<", Cast{Type: "HUGEINT", Arg: n}, Decimal{Unscaled: decimal128.New(1, 0)}), "#0 IS NOT NULL"},
		{call("in", Cast{Type: "DOUBLE", Arg: n}, 2.0, 2.5), "#0 IN 2"},
		{call(">", Cast{Type: "DOUBLE", Arg: n}, -2.5), "#0 > -3"},
		{call("=", Cast{Type: "DOUBLE", Arg: n}, float64(1<<53)), "#0 IS NOT NULL"},
		{call("=", Cast{Type: "BIGINT", Arg: Cast{Type: "DOUBLE", Arg: n}}, 1), "TRUE"},
		{call(">", clock, Time(1500)), "#3 > 1"},
		{call(">=", clock, Time(1500)), "#3 >= 2"},
		{call("=", instant, noon), "(#4 >= 0ms+5000ns AND #4 <= 0ms+5999ns)"},
		{call(">", instant, noon), "#4 > 0ms+5999ns"},
		{call("<>", instant, noon), "#4 IS NOT NULL"},

		{call("~~", s, "ab_d%"), `#1 STARTS WITH "ab"`},
		{call("in", s, "a", "b\uFFFD"), "(#1 IN \"a\" OR (#1 >= \"b\uFFFD\" AND #1 < \"b\\ufffe\"))"},
		{call("~~", s, "a\uFFFD%"), "(#1 >= \"a\uFFFD\" AND #1 < \"a\\ufffe\")"},
		{call("suffix", s, "a\uFFFD"), "#1 IS NOT NULL"},
		{call("=", call("map_extract_value", attributes, "\uFFFD"), "v"), "TRUE"},
		{call("not", call("prefix", s, "ab")), "TRUE"},
		{call("contains", []any{int64(2), int64(1)}, n), "#0 IN 1, 2"},
		{call("list_contains", tags, 4), "#5 HAS ANY 4"},
		{call("not", call("list_contains", tags, 4)), "TRUE"},
		{call("&&", []any{int64(4), nil}, tags), "#5 HAS ANY 4"},
		{call("list_has_all", tags, []any{nil}), "#5 IS NOT NULL"},
		{call("list_has_all", []any{int64(4)}, tags), "TRUE"},
		{call("=", call("map_extract_value", attributes, "k"), "v"), `#6["k"] IN "v"`},
	} {
		if got := Weaken([]Expr{c.condition}, columns(t)).String(); got != c.want {
			t.Errorf("%v\n got %s\nwant %s", c.condition, got, c.want)
		}
	}
}
