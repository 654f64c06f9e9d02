package builder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"

	"duckdb-paimon-go/index/inventory"
	"duckdb-paimon-go/index/posting"
	"duckdb-paimon-go/index/private"
	"duckdb-paimon-go/index/source"
	"duckdb-paimon-go/index/verify"
	"duckdb-paimon-go/paimon/commit"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/table"
)

// mostShards bounds the plan of one build, however many rows a manifest claims.
const mostShards = 1 << 20

// job is the index of one row range of a partition, of one level of a bucket, or of a private segment.
type job struct {
	bucket *plan.Bucket
	level  int          // in a primary-key table
	rows   rowset.Range // the row ids, or in a primary-key table the ordinals
	// splits are in the order of their rows. starts has for each the id, within the index, of its position 0.
	splits []plan.Split
	starts []int64
	// files are the result, without their _SOURCE_META.
	files   []manifest.IndexFile
	segment *private.Segment
}

// work is what a table lacks of an index.
type work struct {
	*definition
	jobs     []*job
	replaced map[string]bool // by file name
	// found names the index's files under data evolution, which the jobs leave alone or replace.
	found []string
}

func (w *work) rows() (n int64) {
	for _, j := range w.jobs {
		n += j.rows.Len()
	}
	return n
}

// storedSplits returns each bucket's splits. They have the deleted rows too, whose positions an index must count.
func storedSplits(ctx context.Context, env *query.Env, t *table.Table) (byBucket [][]plan.Split, err error) {
	p, err := plan.Scan(ctx, env, t, plan.Options{Unmerged: true})
	if err != nil {
		return nil, err
	}
	for rest := p.Splits; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Bucket == rest[0].Bucket {
			n++
		}
		byBucket, rest = append(byBucket, rest[:n]), rest[n:]
	}
	return byBucket, nil
}

func planWork(ctx context.Context, env *query.Env, t *table.Table, d *definition, tidy bool) (w *work, err error) {
	w = &work{definition: d, replaced: map[string]bool{}}
	if t.Snapshot == nil {
		return w, nil
	}
	buckets, err := plan.IndexedBuckets(ctx, env, t)
	if err != nil {
		return nil, err
	}
	// The catalog needs the buckets with their deletion vectors.
	whole := map[place]*plan.Bucket{}
	for _, b := range buckets {
		whole[placeOf(b)] = b
	}
	byBucket, err := storedSplits(ctx, env, t)
	if err != nil {
		return nil, err
	}
	for _, splits := range byBucket {
		groups, err := d.groupsIn(ctx, env, whole[placeOf(splits[0].Bucket)])
		if err != nil {
			return nil, err
		}
		if d.vectors != nil {
			splits = withDeletions(splits, whole[placeOf(splits[0].Bucket)])
		}
		if t.HasPrimaryKey() {
			w.planLevels(splits, groups)
		} else if slices.ContainsFunc(splits, func(s plan.Split) bool { return slices.ContainsFunc(s.Files, source.HasUnreliableRowIDs) }) {
			return nil, fault.Unsupported("%s cannot be built in a table with files in the row format; use scope := 'private'", d.Name())
		} else if err := w.planRanges(splits, groups, tidy); err != nil {
			return nil, err
		}
	}
	return w, w.checkZone(ctx, env)
}

// groupsIn returns what a bucket has of the index. A group that was built in another time zone has a Problem.
func (d *definition) groupsIn(ctx context.Context, env *query.Env, b *plan.Bucket) (groups []*inventory.Group, err error) {
	c, err := inventory.NewLoader(env, d.table).Load(ctx, b)
	if err != nil {
		return nil, err
	}
	for _, ix := range c.Indexes {
		if d.is(ix.Kind.Name, ix.Fields) {
			groups = slices.Clone(ix.Groups)
		}
	}
	for i, g := range groups {
		if g.Problem != "" {
			continue
		}
		if err := verify.Group(ctx, env, d.table, b, &d.Definition, g); errors.Is(err, verify.ErrOtherKeys) {
			wrong := *g
			wrong.Problem, groups[i] = err.Error(), &wrong
		} else if err != nil {
			return nil, err
		}
	}
	return groups, nil
}

// checkZone refuses to make keys in a given time zone that the table's commits contradict. Other readers would trust them.
// If none is given, reading the keys fails unless the table bears one out.
func (w *work) checkZone(ctx context.Context, env *query.Env) error {
	if w.table.GivenZone == nil {
		return nil
	}
	var files []*plan.File
	for _, j := range w.jobs {
		for _, s := range j.splits {
			files = append(files, s.Files...)
		}
	}
	if depends, err := source.DependsOnZone(ctx, env, w.table, w.Fields, files); !depends {
		return err
	}
	if err := w.table.CheckGivenZone(ctx, env); err != nil {
		return fmt.Errorf("%s cannot be built: %w", w.Name(), err)
	}
	return nil
}

type place struct {
	partition string
	bucket    int
}

func placeOf(b *plan.Bucket) place { return place{b.PartitionRow, b.Number} }

func (w *work) replace(g *inventory.Group) {
	for _, f := range g.Files {
		w.replaced[f.Name] = true
	}
}

func idsOf(s *plan.Split) rowset.Range {
	return rowset.Range{Start: s.Files[0].FirstRowID, End: s.Files[0].FirstRowID + s.Files[0].Rows}
}

func rangeOf(g *inventory.Group) rowset.Range {
	return rowset.Range{Start: g.Files[0].Global.FirstRow, End: g.Files[0].Global.LastRow + 1}
}

