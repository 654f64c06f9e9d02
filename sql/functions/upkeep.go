package functions

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/commit"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/write"
)

var changeParams = []Param{{"assume_exclusive", sqlBoolean}, {"branch", sqlText}, {"local_time_zone", sqlText}}

// parseChangeable returns the table of a call that commits by itself, as its catalog has it.
func parseChangeable(in Input, what string) (t target, exclusive bool, err error) {
	if t, err = parseTarget(in); err != nil {
		return t, false, err
	}
	owner := cmp.Or(in.Attached, &Attached{})
	if dir, isPath := t.live.(catalog.Directory); isPath && in.Owner != nil && !owner.ReadOnly {
		// A commit past a catalog service would block that service's next.
		if served, err := in.Owner(dir); err != nil {
			return t, false, err
		} else if served != nil {
			owner, t.live, t.zone = served, served.Table, cmp.Or(t.zone, served.Zone)
		}
	}
	switch {
	case owner.ReadOnly:
		err = fault.Invalid("%s of %s cannot be changed, because it is attached in read-only mode", what, t.live.Path())
	case owner.IsPending:
		err = fault.Unsupported("this transaction has changed %s, and the call commits by itself; COMMIT first", t.live.Path())
	case slices.ContainsFunc(slices.Collect(maps.Keys(t.given)), config.ChoosesSnapshot):
		err = fault.Invalid("a past snapshot or a tag cannot be changed; %s are committed on top of the latest snapshot", what)
	}
	return t, optional(in.Args, "assume_exclusive", owner.Exclusive), err
}

// changeCall returns a call that opens a table's latest snapshot when it starts, changes it, and gives one row.
func changeCall[T any](t target, columns listing[T], change func(context.Context, *query.Env, Request, *table.Table) (T, error)) *Call {
	call := columns.call(nil)
	call.EstimatedRows, call.Facts = 1, []Fact{{"Table", t.live.Path()}}
	call.Start = func(ctx context.Context, env *query.Env, request Request) (*Source, error) {
		return columns.call(func(ctx context.Context, env *query.Env) ([]T, error) {
			latest, err := table.OpenLatest(ctx, env, t.live, t.options()["branch"], t.zone)
			if err != nil {
				return nil, err
			}
			result, err := change(ctx, env, request, latest)
			return []T{result}, err
		}).Start(ctx, env, request)
	}
	return call
}

func compactFunction() Function {
	type result = write.Compaction
	columns := listing[result]{
		bigintOrNull("snapshot_id", func(r result) *int64 {
			if r.Snapshot == 0 {
				return nil
			}
			return &r.Snapshot
		}),
		bigint("files_removed", func(r result) int64 { return r.Removed }),
		bigint("files_added", func(r result) int64 { return r.Added }),
	}
	return Function{
		Name: "paimon_compact", Description: "Rewrites an Apache Paimon table into fewer files that need no merging, and commits them.",
		Example: "CALL paimon_compact('lake.shop.orders')", Forms: [][]Param{byPath}, Named: changeParams,
		Bind: func(_ context.Context, _ *query.Env, in Input) (*Call, error) {
			t, exclusive, err := parseChangeable(in, "the files")
			if err != nil {
				return nil, err
			}
			return changeCall(t, columns, func(ctx context.Context, env *query.Env, r Request, latest *table.Table) (result, error) {
				return write.Compact(ctx, write.Host{Env: env, Writer: r.Writer, Room: in.Room(r.Writer)}, latest, exclusive, r.Progress)
			}), nil
		},
	}
}

func tagFunctions() []Function {
	return []Function{
		tagFunction("create", "Gives a name to a snapshot of an Apache Paimon table, which keeps it from expiring.", createTag, Param{"snapshot_id", sqlInteger}),
		tagFunction("delete", "Deletes a tag of an Apache Paimon table.", deleteTag),
	}
}

// tagging is a call of a tag function.
type tagging struct {
	catalog.Base
	source  catalog.Table
	history snapshot.History
	name    string
	args    Args
}

func tagFunction(verb, description string, change func(context.Context, *query.Env, *tagging) error, further ...Param) Function {
	columns := listing[*tagging]{
		text("tag_name", func(t *tagging) string { return t.name }),
		bigint("snapshot_id", func(t *tagging) int64 { return t.Snapshot.ID }),
	}
	return Function{
		Name: "paimon_" + verb + "_tag", Description: description, Example: "CALL paimon_" + verb + "_tag('lake.shop.orders', 'v1')",
		Forms: [][]Param{{{"table", sqlText}, {"name", sqlText}}}, Named: slices.Concat(further, changeParams),
		Bind: func(_ context.Context, _ *query.Env, in Input) (*Call, error) {
			t, exclusive, err := parseChangeable(in, "the tags")
			name, nameErr := in.Args.text("name")
			if err = cmp.Or(err, nameErr); err != nil {
				return nil, err
			} else if strings.TrimSpace(name) == "" || !layout.Tags.Allows(name) || strings.Contains(name, `\`) {
				return nil, fault.Invalid("%q cannot name a tag", name)
			}
			return changeCall(t, columns, func(ctx context.Context, env *query.Env, r Request, latest *table.Table) (*tagging, error) {
				call := &tagging{source: latest.Source, history: latest.History(env), name: name, args: in.Args}
				call.Base = catalog.Base{Branch: latest.Branch, Snapshot: latest.Snapshot, Rights: catalog.Rights{Writer: r.Writer, Exclusive: exclusive}}
				if err := commit.Check(ctx, env, latest, exclusive); err != nil {
					return nil, err
				}
				return call, change(ctx, env, call)
			}), nil
		},
	}
}

func createTag(ctx context.Context, env *query.Env, t *tagging) (err error) {
	if t.args.has("snapshot_id") {
		t.Snapshot, err = t.history.ByID(ctx, optional(t.args, "snapshot_id", int64(0)))
	} else if t.Snapshot == nil {
		err = fault.Invalid("%s has no snapshot to tag", t.source.Path())
	}
	if err != nil {
		return err
	}
	return t.source.CreateTag(ctx, env, t.Base, t.name)
}

func deleteTag(ctx context.Context, env *query.Env, t *tagging) (err error) {
	if t.Snapshot, err = t.history.ByTag(ctx, t.name); err != nil {
		return err
	}
	return t.source.DeleteTag(ctx, env, t.Base, t.name)
}
