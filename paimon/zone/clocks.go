package zone

import (
	"fmt"
	"slices"
	"time"

	"duckdb-paimon-go/paimon/fault"
)

// A commit follows its newest file at once, give or take the clocks of two machines. The window is as wide as the least
// step between two zones, so it holds exactly one offset.
const (
	step      = 15 * time.Minute
	mostEarly = 5 * time.Minute
)

// Reading compares a writer's clock with UTC.
type Reading struct {
	Committed time.Time
	// Created is what the writer's clock showed when it finished the commit's newest file, taken as UTC.
	Created time.Time
}

// offset returns how far the clock was ahead of UTC. A commit that took long makes it seem less.
func (r Reading) offset() time.Duration {
	return (r.Created.Sub(r.Committed) + step/2 - mostEarly).Round(step)
}

// lag returns how far the clock seems to have been behind those of a zone.
func (r Reading) lag(zone *time.Location) time.Duration {
	_, seconds := r.Committed.In(zone).Zone()
	return time.Duration(seconds)*time.Second - r.offset()
}

// Readings are those of some commits to one table.
type Readings []Reading

// bearOut reports whether the commits were made in a zone. One that seems a step behind may only have been slow.
func (all Readings) bearOut(zone *time.Location) (some bool) {
	for _, r := range all {
		switch r.lag(zone) {
		case 0:
			some = true
		case step:
		default:
			return false
		}
	}
	return some
}

// Zone returns the session's zone, which may be nil, or UTC: the one that the readings bear out. It fails if they bear out
// neither, or both while these differ at another time of the year.
func (all Readings) Zone(session *time.Location) (*time.Location, error) {
	inSession, inUTC := session != nil && all.bearOut(session), all.bearOut(time.UTC)
	var seen string
	switch {
	case inSession && !inUTC:
		return session, nil
	case inSession && leavesUTC(session, all[0].Committed.Year()):
		seen = fmt.Sprintf("their clocks were at UTC+00:00, which fits both UTC and DuckDB's TimeZone, %s", session)
	case inUTC:
		return time.UTC, nil
	case len(all) == 0:
		seen = "no commit that is left shows their clocks"
	case len(all.offsets()) > 1:
		seen = "their clocks were at " + spell(all.offsets()) + " in different commits"
	default:
		seen = "their clocks were at " + spell(all.offsets()) + ", which is neither DuckDB's TimeZone nor UTC"
	}
	return nil, fault.Invalid("it depends on the time zone of the table's writers, and %s; name that zone with local_time_zone", seen)
}

// Check fails if there are readings, and none of them can have been made in a zone.
func (all Readings) Check(zone *time.Location) error {
	if len(all) == 0 || slices.ContainsFunc(all, func(r Reading) bool { return r.lag(zone) == 0 || r.lag(zone) == step }) {
		return nil
	}
	return fault.Invalid("it depends on the time zone of the table's writers, and their clocks were at %s, which does not fit "+
		"local_time_zone '%s'", spell(all.offsets()), zone)
}

// Clock returns a zone in which the writers' clocks showed the right time at these commits, or nil if there is none.
// Unlike that of Zone, it may be wrong about other times.
func (all Readings) Clock(session *time.Location) *time.Location {
	if session != nil && all.bearOut(session) {
		return session
	}
	if len(all) > 0 {
		offset := all.offsets()[0]
		if fixed := time.FixedZone(spell([]time.Duration{offset}), int(offset/time.Second)); all.bearOut(fixed) {
			return fixed
		}
	}
	return nil
}

// Foremost returns the highest offset from UTC that was read, or 0. A slow commit can only make one seem lower.
func (all Readings) Foremost() time.Duration {
	if len(all) == 0 {
		return 0
	}
	return all.offsets()[0]
}

// offsets returns each offset once, the highest first.
func (all Readings) offsets() []time.Duration {
	offsets := make([]time.Duration, len(all))
	for i, r := range all {
		offsets[i] = r.offset()
	}
	slices.Sort(offsets)
	slices.Reverse(offsets)
	return slices.Compact(offsets)
}

func spell(offsets []time.Duration) string {
	names := make([]string, len(offsets))
	for i, offset := range offsets {
		sign, minutes := "+", int(offset.Abs().Minutes())
		if offset < 0 {
			sign = "-"
		}
		names[i] = fmt.Sprintf("UTC%s%02d:%02d", sign, minutes/60, minutes%60)
	}
	return fault.Some(names)
}

func leavesUTC(zone *time.Location, year int) bool {
	for month := time.January; month <= time.December; month++ {
		if _, seconds := time.Date(year, month, 1, 0, 0, 0, 0, zone).Zone(); seconds != 0 {
			return true
		}
	}
	return false
}
