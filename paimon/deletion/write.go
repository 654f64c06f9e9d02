package deletion

import (
	"encoding/binary"
	"hash/crc32"

	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/rowset"
)

// File is a new index file of deletion vectors.
type File struct {
	// Is64 chooses the vectors of deletion-vectors.bitmap64.
	Is64   bool
	Data   []byte
	Ranges []manifest.DeletionRange
}

// Add appends the vector of a data file.
func (f *File) Add(dataFile string, rows rowset.Set) {
	const version = 1
	if f.Data == nil {
		f.Data = []byte{version}
	}
	var e rowset.Encoder
	var body []byte
	r := manifest.DeletionRange{DataFile: dataFile, Offset: int64(len(f.Data)), Cardinality: rows.Count()}
	if e.AddSet(rows); f.Is64 {
		body, r.Length = e.Finish(binary.BigEndian.AppendUint32(nil, magic64)), framing
	} else {
		body = e.Finish32(binary.BigEndian.AppendUint32(nil, magic32))
	}
	r.Length += int64(len(body))
	f.Data = append(binary.BigEndian.AppendUint32(f.Data, uint32(len(body))), body...)
	f.Data, f.Ranges = binary.BigEndian.AppendUint32(f.Data, crc32.ChecksumIEEE(body)), append(f.Ranges, r)
}
