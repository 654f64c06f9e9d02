package write

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/query"
)

// hashIndex says in which dynamic bucket each key of a partition lies, by the key's hash. Its memory counts against the
// host's limit, as a map's would not.
type hashIndex struct {
	mem   memory.Allocator
	block []byte
	slots []uint64 // the hash above the bucket plus 1, or 0
	used  int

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
	index := &hashIndex{mem: r.Env.Mem, grown: map[int]bool{}, target: max(c.DynamicBucketRows.Value, 1), most: math.MaxInt16}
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
		for index.reserve(len(data) / 4); len(data) > 0; data = data[4:] {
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
func (h *hashIndex) reserve(more int) {
	size := max(len(h.slots), 16)
	for 4*(h.used+more) > 3*size {
		size *= 2
	}
	if size == len(h.slots) {
		return
	}
	block := h.mem.Allocate(size * arrow.Uint64SizeBytes)
	old, oldBlock := h.slots, h.block
	h.block, h.slots = block, arrow.GetData[uint64](block)[:size]
	clear(h.slots)
	for _, s := range old {
		if s != 0 {
			*h.slot(uint32(s >> 32)) = s
		}
	}
	if oldBlock != nil {
		h.mem.Free(oldBlock)
	}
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
func (h *hashIndex) assign(hash uint32) int {
	if h.reserve(1); *h.slot(hash) != 0 {
		return int(uint32(*h.slot(hash))) - 1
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
	return bucket
}

func (h *hashIndex) free() {
	if h.block != nil {
		h.mem.Free(h.block)
	}
	h.block, h.slots = nil, nil
}

// writeHashes replaces the index files of the buckets that have gained keys.
func (r *router) writeHashes() error {
	for partition, index := range r.hashes {
		files := map[int][]byte{}
		for _, s := range index.slots {
			if bucket := int(uint32(s)) - 1; s != 0 && index.grown[bucket] {
				files[bucket] = binary.BigEndian.AppendUint32(files[bucket], uint32(s>>32))
			}
		}
		for _, x := range r.before.hashes[partition] {
			if index.grown[x.Bucket] {
				r.removeIndex(x.Name)
			}
		}
		for bucket, data := range files {
			if err := r.addIndex(place{partition, bucket}, manifest.IndexFile{Type: manifest.BucketHashes, Rows: int64(len(data) / 4)}, data); err != nil {
				return err
			}
		}
	}
	return nil
}
