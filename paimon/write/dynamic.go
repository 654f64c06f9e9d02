package write

import (
	"cmp"
	"context"
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/query"
)

// hashIndex says in which dynamic bucket each key of a partition lies, by the key's hash. It is no map, so that its memory can count
// against the host's limit or be a file's.
type hashIndex struct {
	space   *hashSpace
	release func()   // of slots, or nil
	slots   []uint64 // the hash above the bucket plus 1, or 0
	used    int

	counts       []int64 // by bucket
	grown        map[int]bool
	target, most int64
	open         int // no lower bucket has room
}

func (r *router) hashIndexOf(ctx context.Context, partition string) (*hashIndex, error) {
	if index := r.hashes[partition]; index != nil {
		return index, nil
	}
	c := r.table.Schema.Config
	index := &hashIndex{space: r.space, grown: map[int]bool{}, target: max(c.DynamicBucketRows.Value, 1), most: math.MaxInt16}
	if most := c.DynamicMaxBuckets.Value; most > 0 {
		index.most = min(most, index.most)
	}
	r.hashes[partition] = index
	for _, x := range r.before.hashes[partition] {
		path, err := r.indexPath(x)
		var data []byte
		if err = cmp.Or(err, query.Checkpoint(ctx)); err == nil {
			data, err = fileio.ReadAll(r.Env.FS, path, x.Size, math.MaxInt32)
		}
		if err != nil {
			return nil, err
		} else if int64(len(data)) != 4*x.Rows || x.Bucket < 0 || x.Bucket > math.MaxInt16 {
			return nil, fault.Corrupt(path, "it does not hold the %d hashes of bucket %d", x.Rows, x.Bucket)
		}
		if err := index.reserve(len(data) / 4); err != nil {
			return nil, err
		}
		for ; len(data) > 0; data = data[4:] {
			if hash := binary.BigEndian.Uint32(data); *index.slot(hash) == 0 {
				index.put(hash, x.Bucket)
			}
		}
	}
	if _, hasFiles := r.before.totals[partition]; hasFiles && len(r.before.hashes[partition]) == 0 {
		return nil, fault.Unsupported("%s has dynamic buckets, but files without an index of their keys, so an upsert could not find them", r.table.Path)
	}
	return index, nil
}

// reserve makes room for more hashes.
func (h *hashIndex) reserve(more int) error {
	size := max(len(h.slots), 16)
	for 4*(h.used+more) > 3*size {
		size *= 2
	}
	if size == len(h.slots) {
		return nil
	}
	block, release, err := h.space.allocate(size * arrow.Uint64SizeBytes)
	if err != nil {
		return err
	}
	old := *h
	defer old.free()
	h.release, h.slots = release, arrow.GetData[uint64](block)[:size]
	for _, s := range old.slots {
		if s != 0 {
			*h.slot(uint32(s >> 32)) = s
		}
	}
	return nil
}

// hashSpace has the memory of a statement's hash indexes. Past their share of it, large ones are left to the page cache.
type hashSpace struct {
	Host
	held int64
}

// allocate returns zeros.
func (s *hashSpace) allocate(size int) (block []byte, release func(), err error) {
	const small = 1 << 20
	if size < small || s.held+int64(size) <= s.Room.Memory/4 || s.Room.Scratch == nil {
		block, s.held = s.Env.Mem.Allocate(size), s.held+int64(size)
		clear(block)
		return block, func() { s.Env.Mem.Free(block); s.held -= int64(size) }, nil
	}
	return s.Room.Map(size, "the keys of the dynamic buckets")
}

// slot returns the one that has a hash, or else the one that would.
func (h *hashIndex) slot(hash uint32) *uint64 {
	mask := len(h.slots) - 1
	for at := int(hash) & mask; ; at = (at + 1) & mask {
		if s := &h.slots[at]; *s == 0 || uint32(*s>>32) == hash {
			return s
		}
	}
}

func (h *hashIndex) put(hash uint32, bucket int) {
	*h.slot(hash) = uint64(hash)<<32 | uint64(bucket+1)
	for len(h.counts) <= bucket {
		h.counts = append(h.counts, 0)
	}
	h.counts[bucket]++
	h.used++
}

// assign returns a known key's bucket, or else the first with room.
func (h *hashIndex) assign(hash uint32) (int, error) {
	if err := h.reserve(1); err != nil {
		return 0, err
	} else if known := *h.slot(hash); known != 0 {
		return int(uint32(known)) - 1, nil
	}
	for h.open < len(h.counts) && h.counts[h.open] >= h.target {
		h.open++
	}
	bucket := h.open
	if int64(bucket) >= h.most {
		bucket = int(int64(hash) % h.most)
	}
	h.put(hash, bucket)
	h.grown[bucket] = true
	return bucket, nil
}

func (h *hashIndex) free() {
	if h.release != nil {
		h.release()
	}
	h.release, h.slots = nil, nil
}

// writeHashes replaces the index files of the buckets that have gained keys.
func (r *router) writeHashes() error {
	const bucketsAtOnce = 4
	for partition, index := range r.hashes {
		for _, x := range r.before.hashes[partition] {
			if index.grown[x.Bucket] {
				r.removeIndex(x.Name)
			}
		}
		for buckets := range slices.Chunk(slices.Sorted(maps.Keys(index.grown)), bucketsAtOnce) {
			for i, data := range index.encode(buckets) {
				file := manifest.IndexFile{Type: manifest.BucketHashes, Rows: int64(len(data) / 4)}
				if err := r.addIndex(place{partition, buckets[i]}, file, data); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (h *hashIndex) encode(buckets []int) [][]byte {
	files := make([][]byte, len(buckets))
	for i, bucket := range buckets {
		files[i] = make([]byte, 0, 4*h.counts[bucket])
	}
	for _, s := range h.slots {
		if i := slices.Index(buckets, int(uint32(s))-1); i >= 0 {
			files[i] = binary.BigEndian.AppendUint32(files[i], uint32(s>>32))
		}
	}
	return files
}
