package zone

import (
	"math"
	"time"
)

// Java's java.util.TimeZone knows no history before 1900-01-01T00:00:00Z.
const historyStart = -2208988800

// Offsets gives a zone's offsets as java.util.TimeZone does, and quickly for instants that lie close together.
// It is for one goroutine at a time.
type Offsets struct {
	location   *time.Location
	start, end int64 // the instants for which offset holds
	offset     int64
}

// OffsetsOf returns the offsets of a zone.
func OffsetsOf(location *time.Location) *Offsets {
	if location == time.UTC {
		return &Offsets{location: location, start: math.MinInt64, end: math.MaxInt64}
	}
	return &Offsets{location: location}
}

// At returns how many seconds the zone's clocks are ahead of UTC at so many seconds since 1970.
// Before 1900 that is the zone's present standard offset, where package time would give local mean time.
func (o *Offsets) At(seconds int64) int64 {
	if seconds < o.start || seconds >= o.end {
		o.find(seconds)
	}
	return o.offset
}

func (o *Offsets) find(seconds int64) {
	if seconds < historyStart {
		const winter, summer = 4102444800, 4118083200 // January and July of 2100, past every announced change
		o.start, o.end, o.offset = math.MinInt64, historyStart, min(o.lookUp(winter), o.lookUp(summer))
		return
	}
	o.start, o.end, o.offset = historyStart, math.MaxInt64, o.lookUp(seconds)
	start, end := time.Unix(seconds, 0).In(o.location).ZoneBounds()
	if !start.IsZero() {
		o.start = max(start.Unix(), historyStart)
	}
	if !end.IsZero() {
		o.end = end.Unix()
	}
	// In the year in which a zone took up its present rule, ZoneBounds extends that rule too far back.
	if o.lookUp(o.start) != o.offset {
		o.start = seconds
	}
}

func (o *Offsets) lookUp(seconds int64) int64 {
	_, offset := time.Unix(seconds, 0).In(o.location).Zone()
	return int64(offset)
}
