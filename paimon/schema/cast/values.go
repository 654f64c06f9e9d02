package cast

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"duckdb-paimon-go/paimon/types"
)

// The casts of single values, for file formats whose conversions share them.

// Rescale returns the digits of a decimal at the scale of to, rounded half away from zero, and whether they fit.
func Rescale(digits decimal128.Num, scale int, to *types.Type) (_ decimal128.Num, fits bool) {
	return decimalNumber(digits, scale).round(to)
}

// ParseDecimal returns the digits of what java.math.BigDecimal reads in text, and false if it fails or they do not fit.
func ParseDecimal(text string, to *types.Type) (decimal128.Num, bool) {
	if n, ok := parseNumber(text); ok {
		return n.round(to)
	}
	return decimal128.Num{}, false
}

// ParseValue casts text to a DECIMAL, DATE, TIME or timestamp. It returns false if text does not parse, and NULL for a
// decimal that does not fit.
func ParseValue(text string, to *types.Type, zone *time.Location) (types.Value, bool) {
	switch to.Kind {
	case types.Decimal:
		n, ok := parseNumber(text)
		if !ok {
			return types.Value{}, false
		} else if digits, fits := n.round(to); fits {
			return types.DecimalValue(digits), true
		}
		return types.Value{}, true
	case types.Date:
		days, ok := parseDate(text)
		return types.IntValue(int64(days)), ok
	case types.Time:
		millis, ok := parseTime(text)
		return types.IntValue(int64(millis)), ok
	}
	m, ok := parseTimestamp(text, to, zone)
	return m.value(), ok
}

// Instant returns when a zone's clocks show a timestamp.
func Instant(wall types.Value, zone *time.Location) types.Value {
	millis, nanos := wall.Timestamp()
	return instant(moment{millis, nanos}, zone).value()
}
