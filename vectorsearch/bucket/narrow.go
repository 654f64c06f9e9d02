package bucket

import (
	"duckdb-paimon-go/index/cover"
	"duckdb-paimon-go/paimon/rowset"
)

// Narrow returns a kernel over those of each file's live rows that keep returns.
func (k *Kernel) Narrow(keep func(file int32, live rowset.Set) rowset.Set) *Kernel {
	out := &Kernel{names: k.names, uncovered: cover.Narrow(k.uncovered, keep)}
	for _, r := range out.uncovered {
		out.live += r.Rows.Count()
	}
	for _, b := range k.segments {
		out.add(b.Segment, cover.Narrow(b.covered, keep))
	}
	return out
}

// Size returns about how many bytes the kernel holds, without its indexes.
func (k *Kernel) Size() (bytes int64) {
	add := func(all []Rows) {
		for _, r := range all {
			bytes += 32 + 16*int64(cap(r.Rows))
		}
	}
	add(k.uncovered)
	for _, b := range k.segments {
		add(b.covered)
		bytes += 128 + b.Ordinals/8
	}
	return bytes
}
