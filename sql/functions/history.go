package functions

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// historyFunctions list what a table has apart from any one snapshot. They work on tables whose rows we refuse.
func historyFunctions() []Function {
	return []Function{
		historyFunction("snapshots", "Lists the commits of an Apache Paimon table that have not expired, oldest first.", bindSnapshots),
		historyFunction("schemas", "Lists each version of an Apache Paimon table's columns, keys and options.", bindSchemas),
		historyFunction("options", "Lists the options of an Apache Paimon table.", bindOptions),
		historyFunction("aggregation_fields", "Lists the columns of an Apache Paimon table with the options of each.", bindAggregationFields),
		historyFunction("tags", "Lists the tags of an Apache Paimon table, and the snapshot that each keeps.", bindTags),
		historyFunction("branches", "Lists the branches of an Apache Paimon table other than main.", bindBranches),
		historyFunction("consumers", "Lists the streaming readers of an Apache Paimon table, and the snapshot that each reads next.", bindConsumers),
	}
}

// branch is a table's branch whose history is being listed.
type branch struct {
	*catalog.Head
	root, dir string
	zone      *time.Location // or nil
}

func historyFunction(name, description string, bind func(branch) (*Call, error)) Function {
	f := metadataFunction(name, description)
	f.Named = slices.DeleteFunc(slices.Clone(readParams), func(p Param) bool { return p.Name == "options" })
	f.Bind = func(ctx context.Context, env *query.Env, in Input) (*Call, error) {
		t, err := parseTarget(in)
		if err != nil {
			return nil, err
		}
		b := branch{root: t.pinned.Path(), zone: t.zone}
		if b.Head, b.dir, err = table.OpenHead(ctx, env, t.pinned, t.options()["branch"]); err != nil {
			return nil, err
		}
		call, err := bind(b)
		if err == nil {
			call.Facts = []Fact{{"Table", b.root}}
		}
		return call, err
	}
	return f
}

func metadataFunction(name, description string) Function {
	return Function{
		Name: "paimon_" + name, Description: description, Example: "FROM paimon_" + name + "('warehouse/shop.db/orders')",
		Forms: [][]Param{byPath, byWarehouse},
	}
}

// fromHistory leaves the reading to the run, which has an environment of its own.
func fromHistory[T any](b branch, load func(snapshot.History, context.Context) ([]T, error)) loader[T] {
	return func(ctx context.Context, env *query.Env) ([]T, error) { return load(b.History(env, b.dir), ctx) }
}

func bindSnapshots(b branch) (*Call, error) {
	if b.SnapshotErr != nil {
		return nil, b.SnapshotErr
	}
	type commit = *snapshot.Snapshot
	return listing[commit]{
		bigint("snapshot_id", func(s commit) int64 { return s.ID }),
		bigint("schema_id", func(s commit) int64 { return s.SchemaID }),
		text("commit_user", func(s commit) string { return s.CommitUser }),
		text("commit_kind", func(s commit) string { return s.CommitKind }),
		instant("commit_time", func(s commit) time.Time { return time.UnixMilli(s.TimeMillis) }),
		bigintOrNull("total_record_count", func(s commit) *int64 { return s.TotalRecordCount }),
		bigintOrNull("delta_record_count", func(s commit) *int64 { return s.DeltaRecordCount }),
		bigintOrNull("watermark", func(s commit) *int64 { return s.Watermark }),
		bigint("commit_identifier", func(s commit) int64 { return s.CommitIdentifier }),
		text("base_manifest_list", func(s commit) string { return s.BaseManifestList }),
		text("delta_manifest_list", func(s commit) string { return s.DeltaManifestList }),
		textOrNull("changelog_manifest_list", func(s commit) string { return s.ChangelogManifestList }),
		bigintOrNull("changelog_record_count", func(s commit) *int64 { return s.ChangelogRecordCount }),
		bigintOrNull("next_row_id", func(s commit) *int64 { return s.NextRowID }),
		textOrNull("operation", func(s commit) string { return s.Operation }),
		textOrNull("writer_version", func(s commit) string { return s.WriterVersion }),
	}.call(fromHistory(b, func(h snapshot.History, ctx context.Context) ([]commit, error) {
		all, err := h.All(ctx)
		// A transaction must not hear of commits that its scans do not see.
		return slices.DeleteFunc(all, func(s commit) bool { return b.Snapshot == nil || s.ID > b.Snapshot.ID }), err
	})), nil
}

