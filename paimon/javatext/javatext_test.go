package javatext_test

import (
	"math"
	"strconv"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"pgregory.net/rapid"

	"duckdb-paimon-go/paimon/javatext"
	"duckdb-paimon-go/paimon/types"
)

// Each text is what Java 17 prints for the float that it parses to.
func TestFloatsAreSpelledAsByJava(t *testing.T) {
	for bits, texts := range map[int][]string{
		32: {"0.1", "1.0E10", "2.14748365E9", "9.6714065E24", "7.7361115E25", "1.0E-43", "1.4E-45", "3.4028235E38"},
		64: {
			"0.0", "-0.0", "NaN", "-Infinity", "1.0", "0.5", "0.001", "-9.9E-4", "9999999.5", "1.0E7", "1.2345E10", "4.9E-324",
			"1.0E-323", "1.9999999999999998E23", "1.9823311597623043E25", "9.223372036854776E18", "1.7976931348623157E308",
		},
	} {
		for _, want := range texts {
			v, _ := strconv.ParseFloat(want, bits)
			if got := string(javatext.AppendFloat(nil, v, bits)); got != want {
				t.Errorf("%d bits: got %s, want %s", bits, got, want)
			}
		}
	}
}

func TestSpellingIdentifiesTheDouble(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := math.Float64frombits(rapid.Uint64().Draw(t, "bits"))
		text := string(javatext.AppendFloat(nil, v, 64))
		if back, err := strconv.ParseFloat(text, 64); err != nil || types.FloatValue(back) != types.FloatValue(v) {
			t.Fatalf("%v is spelled %s", v, text)
		}
	})
}

func TestCastAndInternalSpellings(t *testing.T) {
	const tenOClock = 1704103200000 // on 2024-01-01
	for _, c := range []struct {
		sql            string
		v              types.Value
		cast, internal string
	}{
		{"BOOLEAN", types.BoolValue(true), "true", "true"},
		{"DECIMAL(9, 3)", types.DecimalValue(decimal128.FromI64(-50)), "-0.050", "-0.050"},
		{"DECIMAL(30, 2)", types.DecimalValue(decimal128.New(1, 0)), "184467440737095516.16", "184467440737095516.16"},
		{"DATE", types.IntValue(19723), "2024-01-01", "19723"},
		{"TIME(0)", types.IntValue(36_000_000), "10:00:00", "36000000"},
		{"TIME(3)", types.IntValue(36_000_000), "10:00:00.0", "36000000"},
		{"TIME(2)", types.IntValue(105), "00:00:00.10", "105"},
		{"TIMESTAMP(0)", types.TimestampValue(tenOClock, 0), "2024-01-01 10:00:00", "2024-01-01T10:00"},
		{"TIMESTAMP(3)", types.TimestampValue(tenOClock+1000, 0), "2024-01-01 10:00:01.000", "2024-01-01T10:00:01"},
		{"TIMESTAMP(5)", types.TimestampValue(-1, 10_000), "1969-12-31 23:59:59.99901", "1969-12-31T23:59:59.999010"},
		{"TIMESTAMP(1) WITH LOCAL TIME ZONE", types.TimestampValue(tenOClock+500, 0), "2024-01-01 19:00:00.5", "2024-01-01T10:00:00.500"},
	} {
		typ, err := types.Parse(c.sql)
		if err != nil {
			t.Fatal(err)
		}
		cast, internal := javatext.Append(nil, typ, c.v, time.FixedZone("", 9*3600)), javatext.AppendInternal(nil, typ, c.v)
		if string(cast) != c.cast || string(internal) != c.internal {
			t.Errorf("%s: got %s and %s, want %s and %s", c.sql, cast, internal, c.cast, c.internal)
		}
	}
}

func TestMalformedUTF8IsReplacedAsByJava(t *testing.T) {
	for data, want := range map[string]string{
		"é\uFFFD": "é\uFFFD", "\xFF\xFEa": "\uFFFD\uFFFDa", "\xE6\x97a": "\uFFFDa", "a\xF0\x9F\xA6": "a\uFFFD",
		"\xED\xA0\x80\x80": "\uFFFD\uFFFD", "\xE0\x80\x80": "\uFFFD\uFFFD\uFFFD",
	} {
		if got := string(javatext.AppendUTF8(nil, []byte(data))); got != want {
			t.Errorf("%q: got %q, want %q", data, got, want)
		}
	}
}
