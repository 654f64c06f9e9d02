package zone_test

import (
	"errors"
	"testing"
	"time"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/zone"
)

const hour = 3600

func TestLoad(t *testing.T) {
	july := time.Date(2024, 7, 1, 0, 0, 0, 0, time.UTC)
	for name, want := range map[string]int{
		"UTC": 0, "GMT": 0, "UT": 0, "Z": 0, "Etc/UTC": 0, "GMT+0": 0, "-00:00": 0,
		"Asia/Shanghai": 8 * hour, "PRC": 8 * hour, "CTT": 8 * hour, "GMT+08:00": 8 * hour, "+08:00": 8 * hour, "UTC+8": 8 * hour,
		"GMT+530": 5*hour + 1800, "-0330": -3*hour - 1800, "+01:02:03": hour + 123, "+010203": hour + 123,
		"Etc/GMT+8": -8 * hour, "PST": -7 * hour, "CST": -5 * hour, "EST": -5 * hour, "IST": 5*hour + 1800,
	} {
		location, err := zone.Load(name)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if _, got := july.In(location).Zone(); got != want {
			t.Errorf("%s is %d s ahead of UTC, want %d", name, got, want)
		}
	}
	for _, name := range []string{"", "Local", "Mars/Olympus", "../UTC", "+", "+24", "+08:60", "+8:0", "+-8", "+08:", "GMT8", "+1234567"} {
		if _, err := zone.Load(name); !errors.Is(err, fault.ErrInvalid) {
			t.Errorf("%q: got %v, want a refusal", name, err)
		}
	}
}

func TestOffsetsBefore1900AreThePresentStandardOnes(t *testing.T) {
	for name, want := range map[string]int64{
		"Asia/Shanghai": 8 * hour, "America/Los_Angeles": -8 * hour, "Australia/Sydney": 10 * hour, "Europe/Dublin": 0,
	} {
		location, err := zone.Load(name)
		if err != nil {
			t.Fatal(err)
		}
		if got := zone.OffsetsOf(location).At(time.Date(1899, 12, 31, 23, 59, 59, 0, time.UTC).Unix()); got != want {
			t.Errorf("%s: got %d, want %d", name, got, want)
		}
	}
}

func TestOffsetsFrom1900OnFollowTheZonesHistory(t *testing.T) {
	first, last := time.Date(1900, 1, 1, 0, 0, 0, 0, time.UTC).Unix(), time.Date(2060, 1, 1, 0, 0, 0, 0, time.UTC).Unix()
	for _, name := range []string{"Asia/Shanghai", "America/Los_Angeles", "America/Ciudad_Juarez", "Australia/Lord_Howe", "+03:00"} {
		location, err := zone.Load(name)
		if err != nil {
			t.Fatal(err)
		}
		offsets := zone.OffsetsOf(location)
		for passed := int64(0); passed < last-first; passed += 100_003 {
			at := first + passed
			if _, want := time.Unix(at, 0).In(location).Zone(); offsets.At(at) != int64(want) {
				t.Fatalf("%s at %d: got %d, want %d", name, at, offsets.At(at), want)
			}
		}
	}
}

func TestMergedRegionsShareTheirHistory(t *testing.T) {
	// Java gives Amsterdam the clocks of Brussels, which were on Greenwich time; its own were 19 minutes ahead.
	location, err := zone.Load("Europe/Amsterdam")
	if err != nil {
		t.Fatal(err)
	}
	if got := zone.OffsetsOf(location).At(time.Date(1930, 1, 1, 0, 0, 0, 0, time.UTC).Unix()); got != 0 {
		t.Errorf("got %d, want 0", got)
	}
}
