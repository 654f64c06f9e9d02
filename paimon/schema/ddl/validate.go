package ddl

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/types"
)

// validation collects what is wrong with a schema.
type validation struct {
	*schema.Schema
	found []error
}

// violations returns why Java would refuse a schema, or fail on it later. Rules about features that we refuse to set
// are left out.
func violations(s *schema.Schema) []error {
	v := &validation{Schema: s}
	v.checkNames()
	v.checkBuckets()
	v.checkKindOfTable()
	v.checkMerging()
	v.checkChangelog()
	v.checkRanges()
	v.checkFormats()
	v.checkScanMode()
	v.checkFileIndexes()
	v.checkKeyIndexes()
	return v.found
}

func (v *validation) need(ok bool, format string, args ...any) {
	if !ok {
		v.found = append(v.found, fault.Invalid(format, args...))
	}
}

func (v *validation) refuse(format string, args ...any) {
	v.found = append(v.found, fault.Unsupported(format, args...))
}

func (v *validation) hasKey() bool { return len(v.PrimaryKeys) > 0 }

func (v *validation) isOn(key string) bool { return isOn(v.Config, key) }

func (v *validation) has(key string) bool {
	_, isSet := v.Config.Options[key]
	return isSet
}

func (v *validation) keys() []string { return slices.Sorted(maps.Keys(v.Config.Options)) }

// columns returns those of the named columns that exist, and objects to the others.
func (v *validation) columns(option string, names []string) (fields []types.Field) {
	for _, name := range names {
		at := types.IndexOfName(v.Fields, name)
		v.need(at >= 0, "option '%s' names %q, which would not be a column of the table", option, name)
		if at >= 0 {
			v.need(types.IndexOfName(fields, name) < 0, "option '%s' names column %q twice", option, name)
			fields = append(fields, v.Fields[at])
		}
	}
	return fields
}

// listed is columns for an option that lists them. An empty item is an error in Java.
func (v *validation) listed(option string) []types.Field {
	if !v.has(option) {
		return nil
	}
	names := strings.Split(v.Config.Options[option], ",")
	for i, name := range names {
		names[i] = strings.TrimSpace(name)
	}
	return v.columns(option, names)
}

// listedExactly is listed where Java, or some release of it, does not trim the names.
func (v *validation) listedExactly(option string) []types.Field {
	if !v.has(option) {
		return nil
	}
	return v.columns(option, strings.Split(v.Config.Options[option], ","))
}

func (v *validation) checkNames() {
	for _, f := range v.Fields {
		isReserved := slices.Contains([]string{"_SEQUENCE_NUMBER", "_VALUE_KIND", "_LEVEL", "_ROW_ID", "rowkind"}, f.Name)
		v.need(!isReserved && !strings.HasPrefix(f.Name, "_KEY_"), "Paimon keeps the column name %q for itself", f.Name)
	}
	for _, key := range v.keys() {
		if !strings.HasPrefix(key, "fields") || key == "fields.default-aggregate-function" {
			continue
		}
		parts := strings.Split(key, ".")
		if v.need(len(parts) > 2, "option '%s' must have the form fields.COLUMN.OPTION", key); len(parts) > 2 {
			for _, f := range v.columns(key, strings.Split(parts[1], ",")) {
				v.need(len(parts) == 3 || f.Type.Kind != types.Row, "option '%s' cannot apply to a member of a ROW", key)
				v.need(parts[2] != "map" || f.Type.Kind == types.Map, "option '%s' needs a MAP column", key)
			}
		}
	}
	v.listed("rowkind.field")
	v.columns("clustering.columns", v.Config.Options.List("clustering.columns"))
	for _, f := range v.columns("vector-field", v.Config.Options.List("vector-field")) {
		v.need(f.Type.Kind == types.Vector, "option 'vector-field' names column %q, which is not a VECTOR", f.Name)
	}
	for _, f := range v.listedExactly("record-level.time-field") {
		kind := f.Type.Kind
		v.need(kind == types.Int || kind == types.BigInt || kind.IsTimestamp(), "option 'record-level.time-field' needs an INT, BIGINT or timestamp column")
	}
	v.need(!v.hasKey() || !v.has("record-level.expire-time") || v.has("record-level.time-field"),
		"option 'record-level.expire-time' needs 'record-level.time-field'")
}

