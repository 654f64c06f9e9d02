package builder

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"duckdb-paimon-go/index/cover"
	"duckdb-paimon-go/index/kind"
	"duckdb-paimon-go/index/private"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
)

// The rows at which a private segment is full. A query asks each segment, and a refresh rebuilds whole ones.
const (
	segmentKeys    = 25_000_000
	segmentVectors = 4_000_000 // or texts
)

// privateWork is what a private index lacks, and what it can do without.
type privateWork struct {
	*definition
	store *private.Store
	index *private.Index
	// open is the splits to index, in the order of their ids.
	open     []plan.Split
	obsolete []*private.Segment
}

func createPrivate(ctx context.Context, env *query.Env, host Host, r Request) (Result, error) {
	t, err := r.Open(ctx, env)
	if err != nil {
		return Result{}, err
	}
	store, err := private.Prepare(ctx, env, t)
	if err != nil {
		return Result{}, err
	}
	w := &privateWork{store: store}
	if at := slices.IndexFunc(store.Indexes, r.names); at >= 0 && len(r.Options) == 0 {
		r.Options = store.Indexes[at].Options()
	}
	if w.definition, err = define(ctx, env, t, r); err != nil {
		return Result{}, err
	}
	if w.text != nil {
		r.Options = prefixed(w.text.Config()) // whatever the table's become
	}
	if err := w.findIndex(); err != nil {
		return Result{}, err
	}
	if err := w.plan(ctx, env, r); err != nil {
		return Result{}, err
	}
	jobs, err := w.jobs(ctx, r)
	if err != nil {
		return Result{}, err
	}
	result, err := w.run(ctx, env, host, jobs)
	if err == nil && len(jobs) == 0 && len(w.obsolete) == len(w.index.Segments) {
		err = store.NewSegment(w.index, r.Options, nil).Publish() // so that a refresh knows of the index
	}
	for _, g := range w.obsolete {
		if err == nil {
			err = g.Remove()
		}
	}
	return result, err
}

func (r Request) names(ix *private.Index) bool {
	return ix.Kind.Name == r.Type && slices.EqualFunc(ix.Columns, r.Columns, strings.EqualFold)
}

// findIndex keeps a column to one vector index, since searches may take their metric from it.
func (w *privateWork) findIndex() error {
	w.index = &private.Index{Definition: w.Definition}
	if w.vectors != nil {
		w.index.Metric = w.vectors.Metric()
	}
	for _, ix := range w.store.Indexes {
		if ix.Problem == "" && slices.Equal(ix.Fields, w.Fields) && ix.Kind == w.Kind && ix.Metric == w.index.Metric {
			w.index = ix
			return nil
		}
	}
	for _, ix := range w.store.Indexes {
		if ix.Problem == "" && slices.Equal(ix.Fields, w.Fields) && ix.Kind.Family == kind.Vector && w.vectors != nil {
			return fault.Invalid("%s has a private %s index with the metric '%s'; drop that first, "+
				"by paimon_drop_index with type := '%[2]s', scope := 'private'", w.Columns[0], ix.Kind.Name, ix.Metric)
		}
	}
	return nil
}

func (w *privateWork) target() int64 {
	if w.IsScalar() {
		return segmentKeys
	}
	return segmentVectors
}

// plan keeps the segments that are whole. To tidy up, it also gives up those that are small, or mostly of files that are
// gone, unless they were built for another branch that still exists.
func (w *privateWork) plan(ctx context.Context, env *query.Env, r Request) error {
	buckets, err := storedSplits(ctx, env, w.table)
	if err != nil {
		return err
	}
	splits := slices.DeleteFunc(slices.Concat(buckets...), func(s plan.Split) bool { return s.Files[0].Rows == 0 })
	if !w.IsScalar() {
		slices.SortStableFunc(splits, cover.CompareSplits) // so that the index breaks ties as a search without it does
	}
	matches, err := w.store.Match(ctx, w.index, splits)
	if err != nil {
		return err
	}
	var uncovered int64
	for _, s := range splits {
		uncovered += s.Files[0].Rows
	}
	isOwn := r.tidies(ctx, env, w.table, w.index)
	live, isDamaged := map[*private.Segment]int64{}, map[*private.Segment]bool{}
	var own []*private.Segment
	for _, m := range matches {
		var rows int64
		for _, at := range m.Splits {
			rows += splits[at].Files[0].Rows
		}
		if err := w.store.Verify(ctx, m.Segment); fault.Fatal(err) {
			return err
		} else if isDamaged[m.Segment] = err != nil; err != nil || isOwn(m.Segment) && 2*rows < m.Rows() {
			continue
		}
		if live[m.Segment], uncovered = rows, uncovered-rows; isOwn(m.Segment) {
			own = append(own, m.Segment)
		}
	}
	for _, g := range worthMerging(own, func(g *private.Segment) int64 { return live[g] }, uncovered, w.target()) {
		delete(live, g)
	}
	isCovered := make([]bool, len(splits))
	for _, m := range matches {
		for _, at := range m.Splits {
			isCovered[at] = live[m.Segment] > 0
		}
	}
	for i, s := range splits {
		if !isCovered[i] {
			w.open = append(w.open, s)
		}
	}
	for _, g := range w.index.Segments {
		if live[g] == 0 && (isOwn(g) || isDamaged[g] || len(g.Sources) == 0) {
			w.obsolete = append(w.obsolete, g)
		}
	}
	return nil
}

