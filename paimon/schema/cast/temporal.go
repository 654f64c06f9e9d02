package cast

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/types"
)

const (
	millisPerDay  = 86_400_000
	nanosPerMilli = 1_000_000
)

// moment is milliseconds since 1970, floored, and the nanoseconds beyond them.
type moment struct{ millis, nanos int64 }

func isTemporal(k types.Kind) bool { return k == types.Date || k == types.Time || k.IsTimestamp() }

// temporal returns the cast among dates, times, timestamps and epoch seconds, or nil.
func temporal(from, to *types.Type, zone *time.Location) Func {
	switch {
	case from.Kind.IsTimestamp():
		return fromTimestamp(from, to, zone)
	case !to.Kind.IsTimestamp():
		return nil
	}
	toInstant := to.Kind == types.TimestampLTZ
	fromSeconds := func(seconds int64) moment {
		if toInstant { // the wrong way round, but what Java does
			return wallClock(moment{millis: seconds * 1000}, zone)
		}
		return moment{millis: seconds * 1000}
	}
	switch from.Kind {
	case types.Date:
		return toTimestamp(to, func(days int32) moment {
			if toInstant {
				return instant(moment{millis: int64(days) * millisPerDay}, zone)
			}
			return moment{millis: int64(days) * millisPerDay}
		})
	case types.Time:
		return toTimestamp(to, func(millis int32) moment { return moment{millis: int64(millis)} })
	case types.Int:
		return toTimestamp(to, func(seconds int32) moment { return fromSeconds(int64(seconds)) })
	case types.BigInt:
		return toTimestamp(to, fromSeconds)
	default:
		return nil
	}
}

func fromTimestamp(from, to *types.Type, zone *time.Location) Func {
	perMilli := int64(time.Millisecond / column.UnitOf(from.Arrow()).Multiplier())
	stored := func(ticks int64) moment {
		millis, rest := types.FloorDivMod(ticks, perMilli)
		return moment{millis, rest * (nanosPerMilli / perMilli)}
	}
	shifted := stored
	switch {
	case from.Kind == types.TimestampLTZ && to.Kind != types.TimestampLTZ:
		shifted = func(ticks int64) moment { return wallClock(stored(ticks), zone) }
	case from.Kind == types.Timestamp && to.Kind == types.TimestampLTZ:
		shifted = func(ticks int64) moment { return instant(stored(ticks), zone) }
	}
	switch to.Kind {
	case types.Int, types.BigInt:
		return chain(each(types.Of(types.BigInt), func(ticks int64) int64 {
			seconds, _ := types.FloorDivMod(stored(ticks).millis, 1000)
			return seconds
		}), fromInteger[int64](to))
	case types.Date:
		return each(to, func(ticks int64) int32 {
			days, _ := types.FloorDivMod(shifted(ticks).millis, millisPerDay)
			return int32(days)
		})
	case types.Time:
		return each(to, func(ticks int64) int32 {
			_, millis := types.FloorDivMod(shifted(ticks).millis, millisPerDay)
			return int32(millis)
		})
	case types.Timestamp, types.TimestampLTZ:
		precision := 9
		if to.Precision < from.Precision {
			precision = to.Precision
		}
		return toTimestamp(to, func(ticks int64) moment {
			if from.Clamped && (ticks > column.MostTicks || ticks < -column.MostTicks) {
				return stored(ticks) // cutting digits would bring it into range
			}
			return shifted(ticks).truncate(precision)
		})
	default:
		return nil
	}
}

func toTimestamp[In any](to *types.Type, convert func(In) moment) Func {
	return func(mem memory.Allocator, values arrow.Array) (arrow.Array, error) {
		in := column.Raw[In](values.Data())
		return timestamps(mem, to, values, func(row int) (moment, error) { return convert(in[row]), nil })
	}
}

// timestamps returns a timestamp of type t for each row of like that is not NULL, or refuses one that t cannot hold.
func timestamps(mem memory.Allocator, t *types.Type, like arrow.Array, at func(row int) (moment, error)) (arrow.Array, error) {
	var failure error
	out := column.FillEach(mem, t.Arrow(), like, func(row int) (ticks int64, ok bool) {
		m, err := at(row)
		if err == nil {
			ticks, err = column.TicksOf(t, m.value())
		}
		if failure == nil {
			failure = err
		}
		return ticks, err == nil
	})
	return unless(failure, out)
}

func (m moment) value() types.Value { return types.TimestampValue(m.millis, m.nanos) }

// truncate keeps so many digits of the second's fraction.
func (m moment) truncate(precision int) moment {
	if precision > 3 {
		return moment{m.millis, m.nanos - m.nanos%int64(pow10(9-precision))}
	}
	_, rest := types.FloorDivMod(m.millis, int64(pow10(3-precision)))
	return moment{millis: m.millis - rest}
}

func offsetAt(millis int64, zone *time.Location) int64 {
	_, seconds := time.UnixMilli(millis).In(zone).Zone()
	return int64(seconds) * 1000
}

// wallClock returns what the zone's clocks show at an instant.
func wallClock(m moment, zone *time.Location) moment {
	return moment{m.millis + offsetAt(m.millis, zone), m.nanos}
}

// instant undoes wallClock. For a time that the clocks skip or repeat, java.time takes the offset before the change.
func instant(m moment, zone *time.Location) moment {
	offset := offsetAt(m.millis-millisPerDay, zone)
	if then := offsetAt(m.millis-offset, zone); then != offset && offsetAt(m.millis-then, zone) == then {
		offset = then
	}
	return moment{m.millis - offset, m.nanos}
}
