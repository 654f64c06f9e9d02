package datafile

import (
	"math"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"duckdb-paimon-go/paimon/types"
)

// storage is how Java stores a scalar type.
type storage struct {
	typ      *types.Type
	physical format.Type
	width    int // of a value in an open page, where a BOOLEAN takes a byte; 0 if it varies
}

func storageOf(t *types.Type) storage {
	switch kind := t.Kind; {
	case kind == types.Boolean:
		return storage{t, format.Boolean, 1}
	case kind == types.Float:
		return storage{t, format.Float, 4}
	case kind == types.Double:
		return storage{t, format.Double, 8}
	case kind.IsString() || kind.IsBinary():
		return storage{t, format.ByteArray, 0}
	case kind.IsTimestamp() && t.Precision > 6:
		return storage{t, format.Int96, 12}
	case kind == types.Decimal && t.Precision > types.MaxCompactDecimal:
		bits := float64(float64(t.Precision)*math.Log2(10)) + 1
		return storage{t, format.FixedLenByteArray, int(math.Ceil(bits / 8))}
	case kind == types.BigInt || kind.IsTimestamp() || kind == types.Decimal && t.Precision > 9:
		return storage{t, format.Int64, 8}
	}
	return storage{t, format.Int32, 4}
}

// describe sets the physical and logical type.
func (st storage) describe(e *schemaElement) {
	e.Type = thrift.New(st.physical)
	millis := format.TimeUnit{Value: &format.MilliSeconds{}}
	switch t := st.typ; t.Kind {
	case types.TinyInt:
		e.annotate(&format.IntType{BitWidth: 8, IsSigned: true}, deprecated.Int8)
	case types.SmallInt:
		e.annotate(&format.IntType{BitWidth: 16, IsSigned: true}, deprecated.Int16)
	case types.Char, types.Varchar:
		e.annotate(&format.StringType{}, deprecated.UTF8)
	case types.Date:
		e.annotate(&format.DateType{}, deprecated.Date)
	case types.Time:
		e.annotate(&format.TimeType{IsAdjustedToUTC: true, Unit: millis}, deprecated.TimeMillis)
	case types.Decimal:
		e.annotate(&format.DecimalType{Scale: int32(t.Scale), Precision: int32(t.Precision)}, deprecated.Decimal)
		e.Scale, e.Precision = thrift.New(int32(t.Scale)), thrift.New(int32(t.Precision))
		if st.physical == format.FixedLenByteArray {
			e.TypeLength = thrift.New(int32(st.width))
		}
	case types.Timestamp, types.TimestampLTZ:
		utc := t.Kind == types.TimestampLTZ
		if t.Precision <= 3 {
			e.annotate(&format.TimestampType{IsAdjustedToUTC: utc, Unit: millis}, deprecated.TimestampMillis)
		} else if t.Precision <= 6 {
			micros := format.TimeUnit{Value: &format.MicroSeconds{}}
			e.annotate(&format.TimestampType{IsAdjustedToUTC: utc, Unit: micros}, deprecated.TimestampMicros)
		}
	}
}
