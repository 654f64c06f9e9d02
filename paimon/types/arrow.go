package types

import "github.com/apache/arrow-go/v18/arrow"

// MaxCompactDecimal is the highest precision whose unscaled values fit 64 bits.
const MaxCompactDecimal = 18

var (
	timestampMicros = &arrow.TimestampType{Unit: arrow.Microsecond}
	timestampNanos  = &arrow.TimestampType{Unit: arrow.Nanosecond}
	instantMicros   = &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}
	instantNanos    = &arrow.TimestampType{Unit: arrow.Nanosecond, TimeZone: "UTC"}

	variantStorage = arrow.StructOf(
		arrow.Field{Name: "metadata", Type: arrow.BinaryTypes.Binary, Nullable: true},
		arrow.Field{Name: "value", Type: arrow.BinaryTypes.Binary, Nullable: true})
	variantMarker = arrow.NewMetadata(
		[]string{"ARROW:extension:name", "ARROW:extension:metadata"}, []string{"arrow.parquet.variant", ""})
)

// Arrow returns the one Arrow type in which every reader delivers columns of t.
//
// Timestamps are microseconds, floored, except that zoneless ones above precision 6 are nanoseconds: see IsNanos.
// A VARIANT is a struct of its unshredded metadata and value, and a shape is WKB. Everything but a map's key is nullable.
func (t *Type) Arrow() arrow.DataType {
	switch t.Kind {
	case Boolean:
		return arrow.FixedWidthTypes.Boolean
	case TinyInt:
		return arrow.PrimitiveTypes.Int8
	case SmallInt:
		return arrow.PrimitiveTypes.Int16
	case Int:
		return arrow.PrimitiveTypes.Int32
	case BigInt:
		return arrow.PrimitiveTypes.Int64
	case Float:
		return arrow.PrimitiveTypes.Float32
	case Double:
		return arrow.PrimitiveTypes.Float64
	case Decimal:
		if t.Precision <= MaxCompactDecimal {
			return &arrow.Decimal64Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
		}
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case Char, Varchar:
		return arrow.BinaryTypes.String
	case Binary, Varbinary, Blob, Geometry, Geography, Unknown:
		return arrow.BinaryTypes.Binary
	case Date:
		return arrow.FixedWidthTypes.Date32
	case Time:
		return arrow.FixedWidthTypes.Time32ms
	case Timestamp:
		if t.IsNanos() {
			return timestampNanos
		}
		return timestampMicros
	case TimestampLTZ:
		if t.Nanos {
			return instantNanos
		}
		return instantMicros
	case Variant:
		return variantStorage
	case Array:
		return arrow.ListOfField(t.Elem.ArrowField("item"))
	case Vector:
		return arrow.FixedSizeListOfField(int32(t.Length), t.Elem.ArrowField("item"))
	case Map, Multiset:
		key := t.Key.ArrowField("key")
		key.Nullable = false
		return arrow.MapOfFields(key, t.Elem.ArrowField("value"))
	case Row:
		return arrow.StructOf(ArrowFields(t.Fields)...)
	}
	panic("types: no such kind")
}

// ArrowField is Arrow with a name, and with the marker by which consumers know a VARIANT or a GEOMETRY.
func (t *Type) ArrowField(name string) arrow.Field {
	field := arrow.Field{Name: name, Type: t.Arrow(), Nullable: true}
	switch t.Kind {
	case Variant:
		field.Metadata = variantMarker
	case Geometry:
		field.Metadata = arrow.NewMetadata([]string{"paimon.geometry.crs"}, []string{t.CRS})
	}
	return field
}

// ArrowFields returns the ArrowField of each field.
func ArrowFields(fields []Field) []arrow.Field {
	out := make([]arrow.Field, len(fields))
	for i, f := range fields {
		out[i] = f.Type.ArrowField(f.Name)
	}
	return out
}
