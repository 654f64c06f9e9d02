package javatext

import (
	"fmt"
	"time"

	"duckdb-paimon-go/paimon/types"
)

const millisPerDay = 86_400_000

// AppendDate appends a day since 1970 as 2024-02-29. Like Java, it keeps the last four digits of the year.
func AppendDate(dst []byte, days int64) []byte {
	year, month, day := time.Unix(days*(millisPerDay/1000), 0).UTC().Date()
	dst = append(appendDigits(dst, year, 4), '-')
	dst = append(appendDigits(dst, int(month), 2), '-')
	return appendDigits(dst, day, 2)
}

// AppendTime appends milliseconds since midnight with up to precision digits of fraction. Zeros at its end are
// dropped, but for the first digit: 10:00:00.0.
func AppendTime(dst []byte, millis int64, precision int) []byte {
	if millis < 0 {
		_, millis = types.FloorDivMod(millis, millisPerDay)
	}
	dst = appendClock(dst, millis)
	if precision == 0 {
		return dst
	}
	return appendFraction(dst, millis%1000*1_000_000, 1, precision)
}

// AppendTimestamp appends a wall-clock time as 2024-02-29 10:00:00.000, with precision digits of fraction, or more if
// the value has more. nanos are those within the millisecond.
func AppendTimestamp(dst []byte, millis, nanos int64, precision int) []byte {
	days, ofDay := types.FloorDivMod(millis, millisPerDay)
	dst = appendClock(append(AppendDate(dst, days), ' '), ofDay)
	return appendFraction(dst, ofDay%1000*1_000_000+nanos, precision, 9)
}

// appendISO spells a time as java.time.LocalDateTime does: no seconds if they are zero, and 3, 6 or 9 digits of fraction.
func appendISO(dst []byte, millis, nanos int64) []byte {
	t := time.UnixMilli(millis).Add(time.Duration(nanos)).UTC()
	switch year := t.Year(); {
	case year < 0:
		dst = fmt.Appendf(dst, "-%04d", -year)
	case year > 9999:
		dst = fmt.Appendf(dst, "+%d", year)
	default:
		dst = appendDigits(dst, year, 4)
	}
	dst = t.AppendFormat(dst, "-01-02T15:04")
	switch fraction := t.Nanosecond(); {
	case fraction%1000 != 0:
		return t.AppendFormat(dst, ":05.000000000")
	case fraction%1_000_000 != 0:
		return t.AppendFormat(dst, ":05.000000")
	case fraction != 0:
		return t.AppendFormat(dst, ":05.000")
	case t.Second() != 0:
		return t.AppendFormat(dst, ":05")
	}
	return dst
}

func appendClock(dst []byte, millis int64) []byte {
	seconds := int(millis / 1000)
	dst = append(appendDigits(dst, seconds/3600, 2), ':')
	dst = append(appendDigits(dst, seconds/60%60, 2), ':')
	return appendDigits(dst, seconds%60, 2)
}

// appendFraction appends the significant digits of a fraction of a second, but no fewer than least nor more than most.
func appendFraction(dst []byte, nanos int64, least, most int) []byte {
	start := len(dst) + 1
	dst = appendDigits(append(dst, '.'), int(nanos), 9)
	n := 9
	for n > least && dst[start+n-1] == '0' {
		n--
	}
	if n == 0 {
		return dst[:start-1]
	}
	return dst[:start+min(n, most)]
}

// appendDigits appends the last width digits of n. A negative n gives the characters before '0', as it does in Java.
func appendDigits(dst []byte, n, width int) []byte {
	dst = appendZeros(dst, width)
	for i := range width {
		dst[len(dst)-1-i] += byte(n % 10)
		n /= 10
	}
	return dst
}
