package convert

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"duckdb-paimon-go/paimon/schema/cast"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/paimon/zone"
)

const (
	secondsPerDay = 86_400
	// mostSeconds is more than any timestamp of DuckDB's has, and fits 64 bits as milliseconds.
	mostSeconds = 1e15
	// javaSeconds is the end of java.time.Instant.
	javaSeconds = 31_556_889_864_403_199
)

func timeOf(v types.Value) time.Time {
	millis, nanos := v.Timestamp()
	return time.UnixMilli(millis).Add(time.Duration(nanos)).UTC()
}

// timestamp keeps a time that is too far out of range, for the caller to refuse.
func timestamp(seconds, nanos int64) types.Value {
	millis, nanos := types.FloorDivMod(nanos, 1e6)
	return types.TimestampValue(max(-mostSeconds, min(seconds, mostSeconds))*1000+millis, nanos)
}

func toDate(from *types.Type) rule {
	days := func(t time.Time) types.Value {
		if n, _ := types.FloorDivMod(t.Unix(), secondsPerDay); n == int64(int32(n)) {
			return types.IntValue(n)
		}
		return null
	}
	if from.Kind.IsTimestamp() {
		return func(v types.Value) types.Value { return days(timeOf(v)) }
	}
	return only(from.Kind.IsString(), func(v types.Value) types.Value {
		if t, ok := parseDate(v.Bytes()); ok {
			return days(t)
		}
		return null
	})
}

func toTimestamp(from, to *types.Type) rule {
	switch k := from.Kind; {
	case k.IsString():
		return textToTimestamp(to.Kind == types.TimestampLTZ)
	case k.IsFloat():
		return func(v types.Value) types.Value {
			millis := float64(v.Float() * 1000) // rounded before the subtraction, as in Java
			whole := math.Floor(millis)
			if millis-whole >= 0.5 {
				whole++
			}
			if rounded := truncate(whole); !rounded.IsNull() {
				return types.TimestampValue(rounded.Int(), 0)
			}
			return null
		}
	case k == types.Decimal:
		return func(v types.Value) types.Value {
			whole, fraction, _ := strings.Cut(decimalText(v, from), ".")
			seconds, err := strconv.ParseInt(whole, 10, 64)
			switch {
			case err != nil || seconds > javaSeconds || seconds < -javaSeconds:
				return null
			case whole[0] == '-':
				return timestamp(seconds, -nanosOf(fraction))
			}
			return timestamp(seconds, nanosOf(fraction))
		}
	}
	return func(v types.Value) types.Value { return timestamp(v.Int(), 0) }
}

var (
	datePattern  = regexp.MustCompile(`^(\d{4}|\+\d{5,9}|-\d{4,9})-(\d\d)-(\d\d)$`)
	clockPattern = regexp.MustCompile(`^(\d\d):(\d\d)(?::(\d\d)(?:\.(\d{0,9}))?)?$`)
)

// number reads digits that a pattern has matched. None are 0.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func nanosOf(fraction string) int64 { return int64(number((fraction + "000000000")[:9])) }

// parseDate takes a day beyond the end of its month, up to the 31st, for the last, as java.time does.
func parseDate(text string) (time.Time, bool) {
	m := datePattern.FindStringSubmatch(text)
	if m == nil {
		return time.Time{}, false
	}
	month, day := time.Month(number(m[2])), number(m[3])
	last := time.Date(number(m[1]), month+1, 0, 0, 0, 0, 0, time.UTC)
	return last.AddDate(0, 0, min(day-last.Day(), 0)), month >= time.January && month <= time.December && day >= 1 && day <= 31
}

// parseClock returns the time since midnight.
func parseClock(text string) (time.Duration, bool) {
	m := clockPattern.FindStringSubmatch(text)
	if m == nil {
		return 0, false
	}
	minutes, seconds := number(m[2]), number(m[3])
	since := time.Duration(number(m[1])*3600+minutes*60+seconds)*time.Second + time.Duration(nanosOf(m[4]))
	return since, minutes < 60 && seconds < 60 && since < 24*time.Hour
}

// textToTimestamp reads "2024-02-29 10:00[:00[.5]]". An instant must go on with a space and a zone.
func textToTimestamp(instant bool) rule {
	return func(v types.Value) types.Value {
		date, rest, _ := strings.Cut(v.Bytes(), " ")
		clock, zoneName, zoned := strings.Cut(rest, " ")
		day, isDate := parseDate(date)
		since, isClock := parseClock(clock)
		if !isDate || !isClock || zoned != instant {
			return null
		}
		t := day.Add(since)
		if instant {
			location, err := zone.Load(zoneName)
			if err != nil || zoneName == "" {
				return null
			}
			return cast.Instant(timestamp(t.Unix(), int64(t.Nanosecond())), location)
		}
		return timestamp(t.Unix(), int64(t.Nanosecond()))
	}
}

func dateText(t time.Time) string {
	if t.Year() > 9999 {
		return t.Format("+2006-01-02")
	}
	return t.Format(time.DateOnly)
}

func timestampText(v types.Value) string {
	t := timeOf(v)
	return dateText(t) + t.Format(" 15:04:05.999999999")
}

// secondsText spells the seconds since 1970 as a decimal.
func secondsText(v types.Value) string {
	t := timeOf(v)
	if t.Unix() < 0 && t.Nanosecond() > 0 {
		return fmt.Sprintf("-%d.%09d", -t.Unix()-1, 1e9-t.Nanosecond())
	}
	return fmt.Sprintf("%d.%09d", t.Unix(), t.Nanosecond())
}
