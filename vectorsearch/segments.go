package vectorsearch

import (
	"context"
	"fmt"
	"slices"

	"duckdb-paimon-go/index/cover"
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
)

// indexed is a column with its vector indexes, and those of unknown types, which may be.
func indexed(t *table.Table, field types.Field) cover.Column {
	return cover.Column{Table: t, Field: field.ID, Fits: func(k *kind.Kind) bool { return k.Family == kind.Vector || k.Family == kind.Unknown }}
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

// bind matches the indexes with the live rows of the splits, and returns the size of those that it opened.
func (s *Searcher) bind(ctx context.Context, t *table.Table, live []rowset.Set) (bytes int64, err error) {
	found := &cover.Cover{Env: s.env, Live: live}
	if !s.options.NoIndex {
		if found, err = indexed(t, s.options.Column).Find(ctx, s.env, s.splits.List, live, s.options.Fast); err != nil {
			return 0, err
		}
	}
	s.env = found.Env
	segments := make([]*bucket.Segment, len(found.Segments))
	err = s.env.Fetch(ctx, t.Path, len(segments), func(ctx context.Context, i int) (err error) {
		if segments[i], err = s.open(ctx, t, found.Segments[i]); err != nil && !fault.Fatal(err) {
			cover.Skip(s.env, found.Segments[i].Name, err)
		}
		return fault.IfFatal(err)
	})
	if err != nil {
		return 0, err
	}
	segments = slices.DeleteFunc(segments, func(s *bucket.Segment) bool { return s == nil })
	for _, segment := range segments {
		bytes += segment.Entry.Size
	}
	names := make([]string, len(live))
	for i, split := range s.splits.List {
		if names[i] = split.Files[0].Name; split.Kind == plan.Merge {
			names[i] = "the merge of " + names[i]
		}
	}
	s.kernel.Store(bucket.New(names, found.Live, segments))
	return bytes, nil
}

// open gives a segment its index, or says why it cannot serve.
func (s *Searcher) open(ctx context.Context, t *table.Table, segment *cover.Segment) (*bucket.Segment, error) {
	column, entry := s.options.Column, segment.Entry
	if column.Type.Elem.Kind != types.Float {
		return nil, fmt.Errorf("it holds FLOAT vectors, but the column is now %v", column.Type)
	}
	index, err := openIndex(ctx, s.env, entry)
	if err != nil {
		return nil, err
	}
	switch info := index.Info(); {
	case info.Metric != s.metric:
		return nil, fmt.Errorf("its metric is %v, not %v", info.Metric, s.metric)
	case column.Type.Kind == types.Vector && info.Dimension != column.Type.Length:
		return nil, fault.Corrupt(entry.Path, "its vectors have %d elements, but the column's have %d", info.Dimension, column.Type.Length)
	case t.HasPrimaryKey() && !segment.IsPrivate && info.Vectors != entry.Rows: // elsewhere an entry counts its range
		return nil, fault.Corrupt(entry.Path, "it holds %d vectors, but the table's metadata says %d", info.Vectors, entry.Rows)
	}
	return bucket.NewSegment(segment, index)
}
