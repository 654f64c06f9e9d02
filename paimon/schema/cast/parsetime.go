package cast

import (
	"strconv"
	"strings"
	"time"

	"duckdb-paimon-go/paimon/types"
)

// isEpochNumber reports whether text is to be taken as the stored number of a date, time or timestamp.
func isEpochNumber(text string) bool { return isDigits(strings.TrimPrefix(text, "-")) }

// splitNumbers reads up to len(out) unsigned numbers between separators, and leaves the rest of out as it is.
func splitNumbers(text, separator string, out []int32) bool {
	for i := range out {
		field, rest, more := strings.Cut(text, separator)
		field = trim(field)
		v, err := strconv.ParseInt(field, 10, 32)
		if err != nil || !isDigits(field) {
			return false
		}
		if out[i], text = int32(v), rest; !more {
			return true
		}
	}
	return false
}

// parseDate reads year[-month[-day]], and ignores whatever follows a space.
func parseDate(text string) (int32, bool) {
	if isEpochNumber(text) {
		return parseInteger[int32](text)
	}
	if at := strings.IndexByte(text, ' '); at > 0 {
		text = text[:at]
	}
	ymd := [3]int32{0, 1, 1}
	if !splitNumbers(text, "-", ymd[:]) {
		return 0, false
	}
	t := time.Date(int(ymd[0]), time.Month(ymd[1]), int(ymd[2]), 0, 0, 0, 0, time.UTC)
	year, month, day := t.Date()
	return int32(t.UnixMilli() / millisPerDay), year <= 9999 && ymd == [3]int32{int32(year), int32(month), int32(day)}
}

// parseTime reads hour[:minute[:second[.fraction]]] and an offset, which Java adds. It checks no range.
func parseTime(text string) (int32, bool) {
	if isEpochNumber(text) {
		return parseInteger[int32](text)
	}
	sign := int32(-1)
	clock, offset, zoned := strings.Cut(text, "-")
	if !zoned {
		sign = 1
		clock, offset, zoned = strings.Cut(text, "+")
	}
	clock, fraction, pointed := strings.Cut(clock, ".")
	var hms, shift [3]int32
	if !splitNumbers(clock, ":", hms[:]) || pointed && strings.Count(clock, ":") != 2 ||
		zoned && !splitNumbers(offset, ":", shift[:2]) {
		return 0, false
	}
	minutes := (hms[0]+sign*shift[0])*60 + hms[1] + sign*shift[1]
	return (minutes*60+hms[2])*1000 + roundedMillis(trim(fraction)), true
}

// roundedMillis reads a fraction of a second, in which anything but a digit counts as zero.
func roundedMillis(fraction string) int32 {
	var millis, weight int32 = 0, 100
	for _, c := range fraction {
		switch {
		case weight == 0 && c >= '5':
			return millis + 1
		case weight == 0:
			return millis
		case '0' <= c && c <= '9':
			millis += weight * (c - '0')
		}
		weight /= 10
	}
	return millis
}

func parseTimestamp(text string, to *types.Type, zone *time.Location) (moment, bool) {
	if to.Kind == types.Timestamp && isEpochNumber(text) {
		return parseEpoch(text, to.Precision)
	}
	m, ok := parseWallClock(text)
	if m = m.truncate(to.Precision); to.Kind == types.TimestampLTZ {
		m = instant(m, zone)
	}
	return m, ok
}

// parseEpoch reads seconds, milliseconds, microseconds or nanoseconds, as the precision says.
func parseEpoch(text string, precision int) (moment, bool) {
	n, ok := parseInteger[int64](text)
	switch precision {
	case 0:
		return moment{millis: n * 1000}, ok
	case 3, 6, 9:
		millis, rest := types.FloorDivMod(n, int64(pow10(precision-3)))
		return moment{millis, rest * int64(pow10(9-precision))}, ok
	}
	return moment{}, false
}

// parseWallClock reads a date, and after a space or a T the time. Only after a T may the seconds be left out.
// As in java.time, a day up to 31 that the month lacks is its last, and 24:00:00 is the next midnight.
func parseWallClock(text string) (moment, bool) {
	s := scanner{rest: text, ok: true}
	var year int
	if s.skip('+') {
		year = s.number(5, 9, 999_999_999)
	} else {
		year = s.number(4, 4, 9999)
	}
	month, day := s.after('-', 12), s.after('-', 31)
	var hour, minute, second, nanos int
	if spaced := s.skip(' '); spaced || s.skip('T') {
		hour, minute = s.number(1, 2, 24), s.after(':', 59)
		if spaced || s.rest != "" {
			second, nanos = s.after(':', 59), s.fraction()
		}
	}
	if !s.ok || s.rest != "" || year == 0 || month == 0 || day == 0 || hour == 24 && minute+second+nanos > 0 {
		return moment{}, false
	}
	day = min(day, time.Date(year, time.Month(month+1), 0, 0, 0, 0, 0, time.UTC).Day())
	t := time.Date(year, time.Month(month), day, hour, minute, second, nanos, time.UTC)
	return moment{t.UnixMilli(), int64(nanos % nanosPerMilli)}, true
}

// scanner reads the fields of a timestamp, and remembers failure.
type scanner struct {
	rest string
	ok   bool
}

func (s *scanner) skip(c byte) bool {
	found := s.rest != "" && s.rest[0] == c
	if found {
		s.rest = s.rest[1:]
	}
	return found
}

func (s *scanner) number(fewest, most, largest int) int {
	n, v := min(leadingDigits(s.rest), most), 0
	for _, c := range []byte(s.rest[:n]) {
		v = v*10 + int(c-'0')
	}
	s.rest, s.ok = s.rest[n:], s.ok && n >= fewest && v <= largest
	return v
}

// after reads a separator and a number of one or two digits.
func (s *scanner) after(separator byte, largest int) int {
	s.ok = s.skip(separator) && s.ok
	return s.number(1, 2, largest)
}

// fraction reads a point and its digits, if they are there, as nanoseconds.
func (s *scanner) fraction() int {
	if !s.skip('.') {
		return 0
	}
	digits := min(leadingDigits(s.rest), 9)
	return s.number(0, 9, 999_999_999) * int(pow10(9-digits))
}
