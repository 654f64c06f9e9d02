package parquet

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/format/parquet/meta"
	"duckdb-paimon-go/paimon/types"
)

// field says how an array of a requested type is made from the columns of a file.
//
// Each entry of a column has a repetition and a definition level. The array has a slot for each entry that is within
// the field's scope, and the slot is NULL unless the definition level reaches that of node.
type field struct {
	typ      *types.Type
	arrow    arrow.DataType
	node     *meta.Node // nil if the file lacks the field
	scope    scope
	elements scope    // of a list or a map
	children []*field // members; the element; the key and the value; or the stored form of a VARIANT
	leaf     int      // the first of the columns below, whose levels stand for all
}

// scope is the levels of the innermost repeated node around a field, or zero if there is none.
// An entry starts an element of that node if it repeats at rep or further out, and is defined to def at least.
type scope struct{ rep, def byte }

// leafPlan is one column of the file that is to be read.
type leafPlan struct {
	node       *meta.Node
	convert    converter
	levelsOnly bool
	text       bool // its values must be UTF-8
	top        bool // it is stored as Arrow holds it, and its place in the batch takes a dictionary
}

// binding is one column of the batch.
type binding struct {
	file    *file
	root    *field
	leaves  []leafPlan
	maxRows int
}

func (f *file) bind(wanted types.Field) (*binding, error) {
	b := &binding{file: f, maxRows: column.BatchRows}
	var err error
	if b.root, err = b.member(f.footer.Root, wanted, scope{}); err != nil {
		return nil, err
	}
	b.allowDictionaries(b.root)
	return b, nil
}

func (b *binding) allowDictionaries(f *field) {
	switch kind := f.typ.Kind; {
	case f.node == nil:
	case kind == types.Row && b.file.coded:
		for _, member := range f.children {
			b.allowDictionaries(member)
		}
	case kind.IsScalar():
		l := &b.leaves[f.leaf]
		l.top = l.convert == nil && l.node.Physical != meta.Boolean && l.node.Physical != meta.FixedLenByteArray
	}
}

func (b *binding) member(group *meta.Node, wanted types.Field, within scope) (*field, error) {
	node, err := b.file.child(group, wanted.Name)
	if err != nil {
		return nil, err
	}
	return b.field(node, wanted.Type, within)
}

// child returns the column or member that stands for a name, or nil.
func (f *file) child(group *meta.Node, name string) (*meta.Node, error) {
	if f.folded == nil {
		return group.Child(name), nil
	}
	names, known := f.folded[group]
	if !known {
		stored := make([]string, len(group.Children))
		for i, child := range group.Children {
			stored[i] = child.Name
		}
		names = format.FoldNames(stored)
		f.folded[group] = names
	}
	at, err := names.Find(name)
	if err != nil {
		return nil, f.unsupported("column %s is ambiguous: %w", (&meta.Node{Name: name, Parent: group}).Path(), err)
	} else if at < 0 {
		return nil, nil
	}
	return group.Children[at], nil
}

func (b *binding) field(node *meta.Node, t *types.Type, within scope) (f *field, err error) {
	f = &field{typ: t, arrow: t.Arrow(), node: node, scope: within, leaf: len(b.leaves)}
	if t.Kind == types.Vector { // even a NULL takes the room of a whole vector
		b.maxRows = min(b.maxRows, max(1, column.BatchBytes/4/max(1, t.Length)))
	}
	switch {
	case node == nil:
	case node.Logical == meta.AlwaysNull && node.Physical != meta.Group && node.Rep == within.rep:
		f.node = nil
	case t.Kind == types.Array || t.Kind == types.Vector:
		err = b.list(f)
	case node.Rep != within.rep:
		err = b.mismatch(f)
	case t.Kind == types.Map || t.Kind == types.Multiset:
		err = b.entries(f)
	case t.Kind == types.Row:
		err = b.members(f)
	case t.Kind == types.Variant:
		err = b.variant(f)
	default:
		convert, ok := converterFor(node, t)
		if !ok {
			return nil, b.mismatch(f)
		}
		b.leaves = append(b.leaves, leafPlan{node: node, convert: convert, text: t.Kind.IsString() && !b.file.storedText})
	}
	return f, err
}

func (b *binding) mismatch(f *field) error {
	if f.node.Child("__field_mapping") != nil {
		return b.file.unsupported("column %s is a map in the shared-shredding layout, which the footer does not describe", f.node.Path())
	}
	return b.file.unsupported("column %s is stored as %s, which cannot be read as %v", f.node.Path(), describe(f.node), f.typ)
}

// repeatedChild returns the only child of a list's or a map's group, or nil if node is no such group.
func repeatedChild(node *meta.Node) *meta.Node {
	if len(node.Children) == 1 && node.Children[0].Repeated {
		return node.Children[0]
	}
	return nil
}

func (b *binding) list(f *field) error {
	repeated, element := f.node, f.node
	if f.node.Rep > f.scope.rep {
		f.node = f.node.Parent // a bare repeated field is a list that is there whenever its parent is
	} else if repeated = repeatedChild(f.node); repeated != nil {
		element = elementOf(repeated, f.typ.Elem)
	} else {
		return b.mismatch(f)
	}
	f.elements = scope{repeated.Rep, repeated.Def}
	if err := b.children(f, []*meta.Node{element}, f.typ.Elem); err != nil {
		return err
	}
	return b.needLevels(f, repeated)
}

// elementOf tells the standard layout, where the repeated group wraps the element, from the older ones, where it is the element.
func elementOf(repeated *meta.Node, t *types.Type) *meta.Node {
	if len(repeated.Children) != 1 || repeated.Children[0].Repeated {
		return repeated
	}
	if t.Kind == types.Row && (repeated.Name == "array" || strings.HasSuffix(repeated.Name, "_tuple")) {
		return repeated
	}
	return repeated.Children[0]
}

func (b *binding) entries(f *field) error {
	entry := repeatedChild(f.node)
	if entry == nil || len(entry.Children) != 2 {
		return b.mismatch(f)
	}
	f.elements = scope{entry.Rep, entry.Def}
	if err := b.children(f, entry.Children, f.typ.Key, f.typ.Elem); err != nil {
		return err
	}
	return b.needLevels(f, entry)
}

func (b *binding) children(f *field, nodes []*meta.Node, wanted ...*types.Type) error {
	for i, t := range wanted {
		child, err := b.field(nodes[i], t, f.elements)
		if err != nil {
			return err
		}
		f.children = append(f.children, child)
	}
	return nil
}

func (b *binding) members(f *field) error {
	if f.node.Physical != meta.Group || f.node.Logical == meta.List || f.node.Logical == meta.Map {
		return b.mismatch(f)
	}
	for _, wanted := range f.typ.Fields {
		child, err := b.member(f.node, wanted, f.scope)
		if err != nil {
			return err
		}
		f.children = append(f.children, child)
	}
	return b.needLevels(f, f.node)
}

// needLevels adds a column below node if none was asked for: only its levels tell where f is NULL, or how long.
func (b *binding) needLevels(f *field, node *meta.Node) error {
	if len(b.leaves) > f.leaf {
		return nil
	}
	for len(node.Children) > 0 {
		node = node.Children[0]
	}
	if node.Physical == meta.Group {
		return b.file.corrupt("group %s is empty", node.Path())
	}
	b.leaves = append(b.leaves, leafPlan{node: node, levelsOnly: true})
	return nil
}