const noBucketKey = "a table with buckets needs a primary key or option 'bucket-key'"

// hasOneKeylessBucket is true of append tables as Paimon 0.7 made them, which Java accepts only in that version's files.
func hasOneKeylessBucket(s *schema.Schema) bool {
	return s.Version == 1 && s.Config.Buckets.Value == 1 && len(s.PrimaryKeys)+len(s.Config.BucketKey) == 0
}

func (v *validation) checkBuckets() {
	key := v.listedExactly("bucket-key")
	if v.Config.Buckets.Value == -1 {
		v.need(!v.has("bucket-key"), "option 'bucket-key' needs a number of buckets in option 'bucket'")
		v.need(v.hasKey() || !v.has("full-compaction.delta-commits"), "option 'full-compaction.delta-commits' needs a primary key or buckets")
	} else {
		v.need(v.hasKey() || v.has("bucket-key") || hasOneKeylessBucket(v.Schema), noBucketKey)
	}
	for _, f := range key {
		v.need(types.IndexOf(v.PartitionKeys, f.ID) < 0, "option 'bucket-key' cannot name the partition key %q", f.Name)
		v.need(!v.hasKey() || types.IndexOf(v.PrimaryKeys, f.ID) >= 0, "option 'bucket-key' names %q, which is not in the primary key", f.Name)
	}
}

func (v *validation) checkKindOfTable() {
	c := v.Config
	hasBuckets := c.Buckets.Value != -1
	for _, key := range []string{"primary-key.nullable", "streaming-read-overwrite", "table-read.sequence-number.enabled"} {
		v.need(v.hasKey() || !v.isOn(key), "option '%s' needs a primary key", key)
	}
	v.need(!c.RowTracking || !v.hasKey() && !hasBuckets, "option 'row-tracking.enabled' needs a table without a primary key or buckets")
	v.need(!c.DataEvolution || c.RowTracking, "option 'data-evolution.enabled' needs 'row-tracking.enabled' = 'true'")
	v.need(!c.NestedFieldFiles || c.DataEvolution, "option 'data-evolution.nested-field.enabled' needs 'data-evolution.enabled' = 'true'")
	if v.isOn("clustering.incremental") {
		v.need(!v.hasKey() && !c.DataEvolution, "option 'clustering.incremental' needs a table without a primary key or data evolution")
		v.need(!hasBuckets || c.Options.Word("bucket-append-ordered", "") == "false" && !c.DeletionVectors,
			"option 'clustering.incremental' with buckets needs 'bucket-append-ordered' = 'false' and no deletion vectors")
	}
	v.need(len(v.PartitionKeys) > 0 || !v.has("partition.expiration-time"), "option 'partition.expiration-time' needs a partitioned table")
	if v.isOn("manifest-sort.enabled") {
		field := c.Options["manifest-sort.partition-field"]
		v.need(len(v.PartitionKeys) > 0 || c.DataEvolution, "option 'manifest-sort.enabled' needs partitions or data evolution")
		v.need(field == "" || types.IndexOfName(v.PartitionKeys, field) >= 0, "option 'manifest-sort.partition-field' must name a partition key")
	}
}

func (v *validation) checkChangelog() {
	c := v.Config
	producer := c.ChangelogProducer
	clash := func(clashes bool, with string) {
		v.need(!clashes, "option 'changelog-producer' = '%s' cannot be used with %s", producer, with)
	}
	clash(producer != "none" && !v.hasKey(), "a table that has no primary key")
	clash((producer == "lookup" || producer == "full-compaction") && v.isOn("streaming-read-overwrite"), "'streaming-read-overwrite'")
	clash(producer == "lookup" && v.has("full-compaction.delta-commits"), "'full-compaction.delta-commits'")
	clash(producer != "none" && producer != "lookup" && c.MergeEngine == "first-row", "the first-row merge engine")
	clash(producer == "full-compaction" && c.DeletionVectors, "deletion vectors")
}

