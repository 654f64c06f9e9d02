package blob

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
)

// Descriptor says where the bytes of a BLOB are. Its serialized form (BlobDescriptor, little-endian) is
//
//	version:1  magic:8 (from version 2)  URI length:4  URI  offset:8  length:8
type Descriptor struct {
	URI    string
	Offset int64
	Length int64 // or ToEnd
}

// ToEnd is the length of a BLOB that runs to the end of its file.
const ToEnd = -1

const (
	descriptorVersion = 2
	descriptorMagic   = "CSEDBOLB" // BLOBDESC, backwards
)

// Append appends the serialized descriptor.
func (d Descriptor) Append(dst []byte) []byte {
	dst = append(append(dst, descriptorVersion), descriptorMagic...)
	dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(d.URI))), d.URI...)
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(dst, uint64(d.Offset)), uint64(d.Length))
}

// ParseDescriptor undoes Append. Its errors do not say where data is from.
func ParseDescriptor(data []byte) (Descriptor, error) {
	const fixed = 4 + 8 + 8
	if len(data) <= fixed {
		return Descriptor{}, errors.New("a BLOB descriptor is cut short")
	}
	version, rest := data[0], data[1:]
	if version > descriptorVersion {
		return Descriptor{}, fmt.Errorf("a BLOB descriptor has the unknown version %d", version)
	}
	if version == descriptorVersion {
		var found bool
		if rest, found = bytes.CutPrefix(rest, []byte(descriptorMagic)); !found {
			return Descriptor{}, errors.New("a BLOB descriptor lacks its magic number")
		}
	}
	if len(rest) < fixed || uint64(binary.LittleEndian.Uint32(rest)) > uint64(len(rest)-fixed) {
		return Descriptor{}, errors.New("a BLOB descriptor is cut short")
	}
	end := 4 + int(binary.LittleEndian.Uint32(rest))
	d := Descriptor{
		URI:    string(rest[4:end]),
		Offset: int64(binary.LittleEndian.Uint64(rest[end:])),
		Length: int64(binary.LittleEndian.Uint64(rest[end+8:])),
	}
	if d.Offset < 0 || d.Length < ToEnd {
		return Descriptor{}, fmt.Errorf("a BLOB descriptor names %d bytes at offset %d", d.Length, d.Offset)
	}
	return d, nil
}