func bindSchemas(b branch) (*Call, error) {
	type version = *schema.Schema
	return listing[version]{
		bigint("schema_id", func(s version) int64 { return s.ID }),
		list(record("fields", listing[types.Field]{
			integer("id", func(f types.Field) int { return f.ID }),
			text("name", func(f types.Field) string { return f.Name }),
			text("type", func(f types.Field) string { return f.Type.String() }),
			textOrNull("description", func(f types.Field) string { return f.Description }),
		}), func(s version) ([]types.Field, bool) { return s.Fields, true }),
		texts("partition_keys", func(s version) []string { return fieldNames(s.PartitionKeys) }),
		texts("primary_keys", func(s version) []string { return fieldNames(s.PrimaryKeys) }),
		mapOf("options", optionColumns(), func(s version) []option { return sortedOptions(s.Config.Options) }),
		textOrNull("comment", func(s version) string { return s.Comment }),
		instant("update_time", func(s version) time.Time { return timeUnlessUnknown(s.TimeMillis) }),
	}.call(fromHistory(b, func(h snapshot.History, ctx context.Context) ([]version, error) {
		all, err := h.Schemas(ctx)
		return slices.DeleteFunc(all, func(s version) bool { return err == nil && b.Schema != nil && s.ID > b.Schema.ID }), err
	})), nil
}

func fieldNames(fields []types.Field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}

type option struct{ key, value string }

func optionColumns() listing[option] {
	return listing[option]{
		text("key", func(o option) string { return o.key }),
		text("value", func(o option) string { return o.value }),
	}
}

func sortedOptions(options config.Options) (sorted []option) {
	for _, key := range slices.Sorted(maps.Keys(options)) {
		sorted = append(sorted, option{key, options[key]})
	}
	return sorted
}

func bindOptions(b branch) (*Call, error) {
	if b.Schema == nil {
		return nil, b.SchemaErr
	}
	return optionColumns().of(sortedOptions(b.Schema.Config.Options)), nil
}

func bindAggregationFields(b branch) (*Call, error) {
	if b.Schema == nil {
		return nil, b.SchemaErr
	}
	options := b.Schema.Config.Options
	keysOf := func(f types.Field) []string {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(options)), func(key string) bool { return !strings.HasPrefix(key, "fields."+f.Name+".") })
	}
	return listing[types.Field]{
		text("field_name", func(f types.Field) string { return f.Name }),
		text("field_type", func(f types.Field) string { return f.Type.String() }),
		list(text("function", func(key string) string { return options[key] }), func(f types.Field) ([]string, bool) { return keysOf(f), true }),
		texts("function_options", keysOf),
		textOrNull("comment", func(f types.Field) string { return f.Description }),
	}.of(b.Schema.Fields), nil
}

func bindTags(b branch) (*Call, error) {
	type tag = *snapshot.Tag
	return listing[tag]{
		text("tag_name", func(t tag) string { return t.Name }),
		bigint("snapshot_id", func(t tag) int64 { return t.ID }),
		bigint("schema_id", func(t tag) int64 { return t.SchemaID }),
		instant("commit_time", func(t tag) time.Time { return time.UnixMilli(t.TimeMillis) }),
		bigintOrNull("record_count", func(t tag) *int64 { return t.TotalRecordCount }),
		instant("create_time", func(t tag) time.Time { return t.Created }),
		textOrNull("time_retained", func(t tag) string { return isoDuration(t.Retained) }),
	}.call(fromHistory(b, func(h snapshot.History, ctx context.Context) ([]tag, error) {
		tags, err := h.Tags(ctx)
		clock := b.zone
		if err == nil && clock == nil && slices.ContainsFunc(tags, func(t tag) bool { return !t.Created.IsZero() }) {
			var latest *snapshot.Snapshot
			if latest, err = h.Latest(ctx); err == nil {
				clock, err = table.ClockAt(ctx, b.root, h, latest)
			}
		}
		for _, t := range tags {
			t.Created = onWallClock(t.Created, clock)
		}
		return tags, err
	})), nil
}

func bindBranches(b branch) (*Call, error) {
	return listing[string]{
		text("branch_name", itself[string]),
		unknown[string]("create_time", instantType()), // Java shows the directory's modification time, which no file holds
	}.call(func(_ context.Context, env *query.Env) ([]string, error) {
		return snapshot.Branches(env.FS, b.root)
	}), nil
}

func bindConsumers(b branch) (*Call, error) {
	type consumer = *snapshot.Consumer
	return listing[consumer]{
		text("consumer_id", func(c consumer) string { return c.ID }),
		bigint("next_snapshot_id", func(c consumer) int64 { return c.NextSnapshot }),
	}.call(fromHistory(b, snapshot.History.Consumers)), nil
}
