package commit

import (
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
)

// snapshotVersion is what we write, and the newest whose rules we know.
const snapshotVersion = 3

// Check refuses a table to which we cannot commit safely. exclusive vouches that nobody else is committing.
func Check(env *query.Env, t *table.Table, exclusive bool) error {
	options := t.Schema.Options
	if option := catalogOption(t); option != "" {
		return fault.Unsupported("commits to %s belong to a catalog service, as its option '%s' = '%s' shows; "+
			"change its indexes through that catalog", t.Path, option, options[option])
	}
	if format := options.Word("manifest.format", "avro"); format != "avro" {
		return fault.Unsupported("%s has manifest.format '%s'; only Avro manifests can be written", t.Path, format)
	}
	if !exclusive && !fileio.IsLocal(t.Path) {
		return fault.Unsupported("%s is not on a local disk, the only place where a commit cannot overwrite another; "+
			"if nobody else is committing to it, pass assume_exclusive := true", t.Path)
	}
	if t.Snapshot == nil {
		return checkEmpty(env, t)
	}
	if t.Snapshot.Version > snapshotVersion {
		return fault.Unsupported("%s has version %d; committing is supported only up to version %d",
			t.History(env).Path(t.Snapshot.ID), t.Snapshot.Version, snapshotVersion)
	}
	return nil
}

// catalogOption returns an option which shows that commits take a catalog's lock or go through its service.
func catalogOption(t *table.Table) string {
	options := t.Schema.Options
	if options.Word("metastore", "filesystem") != "filesystem" {
		return "metastore"
	}
	for _, option := range []string{"lock.enabled", "catalog-lock.enabled", "metastore.partitioned-table"} {
		if options.Bool(option, false) {
			return option
		}
	}
	if options["metastore.tag-to-partition"] != "" {
		return "metastore.tag-to-partition"
	}
	return ""
}

// checkEmpty tells a table without commits from one whose snapshots are kept elsewhere.
func checkEmpty(env *query.Env, t *table.Table) error {
	if t.History(env).Dir != t.Path {
		return nil // the manifests may be another branch's
	}
	manifests, err := env.FS.List(fileio.Join(t.Path, "manifest"))
	if err == nil && slices.ContainsFunc(manifests, func(e fileio.Entry) bool { return strings.HasPrefix(e.Name, "manifest-") }) {
		return fault.Unsupported("%s has manifests but no snapshot, as when its commits belong to a catalog service; "+
			"change its indexes through that catalog", t.Path)
	}
	return err
}
