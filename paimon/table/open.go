package table

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/types"
)

// request is what a caller asks to open.
type request struct {
	root    string
	branch  string
	options schema.Options
	zone    *time.Location // or nil
}

func newRequest(path string, options map[string]string, zone *time.Location) (request, error) {
	r := request{
		root: fileio.Normalize(path), branch: cmp.Or(strings.TrimSpace(options["branch"]), snapshot.Main),
		options: withCurrentKeys(options), zone: zone,
	}
	if r.root == "" {
		return r, fault.Invalid("the path is empty; expected a Paimon table's directory, such as warehouse/default.db/orders")
	}
	return r, nil
}

// Open pins the table at path for a scan. options are Paimon's read options, such as branch and scan.snapshot-id;
// one that is not honoured is an error, and an empty value unsets the table's own. zone may be nil.
func Open(ctx context.Context, env *query.Env, path string, options map[string]string, zone *time.Location) (*Table, error) {
	r, err := newRequest(path, options, zone)
	if err != nil {
		return nil, err
	}
	env, remember := prefetch(ctx, env, r)
	t, err := r.open(ctx, env)
	if err == nil {
		err = checkScan(t.Schema.Options)
	}
	if err == nil {
		err = r.openOther(ctx, env, t)
	}
	if err != nil {
		return nil, err
	}
	remember()
	return t, nil
}

// open opens one branch.
func (r request) open(ctx context.Context, env *query.Env) (*Table, error) {
	t := &Table{Path: r.root, Branch: r.branch, GivenZone: r.zone}
	latest, err := r.openLatest(ctx, env, t)
	if err != nil {
		return nil, err
	}
	options, err := overlay(latest.Options, r.options)
	if err == nil {
		err = checkOptions(options)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.root, err)
	}
	t.schemas.Store(latest.ID, latest)
	t.Schema = latest
	selected, err := selectSnapshot(ctx, t.History(env), options, cmp.Or(r.zone, time.UTC))
	switch {
	case selected != nil:
		t.Snapshot = selected
		t.Schema, err = t.FileSchema(ctx, env, selected.SchemaID)
	case err == nil && options.Word("scan.mode", "") == "compacted-full":
		t.Snapshot, err = lastCompaction(ctx, t.History(env), t.Snapshot, options)
	}
	if err != nil {
		return nil, err
	}
	inForce := *t.Schema
	inForce.Options = options
	t.Schema = &inForce
	return t, t.findFolderZone(ctx, env)
}

// openLatest returns the latest schema, and sets the latest snapshot unless the caller selects another.
// The snapshot is read first, so that the schema is never older than its files.
func (r request) openLatest(ctx context.Context, env *query.Env, t *Table) (latest *schema.Schema, err error) {
	if !fileio.IsName("branch-" + r.branch) {
		return nil, r.explainMissing(ctx, env, nil)
	}
	history := t.History(env)
	if len(selectorsIn(r.options)) == 0 {
		if t.Snapshot, err = history.Latest(ctx); err != nil {
			return nil, r.explainMissing(ctx, env, err)
		}
	}
	var likely int64
	if t.Snapshot != nil {
		likely = t.Snapshot.SchemaID
	}
	if latest, err = history.LatestSchema(ctx, likely); t.Snapshot != nil && err == nil {
		return latest, t.checkBelongs(env, latest)
	}
	if latest == nil {
		return nil, r.explainMissing(ctx, env, err)
	}
	return latest, nil
}

// checkBelongs refuses a latest schema, or none, that is not of the snapshot's table. One that is younger than its own
// snapshot comes from writers whose clocks differ, or from a table that has been created again in between.
func (t *Table) checkBelongs(env *query.Env, latest *schema.Schema) error {
	s, history := t.Snapshot, t.History(env)
	isMissing := latest == nil || latest.ID < s.SchemaID
	if !isMissing && (latest.ID > s.SchemaID || latest.TimeMillis <= s.TimeMillis) {
		return nil
	}
	switch exists, err := env.FS.Exists(manifest.Path(t.Path, s.DeltaManifestList)); {
	case err != nil:
		return err
	case !exists:
		return fault.Mark(fault.ErrIO, fmt.Errorf("%s is missing, perhaps because snapshot %d has expired or the table was dropped meanwhile",
			manifest.Path(t.Path, s.DeltaManifestList), s.ID))
	case isMissing:
		return fault.Corrupt(history.Dir, "snapshot %d needs %s, which is missing", s.ID, history.SchemaPath(s.SchemaID))
	}
	return nil
}

// otherBranch returns the option that names a second branch to read, if any does, and that branch.
func (t *Table) otherBranch() (option, branch string) {
	for _, option := range []string{"scan.fallback-branch", "scan.primary-branch"} {
		if branch := strings.TrimSpace(t.Schema.Options[option]); branch != "" && branch != t.Branch {
			return option, branch
		}
	}
	return "", ""
}

func (r request) openOther(ctx context.Context, env *query.Env, t *Table) error {
	option, branch := t.otherBranch()
	if option == "" {
		return nil
	}
	r.branch = branch
	history := snapshot.History{Env: env, Dir: snapshot.BranchDir(r.root, branch)}
	var exists bool
	var err error
	if fileio.IsName("branch-" + branch) {
		exists, err = hasSchema(history)
	}
	if err == nil && !exists {
		env.Stats.Note("%s names branch '%s', which does not exist", option, branch)
		return nil
	}
	if err == nil {
		r.options, err = r.optionsForOther(ctx, history, t)
	}
	if err == nil {
		t.Other, err = r.open(ctx, env)
	}
	if err == nil {
		err = cmp.Or(checkScan(t.Other.Schema.Options), checkSameColumns(t, t.Other))
	}
	if err != nil {
		return fmt.Errorf("branch '%s', named by %s: %w", branch, option, err)
	}
	t.otherFirst = option == "scan.primary-branch"
	return nil
}

// optionsForOther carries a snapshot id over to another branch, where ids mean something else, by its commit time.
func (r request) optionsForOther(ctx context.Context, other snapshot.History, t *Table) (schema.Options, error) {
	options := maps.Clone(r.options)
	maps.DeleteFunc(options, func(key, _ string) bool { return !isReadOption(key) })
	if options["scan.snapshot-id"] == "" {
		return options, nil
	}
	s, err := other.FindAtTime(ctx, t.Snapshot.TimeMillis)
	if s == nil && err == nil {
		s, err = other.Earliest(ctx)
	}
	if delete(options, "scan.snapshot-id"); s != nil {
		options["scan.snapshot-id"] = strconv.FormatInt(s.ID, 10)
	}
	return options, err
}

func checkSameColumns(t, other *Table) error {
	same := func(a, b types.Field) bool { return a.ID == b.ID && a.Type.Same(b.Type) }
	if slices.EqualFunc(t.Schema.Fields, other.Schema.Fields, same) &&
		slices.EqualFunc(t.Schema.PartitionKeys, other.Schema.PartitionKeys, same) {
		return nil
	}
	row := func(t *Table) *types.Type { return &types.Type{Kind: types.Row, Fields: t.Schema.Fields} }
	return fault.Unsupported("its columns %v must have the types, field ids and partition keys of those of branch '%s', %v",
		row(other), t.Branch, row(t))
}
