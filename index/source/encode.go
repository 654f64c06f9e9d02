package source

import (
	"encoding/binary"
	"unicode/utf16"
)

// Encode undoes Decode.
func (m Meta) Encode() []byte {
	const version = 1
	be := binary.BigEndian
	meta := be.AppendUint32(be.AppendUint32(be.AppendUint32(nil, version), uint32(m.Level)), uint32(len(m.Files)))
	for _, f := range m.Files {
		name := toModifiedUTF8(f.Name)
		meta = be.AppendUint64(append(be.AppendUint16(meta, uint16(len(name))), name...), uint64(f.Rows))
	}
	return meta
}

func toModifiedUTF8(text string) (data []byte) {
	for _, unit := range utf16.Encode([]rune(text)) {
		switch {
		case unit > 0 && unit < 0x80:
			data = append(data, byte(unit))
		case unit < 0x800:
			data = append(data, 0xc0|byte(unit>>6), 0x80|byte(unit&0x3f))
		default:
			data = append(data, 0xe0|byte(unit>>12), 0x80|byte(unit>>6&0x3f), 0x80|byte(unit&0x3f))
		}
	}
	return data
}

// BuiltAt returns the _SOURCE_META of a data-evolution entry that describes a snapshot, in the one version that
// Paimon 2.1 accepts.
func BuiltAt(snapshot int64) []byte {
	const version = 1
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32([]byte("DEIX"), version), uint64(snapshot))
}
