package zone_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"duckdb-paimon-go/paimon/zone"
)

// readings takes, for each commit, its month and how far its newest file's creation time is ahead, as in "1:7h59m".
func readings(t *testing.T, text string) (all zone.Readings) {
	t.Helper()
	for commit := range strings.FieldsSeq(text) {
		var month int
		var ahead string
		_, err := fmt.Sscanf(commit, "%d:%s", &month, &ahead)
		d, parseErr := time.ParseDuration(ahead)
		if err != nil || parseErr != nil {
			t.Fatal(commit, err, parseErr)
		}
		at := time.Date(2026, time.Month(month), 15, 12, 0, 0, 0, time.UTC)
		all = append(all, zone.Reading{Committed: at, Created: at.Add(d)})
	}
	return all
}

func TestReadingsBearOutAZone(t *testing.T) {
	for _, c := range []struct{ commits, session, zone, clock string }{
		{"1:-1s", "", "UTC", "UTC+00:00"},
		{"1:-1s", "Asia/Tokyo", "UTC", "UTC+00:00"},
		{"1:-9m 2:4m", "Africa/Abidjan", "UTC", "Africa/Abidjan"},
		{"1:7h59m", "Asia/Shanghai", "Asia/Shanghai", "Asia/Shanghai"},
		{"1:7h59m 2:7h40m", "Asia/Shanghai", "Asia/Shanghai", "Asia/Shanghai"},
		{"1:-8h 7:-7h", "America/Los_Angeles", "America/Los_Angeles", "America/Los_Angeles"},
		{"1:0s 7:1h", "Europe/London", "Europe/London", "Europe/London"},
		{"1:0s 7:0s", "Europe/London", "UTC", "UTC+00:00"},

		{"1:0s", "Europe/London", "fits both UTC and DuckDB's TimeZone, Europe/London", "Europe/London"},
		{"1:7h59m", "UTC", "at UTC+08:00, which is neither", "UTC+08:00"},
		{"1:-3h31m", "", "at UTC-03:30, which", "UTC-03:30"},
		{"1:5h30m", "Asia/Kathmandu", "at UTC+05:30, which", "UTC+05:30"},
		{"1:5h45m", "Asia/Kolkata", "at UTC+05:45, which", "UTC+05:45"},
		{"1:8h 2:0s", "Asia/Shanghai", "at UTC+08:00, UTC+00:00 in different commits", "none"},
		{"1:-8h 7:-8h", "America/Los_Angeles", "at UTC-08:00, which", "UTC-08:00"},
		{"", "Asia/Shanghai", "no commit", "none"},
	} {
		all := readings(t, c.commits)
		session, _ := zone.Load(c.session)
		if got, err := all.Zone(session); err == nil && got.String() != c.zone {
			t.Errorf("%v: the zone is %v", c, got)
		} else if err != nil && (!strings.Contains(c.zone, " ") || !strings.Contains(err.Error(), c.zone)) {
			t.Errorf("%v: %v", c, err)
		}
		if got := all.Clock(session); got == nil && c.clock != "none" || got != nil && got.String() != c.clock {
			t.Errorf("%v: the clock is %v", c, got)
		}
	}
}