// tidies returns a test for the segments of an index that the request may give up.
func (r Request) tidies(ctx context.Context, env *query.Env, t *table.Table, ix *private.Index) func(*private.Segment) bool {
	branches := map[string]bool{t.Branch: r.Tidy}
	for _, g := range ix.Segments {
		if _, known := branches[g.Branch]; !known && r.Tidy {
			r.Branch = g.Branch
			_, err := r.Open(ctx, env)
			branches[g.Branch] = errors.Is(err, fault.ErrInvalid) || errors.Is(err, fs.ErrNotExist)
		}
	}
	return func(g *private.Segment) bool { return branches[g.Branch] }
}

// DropUseless deletes the segments of a private index that its columns can no longer have, but for those of other branches.
func DropUseless(ctx context.Context, env *query.Env, t *table.Table, r Request, ix *private.Index) (dropped bool, err error) {
	isOwn := r.tidies(ctx, env, t, ix)
	for _, g := range ix.Segments {
		if isOwn(g) || g.Problem != "" {
			dropped, err = true, cmp.Or(err, g.Remove())
		}
	}
	return dropped, err
}

// worthMerging returns the small parts of an index that are to be built again as one, with so many new rows. It leaves a part
// that is far larger than all smaller ones together, so that a row is indexed only a few times.
func worthMerging[T any](parts []T, rowsOf func(T) int64, newRows, full int64) []T {
	parts = slices.SortedStableFunc(slices.Values(parts), func(a, b T) int { return cmp.Compare(rowsOf(b), rowsOf(a)) })
	rest := newRows
	for _, part := range parts {
		rest += rowsOf(part)
	}
	for i, part := range parts {
		if rest -= rowsOf(part); rowsOf(part) < full/2 && rowsOf(part) <= 2*rest {
			return parts[i:]
		}
	}
	return nil
}

func (w *privateWork) jobs(ctx context.Context, r Request) (jobs []*job, err error) {
	const mostSources = 100_000
	for _, s := range w.open {
		if last := len(jobs) - 1; last < 0 || jobs[last].rows.End >= w.target() || len(jobs[last].splits) == mostSources {
			jobs = append(jobs, &job{bucket: s.Bucket})
		}
		j := jobs[len(jobs)-1]
		j.splits, j.starts, j.rows.End = append(j.splits, s), append(j.starts, j.rows.End), j.rows.End+s.Files[0].Rows
	}
	for _, j := range jobs {
		sources, err := w.store.Sources(ctx, w.index, j.splits)
		if err != nil {
			return nil, err
		}
		j.segment = w.store.NewSegment(w.index, r.Options, sources)
	}
	return jobs, nil
}

func (w *privateWork) run(ctx context.Context, env *query.Env, host Host, jobs []*job) (result Result, err error) {
	result = unchanged(w.table)
	for _, j := range jobs {
		result.Rows += j.rows.Len()
	}
	unpublished := jobs
	defer func() {
		for _, j := range unpublished {
			_ = j.segment.Remove() // a later build clears what is left
		}
	}()
	b := builder{definition: w.definition, progress: newProgress(host.Progress, result.Rows)}
	if err := b.runJobs(ctx, env, host, jobs); err != nil {
		return Result{}, err
	}
	for _, j := range jobs {
		for _, f := range j.files {
			j.segment.Files = append(j.segment.Files, private.File{Size: f.Size, Rows: f.Rows, Meta: f.Global.Meta})
		}
		if err := j.segment.Publish(); err != nil {
			return Result{}, err
		}
		unpublished, result.Files = unpublished[1:], result.Files+int64(len(j.files))
	}
	return result, nil
}

// dropPrivate also finds an index whose columns the table no longer has.
func dropPrivate(ctx context.Context, env *query.Env, t *table.Table, r Request) (Result, error) {
	store, err := private.Prepare(ctx, env, t)
	if err != nil {
		return Result{}, err
	}
	result, indexes := unchanged(t), slices.DeleteFunc(store.Indexes, func(ix *private.Index) bool { return !r.names(ix) })
	if isExact := func(ix *private.Index) bool { return slices.Equal(ix.Columns, r.Columns) }; slices.ContainsFunc(indexes, isExact) {
		indexes = slices.DeleteFunc(indexes, func(ix *private.Index) bool { return !isExact(ix) })
	}
	for i := 0; len(indexes) == 0 && i < len(r.Columns) && err == nil; i++ {
		_, err = fieldIDs(ctx, env, t, r.Columns[i])
	}
	if len(indexes) == 0 && !kind.Of(r.Type).IsBuilt() {
		err = fault.Invalid("%s has no private index of type '%s'; paimon_indexes lists those that it has", t.Path, r.Type)
	}
	for _, ix := range indexes {
		for _, g := range ix.Segments {
			result.Files, result.Rows, err = result.Files+int64(len(g.Files)), result.Rows+g.Rows(), errors.Join(err, g.Remove())
		}
	}
	var fields []int
	for _, name := range r.Columns {
		ids, _ := fieldIDs(ctx, env, t, name) // one that the table never had has no build
		fields = append(fields, ids[:min(len(ids), 1)]...)
	}
	store.RemoveUnfinished(r.Type, fields)
	return result, err
}
