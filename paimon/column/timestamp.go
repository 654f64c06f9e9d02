package column

import (
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/types"
)

// MostTicks bounds a timestamp on both sides, in any unit. DuckDB takes the next integers for plus and minus infinity.
const MostTicks = math.MaxInt64 - 1

// Ticks returns a timestamp in a unit, which is microseconds or nanoseconds, or refuses one that does not fit.
func Ticks(unit arrow.TimeUnit, v types.Value) (int64, error) {
	millis, rest := v.Timestamp()
	perMilli := int64(1_000_000)
	if unit != arrow.Nanosecond {
		perMilli, rest = 1000, rest/1000
	}
	n := millis*perMilli + rest
	if back, _ := types.FloorDivMod(n, perMilli); back != millis || n > MostTicks || n < -MostTicks {
		return 0, OutOfRange(time.UnixMilli(millis), unit)
	}
	return n, nil
}

// TicksOf is Ticks in the unit of a type, which may be Clamped.
func TicksOf(t *types.Type, v types.Value) (int64, error) {
	n, err := Ticks(UnitOf(t.Arrow()), v)
	if err != nil && t.Clamped {
		millis, _ := v.Timestamp()
		return Clamp(millis), nil
	}
	return n, err
}

// Clamp returns what a Clamped type delivers for a time that is out of range, given in any unit since 1970.
func Clamp(when int64) int64 {
	if when < 0 {
		return -math.MaxInt64
	}
	return math.MaxInt64
}

// OutOfRange refuses a timestamp that does not fit a unit.
func OutOfRange(when time.Time, unit arrow.TimeUnit) error {
	text := when.UTC().Format(time.DateTime)
	if unit == arrow.Nanosecond {
		return fault.Unsupported("%s lies outside the range of TIMESTAMP_NS, 1677-09-21 to 2262-04-11; "+
			"nanoseconds := false reads it as a TIMESTAMP, except to merge, compare or index rows by it", text)
	}
	return fault.Unsupported("%s lies outside the range of TIMESTAMP", text)
}

// UnitOf returns the unit of an Arrow type of timestamps.
func UnitOf(t arrow.DataType) arrow.TimeUnit { return t.(*arrow.TimestampType).Unit }
