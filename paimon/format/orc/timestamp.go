package orc

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/format/orc/footer"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/paimon/zone"
)

// wantsWallClock reports whether Java reads a column as the time on a clock, and not as an instant. Under the legacy
// option it does so for timestamps with local time zone too, and then takes that time for UTC. A conversion
// to another type starts from the instant.
func (f *file) wantsWallClock(n *node) bool {
	return n.wanted.Kind == types.Timestamp || f.options.LegacyLocalZone && n.convert == nil
}

// clock turns stored seconds into those of the result.
type clock struct {
	epoch  int64         // 2015 on the writer's clock, from which seconds are counted
	toWall *zone.Offsets // or nil
	toUTC  *zone.Offsets // or nil; undoes toWall in another zone
}

func (r *columnReader) newClock() (c clock, err error) {
	f, named := r.cursor.scan.file, r.cursor.layout.Zone
	const year = 2015
	isInstant, wantsWallClock := r.stored.Kind == footer.Instant, f.wantsWallClock(r.node)
	writer, reader := time.UTC, time.UTC
	switch {
	case !isInstant && named != "":
		writer, err = f.loadZone(named)
	case !isInstant:
		writer, err = f.processZone(named)
	}
	if err == nil && isInstant == wantsWallClock {
		reader, err = f.processZone(named)
	}
	if err != nil {
		return c, fmt.Errorf("cannot read column %s of %s: %w", r.name, f.in.Path(), err)
	}
	c.epoch = time.Date(year, 1, 1, 0, 0, 0, 0, writer).Unix()
	switch {
	case isInstant && wantsWallClock:
		c.toWall = zone.OffsetsOf(reader)
	case wantsWallClock:
		c.toWall = zone.OffsetsOf(writer)
	case !isInstant:
		c.toWall, c.toUTC = zone.OffsetsOf(writer), zone.OffsetsOf(reader)
	}
	return c, nil
}

// processZone returns the zone in which Java must run to read back what was written to a stripe that names this one, or none.
func (f *file) processZone(named string) (*time.Location, error) {
	switch {
	case f.options.Zone != nil:
		return f.options.Zone, nil
	case !f.ByJava: // only Java Paimon shifts instants; PyPaimon, for one, stores them as they are
		return time.UTC, nil
	case named != "":
		return f.loadZone(named)
	}
	return f.options.TableZone()
}

func (f *file) loadZone(name string) (*time.Location, error) {
	location, err := zone.Load(name)
	if err != nil {
		return nil, fault.Unsupported("it was written in the unknown time zone %q", name)
	}
	return location, nil
}

// timestamps decodes seconds and nanoseconds. The lowest three bits of the latter, unless 0, are one less than the
// number of zeros to append to the other bits.
func (r *columnReader) timestamps() (decoder, error) {
	c, err := r.newClock()
	if err != nil {
		return nil, err
	}
	secondsIn := trackInts[int64](r, footer.DataStream, true)
	nanosIn := trackInts[int64](r, footer.SecondaryStream, false)
	return func(b *builder, s slots) (arrow.ArrayData, error) {
		buffer, values := allocate[int64](b, s.n)
		nanos := temporary[int64](b, s.values)
		if err := secondsIn.Read(values[:s.values], s.spans); err != nil {
			return nil, err
		}
		if err := nanosIn.Read(nanos, s.spans); err != nil {
			return nil, err
		}
		switch err := c.combine(values[:s.values], nanos, r.wanted); {
		case errors.Is(err, fault.ErrUnsupported):
			return nil, r.cursor.scan.unsupported("column %s: %v", r.name, err)
		case err != nil:
			return nil, r.cursor.scan.corrupt("column %s: %v", r.name, err)
		}
		spread(values, s)
		return b.data(r.arrow, s, nil, buffer), nil
	}, nil
}

var nanoFactors = [8]int64{1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// combine replaces stored seconds by microseconds or nanoseconds since 1970.
func (c *clock) combine(values, storedNanos []int64, t *types.Type) (err error) {
	const (
		mostSeconds = math.MaxInt64 / 2000 // Java counts milliseconds
		safeSeconds = 9e9                  // fit 64 bits in any unit
	)
	unit := column.UnitOf(t.Arrow())
	for i, stored := range storedNanos {
		// Some writers give the time before 1970 negative nanoseconds.
		seconds, nanos := values[i], int64(int32(stored>>3))*nanoFactors[stored&7]
		if nanos <= -1e9 || nanos >= 1e9 || seconds < -mostSeconds || seconds > mostSeconds {
			return errors.New("it has an impossible timestamp")
		}
		// Writers divide milliseconds by 1000 towards zero, where they should round down.
		if seconds += c.epoch; seconds < 0 && nanos >= 1e6 {
			seconds--
		} else if nanos < 0 {
			seconds, nanos = seconds-1, nanos+1e9
		}
		if instant := seconds; c.toWall != nil {
			if seconds += c.toWall.At(instant); c.toUTC != nil {
				seconds -= c.toUTC.At(seconds - c.toUTC.At(instant))
			}
		}
		switch {
		case seconds < -safeSeconds || seconds > safeSeconds:
			if values[i], err = column.TicksOf(t, types.TimestampValue(seconds*1000+nanos/1e6, nanos%1e6)); err != nil {
				return err
			}
		case unit == arrow.Nanosecond:
			values[i] = seconds*1e9 + nanos
		default:
			values[i] = seconds*1e6 + nanos/1000
		}
	}
	return nil
}
