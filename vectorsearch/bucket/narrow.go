package bucket

import (
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/vectorsearch/ann"
)

// Narrow returns a kernel over those of each file's live rows that keep returns.
func (k *Kernel) Narrow(keep func(file int32, live rowset.Set) rowset.Set) *Kernel {
	out := &Kernel{names: k.names}
	narrow := func(all []Rows) (kept []Rows) {
		for _, r := range all {
			if rows := keep(r.File, r.Rows); len(rows) > 0 {
				kept = append(kept, Rows{r.File, rows})
				out.live += rows.Count()
			}
		}
		return kept
	}
	out.uncovered = narrow(k.uncovered)
	for _, b := range k.segments {
		if covered := narrow(b.covered); len(covered) > 0 {
			kept := &bound{Segment: b.Segment, files: b.files, covered: covered}
			kept.setMask()
			out.segments = append(out.segments, kept)
		}
	}
	return out
}

// setMask allows the ordinals of the covered rows, which are in the order of the sources.
func (b *bound) setMask() {
	ranges := 0
	for _, covered := range b.covered {
		ranges += len(covered.Rows)
	}
	allowed, n := make(rowset.Set, 0, ranges), 0
	for _, covered := range b.covered {
		for b.files[n] != covered.File {
			n++
		}
		shift := b.Sources[n].Ordinal - b.Sources[n].Positions.Start
		for _, r := range covered.Rows {
			allowed = allowed.Append(r.Start+shift, r.End+shift)
		}
	}
	b.mask = ann.NewMask(b.Ordinals, allowed)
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
