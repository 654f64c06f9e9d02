package key

import "duckdb-paimon-go/paimon/types"

// Column returns the field to read for the keys of a column or of its elements. They keep the nanoseconds that a scan drops.
func Column(field types.Field) types.Field {
	field.Type = withNanos(field.Type)
	return field
}

func withNanos(t *types.Type) *types.Type {
	fine := *t
	switch {
	case t.Kind == types.Array:
		fine.Elem = withNanos(t.Elem)
	case t.Kind == types.TimestampLTZ && t.Precision > 6:
		fine.Nanos = true
	default:
		return t
	}
	return &fine
}
