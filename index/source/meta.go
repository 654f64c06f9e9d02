// Package source says what an index file was built from, and whether that still describes the table.
//
// A primary-key payload lists the data files whose rows it numbers (Decode). A data-evolution entry names the snapshot
// that was indexed, or else the table's history shows it; later updates and schema changes can leave that behind (Stale).
package source

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"duckdb-paimon-go/paimon/binio"
	"duckdb-paimon-go/paimon/javatext"
)

// Meta is the source of a primary-key payload. Its ordinals count the rows of Files, in order.
type Meta struct {
	Level int
	Files []File
}

// File is a data file as a payload lists it.
type File struct {
	Name string
	Rows int64
}

// Rows returns the number of ordinals. Decode has checked that it does not overflow.
func (m Meta) Rows() int64 {
	var n int64
	for _, f := range m.Files {
		n += f.Rows
	}
	return n
}

var errCutShort = errors.New("the source metadata is cut short")

// Decode reads the _SOURCE_META of a primary-key payload. Its errors name no file; the caller knows which it is.
//
//	i32be version 1 | i32be level | i32be file count
//	per file: u16be length | name in Java's modified UTF-8 | i64be rows
func Decode(meta []byte) (Meta, error) {
	const leastFileSize = 10
	c := binio.Cursor{Rest: meta}
	version, level, count := c.BigEndian(4), c.BigEndian(4), c.BigEndian(4)
	switch {
	case c.Err != nil:
		return Meta{}, errCutShort
	case version != 1:
		return Meta{}, fmt.Errorf("the source metadata has version %d; only 1 is known", version)
	case level <= 0:
		return Meta{}, fmt.Errorf("the source metadata is of level %d", level)
	case count <= 0 || int(count) > len(c.Rest)/leastFileSize:
		return Meta{}, fmt.Errorf("the source metadata lists %d files in %d bytes", count, len(c.Rest))
	}
	m := Meta{Level: int(level), Files: make([]File, count)}
	var total int64
	for i := range m.Files {
		spelled, rows := c.Take(int64(uint16(c.BigEndian(2)))), c.BigEndian(8)
		if c.Err != nil {
			return Meta{}, errCutShort
		}
		name, ok := javatext.FromModifiedUTF8(spelled)
		if !ok {
			return Meta{}, fmt.Errorf("the source metadata has the malformed name %q", spelled)
		}
		if rows < 0 || rows > math.MaxInt64-total {
			return Meta{}, fmt.Errorf("the source metadata gives %s %d rows", name, rows)
		}
		m.Files[i], total = File{name, rows}, total+rows
	}
	if len(c.Rest) > 0 {
		return Meta{}, fmt.Errorf("the source metadata has %d trailing bytes", len(c.Rest))
	}
	return m, nil
}

// unknown stands for an id that the metadata does not give.
const unknown = -1

// build is when a data-evolution index was made.
type build struct{ snapshot, schema int64 }

// decodeBuild reads the _SOURCE_META of a data-evolution entry, which Java 2.0 and PyPaimon leave out.
//
//	"DEIX" | i32be version 1 or 2 | i64be snapshot id | in version 2: i64be schema id
func decodeBuild(meta []byte) (build, error) {
	if len(meta) == 0 {
		return build{unknown, unknown}, nil
	}
	if len(meta) < 16 || string(meta[:4]) != "DEIX" {
		return build{}, errors.New("its source metadata is not that of a data-evolution index")
	}
	be := binary.BigEndian
	version, b := be.Uint32(meta[4:]), build{int64(be.Uint64(meta[8:])), unknown}
	switch {
	case version == 1 && len(meta) == 16:
	case version == 2 && len(meta) == 24:
		b.schema = int64(be.Uint64(meta[16:]))
	default:
		return build{}, fmt.Errorf("its source metadata has version %d and %d bytes", version, len(meta))
	}
	if b.snapshot < 0 || b.schema < unknown {
		return build{}, errors.New("its source metadata has a negative id")
	}
	return b, nil
}