// number returns a numeric option. One that is malformed was refused as it was set.
func (v *validation) number(key string, fallback float64) float64 {
	if n, err := strconv.ParseFloat(v.Config.Options[key], 64); err == nil {
		return n
	}
	return fallback
}

func (v *validation) checkRanges() {
	for _, key := range []string{
		"target-file-row-num", "snapshot.num-retained.min", "changelog.num-retained.min", "variant.shredding.maxInferBufferRow",
		"variant.shredding.adaptive.maxInferBufferRow", "global-index.thread-num", "read.batch-size", "write.batch-size",
	} {
		v.need(v.number(key, 1) >= 1, "option '%s' must be at least 1", key)
	}
	for _, key := range []string{"target-file-size", "file.block-size", "manifest.target-file-size", "write-buffer-size", "page-size"} {
		size, err := v.Config.Options.Bytes(key, 1)
		v.need(err != nil || size > 0, "option '%s' must be more than 0", key)
	}
	for _, key := range []string{"variant.shredding.minFieldCardinalityRatio", "variant.shredding.adaptive.retentionRatio", "compaction.small-file-ratio"} {
		v.need(v.number(key, 0) >= 0 && v.number(key, 0) <= 1, "option '%s' must be from 0 to 1", key)
	}
	least, most := 10.0, float64(math.MaxInt32)
	for _, kind := range []string{"snapshot", "changelog"} { // the second falls back on the first
		least, most = v.number(kind+".num-retained.min", least), v.number(kind+".num-retained.max", most)
		v.need(least <= most, "option '%[1]s.num-retained.max' = '%.0[2]f' is below '%[1]s.num-retained.min', which is %.0[3]f", kind, most, least)
	}
}

// checkFormats is about Java's own files, which follow the options.
func (v *validation) checkFormats() {
	c := v.Config
	codecs := []string{"zstd", "snappy", "gzip", "lz4", "lz4_raw", "none", "uncompressed"}
	v.need(c.FileFormat != "parquet" || slices.Contains(codecs, c.Options.Word("file.compression", "zstd")),
		"option 'file.compression' must be one of %s for Parquet, not '%s'", strings.Join(codecs, ", "), c.FileCompression)
	formats := strings.Join([]string{string(c.FileFormat), c.Options.Word("file.format.per.level", ""), c.Options.Word("changelog-file.format", "")}, ",")
	for _, f := range v.Fields {
		if strings.Contains(formats, "avro") {
			v.need(f.Type.Find(hasNanos) == nil,
				"the table's Avro files cannot hold the nanoseconds of column %q", f.Name)
		}
		if shape := cmp.Or(f.Type.FindKind(types.Geometry), f.Type.FindKind(types.Geography)); shape != nil {
			v.need(!slices.ContainsFunc([]string{"orc", "avro", "csv", "json", "row"}, func(name string) bool { return strings.Contains(formats, name) }),
				"only Parquet files can hold the %v of column %q", shape.Kind, f.Name)
			for _, key := range []string{"sequence.field", "bucket-key", "clustering.columns"} {
				v.need(f.Type != shape || !slices.Contains(c.Options.List(key), f.Name), "option '%s' cannot name the %v column %q", key, shape.Kind, f.Name)
			}
		}
		if strings.Contains(formats, "orc") {
			v.need(f.Type.Find(func(t *types.Type) bool { return t.Kind == types.Vector }) == nil,
				"the table's ORC files cannot hold the VECTOR of column %q; use a list", f.Name)
		}
	}
}

func (v *validation) checkScanMode() {
	c := v.Config
	mode := string(c.ScanMode)
	chooses := len(c.Options.Selectors())+len(c.Options.Ranges()) > 0 || v.has("scan.file-creation-time-millis") ||
		v.has("scan.creation-time-millis") || v.has("incremental-to-auto-tag")
	needsChoice := strings.HasPrefix(mode, "from-") || mode == "incremental"
	v.need(mode == "default" || needsChoice == chooses, "option 'scan.mode' = '%s' does not fit the snapshot that the table's options choose, or their lack of one", mode)
}
