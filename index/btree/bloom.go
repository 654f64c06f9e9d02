package btree

import (
	"bytes"
	"context"
	"math"
	"slices"

	"duckdb-paimon-go/index/key"
	"duckdb-paimon-go/paimon/binaryrow"
	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
)

// bloom is a bare array of bits, lowest first, sized for 5% false positives. Each key sets at least four.
//
// It has no checksum, and a bit that damage cleared would hide a key. So a key counts as absent only on the word of two
// different bytes, which no damage to a single byte can fake; that still spares three look-ups of absent keys in four.
// Wider damage shows when the filter is loaded.
type bloom []byte

const bloomProbes = 4

// bloomSize returns the bytes that Java's writer gives to a filter of so many keys.
func bloomSize(keys int64) int64 {
	return (int64(-float64(keys)*math.Log(0.05)/(math.Ln2*math.Ln2)) + 7) / 8
}

// positions returns the first bits that a key sets.
func (b bloom) positions(key []byte) (out [bloomProbes]int) {
	h := binaryrow.Hash(key)
	for i := range out {
		out[i] = b.position(h, i)
	}
	return out
}

// position returns the ith bit that a hash sets.
func (b bloom) position(hash uint32, i int) int {
	mixed := int32(hash + uint32(i+1)*(hash>>16))
	return int(mixed^mixed>>31) % (8 * len(b))
}

// doubts returns how many bytes of the filter lack a bit of the key.
func (b bloom) doubts(key []byte) int {
	lacking := make([]int, 0, bloomProbes)
	for _, p := range b.positions(key) {
		if b[p/8]>>(p%8)&1 == 0 && !slices.Contains(lacking, p/8) {
			lacking = append(lacking, p/8)
		}
	}
	return len(lacking)
}

// dropAbsent leaves out the whole-key points that the bloom filter rules out.
func (r *Reader) dropAbsent(ctx context.Context, intervals []key.Interval) ([]key.Interval, error) {
	codec, c := r.table.Codec, r.table.Env.Cache
	isPoint := func(i key.Interval) bool { return i.IsPoint(codec.Columns()) }
	// A filter of another size may set fewer bits than we test, and one that the cache cannot hold costs more than it saves.
	usable := r.bloom.Size > 0 && r.bloom.Size == bloomSize(r.bloomKeys) && r.bloom.Size <= c.Capacity()/8
	if query.CostsRequest(r.table.File, r.bloom.Offset) {
		usable = false // its request would take as long as the one that it might save
	}
	if !usable || !slices.ContainsFunc(intervals, isPoint) {
		return intervals, nil
	}
	filter, err := cache.Load(ctx, c, cache.Key{Path: r.table.File.Path()}, r.readBloom)
	if err != nil {
		return nil, err
	}
	var raw []byte
	return slices.DeleteFunc(slices.Clone(intervals), func(i key.Interval) bool {
		if !isPoint(i) {
			return false
		}
		var fits bool
		raw, fits = codec.Append(raw[:0], i.Low.Prefix)
		return !fits || filter.doubts(raw) >= 2
	}), nil
}

func (r *Reader) readBloom() (bloom, int64, error) {
	f := r.table.File
	data, err := fileio.ReadRange(f, r.bloom.Offset, r.bloom.Size)
	if err != nil {
		return nil, 0, err
	}
	// About half of all bits are set, so eight empty bytes in a row are no accident.
	sound := !bytes.Contains(data, make([]byte, 8))
	index := r.directory.Index()
	for i := 0; i < index.Len() && sound; i++ {
		raw, _, err := index.Entry(i)
		sound = err == nil && bloom(data).doubts(raw) == 0
	}
	if !sound {
		return nil, 0, fault.Corrupt(f.Path(), "its bloom filter lacks keys that the file has")
	}
	return data, r.bloom.Size, nil
}
