package fttest

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strings"
	"testing"
)

// Member is a file within an index file.
type Member struct {
	Name           string
	Offset, Length int
}

// Members lists those of a sound file, with offsets from its start.
func Members(t testing.TB, data []byte) []Member {
	end := 16 + int(binary.BigEndian.Uint32(data[12:]))
	var header struct{ Files []Member }
	if err := json.Unmarshal(data[16:end], &header); err != nil {
		t.Fatal(err)
	}
	for i := range header.Files {
		header.Files[i].Offset += end
	}
	return header.Files
}

// Patch returns a copy of a sound file with some bytes replaced, and with checksums that fit them.
func Patch(t testing.TB, data []byte, at int, patch []byte) []byte {
	changed := bytes.Clone(data)
	copy(changed[at:], patch)
	for _, m := range Members(t, data) {
		if strings.HasSuffix(m.Name, ".json") {
			continue
		}
		end := m.Offset + m.Length - 8
		start := end - int(binary.LittleEndian.Uint32(data[end:]))
		copy(changed[start:], fmt.Sprintf("%-*s", end-start, fmt.Sprintf(`{"crc":%d}`, crc32.ChecksumIEEE(changed[m.Offset:start]))))
	}
	return changed
}
