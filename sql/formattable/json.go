package formattable

import (
	"fmt"
	"strings"

	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/types"
)

// jsonRows takes each value from its text, as Java does, whose own files have numbers and booleans as strings.
func jsonRows(t Table, _ *query.Env, files string, fields []types.Field) reading {
	const isObject = "json_type(json) = 'OBJECT'"
	lenient := t.Schema.Config.JSONIgnoresErrors
	r := reading{
		reader: fmt.Sprintf("read_ndjson_objects(%s, ignore_errors := %t, %s)", files, lenient, fileOptions),
		derived: fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END AS members",
			isObject, members("json", fields), failure("'a line is not a JSON object: '", "left(json, 100)")),
	}
	if lenient {
		r.condition = isObject
	}
	for i, f := range fields {
		r.values = append(r.values, jsonColumn{t, f.Name, lenient}.value(fmt.Sprintf("members[%d]", i+1), f.Type, 0))
	}
	return r
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// members is the list of an object's values for some fields.
func members(object string, fields []types.Field) string {
	pointers := listOf(fields, func(f types.Field) string { return literal("/" + pointerEscapes.Replace(f.Name)) })
	return fmt.Sprintf("json_extract(%s, %s::VARCHAR[])", object, pointers)
}

type jsonColumn struct {
	table   Table
	name    string
	lenient bool
}

// value converts some JSON. depth tells the variables of nested lambdas apart.
func (c jsonColumn) value(json string, to *types.Type, depth int) string {
	item := fmt.Sprint("item", depth)
	var shape, converted string
	switch to.Kind {
	case types.Array, types.Vector:
		shape = "ARRAY"
		converted = fmt.Sprintf("list_transform(json_extract(%s, '$[*]'), lambda %s: %s)", json, item, c.value(item, to.Elem, depth+1))
	case types.Row:
		i := 0
		fields := joined(to.Fields, func(f types.Field) string {
			i++
			return identifier(f.Name) + " := " + c.value(fmt.Sprintf("%s[%d]", item, i), f.Type, depth+1)
		})
		shape, converted = "OBJECT", fmt.Sprintf("list_transform([%s], lambda %s: struct_pack(%s))[1]", members(json, to.Fields), item, fields)
	case types.Map:
		entries := fmt.Sprintf("list_transform(list_zip(json_keys(%[1]s), json_extract(%[1]s, '$.*')), lambda %s: {'key': %s, 'value': %s})",
			json, item, c.table.parse(item+"[1]", c.name, to.Key, c.lenient), c.value(item+"[2]", to.Elem, depth+1))
		shape, converted = "OBJECT", fmt.Sprintf("map_from_entries(list_filter(%s, lambda entry: entry.key IS NOT NULL))", entries)
	default:
		return c.scalar(json, to)
	}
	return fmt.Sprintf("CASE coalesce(json_type(%s), 'NULL') WHEN 'NULL' THEN NULL WHEN '%s' THEN %s ELSE %s END", json, shape, converted, c.malformed(json, to))
}

func (c jsonColumn) scalar(json string, to *types.Type) string {
	value := c.table.parse("("+json+" ->> '$')", c.name, to, c.lenient)
	if !to.Kind.IsString() && !to.Kind.IsBinary() {
		return value
	}
	// Java would spell a fraction anew, and take an array or an object for empty.
	return fmt.Sprintf("CASE WHEN json_type(%s) IN ('DOUBLE', 'ARRAY', 'OBJECT') THEN %s ELSE %s END", json, c.failure(json, "is not supported for", to), value)
}

func (c jsonColumn) malformed(json string, to *types.Type) string {
	if c.lenient {
		return "NULL"
	}
	return c.failure(json, "is not a value of", to)
}

func (c jsonColumn) failure(json, why string, to *types.Type) string {
	return failure(literal(fmt.Sprintf("column %q: ", c.name)), "left("+json+", 100)", literal(fmt.Sprintf(" %s %v", why, to)))
}
