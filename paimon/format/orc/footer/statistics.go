package footer

import (
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"duckdb-paimon-go/paimon/types"
)

// Statistics is the unparsed statistics of one column over some rows. It is empty if there are none.
type Statistics []byte

func appendStatistics(columns []Statistics, s Statistics) []Statistics {
	if len(columns) == maxColumns {
		return columns
	}
	return append(columns, s)
}

// ParseStripeStatistics returns the statistics of each stripe of f, by column, or nil if they are not all there
// or are too many to keep.
func ParseStripeStatistics(data []byte, f *Footer) ([][]Statistics, error) {
	const most = 1 << 22
	if len(f.Stripes)*len(f.Types) > most {
		return nil, nil
	}
	var stripes [][]Statistics
	m := message{rest: data}
	for m.next() && len(stripes) <= len(f.Stripes) {
		if m.field != 1 {
			continue
		}
		var columns []Statistics
		stripe := message{rest: m.bytes}
		for stripe.next() && len(columns) < len(f.Types) {
			if stripe.field == 1 {
				columns = append(columns, stripe.bytes)
			}
		}
		m.check(stripe.err)
		stripes = append(stripes, columns)
	}
	if m.err != nil || len(stripes) != len(f.Stripes) {
		return nil, m.err
	}
	return stripes, nil
}

// Summary is what a writer claims in Statistics.
type Summary struct {
	Values  int64 // that are not NULL, or -1
	HasNull bool
	// Min and Max are NULL where unknown. Those of decimals are text, and those of timestamps are integers: whole
	// milliseconds since 1970 on the writer's wall clock, or in UTC for an instant.
	Min, Max types.Value
}

// Summarize parses the statistics of a column of the given kind. Malformed ones claim nothing.
func (s Statistics) Summarize(kind Kind) Summary {
	summary := Summary{Values: -1}
	var typed []byte
	m := message{rest: s}
	for m.next() {
		switch m.field {
		case 1:
			summary.Values = m.size()
		case 10:
			summary.HasNull = m.number != 0
		case typedField(kind):
			typed = m.bytes
		}
	}
	if m.err != nil || summary.parseBounds(kind, typed) != nil {
		return Summary{Values: -1}
	}
	return summary
}

func typedField(kind Kind) protowire.Number {
	switch kind {
	case Byte, Short, Int, Long:
		return 2
	case Float, Double:
		return 3
	case String, Varchar, Char:
		return 4
	case Boolean:
		return 5
	case Decimal:
		return 6
	case Date:
		return 7
	case Timestamp, Instant:
		return 9
	default:
		return 0
	}
}

func (s *Summary) parseBounds(kind Kind, data []byte) error {
	// The two bounds are fields 1 and 2, but for those of timestamps and of strings that were cut short.
	var fields [6]types.Value
	m := message{rest: data}
	for m.next() {
		switch {
		case int(m.field) >= len(fields):
		case kind == Boolean:
			if trues := m.appendNumbers(nil, 2); len(trues) == 1 && s.Values >= 0 {
				fields[1], fields[2] = types.BoolValue(trues[0] == uint64(s.Values)), types.BoolValue(trues[0] > 0)
			}
		case kind == Float || kind == Double:
			fields[m.field] = types.FloatValue(math.Float64frombits(m.number))
		case kind == Decimal || typedField(kind) == typedField(String):
			fields[m.field] = types.BytesValue(string(m.bytes))
		default:
			fields[m.field] = types.IntValue(protowire.DecodeZigZag(m.number))
		}
	}
	s.Min, s.Max = fields[1], fields[2]
	switch kind {
	case Float, Double:
		// A stride that starts with NaN has NaN bounds, and is then left out of its stripe's. The sum betrays it.
		if sum := fields[3]; sum.IsNull() || sum.IsNaN() {
			s.Min, s.Max = types.Value{}, types.Value{}
		}
	case Timestamp, Instant:
		s.Min, s.Max = fields[3], fields[4]
	case String, Varchar, Char:
		if s.Min.IsNull() {
			s.Min = fields[4]
		}
		if s.Max.IsNull() {
			s.Max = fields[5]
		}
	}
	return m.err
}
