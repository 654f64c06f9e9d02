package datafile

import (
	"fmt"
	"math"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/types"
)

const noInfinity = "replace it with CASE WHEN isfinite(x) THEN x END"

func (p part) refuse(value, advice string) error {
	return fault.Invalid("column %q is %s and cannot hold %s: %s", p.path, p.typ, value, advice)
}

func (p part) checkScalars() error {
	switch kind := p.typ.Kind; {
	case kind.IsString() || kind.IsBinary():
		return p.checkLengths()
	case kind.IsTimestamp():
		return p.checkTimestamps()
	case kind == types.Time:
		return p.checkTimes()
	case kind == types.Decimal:
		return p.checkDecimals()
	case kind == types.Date:
		if days, found := firstOutside[int32](p, -math.MaxInt32+1, math.MaxInt32-1); found {
			return p.refuse(infinity(int64(days)), noInfinity)
		}
	}
	return nil
}

func infinity(sign int64) string {
	if sign < 0 {
		return "-infinity"
	}
	return "infinity"
}

func firstOutside[T int32 | int64](p part, low, high T) (T, bool) {
	if p.start == p.end {
		return 0, false
	}
	for i, v := range column.Raw[T](p.values.Data())[p.start:p.end] {
		if (v < low || v > high) && p.counts(p.start+i) {
			return v, true
		}
	}
	return 0, false
}

// firstTooFine finds a value that does not end in so many zeros.
func firstTooFine[T int32 | int64](p part, zeros int) (T, bool) {
	if zeros <= 0 {
		return 0, false
	}
	step := T(math.Pow10(zeros))
	for i, v := range column.Raw[T](p.values.Data())[p.start:p.end] {
		if v%step != 0 && p.counts(p.start+i) {
			return v, true
		}
	}
	return 0, false
}

func (p part) checkLengths() error {
	most := p.typ.Length
	if most == types.Unbounded {
		return nil
	}
	offsets, data := byteArrays(p.values)
	for i := p.start; i < p.end; i++ {
		if int(offsets[i+1]-offsets[i]) <= most {
			continue
		}
		value := data[offsets[i]:offsets[i+1]]
		if p.typ.Kind.IsBinary() {
			if p.counts(i) {
				return p.refuse(fmt.Sprintf("the %d bytes %s", len(value), excerpt(fmt.Sprintf("0x%X", value[:min(len(value), 32)]))),
					fmt.Sprintf("shorten them with x[1:%d]", most))
			}
		} else if n := utf8.RuneCount(value); n > most && p.counts(i) {
			return p.refuse(fmt.Sprintf("the %d characters '%s'", n, excerpt(string(value))), fmt.Sprintf("shorten them with left(x, %d)", most))
		}
	}
	return nil
}

func excerpt(text string) string {
	if head := truncateMin(text, 50, true); len(head) < len(text) {
		return head + "..."
	}
	return text
}

func (p part) checkTimes() error {
	if millis, found := firstOutside[int32](p, 0, millisPerDay-1); found {
		value := fmt.Sprintf("%d milliseconds after midnight", millis)
		if millis == millisPerDay {
			value = "24:00:00"
		}
		return p.refuse(value, "replace it with CASE WHEN x = TIME '24:00:00' THEN TIME '23:59:59' ELSE x END")
	}
	if millis, found := firstTooFine[int32](p, 3-p.typ.Precision); found {
		return p.refuse(time.UnixMilli(int64(millis)).UTC().Format("15:04:05.999"),
			fmt.Sprintf("drop the further digits with %s::TIME", bucket(p.typ.Precision, "DATE '2000-01-01' + x")))
	}
	return nil
}

func (p part) checkTimestamps() error {
	if ticks, found := firstOutside[int64](p, -column.MostTicks, column.MostTicks); found {
		return p.refuse(infinity(ticks), noInfinity)
	}
	digits, nanos := 6, column.UnitOf(p.values.DataType()) == arrow.Nanosecond
	if nanos {
		digits = 9
	}
	precision := p.typ.Precision
	ticks, found := firstTooFine[int64](p, digits-precision)
	if !found {
		return nil
	}
	when, fix := time.UnixMicro(ticks), bucket(precision, "x")
	layout := "2006-01-02 15:04:05.999999999"
	switch {
	case nanos:
		step := int(math.Pow10(digits - precision))
		when, fix = time.Unix(0, ticks), fmt.Sprintf("make_timestamp_ns(epoch_ns(x) // %d * %d)", step, step)
	case p.typ.Kind == types.TimestampLTZ:
		layout += "-07"
	case precision == 0:
		fix = "x::TIMESTAMP_S"
	case precision == 3:
		fix = "x::TIMESTAMP_MS"
	}
	return p.refuse(when.UTC().Format(layout), "drop the further digits with "+fix)
}

// bucket returns SQL that cuts a timestamp to at most 5 fractional digits.
func bucket(digits int, timestamp string) string {
	switch digits {
	case 0:
		return fmt.Sprintf("date_trunc('second', %s)", timestamp)
	case 3:
		return fmt.Sprintf("date_trunc('millisecond', %s)", timestamp)
	}
	return fmt.Sprintf("time_bucket(INTERVAL '%d microseconds', %s)", int(math.Pow10(6-digits)), timestamp)
}

// checkDecimals finds what the stored width would cut, such as a HUGEINT of 39 digits.
func (p part) checkDecimals() error {
	refuse := func(v decimal128.Num) error {
		return p.refuse(v.ToString(int32(p.typ.Scale)),
			fmt.Sprintf("make such values NULL with TRY_CAST(x AS DECIMAL(%d, %d))", p.typ.Precision, p.typ.Scale))
	}
	if p.typ.Precision <= types.MaxCompactDecimal {
		most := int64(math.Pow10(p.typ.Precision)) - 1
		if v, found := firstOutside(p, -most, most); found {
			return refuse(decimal128.FromI64(v))
		}
		return nil
	}
	high := decimal128.GetMaxValue(int32(p.typ.Precision))
	low := high.Negate()
	for i, v := range column.Raw[decimal128.Num](p.values.Data())[p.start:p.end] {
		if (v.Less(low) || v.Greater(high)) && p.counts(p.start+i) {
			return refuse(v)
		}
	}
	return nil
}
