package sharedmap

import (
	"bytes"
	"encoding/base64"
	"iter"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"
)

// Slots of the tables in Arrow's Message.fbs and Schema.fbs, as offsets into their vtables.
const (
	messageKind, messageHeader = 6, 8
	schemaFields               = 6
	fieldName, fieldPairs      = 4, 16
	pairKey, pairValue         = 4, 6

	schemaMessage = 1
)

// fieldMetadata returns Paimon's notes on one column of an Arrow schema: base64 of a Message, after an optional
// ff ff ff ff and its length. They are keyed without keyPrefix.
//
// Other writers store schemas too, so one that cannot be read has no notes. A shredded map then fails for its type.
// Arrow's own reader is not used, since it allocates by the counts that it finds.
func fieldMetadata(encoded []byte, name string) (notes map[string][]byte) {
	defer func() {
		if recover() != nil { // the library checks no offset
			notes = nil
		}
	}()
	data, err := base64.StdEncoding.AppendDecode(nil, encoded)
	if err != nil {
		return nil
	}
	data = bytes.TrimPrefix(slices.Clip(data), []byte{0xFF, 0xFF, 0xFF, 0xFF})[4:]
	message, schema := flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}, flatbuffers.Table{}
	if message.GetByteSlot(messageKind, 0) != schemaMessage {
		return nil
	}
	message.Union(&schema, flatbuffers.UOffsetT(message.Offset(messageHeader)))
	for field := range tables(schema, schemaFields) {
		if string(text(field, fieldName)) != name {
			continue
		}
		notes = map[string][]byte{}
		for pair := range tables(field, fieldPairs) {
			if key, ours := bytes.CutPrefix(text(pair, pairKey), []byte(keyPrefix)); ours && len(key) <= longestKey {
				notes[string(key)] = text(pair, pairValue)
			}
		}
		break
	}
	return notes
}

func tables(t flatbuffers.Table, slot flatbuffers.VOffsetT) iter.Seq[flatbuffers.Table] {
	return func(yield func(flatbuffers.Table) bool) {
		at := flatbuffers.UOffsetT(t.Offset(slot))
		for i := 0; at != 0 && i < t.VectorLen(at); i++ {
			if !yield(flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(t.Vector(at) + 4*flatbuffers.UOffsetT(i))}) {
				return
			}
		}
	}
}

func text(t flatbuffers.Table, slot flatbuffers.VOffsetT) []byte {
	if at := flatbuffers.UOffsetT(t.Offset(slot)); at != 0 {
		return t.ByteVector(t.Pos + at)
	}
	return nil
}