func (w *work) planRanges(splits []plan.Split, groups []*inventory.Group, tidy bool) error {
	var kept []*inventory.Group
	for _, g := range groups {
		for _, f := range g.Files {
			w.found = append(w.found, f.Name)
		}
		if g.Problem == "" {
			kept = append(kept, g)
		} else {
			w.replace(g)
		}
	}
	var live rowset.Set
	for i := range splits {
		if ids := idsOf(&splits[i]); ids.Start != manifest.Unknown {
			live = live.Append(ids.Start, ids.End)
		}
	}
	if w.shardRows > 0 && live.Count()/w.shardRows > int64(mostShards-len(w.jobs)) {
		return fault.Invalid("%s would have more than %d files; raise the option '%s'", w.Name(), mostShards, shardOption)
	}
	open := w.rangesBeside(live, kept)
	if tidy {
		rowsOf := func(g *inventory.Group) int64 { return rangeOf(g).Len() }
		small := worthMerging(kept, rowsOf, rowset.Set(open).Count(), cmp.Or(w.shardRows, w.fileRows))
		open = w.rangesBeside(live, slices.DeleteFunc(kept, func(g *inventory.Group) bool { return slices.Contains(small, g) }))
		for _, g := range small {
			// Only neighbours can share a file.
			if at := slices.Index(open, rangeOf(g)); at >= 0 {
				open = slices.Delete(open, at, at+1)
			} else {
				w.replace(g)
			}
		}
	}
	for _, rows := range open {
		w.jobs = append(w.jobs, rangeJob(splits, rows))
	}
	return nil
}

// rangesBeside returns the live rows that no group has, cut at the ends of shards.
func (w *work) rangesBeside(live rowset.Set, groups []*inventory.Group) (ranges []rowset.Range) {
	var covered []rowset.Range
	for _, g := range groups {
		covered = append(covered, rangeOf(g))
	}
	for _, rows := range rowset.Subtract(live, posting.Normalize(covered)) {
		for rows.Len() > 0 {
			shard := rows
			if w.shardRows > 0 {
				shard.End = rows.Start + min(rows.Len(), w.shardRows-rows.Start%w.shardRows)
			}
			ranges, rows.Start = append(ranges, shard), shard.End
		}
	}
	return ranges
}

// rangeJob returns the job for those of rows that a bucket's splits have.
func rangeJob(splits []plan.Split, rows rowset.Range) *job {
	j := &job{bucket: splits[0].Bucket, rows: rows}
	first := sort.Search(len(splits), func(i int) bool {
		return splits[i].Files[0].FirstRowID != manifest.Unknown && idsOf(&splits[i]).End > rows.Start
	})
	for _, s := range splits[first:] {
		ids := idsOf(&s)
		if ids.Start >= rows.End {
			break
		}
		s.Rows = s.Rows.Clip(rows.Start-ids.Start, rows.End-ids.Start)
		j.splits, j.starts = append(j.splits, s), append(j.starts, ids.Start-rows.Start)
	}
	return j
}

func (w *work) planLevels(splits []plan.Split, groups []*inventory.Group) {
	for _, j := range levelJobs(splits) {
		var own []*inventory.Group
		var covered rowset.Set
		for _, g := range groups {
			if meta, err := source.Decode(g.Files[0].Global.SourceMeta); err == nil && meta.Level == j.level {
				if own = append(own, g); g.Problem == "" {
					covered = g.Covers
				}
			}
		}
		if covered.Count() < j.rows.Len() {
			w.jobs = append(w.jobs, j)
			for _, g := range own {
				w.replace(g)
			}
		}
	}
}

// levelJobs returns a job for each level of a bucket that has sources.
func levelJobs(splits []plan.Split) (jobs []*job) {
	sources := slices.DeleteFunc(slices.Clone(splits), func(s plan.Split) bool { return !inventory.IsSource(s.Files[0]) })
	slices.SortFunc(sources, func(a, b plan.Split) int {
		return cmp.Or(cmp.Compare(a.Files[0].Level, b.Files[0].Level), strings.Compare(a.Files[0].Name, b.Files[0].Name))
	})
	for _, s := range sources {
		f := s.Files[0]
		if len(jobs) == 0 || jobs[len(jobs)-1].level != f.Level {
			jobs = append(jobs, &job{bucket: s.Bucket, level: f.Level})
		}
		j := jobs[len(jobs)-1]
		j.splits, j.starts, j.rows.End = append(j.splits, s), append(j.starts, j.rows.End), j.rows.End+f.Rows
	}
	return jobs
}

// change returns what to commit on top of latest.
func (w *work) change(latest *table.Table) commit.Change {
	built := w.table.Snapshot.ID
	if w.table.Snapshot.SchemaID != w.table.Schema.ID {
		// Readers take the keys' types from the schema of the snapshot named, so name our own, which has the same rows.
		built = latest.Snapshot.ID + 1
	}
	change := commit.Change{RemovedIndexes: w.replaced}
	for _, j := range w.jobs {
		meta := source.BuiltAt(built)
		if w.table.HasPrimaryKey() {
			sources := source.Meta{Level: j.level}
			for _, s := range j.splits {
				sources.Files = append(sources.Files, source.File{Name: s.Files[0].Name, Rows: s.Files[0].Rows})
			}
			meta = sources.Encode()
		}
		for _, f := range j.files {
			f.Global.SourceMeta = meta
			change.AddedIndexes = append(change.AddedIndexes, f)
		}
	}
	return change
}
