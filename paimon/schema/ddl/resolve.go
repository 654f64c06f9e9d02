package ddl

import (
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/types"
)

// Resolve returns the change with its path as the schema spells it. A new nested type becomes a change of the one part
// that differs, since Java casts nothing else.
func Resolve(s *schema.Schema, c Change) (Change, error) {
	if c.Action == SetOption {
		c.Text = config.StoredValue(c.Key, c.Text)
	}
	if !c.hasPath() {
		return c, nil
	}
	if len(c.Path) == 0 {
		return c, fault.Invalid("the change names no column")
	}
	c.Path = slices.Clone(c.Path)
	existing := c.Path
	if c.Action == AddColumn {
		existing = c.Path[:len(c.Path)-1]
	}
	var parent *types.Type
	t := &types.Type{Kind: types.Row, Fields: s.Fields}
	for i, name := range existing {
		switch parent = t; {
		case t.Kind == types.Row:
			at, err := find(t.Fields, name, c.Path[:i])
			if err != nil {
				return c, err
			}
			c.Path[i], t = t.Fields[at].Name, t.Fields[at].Type
		case stepInto(t) == "":
			return c, fault.Invalid("column %q is %v, so it has no member %q to change", dotted(c.Path[:i]), t, name)
		case strings.EqualFold(name, stepInto(t)):
			c.Path[i], t = stepInto(t), t.Elem
		default:
			return c, fault.Invalid("column %q is %v, of which only %q can be changed", dotted(c.Path[:i]), t, dotted(c.Path[:i])+"."+stepInto(t))
		}
	}
	switch c.Action {
	case AddColumn:
		if t.Kind != types.Row {
			return c, fault.Invalid("column %q is %v, and only a ROW takes new members", dotted(existing), t)
		}
	case SetType:
		if err := checkNewColumns([]types.Field{{Name: dotted(c.Path), Type: c.Type}}); err != nil {
			return c, err
		}
		return narrowed(c, t)
	case SetNullable, SetNotNull:
	default:
		if parent.Kind != types.Row {
			return c, fault.Invalid("%q is not a column or a member of a ROW", dotted(c.Path))
		}
	}
	return c, nil
}

func dotted(path []string) string { return strings.Join(path, ".") }

// stepInto returns the name that stands for a type's Elem in a path, if it can be changed.
func stepInto(t *types.Type) string {
	switch t.Kind {
	case types.Array:
		return "element"
	case types.Map:
		return "value"
	}
	return ""
}

// find returns the position of the field with this name, or else of the only one that has it in another case.
func find(fields []types.Field, name string, parent []string) (int, error) {
	if at := types.IndexOfName(fields, name); at >= 0 {
		return at, nil
	}
	matches := func(f types.Field) bool { return strings.EqualFold(f.Name, name) }
	at, path := slices.IndexFunc(fields, matches), dotted(append(slices.Clip(parent), name))
	switch {
	case at < 0:
		return 0, fault.Invalid("there is no column %q; there are: %s", path, fault.Some(schema.Names(fields)))
	case slices.ContainsFunc(fields[at+1:], matches):
		return 0, fault.Invalid("several columns are called %q in some letter case; spell it as the schema does", path)
	}
	return at, nil
}

// narrowed follows a change of type down to the part that differs. If none does, the type stays the old one.
func narrowed(c Change, old *types.Type) (Change, error) {
	switch t := c.Type; {
	case alike(old, t):
		c.Type = old
	case old.Kind != t.Kind:
	case stepInto(old) != "" && alike(old.Key, t.Key):
		c.Path, c.Type = append(c.Path, stepInto(old)), t.Elem
		return narrowed(c, old.Elem)
	case old.Kind == types.Row:
		var differing []int
		if slices.EqualFunc(schema.Names(old.Fields), schema.Names(t.Fields), strings.EqualFold) {
			for i, member := range old.Fields {
				if !alike(member.Type, t.Fields[i].Type) {
					differing = append(differing, i)
				}
			}
		}
		if len(differing) != 1 {
			return c, fault.Unsupported("column %q cannot change from %v to %v at once; add, drop, rename or retype one member at a time", dotted(c.Path), old, t)
		}
		member := old.Fields[differing[0]]
		c.Path, c.Type = append(c.Path, member.Name), t.Fields[differing[0]].Type
		return narrowed(c, member.Type)
	}
	return c, nil
}

// alike is Type.Same without regard to ids or to the case of names.
func alike(a, b *types.Type) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Kind == b.Kind && a.Length == b.Length && a.Precision == b.Precision && a.Scale == b.Scale &&
		alike(a.Key, b.Key) && alike(a.Elem, b.Elem) &&
		slices.EqualFunc(a.Fields, b.Fields, func(x, y types.Field) bool { return strings.EqualFold(x.Name, y.Name) && alike(x.Type, y.Type) })
}
