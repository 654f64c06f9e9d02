package source

import (
	"encoding/binary"

	"duckdb-paimon-go/paimon/javatext"
)

// Encode undoes Decode.
func (m Meta) Encode() []byte {
	const version = 1
	be := binary.BigEndian
	meta := be.AppendUint32(be.AppendUint32(be.AppendUint32(nil, version), uint32(m.Level)), uint32(len(m.Files)))
	for _, f := range m.Files {
		name := javatext.ToModifiedUTF8(f.Name)
		meta = be.AppendUint64(append(be.AppendUint16(meta, uint16(len(name))), name...), uint64(f.Rows))
	}
	return meta
}

// BuiltAt returns the _SOURCE_META of a data-evolution entry that describes a snapshot, in the one version that
// Paimon 2.1 accepts.
func BuiltAt(snapshot int64) []byte {
	const version = 1
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32([]byte("DEIX"), version), uint64(snapshot))
}
