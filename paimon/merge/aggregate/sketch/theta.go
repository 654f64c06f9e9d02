package sketch

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/apache/datasketches-go/theta"
)

// A theta sketch starts with one to three words of these fields, and goes on with its hashes.
const (
	thetaWords    = 0
	thetaVersion  = 1
	thetaFamily   = 2
	thetaBits     = 3 // of a hash, in the compressed version
	thetaFlags    = 5
	thetaSeedHash = 6
	thetaCount    = 8
	thetaSampling = 12
	thetaHashes   = 24

	compressedVersion = 4
	familyUpdatable   = 2
	familyCompact     = 3
	thetaSingle       = 32
)

// UniteTheta returns a compact, ordered sketch of at most 4,096 hashes.
func UniteTheta(a, b []byte) (_ []byte, err error) {
	defer recoverDamage(&err)
	union, err := theta.NewUnion()
	if err != nil {
		return nil, err
	}
	for _, data := range [][]byte{a, b} {
		s, err := decodeTheta(slices.Clip(data))
		if err != nil {
			return nil, err
		}
		if err := union.Update(s); err != nil {
			return nil, err
		}
	}
	result, err := union.OrderedResult()
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	encoder := theta.NewEncoder(&out, false)
	if err := encoder.Encode(result); err != nil {
		return nil, err
	}
	// These fields change no estimate, but users see the bytes, and Java fills them in so.
	data := out.Bytes()
	switch {
	case result.IsEmpty():
		le.PutUint16(data[thetaSeedHash:], 0)
	case data[thetaWords] == 1:
		data[thetaFlags] |= thetaSingle
	default:
		le.PutUint32(data[thetaSampling:], math.Float32bits(1))
	}
	return data, nil
}

func decodeTheta(data []byte) (*theta.CompactSketch, error) {
	switch {
	case len(data) < thetaCount:
		return nil, errShort
	case data[thetaVersion] == compressedVersion && (data[thetaBits] == 0 || data[thetaBits] > 63):
		return nil, fmt.Errorf("its hashes have %d bits", data[thetaBits])
	case data[thetaFamily] == familyUpdatable:
		return decodeUpdatable(data)
	}
	return theta.Decode(data, theta.DefaultSeed)
}

// decodeUpdatable reads a sketch that was stored with its hash table, which the library cannot.
func decodeUpdatable(data []byte) (*theta.CompactSketch, error) {
	const lgSlots = 4
	if len(data) < thetaHashes || int64(len(data)-thetaHashes) < 8<<min(data[lgSlots], 32) {
		return nil, errShort
	}
	compact := slices.Clone(data[:thetaHashes])
	for slot := range slices.Chunk(data[thetaHashes:][:8<<data[lgSlots]], 8) {
		if le.Uint64(slot) != 0 {
			compact = append(compact, slot...)
		}
	}
	compact[thetaWords], compact[thetaVersion], compact[thetaFamily] = thetaHashes/8, 3, familyCompact
	le.PutUint32(compact[thetaCount:], uint32(len(compact)-thetaHashes)/8)
	return theta.Decode(compact, theta.DefaultSeed)
}
