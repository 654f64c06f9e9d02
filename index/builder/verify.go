package builder

import (
	"context"
	"slices"

	"duckdb-paimon-go/index/source"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// verify fails with errChanged unless the jobs' files describe the same rows in latest, and nobody else has indexed them.
func (w *work) verify(ctx context.Context, env *query.Env, latest *table.Table) error {
	for _, id := range w.Fields {
		then, now := w.table.Schema.Fields, latest.Schema.Fields
		if at := types.IndexOf(now, id); at < 0 || !now[at].Type.Same(then[types.IndexOf(then, id)].Type) {
			return errChanged
		}
	}
	if w.vectors != nil {
		if err := w.vectors.Check(ctx, env, latest); err != nil {
			return err
		}
	}
	if latest.Snapshot.DeltaManifestList == w.table.Snapshot.DeltaManifestList {
		return nil
	}
	if latest.Snapshot.ID <= w.table.Snapshot.ID {
		return errChanged // a rollback: later updates would look older than the index
	}
	byBucket, err := storedSplits(ctx, env, latest)
	if err != nil {
		return err
	}
	splitsAt, listed := map[place][]plan.Split{}, map[string]bool{}
	for _, splits := range byBucket {
		splitsAt[placeOf(splits[0].Bucket)] = splits
		for _, x := range splits[0].Bucket.Indexes {
			listed[x.Name] = true
		}
	}
	// If a part of the index was dropped meanwhile, ours alone would make Java's default mode leave that part's rows out.
	if slices.ContainsFunc(w.found, func(name string) bool { return !listed[name] }) {
		return errChanged
	}
	for _, j := range w.jobs {
		if err := w.verifyJob(ctx, env, latest, j, splitsAt[placeOf(j.bucket)]); err != nil {
			return err
		}
	}
	return nil
}

func (w *work) verifyJob(ctx context.Context, env *query.Env, latest *table.Table, j *job, splits []plan.Split) error {
	if len(splits) == 0 {
		return errChanged
	}
	now := &job{}
	if !latest.HasPrimaryKey() {
		now = rangeJob(splits, j.rows)
	}
	for _, other := range levelJobs(splits) {
		if other.level == j.level {
			now = other
		}
	}
	before, err := w.inputsOf(ctx, env, w.table, j)
	if err != nil {
		return err
	}
	after, err := w.inputsOf(ctx, env, latest, now)
	if err != nil {
		return err
	}
	if !slices.Equal(before, after) {
		return errChanged
	}
	for _, x := range splits[0].Bucket.Indexes {
		if x.Global != nil && w.is(x.Type, x.Global.Fields) && !w.replaced[x.Name] && j.collidesWith(x.Global) {
			return errChanged
		}
	}
	return nil
}

func (j *job) collidesWith(other *manifest.GlobalIndex) bool {
	if j.level == 0 {
		return other.FirstRow < j.rows.End && other.LastRow >= j.rows.Start
	}
	meta, err := source.Decode(other.SourceMeta)
	return err == nil && meta.Level == j.level
}

// input is a data file that gives a job rows or keys.
type input struct {
	name                     string
	firstRow, rows, sequence int64
}

// inputsOf leaves out the files that only update other columns.
func (w *work) inputsOf(ctx context.Context, env *query.Env, t *table.Table, j *job) (inputs []input, err error) {
	for _, s := range j.splits {
		for i, f := range s.Files {
			fileSchema, err := t.FileSchema(ctx, env, f.SchemaID)
			if err != nil {
				return nil, err
			}
			if i == 0 || slices.ContainsFunc(f.HeldFields(fileSchema), func(held types.Field) bool { return slices.Contains(w.Fields, held.ID) }) {
				inputs = append(inputs, input{f.Name, f.FirstRowID, f.Rows, f.MaxSequence})
			}
		}
	}
	return inputs, nil
}
