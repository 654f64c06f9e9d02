package vectorsearch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"

	"duckdb-paimon-go/index/inventory"
	"duckdb-paimon-go/index/kind"
	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/vectorsearch/ann"
	"duckdb-paimon-go/vectorsearch/bucket"
	"duckdb-paimon-go/vectorsearch/diskann"
	"duckdb-paimon-go/vectorsearch/ivf"
	"duckdb-paimon-go/vectorsearch/stored"
)

// indexesOf returns a bucket's vector indexes over a column, and those of unknown types, which may be.
func indexesOf(ctx context.Context, env *query.Env, t *table.Table, b *plan.Bucket, field types.Field) ([]*inventory.Index, error) {
	if len(b.Indexes) == 0 {
		return nil, nil
	}
	all, err := inventory.NewLoader(env, t).Load(ctx, b)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(all.Indexes), func(ix *inventory.Index) bool {
		return ix.Kind.Family != kind.Vector && ix.Kind.Family != kind.Unknown || len(ix.Fields) == 0 || ix.Fields[0] != field.ID
	}), nil
}

// readers open the files of each kind.Vector.
var readers = map[string]func(fileio.File) (ann.Index, error){
	"ivf-flat": openIVF, "ivf-sq": openIVF, "ivf-pq": openIVF, "ivf-rq": openIVF,
	"diskann": func(f fileio.File) (ann.Index, error) { return diskann.Open(f) },
}

func openIVF(f fileio.File) (ann.Index, error) { return ivf.Open(f) }

// openIndex returns the part of an index file that every search needs.
func openIndex(ctx context.Context, env *query.Env, ix *plan.Index) (ann.Index, error) {
	open := readers[ix.Type]
	if open == nil {
		return nil, fault.Unsupported("indexes of this type are not read")
	}
	return cache.Load(ctx, env.Cache, cache.Key{Path: ix.Path}, func() (ann.Index, int64, error) {
		f, err := fileio.OpenSized(env.FS, ix.Path, ix.Size)
		if err != nil {
			return nil, 0, err
		}
		defer f.Close()
		index, err := open(f)
		if err != nil {
			return nil, 0, err
		}
		if found := index.Info().Type; found != ix.Type {
			return nil, 0, fault.Corrupt(ix.Path, "it is of type %s, but the table's metadata says %s", found, ix.Type)
		}
		return index, index.Info().Bytes, nil
	})
}

// group is the splits of one bucket, and the segments over them.
type group struct {
	splits   []plan.Split
	files    []bucket.File
	segments []*bucket.Segment
	// vague says that some segment does not tell which rows it is over.
	vague bool
}

// opening is a segment whose index is to be opened.
type opening struct {
	*bucket.Segment
	entry *plan.Index
	// counted says that the entry's row count is that of the vectors, not that of the range.
	counted bool
}

// bind matches the indexes with the live rows of the splits, and returns the size of those that it opened.
func (s *Searcher) bind(ctx context.Context, t *table.Table, live []rowset.Set) (bytes int64, err error) {
	var groups []*group
	var openings []opening
	for splits := s.splits.List; len(splits) > 0; {
		n := 1
		for n < len(splits) && splits[n].Bucket == splits[0].Bucket {
			n++
		}
		g := &group{splits: splits[:n]}
		for i := range g.splits {
			g.files = append(g.files, bucket.File{Name: nameOf(&splits[i]), Rows: stored.Rows(&splits[i]), Live: live[i]})
		}
		if !s.options.NoIndex {
			if openings, err = s.describe(ctx, g, openings); err != nil {
				return 0, err
			}
		}
		groups, splits, live = append(groups, g), splits[n:], live[n:]
	}
	onlyIndexed, err := s.onlyIndexed(ctx, t)
	if err == nil && !onlyIndexed && !s.options.NoIndex {
		groups, openings, err = s.describePrivate(ctx, t, groups, openings)
	}
	if err != nil {
		return 0, err
	}
	err = s.env.Fetch(ctx, t.Path, len(openings), func(ctx context.Context, i int) error {
		err := s.open(ctx, openings[i])
		if err == nil || fault.Fatal(err) {
			return err
		}
		s.skipIndex(openings[i].Segment, err)
		return nil
	})
	if err != nil {
		return 0, err
	}
	for _, o := range openings {
		if o.Index != nil {
			bytes += o.Size
		}
	}
	kernel := &bucket.Kernel{}
	for _, g := range groups {
		for _, rejected := range kernel.Add(g.files, g.segments, onlyIndexed && !g.vague) {
			s.skipIndex(rejected.Segment, rejected.Err)
		}
	}
	s.kernel.Store(kernel)
	return bytes, nil
}

// onlyIndexed reports whether rows that no index was built over are left out. They are not if the column has no index.
func (s *Searcher) onlyIndexed(ctx context.Context, t *table.Table) (bool, error) {
	if !s.options.Fast || s.options.NoIndex {
		return false, nil
	}
	buckets, err := plan.Buckets(ctx, s.env, t)
	for _, err := range indexFiles(ctx, s.env, t, buckets, s.options.Column) {
		return true, err
	}
	return false, err
}

