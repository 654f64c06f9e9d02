package orc

import (
	"slices"
	"strconv"
	"strings"

	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/format/orc/footer"
	"duckdb-paimon-go/paimon/types"
)

// place is where a field is in the schema of its file, for finding columns by position. Its zero value goes by name.
type place struct {
	levels int         // how many are still positional
	whole  *types.Type // the field's type with all its members
}

func (p place) key() place {
	if p.levels <= 1 {
		return place{}
	}
	return place{p.levels - 1, p.whole.Key}
}

func (p place) element() place {
	if p.levels <= 1 {
		return place{}
	}
	return place{p.levels - 1, p.whole.Elem}
}

// match finds fields among the file's columns.
func (f *file) match(fields []types.Field) ([]*node, error) {
	root, naming := f.Types[0], f.options.Naming
	if isTransactional(root) && naming.Columns != nil && types.IndexOfName(naming.Columns, "row") < 0 {
		return nil, f.unsupported("it belongs to a transactional Hive table, which is not supported")
	}
	levels := naming.PositionalLevels
	if lacksNames(root) {
		levels = max(levels, 1)
	}
	if levels <= 0 || naming.Columns == nil {
		return f.members("", root, fields, place{})
	}
	// Paimon's own files hold the partition keys too, and Hive's do not.
	columns := naming.Columns
	if !slices.EqualFunc(root.Names[:min(len(root.Names), len(columns))], columns, func(name string, c types.Field) bool { return name == c.Name }) {
		columns = slices.DeleteFunc(slices.Clone(columns), func(c types.Field) bool { return types.IndexOf(naming.PartitionKeys, c.ID) >= 0 })
	}
	return f.members("", root, fields, place{levels, &types.Type{Kind: types.Row, Fields: columns}})
}

// lacksNames knows the files of Hive before 2.0, which Hive itself reads by position.
func lacksNames(root footer.Type) bool {
	return !slices.ContainsFunc(root.Names, func(name string) bool {
		digits, prefixed := strings.CutPrefix(name, "_col")
		if !prefixed {
			return true
		}
		_, err := strconv.ParseUint(digits, 10, 32)
		return err != nil
	})
}

func isTransactional(root footer.Type) bool {
	events := []string{"operation", "originalTransaction", "bucket", "rowId", "currentTransaction", "row"}
	return slices.EqualFunc(root.Names, events, strings.EqualFold)
}

// members finds fields among the children of a struct column.
func (f *file) members(prefix string, parent footer.Type, fields []types.Field, within place) ([]*node, error) {
	nodes, find := make([]*node, len(fields)), f.finder(parent)
	for i, field := range fields {
		var (
			at     = -1
			member place
			err    error
		)
		if within.levels > 0 {
			at = types.IndexOfName(within.whole.Fields, field.Name)
		}
		if at >= 0 {
			member = place{within.levels - 1, within.whole.Fields[at].Type}
		} else if at, err = find(field.Name); err != nil { // under positions, only system fields come here
			return nil, f.unsupported("column %s is ambiguous: %v", prefix+field.Name, err)
		}
		id := absent
		if at >= 0 && at < len(parent.Children) {
			id = parent.Children[at]
		}
		if nodes[i], err = f.newNode(prefix+field.Name, id, field.Type, member); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

// finder returns what gives the position of a name in a struct column, or -1.
func (f *file) finder(parent footer.Type) func(name string) (int, error) {
	if f.options.Naming.IgnoreCase {
		return format.FoldNames(parent.Names).Find
	}
	from := 0 // fields mostly come in the file's order, which keeps wide tables linear
	return func(name string) (int, error) {
		at := slices.Index(parent.Names[from:], name)
		if at >= 0 {
			at += from
		} else if at = slices.Index(parent.Names[:from], name); at < 0 {
			return at, nil
		}
		from = at + 1
		return at, nil
	}
}
