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

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/types"
)

// request is what a caller asks to open.
type request struct {
	source  catalog.Table
	branch  string
	options config.Options
	zone    *time.Location // or nil
	isLink  bool           // the branch is read as a part of a chain
}

func newRequest(source catalog.Table, options map[string]string, zone *time.Location) request {
	return request{source: source, branch: cmp.Or(strings.TrimSpace(options["branch"]), layout.Main), options: options, zone: zone}
}

// Open pins a table for a scan. options are Paimon's read options, such as branch and scan.snapshot-id;
// one that is not honoured is an error, and an empty value unsets the table's own. zone may be nil.
func Open(ctx context.Context, env *query.Env, source catalog.Table, options map[string]string, zone *time.Location) (*Table, error) {
	r := newRequest(source, options, zone)
	t, err := r.open(ctx, env)
	if err == nil {
		err = checkScan(t.Schema.Config)
	}
	if err == nil && isChained(t.Schema.Config, t.Branch) {
		err = r.openChain(ctx, env, t)
	} else if err == nil {
		err = r.openOther(ctx, env, t)
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

// checkScan refuses the options that ask for something else than one snapshot's rows.
func checkScan(c *config.Config) error {
	if keys := c.Options.Ranges(); len(keys) > 0 {
		return fault.Invalid("option '%s' asks for changes, which paimon_changes reads", keys[0])
	}
	if len(c.Options.Selectors()) > 0 {
		return c.ScanMode.Check("scan.mode", "default", "from-snapshot", "from-snapshot-full", "from-timestamp")
	}
	return c.ScanMode.Check("scan.mode", "default", "latest-full", "latest", "full", "compacted-full")
}

// OpenHead returns the head of a table's branch, or of Main for the empty name, with that branch's directory. Unlike Open
// it also serves a table whose rows we refuse.
func OpenHead(ctx context.Context, env *query.Env, source catalog.Table, branch string) (head *catalog.Head, dir string, err error) {
	r := newRequest(source, config.Options{"branch": branch}, nil)
	head, err = r.head(ctx, env)
	return head, layout.BranchDir(source.Path(), r.branch), err
}

// head says whether it is the branch or the table that is missing.
func (r request) head(ctx context.Context, env *query.Env) (*catalog.Head, error) {
	head, err := r.source.Head(ctx, env, r.branch)
	if head != nil && head.Schema != nil && head.Schema.Config.IsFormatTable() {
		return nil, fault.Unsupported("%s has the type 'format-table': it has no snapshots, and can only be read by its name in an attached catalog, "+
			"with FROM alone", r.source.Path())
	} else if head != nil || err != nil {
		return head, err
	}
	if r.branch == layout.Main {
		return nil, r.source.Missing(ctx, env)
	}
	if _, err := (request{source: r.source, branch: layout.Main}).head(ctx, env); err != nil {
		return nil, err
	}
	branches, err := snapshot.Branches(env.FS, r.source.Path())
	if err != nil {
		return nil, err
	}
	return nil, fault.Invalid("branch '%s' of %s does not exist; its branches are %s",
		r.branch, r.source.Path(), fault.Some(append([]string{layout.Main}, branches...)))
}

// open opens one branch.
func (r request) open(ctx context.Context, env *query.Env) (*Table, error) {
	t, err := r.openLatest(ctx, env)
	if err != nil {
		return nil, err
	}
	options, err := t.Schema.Config.Overlay(r.options)
	if err == nil {
		err = options.CheckRead()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Path, err)
	}
	var selected *snapshot.Snapshot
	var wasEmpty bool
	if r.isLink || isChained(options, r.branch) {
		wasEmpty, err = t.wasEmpty(ctx, env, options)
	}
	if err == nil && !wasEmpty {
		selected, err = t.selectSnapshot(ctx, env, options)
	}
	switch {
	case wasEmpty:
		t.Snapshot = nil
	case selected != nil:
		t.Snapshot = selected
		t.Schema, err = t.FileSchema(ctx, env, selected.SchemaID)
	case err == nil && options.ScanMode == "compacted-full":
		t.Snapshot, err = lastCompaction(ctx, t.History(env), t.Snapshot, options)
	}
	if err != nil {
		return nil, err
	}
	inForce := *t.Schema
	inForce.Config = options
	t.Schema = &inForce
	return t, t.findFolderZone(ctx, env)
}

// openLatest returns the table at its head, with the options as they are stored. A caller who selects another snapshot
// can do without the latest.
func (r request) openLatest(ctx context.Context, env *query.Env) (*Table, error) {
	head, err := r.head(ctx, env)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(head.SnapshotErr, head.SchemaErr); err != nil && (head.Schema == nil || len(r.options.Selectors()) == 0) {
		return nil, err
	}
	if head.Schema.Config.QueryAuth && !head.IsServed {
		return nil, fault.Unsupported("%s: option 'query-auth.enabled' is set: only the table's catalog can say which rows may be read, "+
			"so attach that and read the table by its name", r.source.Path())
	}
	t := &Table{
		Path: r.source.Path(), Branch: r.branch, Source: r.source, Schema: head.Schema, Snapshot: head.Snapshot,
		GivenZone: r.zone, head: head,
	}
	t.schemas.Store(head.Schema.ID, head.Schema)
	return t, nil
}

// otherBranch returns the option that names a second branch to read, if any does, and that branch. A chain table heeds neither.
func (t *Table) otherBranch() (option, branch string) {
	c := t.Schema.Config
	for _, pair := range [][2]string{{"scan.fallback-branch", c.FallbackBranch}, {"scan.primary-branch", c.PrimaryBranch}} {
		if branch := strings.TrimSpace(pair[1]); branch != "" && branch != t.Branch && !c.Chain {
			return pair[0], branch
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
	head, err := r.source.Head(ctx, env, branch)
	if head == nil && err == nil {
		env.Stats.Note("%s names branch '%s', which does not exist", option, branch)
		return nil
	}
	if err == nil {
		r.options, err = r.optionsForOther(ctx, env, head, t, t.Snapshot)
	}
	if err == nil {
		t.Other, err = r.open(ctx, env)
	}
	if err == nil {
		err = cmp.Or(checkScan(t.Other.Schema.Config), checkSameColumns(t, t.Other))
	}
	if err != nil {
		return fmt.Errorf("branch '%s', named by %s: %w", branch, option, err)
	}
	t.otherFirst = option == "scan.primary-branch"
	return nil
}

// optionsForOther returns t's options for r's branch. Ids mean something else there, so one becomes the id at the time of at.
func (r request) optionsForOther(ctx context.Context, env *query.Env, head *catalog.Head, t *Table, at *snapshot.Snapshot) (config.Options, error) {
	options := maps.Clone(r.options)
	maps.DeleteFunc(options, func(key, _ string) bool { return !config.MayBeSet(key) })
	if version := options["scan.version"]; isSnapshotID(version) {
		if tag, err := t.History(env).FindTag(ctx, version); tag != nil || err != nil {
			return options, err
		}
		delete(options, "scan.version")
	} else if options["scan.snapshot-id"] == "" {
		return options, nil
	}
	other := head.History(env, layout.BranchDir(t.Path, r.branch))
	s, err := other.FindAtTime(ctx, at.TimeMillis)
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
