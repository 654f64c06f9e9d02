package plan

import (
	"cmp"
	"container/heap"
	"errors"
	"slices"

	"duckdb-paimon-go/paimon/binaryrow"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// keySpan is a file with its first and last sort key.
type keySpan struct {
	file        *File
	first, last []types.Value
}

// keySpans returns the files' spans in ascending order.
func keySpans(t *table.Table, files []*File) ([]keySpan, error) {
	width := len(t.Schema.SortKeys)
	const mostAhead = 1 << 20 // nothing shows yet that the files have such keys
	spans, keys := make([]keySpan, len(files)), make([]types.Value, 0, min(2*width*len(files), mostAhead))
	for i, f := range files {
		var err error
		if keys, err = binaryrow.Append(keys, f.MinKey, t.Schema.SortKeys); err == nil {
			keys, err = binaryrow.Append(keys, f.MaxKey, t.Schema.SortKeys)
		}
		if err != nil {
			return nil, corruptEntry(t, f.DataFile, "keys", err)
		}
		both := keys[len(keys)-2*width:]
		if spans[i] = (keySpan{f, both[:width], both[width:]}); compareKeys(spans[i].first, spans[i].last) > 0 {
			return nil, corruptEntry(t, f.DataFile, "keys", errors.New("the first comes after the last"))
		}
	}
	slices.SortStableFunc(spans, func(a, b keySpan) int { return cmp.Or(compareKeys(a.first, b.first), compareKeys(a.last, b.last)) })
	return spans, nil
}

// sections cuts ascending spans wherever no key can be on both sides.
func sections(spans []keySpan) [][]keySpan {
	var all [][]keySpan
	for len(spans) > 0 {
		n, reach := 1, spans[0].last
		for ; n < len(spans) && compareKeys(spans[n].first, reach) <= 0; n++ {
			if compareKeys(spans[n].last, reach) > 0 {
				reach = spans[n].last
			}
		}
		all, spans = append(all, spans[:n]), spans[n:]
	}
	return all
}

func filesOf(spans []keySpan) []*File {
	files := make([]*File, len(spans))
	for i, s := range spans {
		files[i] = s.file
	}
	return files
}

// runs chains ascending spans into as few runs as can be: each joins the run that ends first, if it starts after that.
func runs(spans []keySpan) [][]*File {
	var all [][]*File
	var ends runEnds
	for _, s := range spans {
		if len(ends) > 0 && compareKeys(ends[0].key, s.first) < 0 {
			all[ends[0].run], ends[0].key = append(all[ends[0].run], s.file), s.last
			heap.Fix(&ends, 0)
		} else {
			heap.Push(&ends, runEnd{len(all), s.last})
			all = append(all, []*File{s.file})
		}
	}
	return all
}

type runEnd struct {
	run int
	key []types.Value
}

// runEnds is a heap with the lowest key on top.
type runEnds []runEnd

func (h *runEnds) Len() int           { return len(*h) }
func (h *runEnds) Less(i, j int) bool { return compareKeys((*h)[i].key, (*h)[j].key) < 0 }
func (h *runEnds) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *runEnds) Push(end any)       { *h = append(*h, end.(runEnd)) }

func (h *runEnds) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// Runs arranges some files of a bucket into few chains of ascending keys.
func Runs(t *table.Table, files []*File) ([][]*File, error) {
	spans, err := keySpans(t, files)
	return runs(spans), err
}

// Sections returns the Runs of each range of keys in which files overlap, in ascending order.
func Sections(t *table.Table, files []*File) (all [][][]*File, err error) {
	spans, err := keySpans(t, files)
	for _, section := range sections(spans) {
		all = append(all, runs(section))
	}
	return all, err
}

// Overlapping returns those of some files whose keys may be in others too.
func Overlapping(t *table.Table, files, others []*File) (found []*File, _ error) {
	spans, err := keySpans(t, slices.Concat(files, others))
	for _, section := range sections(spans) {
		if all := filesOf(section); len(all) > 1 {
			found = append(found, slices.DeleteFunc(all, func(f *File) bool { return slices.Contains(others, f) })...)
		}
	}
	return found, err
}
