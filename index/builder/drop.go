package builder

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"duckdb-paimon-go/index/kind"
	"duckdb-paimon-go/paimon/commit"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema/ddl"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// errNothing ends a commit that has become needless.
var errNothing = errors.New("there is nothing to drop")

// Drop takes an index out of the table. Its files stay for older snapshots, and go when Paimon expires those.
// The columns may be spelled in any case, and may have been dropped from the table.
func Drop(ctx context.Context, env *query.Env, writer fileio.Writer, r Request) (Result, error) {
	t, err := r.Open(ctx, env)
	switch {
	case err != nil:
		return Result{}, err
	case r.Private:
		return dropPrivate(ctx, env, t, r)
	case t.Snapshot == nil:
		return Result{}, r.forgetAnalyzer(ctx, env, writer, t)
	}
	x := commit.Begin(env, writer, t, r.Exclusive)
	defer x.Close()
	var result Result
	next, err := x.Commit(ctx, func(latest *table.Table) (commit.Change, error) {
		if latest.Snapshot == nil {
			return commit.Change{}, fault.Invalid("%s no longer has a snapshot", latest.Path)
		}
		files, err := r.filesIn(ctx, env, latest)
		result = unchanged(latest)
		change := commit.Change{RemovedIndexes: map[string]bool{}}
		for _, f := range files {
			change.RemovedIndexes[f.Name], result.Files, result.Rows = true, result.Files+1, result.Rows+f.Rows
		}
		if err == nil && len(files) == 0 {
			err = errNothing
		}
		return change, err
	})
	if err == nil {
		result.Snapshot = next.ID
	} else if !errors.Is(err, errNothing) {
		return result, err
	}
	return result, r.forgetAnalyzer(ctx, env, writer, t)
}

func (r Request) forgetAnalyzer(ctx context.Context, env *query.Env, writer fileio.Writer, t *table.Table) error {
	if kind.Of(r.Type).Family != kind.Text || !kind.Of(r.Type).IsBuilt() {
		return nil
	}
	x := commit.Begin(env, writer, t, r.Exclusive)
	defer x.Close()
	return x.Alter(ctx, func(latest *table.Table) (changes []ddl.Change, _ error) {
		ids, err := fieldIDs(ctx, env, latest, r.Columns[0])
		for _, id := range ids {
			if key := config.AnalyzerOption(id); latest.Schema.Config.Options[key] != "" {
				changes = append(changes, ddl.Change{Action: ddl.RemoveOption, Key: key})
			}
		}
		return changes, err
	})
}

func (r Request) filesIn(ctx context.Context, env *query.Env, t *table.Table) (files []manifest.IndexFile, err error) {
	fields := make([][]int, len(r.Columns))
	for i, name := range r.Columns {
		if fields[i], err = fieldIDs(ctx, env, t, name); err != nil {
			return nil, err
		}
	}
	all, err := manifest.ReadIndexes(ctx, env, t.Path, t.Snapshot.IndexManifest)
	if err != nil {
		return nil, err
	}
	isType := kind.Of(r.Type).IsRead()
	for _, x := range all.Records {
		if x.Global != nil && x.Type == r.Type {
			if isType = true; slices.EqualFunc(fields, x.Global.Fields, slices.Contains[[]int]) {
				files = append(files, x)
			}
		}
	}
	if !isType {
		return nil, fault.Invalid("%s has no index of type '%s'; paimon_indexes lists those that it has", t.Path, r.Type)
	}
	return files, nil
}

// fieldIDs returns the id of the column that has a name, and those of dropped columns that had it.
func fieldIDs(ctx context.Context, env *query.Env, t *table.Table, name string) (ids []int, err error) {
	for id := t.Schema.ID; id >= 0; id-- {
		s, err := t.FileSchema(ctx, env, id)
		if errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return nil, err
		}
		at := types.IndexOfName(s.Fields, name)
		if at < 0 {
			at = slices.IndexFunc(s.Fields, func(f types.Field) bool { return strings.EqualFold(f.Name, name) })
		}
		if at >= 0 && (id == t.Schema.ID || types.IndexOf(t.Schema.Fields, s.Fields[at].ID) < 0) {
			ids = append(ids, s.Fields[at].ID)
		}
	}
	if len(ids) == 0 {
		return nil, fault.Invalid("%s has no column '%s'", t.Path, name)
	}
	return ids, nil
}
