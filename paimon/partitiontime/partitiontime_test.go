package partitiontime_test

import (
	"strings"
	"testing"
	"time"

	"duckdb-paimon-go/paimon/partitiontime"
)

// A value that starts with # is an integer's. Without a time, the values are none that the formatter would spell.
var cases = []struct{ keys, pattern, formatter, values, want string }{
	{"dt", "$dt", "yyyyMMdd", "20260301", "2026-03-01 00:00:00"},
	{"dt", "$dt", "yyyyMMdd", "20260230", ""},
	{"dt", "$dt", "yyyyMMdd", "latest", ""},
	{"dt", "$dt", "dd-MM-yy", "31-12-25", "2025-12-31 00:00:00"},
	{"dt", "$dt", "uuuu'd'DDD", "2024d366", "2024-12-31 00:00:00"},
	{"dt", "$dt", "uuuu'd'DDD", "2025d366", ""},
	{"dt", "$dt", "d MMM y", "7 Feb 2026", "2026-02-07 00:00:00"},
	{"dt", "$dt", "yMMdd", "20260207", "2026-02-07 00:00:00"},
	{"dt,h", "$dt $h:00:00", "yyyyMMdd HH:mm:ss", "20260301,09", "2026-03-01 09:00:00"},
	{"dt,h", "$dt $h:00:00", "yyyyMMdd HH:mm:ss", "20260301,9", ""},
	{"dt,h", "$dt $h:00:00", "yyyyMMdd HH:mm:ss", "#20260301,#9", "2026-03-01 09:00:00"},
	{"dt,h", "$dt $h", "yyyyMMdd H", "20260301,09", ""},
	{"dt,h", "$dt $h", "yyyyMMdd kk", "20260301,24", "2026-03-01 00:00:00"},
	{"d,dm", "$dT$dm", "yyyy-MM-dd'T'HHmm", "2026-03-01,#5", "2026-03-01 00:05:00"},
	{"y,m", "$y-$m-31", "yyyy-MM-dd", "2026,02", "2026-02-28 00:00:00"},
}

func valuesOf(text string) (values []partitiontime.Value) {
	for value := range strings.SplitSeq(text, ",") {
		value, isNumber := strings.CutPrefix(value, "#")
		values = append(values, partitiontime.Value{Text: value, IsNumber: isNumber})
	}
	return values
}

func TestTime(t *testing.T) {
	for _, c := range cases {
		layout, err := partitiontime.New(strings.Split(c.keys, ","), c.pattern, c.formatter)
		if err != nil {
			t.Errorf("%v: %v", c, err)
		} else if got, ok := layout.Time(valuesOf(c.values)); ok != (c.want != "") || ok && got.Format(time.DateTime) != c.want {
			t.Errorf("%v: got %v, %t", c, got, ok)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ keys, pattern, formatter, want string }{
		{"dt", "$day", "yyyyMMdd", "none of the keys"},
		{"region,dt", "$dt", "yyyyMMdd", "lacks $region"},
		{"dt", "$dt", "yyyyMM", "no whole date"},
		{"dt", "$dt", "yyyy-ww", "ww is not supported"},
		{"dt", "$dt", "yyyyMMdd[HH]", "[ is not supported"},
		{"dt", "$dt", "yyyyMMdd'T", "does not end"},
		{"dt,h", "$dt$h", "yyyyMMddHH", "several ways"},
		{"dt,h", "$dt/$h", "yyyyMMdd HH", "do not match"},
		{"dt,m", "$dt 00:$m", "yyyyMMdd HH:mm", "leave out a unit"},
	} {
		if _, err := partitiontime.New(strings.Split(c.keys, ","), c.pattern, c.formatter); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v: got %v", c, err)
		}
	}
}

func FuzzLayout(f *testing.F) {
	for _, c := range cases {
		f.Add(c.keys, c.pattern, c.formatter, c.values)
	}
	f.Fuzz(func(_ *testing.T, keys, pattern, formatter, values string) {
		names, given := strings.Split(keys, ","), valuesOf(values)
		if layout, err := partitiontime.New(names, pattern, formatter); err == nil && len(given) == len(names) {
			layout.Time(given)
		}
	})
}