// nameOf names a split as an index's sources would. No source can name files that merge: their positions are not a file's.
func nameOf(split *plan.Split) string {
	if split.Kind == plan.Merge {
		return "the merge of " + split.Files[0].Name
	}
	return split.Files[0].Name
}

func (s *Searcher) skipIndex(segment *bucket.Segment, reason error) {
	s.env.Stats.Note("%s was passed over: %v", segment.Name, reason)
}

// describe finds a group's segments, and appends to openings those that can serve some live row.
func (s *Searcher) describe(ctx context.Context, g *group, openings []opening) ([]opening, error) {
	t := g.splits[0].Table
	indexes, err := indexesOf(ctx, s.env, t, g.splits[0].Bucket, s.options.Column)
	if err != nil || len(indexes) == 0 {
		return openings, err
	}
	numbers, err := inventory.NewLoader(s.env, t).Load(ctx, g.splits[0].Bucket)
	if err != nil {
		return nil, err
	}
	numbered := numberFiles(numbers, g.splits)
	live := make(map[string]rowset.Set, len(g.files))
	for _, f := range g.files {
		live[f.Name] = f.Live
	}
	serves := func(from bucket.Source) bool {
		return live[from.Name].Overlaps(from.Positions.Start, from.Positions.End)
	}
	for _, ix := range indexes {
		for _, files := range ix.Groups {
			problem := cmp.Or(ix.Problem, files.Problem)
			if len(files.Files) > 1 {
				problem = cmp.Or(problem, "several of its files are over the same rows")
			}
			entry := files.Files[0].Index
			segment := &bucket.Segment{Name: ix.Name(), Path: entry.Path, Size: entry.Size, Ordinals: files.IDs}
			if segment.Sources, err = sourcesOf(files, numbered); err != nil {
				s.skipIndex(segment, err)
				g.vague = true
				continue
			}
			g.segments = append(g.segments, segment)
			switch {
			case !slices.ContainsFunc(segment.Sources, serves):
			case problem != "":
				s.skipIndex(segment, errors.New(problem))
			case entry.Size > 0: // an index of no vectors has no bytes
				openings = append(openings, opening{segment, entry, t.HasPrimaryKey()})
			}
		}
	}
	return openings, nil
}

// numberedFile is a split that needs no merge, with the numbers that the inventory gives its rows.
type numberedFile struct {
	name string
	rowset.Range
}

func numberFiles(numbers *inventory.Inventory, splits []plan.Split) (files []numberedFile) {
	for _, split := range splits {
		if span, ok := numbers.RowsOf(split.Files[0]); ok && split.Kind != plan.Merge && span.Len() > 0 {
			files = append(files, numberedFile{split.Files[0].Name, span})
		}
	}
	slices.SortFunc(files, func(a, b numberedFile) int { return cmp.Compare(a.Start, b.Start) })
	return files
}

// sourcesOf cuts a group's segments at the ends of files.
func sourcesOf(g *inventory.Group, files []numberedFile) (sources []bucket.Source, _ error) {
	switch {
	case g.IDs == 0:
		return nil, errors.New(g.Problem)
	case g.IDs < 0 || g.IDs > ann.MaxOrdinals:
		return nil, fmt.Errorf("%s claims %d rows", g.Files[0].Path, g.IDs)
	}
	for _, s := range g.Segments {
		next := s.Row
		from := sort.Search(len(files), func(i int) bool { return files[i].Start > s.Row })
		for _, f := range files[max(from-1, 0):] {
			start, end := max(f.Start, s.Row), min(f.End, s.Row+s.Length)
			if f.Start >= s.Row+s.Length {
				break
			}
			if start >= end {
				continue
			} else if start < next {
				return nil, fmt.Errorf("the row ids of %s are also another file's", f.name)
			}
			positions := rowset.Range{Start: start - f.Start, End: end - f.Start}
			sources, next = append(sources, bucket.Source{Name: f.name, Rows: f.Len(), Positions: positions, Ordinal: s.First + start - s.Row}), end
		}
	}
	return sources, nil
}

// open gives a segment its index, or says why it cannot serve.
func (s *Searcher) open(ctx context.Context, o opening) error {
	column := s.options.Column
	if column.Type.Elem.Kind != types.Float {
		return fmt.Errorf("it holds FLOAT vectors, but the column is now %v", column.Type)
	}
	index, err := openIndex(ctx, s.env, o.entry)
	if err != nil {
		return err
	}
	switch info := index.Info(); {
	case info.Metric != s.metric:
		return fmt.Errorf("its metric is %v, not %v", info.Metric, s.metric)
	case column.Type.Kind == types.Vector && info.Dimension != column.Type.Length:
		return fault.Corrupt(o.Path, "its vectors have %d elements, but the column's have %d", info.Dimension, column.Type.Length)
	case o.counted && info.Vectors != o.entry.Rows:
		return fault.Corrupt(o.Path, "it holds %d vectors, but the table's metadata says %d", info.Vectors, o.entry.Rows)
	}
	o.Index = index
	return nil
}
