package tantivy

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"

	"duckdb-paimon-go/paimon/binio"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
)

// A member of a segment ends with a footer. All but .fast have a part for each field, and a directory of those.
//
//	parts, vint count, count x (vint offset from the part before, u32le field, vint 0), u32le size of that directory
//	JSON with the CRC-32 of all the above, u32le size of the JSON, u32le 1337
const (
	footerMagic = 1337
	// endSize is ample for the footer and the directory.
	endSize = 4 << 10
	// smallSize is the size up to which a file or a member is read whole and kept.
	smallSize = 256 << 10
)

// span is the bytes from start up to end.
type span struct{ start, end int64 }

func (s span) size() int64 { return s.end - s.start }

func (s span) holds(inner span) bool {
	return s.start <= inner.start && inner.start <= inner.end && inner.end <= s.end
}

type member struct {
	name string
	span
}

// piece is some bytes of the file, with their place.
type piece struct {
	start int64
	data  []byte
}

func (p piece) span() span          { return span{p.start, p.start + int64(len(p.data))} }
func (p piece) slice(s span) []byte { return p.data[s.start-p.start : s.end-p.start] }

// source reads the file, except for what it has at hand.
type source struct {
	file fileio.File
	held []piece
}

func (s *source) read(where span) ([]byte, error) {
	for _, p := range s.held {
		if p.span().holds(where) {
			return p.slice(where), nil
		}
	}
	return fileio.ReadRange(s.file, where.start, where.size())
}

// body returns a member without its footer, and the checksum that it should have. Unless whole is set, it returns only the end.
func (s *source) body(m member, whole bool) (piece, uint32, error) {
	where := m.span
	if !whole {
		where.start = max(m.start, m.end-endSize)
	}
	data, err := s.read(where)
	if err != nil {
		return piece{}, 0, err
	}
	data, mark := cutNumber(data, 4)
	data, text, ok := cutSized(data, 4)
	var footer struct {
		CRC *uint32 `json:"crc"`
	}
	if !ok || mark != footerMagic || json.Unmarshal(text, &footer) != nil || footer.CRC == nil {
		return piece{}, 0, s.corrupt(m, errors.New("its footer is malformed"))
	}
	if whole && crc32.ChecksumIEEE(data) != *footer.CRC {
		return piece{}, 0, s.corrupt(m, errChecksum)
	}
	return piece{where.start, data}, *footer.CRC, nil
}

var errChecksum = errors.New("its checksum is wrong")

// verify compares the checksum of a member that is too large to keep, and whose footer starts at end.
func (s *source) verify(ctx context.Context, m member, end int64, want uint32) error {
	buf := make([]byte, smallSize)
	var sum uint32
	for at := m.start; at < end; at += smallSize {
		chunk := buf[:min(smallSize, end-at)]
		if err := query.Checkpoint(ctx); err != nil {
			return err
		}
		if err := fileio.ReadInto(s.file, chunk, at); err != nil {
			return err
		}
		sum = crc32.Update(sum, crc32.IEEETable, chunk)
	}
	if sum != want {
		return s.corrupt(m, errChecksum)
	}
	return nil
}

func (s *source) corrupt(m member, err error) error {
	if err == nil {
		return nil
	}
	return fault.Corrupt(s.file.Path(), "%s: %w", m.name, err)
}

var errDirectory = errors.New("its directory of fields is malformed")

// findPart returns where a field's part lies, given the end of the member's body. A field without terms may have none.
func findPart(m member, body piece, field uint32) (span, error) {
	rest, directory, ok := cutSized(body.data, 4)
	if !ok {
		return span{}, errDirectory
	}
	end := body.start + int64(len(rest))
	in := binio.Cursor{Rest: directory}
	part, at, open := span{end, end}, m.start, false
	for count := readVint(&in); count > 0; count-- {
		delta, owner, _ := readVint(&in), in.LittleEndian(4), readVint(&in)
		if in.Err != nil || delta > uint64(end-at) {
			return span{}, errDirectory
		}
		if at += int64(delta); open {
			part.end = at
		}
		if open = owner == uint64(field); open {
			part = span{at, end}
		}
	}
	if in.Err != nil || in.Left() != 0 {
		return span{}, errDirectory
	}
	return part, nil
}

// cutNumber takes a little-endian number off the end of data. If that is too short, nothing is left and the number is 0.
func cutNumber(data []byte, width int) (rest []byte, v uint64) {
	if len(data) < width {
		return nil, 0
	}
	var buf [8]byte
	copy(buf[:], data[len(data)-width:])
	return data[:len(data)-width], binary.LittleEndian.Uint64(buf[:])
}

// cutSized takes a size off the end of data, and then so many bytes.
func cutSized(data []byte, width int) (rest, tail []byte, ok bool) {
	rest, size := cutNumber(data, width)
	if len(data) < width || size > uint64(len(rest)) {
		return nil, nil, false
	}
	at := len(rest) - int(size)
	return rest[:at], rest[at:], true
}
