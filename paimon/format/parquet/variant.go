package parquet

import (
	"duckdb-paimon-go/paimon/format/parquet/meta"
	"duckdb-paimon-go/paimon/types"
)

// variant reads a VARIANT as the ROW that this file stores it as: each file may be shredded in its own way.
func (b *binding) variant(f *field) error {
	if f.node.Child("metadata") == nil {
		return b.mismatch(f)
	}
	stored, err := b.storedType(f.node)
	if err != nil {
		return err
	}
	child, err := b.field(f.node, stored, f.scope)
	f.children = []*field{child}
	return err
}

// storedType returns the type that holds what node does without loss.
func (b *binding) storedType(node *meta.Node) (*types.Type, error) {
	if node.Physical != meta.Group {
		if t := scalarType(node); t != nil {
			return t, nil
		}
		return nil, b.file.unsupported("the VARIANT field %s is shredded as %s", node.Path(), describe(node))
	}
	if repeated := repeatedChild(node); repeated != nil {
		element, err := b.storedType(elementOf(repeated, types.Of(types.Row)))
		return &types.Type{Kind: types.Array, Elem: element}, err
	}
	row := types.Of(types.Row)
	for _, child := range node.Children {
		t, err := b.storedType(child)
		if err != nil {
			return nil, err
		}
		row.Fields = append(row.Fields, types.Field{Name: child.Name, Type: t})
	}
	return row, nil
}

func scalarType(node *meta.Node) *types.Type {
	switch node.Logical {
	case meta.String:
		return types.Of(types.Varchar)
	case meta.Date:
		return types.Of(types.Date)
	case meta.Decimal:
		if node.Scale >= 0 && node.Scale <= node.Precision && node.Precision > 0 && node.Precision <= 38 {
			return &types.Type{Kind: types.Decimal, Precision: node.Precision, Scale: node.Scale}
		}
	case meta.Timestamp:
		if node.Unit != meta.Nanos && node.UTC {
			return &types.Type{Kind: types.TimestampLTZ, Precision: 6}
		} else if node.Unit != meta.Nanos {
			return &types.Type{Kind: types.Timestamp, Precision: 6}
		}
	case meta.Unannotated, meta.Signed:
		switch node.Physical {
		case meta.Boolean:
			return types.Of(types.Boolean)
		case meta.Int32, meta.Int64:
			return types.Of(types.BigInt)
		case meta.Float:
			return types.Of(types.Float)
		case meta.Double:
			return types.Of(types.Double)
		case meta.ByteArray:
			return types.Of(types.Varbinary)
		}
	}
	return nil
}
