package ddl

import (
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/types"
)

// checkSetting refuses an option that we do not store, whatever the table.
func checkSetting(key, value string) error {
	if err := config.CheckSetting(key, value); err != nil {
		return err
	}
	var why string
	alone, lower := config.Options{key: value}, strings.ToLower(value)
	switch {
	case key == "file.format" && lower != "parquet":
		why = "data files are always written as Parquet"
	case key == "path":
		why = "the catalog decides where a table lies"
	case key == "auto-create" && lower == "true":
		why = "a table in a catalog is created by CREATE TABLE"
	case key == "data-evolution.compaction.rewrite-row-ids" && lower == "true":
		why = "Paimon's compaction fails under it"
	case key == "branch" || key == "scan.bucket" || len(alone.Selectors())+len(alone.Ranges()) > 0:
		why = "it chooses what one query reads, so give it to that query"
	case key == "scan.fallback-branch" || key == "scan.primary-branch":
		why = "set it with the engine that made the branch, which checks that it exists"
	default:
		return nil
	}
	return fault.Unsupported("storing option '%s' = '%s' is not supported: %s", key, value, why)
}

func (d *draft) setOption(key, value string, hasSnapshot bool) error {
	old, isSet := d.options[key]
	list := config.Options{key: value}.List(key)
	switch {
	case isSet && old == value,
		key == "type" && strings.EqualFold(value, string(d.Config.Type)),
		key == "primary-key" && slices.Equal(list, d.primaryKeys),
		key == "partition" && slices.Equal(list, d.partitionKeys):
		return nil
	}
	if err := d.checkMutable(key, hasSnapshot); err != nil {
		return err
	}
	if key == "bucket" && hasSnapshot && (d.Config.Buckets.Value == -1) != (value == "-1") {
		return fault.Invalid("option 'bucket' cannot change to or from -1 once the table has been written; %s", rebuild)
	}
	d.options[key] = value
	return checkSetting(key, value)
}

func (d *draft) removeOption(key string, hasSnapshot bool) error {
	if key == "bucket" && hasSnapshot {
		return refuseChange(key)
	}
	delete(d.options, key)
	return d.checkMutable(key, hasSnapshot)
}

const rebuild = "copy it with CREATE OR REPLACE TABLE AS"

func refuseChange(key string) error {
	return fault.Invalid("option '%s' cannot change once the table has been written; %s", key, rebuild)
}

func (d *draft) checkMutable(key string, hasSnapshot bool) error {
	_, isClustered := d.Config.Options["pk-clustering-override"]
	switch {
	case key == "type":
		return fault.Invalid("option 'type' cannot change")
	case hasSnapshot && (config.IsImmutable(key) || isClustered && key == "clustering.columns"):
		return refuseChange(key)
	}
	return nil
}

// checkFilesKeepMeaning refuses options under which stored files would be read differently, or not be found. It goes
// by their effect, so former names count too. Java does not guard the names of partitions.
func checkFilesKeepMeaning(old, next *schema.Schema) error {
	was, is, isPartitioned := old.Config, next.Config, len(old.PartitionKeys) > 0
	switch {
	case was.DeletionVectors != is.DeletionVectors && !isOn(was, "deletion-vectors.modifiable"):
		return fault.Invalid("option 'deletion-vectors.enabled' cannot change once the table has been written, since rows could "+
			"come back or go missing; %s, or compact it fully and set 'deletion-vectors.modifiable' = 'true' first", rebuild)
	case was.NestedFieldFiles && !is.NestedFieldFiles:
		return refuseChange("data-evolution.nested-field.enabled")
	case was.IgnoreDelete && !is.IgnoreDelete:
		return refuseChange("ignore-delete")
	case isOn(was, "ignore-update-before") && !isOn(is, "ignore-update-before"):
		return refuseChange("ignore-update-before")
	case isPartitioned && was.DefaultPartition != is.DefaultPartition:
		return refuseChange("partition.default-name")
	case isPartitioned && was.LegacyPartitionNames != is.LegacyPartitionNames:
		return refuseChange("partition.legacy-name")
	}
	return nil
}

func isOn(c *config.Config, key string) bool { return c.Options.Word(key, "") == "true" }

// renameInOptions follows a renamed column in the primary key, and in the options that Java rewrites or that are the
// column's own. Any other option that names it refuses the schema later.
func (d *draft) renameInOptions(from, to string) {
	renamed := func(names []string) []string {
		for i, name := range names {
			if strings.TrimSpace(name) == from {
				names[i] = to
			}
		}
		return names
	}
	inList := func(list string) string { return strings.Join(renamed(strings.Split(list, ",")), ",") }
	options := config.Options{}
	for key, value := range d.options {
		parts := strings.SplitN(key, ".", 3)
		isColumns := len(parts) == 3 && parts[0] == "fields"
		if key == "bucket-key" || key == "sequence.field" || isColumns && parts[2] == "sequence-group" {
			value = inList(value)
		}
		if isColumns {
			key = "fields." + inList(parts[1]) + "." + parts[2]
		}
		options[key] = value
	}
	d.options, d.primaryKeys = options, renamed(d.primaryKeys)
}

// dropFromOptions removes what says how a dropped column was stored, as Java does, and the metric that an index build set.
func (d *draft) dropFromOptions(f types.Field) {
	for _, key := range []string{"vector-field", "blob-field", "blob-descriptor-field", "blob.stored-descriptor-fields", "blob-view-field"} {
		names := d.options.List(key)
		switch at := slices.Index(names, f.Name); {
		case at < 0:
		case len(names) == 1:
			delete(d.options, key)
		default:
			d.options[key] = strings.Join(slices.Delete(names, at, at+1), ",")
		}
	}
	delete(d.options, "field."+f.Name+".vector-dim")
	for key := range d.options {
		if strings.HasPrefix(key, "fields."+f.Name+".map.") || key == "fields."+f.Name+".metric" {
			delete(d.options, key)
		}
	}
}
