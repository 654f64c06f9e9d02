// Package config is the table of the options that we know, and what reads, writes and commits make of each.
//
// An option is a field of Config or Column. Its type says how it is parsed, and its tags say the rest:
//
//	key      Paimon's name, then the former names that Java falls back on
//	default  what holds if it is not set
//	oneof    the values that we can read under; any other refuses the table
//	read     "ignore" or "refuse"; otherwise reads honour it. A switch is refused only if it is on
//	commit   "refuse" likewise, or the one value under which we commit
//	write    "refuse" likewise, or the values under which we write; otherwise writes honour or can ignore it
//	call     "set" if a call may set it; "snapshot" or "range" if it also chooses what is read
//
// Any other option concerns only Paimon's own writers; known.txt says how their values are spelled.
// docs/tables.md is checked against this table.
package config

// Config is a table's options, parsed. It is immutable.
type Config struct {
	// What kind of table it is.
	Type           Word `key:"type" default:"table" oneof:"table,materialized-table" write:"table"`
	RowTracking    bool `key:"row-tracking.enabled"`
	ClusteringKeys bool `key:"pk-clustering-override" write:"refuse"`
	NullableKeys   bool `key:"primary-key.nullable" write:"refuse"`
	QueryAuth      bool `key:"query-auth.enabled"`
	Chain          bool `key:"chain-table.enabled" call:"set" write:"refuse"`
	// Java fails on any other word too. Taking it for false would bring deleted or replaced rows back.
	DeletionVectors bool `key:"deletion-vectors.enabled" oneof:"false,true"`
	DataEvolution   bool `key:"data-evolution.enabled" oneof:"false,true"`

	// Where files lie, and how they are written.
	Buckets              Int      `key:"bucket" default:"-1"`
	BucketKey            []string `key:"bucket-key"`
	BucketFunction       Word     `key:"bucket-function.type" default:"default" write:"default,mod,hive"`
	DataDirectory        string   `key:"data-file.path-directory"`
	DataFilePrefix       string   `key:"data-file.prefix" default:"data-"`
	IndexesBesideData    bool     `key:"index-file-in-data-file-dir"`
	DefaultPartition     string   `key:"partition.default-name" default:"__DEFAULT_PARTITION__" call:"set"`
	LegacyPartitionNames bool     `key:"partition.legacy-name" default:"true" call:"set"`
	OnlyValuesInPaths    bool     `key:"format-table.partition-path-only-value"`
	FileFormat           Word     `key:"file.format" default:"parquet" read:"ignore" call:"set" write:"parquet,orc,avro"`
	ManifestFormat       Word     `key:"manifest.format" default:"avro" read:"ignore" commit:"avro" call:"set" write:"avro"`
	NestedFieldFiles     bool     `key:"data-evolution.nested-field.enabled"`
	ShortWriteCols       bool     `key:"data-evolution.write-cols-optimization.enabled"`
	BlobViews            []string `key:"blob-view-field" write:"refuse"`
	BlobDescriptors      []string `key:"blob-descriptor-field,blob.stored-descriptor-fields" write:"refuse"`
	VectorFileFormat     *string  `key:"vector.file.format" write:"refuse"`
	BlobAsDescriptor     bool     `key:"blob-as-descriptor" call:"set"`

	// What only writes heed.
	TargetFileSize            Bytes  `key:"target-file-size"`
	FileCompression           Word   `key:"file.compression" default:"zstd"`
	ZstdLevel                 Int    `key:"file.compression.zstd-level" default:"1"`
	FileBlockSize             Bytes  `key:"file.block-size"`
	ChangelogFilePrefix       string `key:"changelog-file.prefix" default:"changelog-"`
	TableStatsMode            Word   `key:"metadata.stats-mode" default:"truncate(16)"` // see StatsMode
	Bitmap64                  bool   `key:"deletion-vectors.bitmap64"`
	DynamicBucketRows         Int    `key:"dynamic-bucket.target-row-num" default:"2000000"`
	DynamicMaxBuckets         Int    `key:"dynamic-bucket.max-buckets" default:"-1"`
	DynamicPartitionOverwrite bool   `key:"dynamic-partition-overwrite" default:"true"`
	ManifestTargetSize        Bytes  `key:"manifest.target-file-size" default:"8 mb"`
	ManifestMergeMinCount     Int    `key:"manifest.merge-min-count" default:"30"`
	SequenceInitMode          Word   `key:"write.sequence-number-init-mode" default:"scan" write:"scan,snapshot"`
	PartitionExpiry           Word   `key:"partition.expiration-strategy" default:"values-time"`
	ExternalPaths             string `key:"data-file.external-paths"`
	ExternalPathStrategy      Word   `key:"data-file.external-paths.strategy" default:"none"`

	// These ask of every writer what ours does not do.
	_ string `key:"rowkind.field" write:"refuse"`
	_ string `key:"upsert-key" write:"refuse"`
	_ string `key:"blob-field" write:"refuse"`
	_ string `key:"video-frame-field" write:"refuse"`
	_ Word   `key:"metadata.iceberg.storage" default:"disabled" write:"disabled"`
	_ string `key:"commit.callbacks" write:"refuse"`
	_ Word   `key:"log.system" default:"none" write:"none"`
	_ bool   `key:"partition.timestamp-format.strict" write:"refuse"`
	_ string `key:"parquet.crypto.factory.class" write:"refuse"`
	_ string `key:"orc.encrypt" write:"refuse"`

	// How a file's columns are found.
	ThinFiles           bool  `key:"data-file.thin-mode"`
	CaseSensitive       *bool `key:"case-sensitive"`
	ORCCaseSensitive    bool  `key:"orc.schema.evolution.case.sensitive" default:"true"`
	ORCPositional       bool  `key:"orc.force.positional.evolution"`
	ORCPositionalLevels Int   `key:"orc.force.positional.evolution.level" default:"1"`
	ORCLegacyInstants   bool  `key:"orc.timestamp-ltz.legacy.type" default:"true" call:"set"`

	// How text files are spelled. Only Java's writer heeds json.map-null-key-mode and its literal.
	CSVFieldDelimiter string `key:"csv.field-delimiter,field-delimiter,seq,delimiter,sep" default:","`
	CSVLineDelimiter  string `key:"csv.line-delimiter,lineSep" default:"\n"`
	CSVQuote          string `key:"csv.quote-character,quote" default:"\""`
	CSVEscape         string `key:"csv.escape-character,escape" default:"\\"`
	CSVHeader         bool   `key:"csv.include-header,header"`
	CSVNull           string `key:"csv.null-literal,nullvalue"`
	CSVMode           Word   `key:"csv.mode,mode" default:"permissive"`
	JSONLineDelimiter string `key:"json.line-delimiter,lineSep" default:"\n"`
	JSONIgnoresErrors bool   `key:"json.ignore-parse-errors"`
	TextLineDelimiter string `key:"text.line-delimiter,lineSep" default:"\n"`

	// How the versions of a key merge.
	MergeEngine              Word     `key:"merge-engine" default:"deduplicate" oneof:"deduplicate,first-row,partial-update,aggregation" write:"deduplicate,first-row,partial-update,aggregation"`
	SequenceFields           []string `key:"sequence.field"`
	SequenceOrder            Word     `key:"sequence.field.sort-order" default:"ascending" write:"ascending,descending"`
	SnapshotOrdering         bool     `key:"sequence.snapshot-ordering" write:"refuse"`
	IgnoreDelete             bool     `key:"ignore-delete,first-row.ignore-delete,deduplicate.ignore-delete,partial-update.ignore-delete" call:"set"`
	PartialUpdateRemoves     bool     `key:"partial-update.remove-record-on-delete"`
	RemovingSequenceGroups   []string `key:"partial-update.remove-record-on-sequence-group"`
	AggregationRemoves       bool     `key:"aggregation.remove-record-on-delete"`
	DefaultAggregateFunction string   `key:"fields.default-aggregate-function"`
	ChangelogProducer        Word     `key:"changelog-producer" default:"none" write:"none,input,lookup,full-compaction"`
	ForceLookup              bool     `key:"force-lookup"`
	MergesLevelZero          bool     `key:"deletion-vectors.merge-on-read" call:"set"`
	MergesPostponed          bool     `key:"postpone.merge-on-read" call:"set"`
	RecordExpiry             string   `key:"record-level.expire-time"`
	CompactionTrigger        Int      `key:"num-sorted-run.compaction-trigger" default:"5"`
	Levels                   Int      `key:"num-levels"`
	CommitsPerFullCompaction Int      `key:"full-compaction.delta-commits" default:"1"`

	// How a chain table's partitions follow each other.
	SnapshotBranch string   `key:"scan.fallback-snapshot-branch" call:"set"`
	DeltaBranch    string   `key:"scan.fallback-delta-branch" call:"set"`
	ChainKeys      []string `key:"chain-table.chain-partition-keys"`
	TimePattern    string   `key:"partition.timestamp-pattern"`
	TimeFormatter  string   `key:"partition.timestamp-formatter"`
	_              bool     `key:"chain-table.split.key-range-enabled" read:"ignore" call:"set"`

	// What is read.
	Branch          string `key:"branch" call:"set"`
	FallbackBranch  string `key:"scan.fallback-branch" call:"set"`
	PrimaryBranch   string `key:"scan.primary-branch" call:"set"`
	ScanMode        Word   `key:"scan.mode,log.scan" default:"default" call:"set"`
	ScanBucket      Int    `key:"scan.bucket" call:"set"`
	SnapshotID      Int    `key:"scan.snapshot-id" call:"snapshot"`
	Tag             string `key:"scan.tag-name" call:"snapshot"`
	TimestampMillis Int    `key:"scan.timestamp-millis,log.scan.timestamp-millis" call:"snapshot"`
	Timestamp       string `key:"scan.timestamp" call:"snapshot"`
	Watermark       Int    `key:"scan.watermark" call:"snapshot"`
	Version         string `key:"scan.version" call:"snapshot"`
	Between         string `key:"incremental-between" call:"range"`
	BetweenTimes    string `key:"incremental-between-timestamp" call:"range"`
	BetweenMode     Word   `key:"incremental-between-scan-mode" default:"auto" call:"set"`
	TagsAsSnapshots bool   `key:"incremental-between-tag-to-snapshot" call:"set"`
	ShowsSequence   bool   `key:"table-read.sequence-number.enabled"`
	_               Word   `key:"batch-scan-mode" default:"none" oneof:"none" call:"set"`
	_               string `key:"incremental-to-auto-tag" read:"refuse" call:"set"`
	_               string `key:"scan.creation-time-millis" read:"refuse" call:"set"`
	_               string `key:"scan.file-creation-time-millis" read:"refuse" call:"set"`
	// These two change nothing while every file is whole, and a file that is not is an error all the same.
	_ bool `key:"scan.ignore-corrupt-files" read:"ignore" call:"set"`
	_ bool `key:"scan.ignore-lost-files" read:"ignore" call:"set"`

	// Indexes. Only search_mode := 'fast' leaves rows out, so reads ignore the modes.
	GlobalIndexes    bool `key:"global-index.enabled" default:"true" call:"set"`
	FileIndexes      bool `key:"file-index.read.enabled" default:"true" call:"set"`
	SearchMode       Word `key:"global-index.search-mode" read:"ignore" call:"set"`
	ScalarSearchMode Word `key:"scalar-index.search-mode" read:"ignore" call:"set"`
	VectorSearchMode Word `key:"vector-index.search-mode" read:"ignore" call:"set"`
	TextSearchMode   Word `key:"full-text-index.search-mode" read:"ignore" call:"set"`

	// These show that commits take a lock or go through a service.
	_                       Word   `key:"metastore" default:"filesystem" read:"ignore" commit:"filesystem"`
	_                       bool   `key:"lock.enabled" read:"ignore" commit:"refuse"`
	_                       bool   `key:"catalog-lock.enabled" read:"ignore" commit:"refuse"`
	CatalogTracksPartitions bool   `key:"metastore.partitioned-table" read:"ignore" commit:"refuse"`
	_                       string `key:"metastore.tag-to-partition" read:"ignore" commit:"refuse"`

	// Options is all of them as text, known or not.
	Options Options
	// Digest sums up all but those that choose what is read, so that what is cached under it cannot depend on another.
	Digest uint64
}

// Column is the options fields.NAME.KEY of one column.
type Column struct {
	AggregateFunction *string  `key:"aggregate-function"`
	IgnoreRetract     bool     `key:"ignore-retract"`
	Distinct          bool     `key:"distinct"`
	Delimiter         string   `key:"list-agg-delimiter" default:","`
	SumOverflows      bool     `key:"sum.fail-on-overflow"`
	ProductOverflows  bool     `key:"product.fail-on-overflow"`
	TimeMember        *string  `key:"ts-field"`
	NestedKey         []string `key:"nested-key"`
	NestedSequence    []string `key:"nested-sequence-field"`
	NullKeyStrategy   Word     `key:"nested-key-null-strategy" default:"merge"`
	CountLimit        Int      `key:"count-limit" default:"2147483647"`
	SequenceGroup     []string `key:"sequence-group"` // whose NAME may list several columns: see SequenceGroups
	MapLayout         Word     `key:"map.storage-layout" default:"default" write:"default"`
	StatsMode         Word     `key:"stats-mode"`
	VectorIndexType   string   `key:"pk-vector.index.type"`
	VectorMetric      *string  `key:"pk-vector.distance.metric"`
	// Java up to 1.2 replaced NULLs by it as it read.
	_ string `key:"default-value" read:"ignore" call:"set"`
}

// Word is one of several choices, in lower case.
type Word string

// Int is a whole number. One that is malformed fails only what needs it.
type Int struct {
	Value int64
	IsSet bool
	Err   error
}

// Bytes is a memory size, such as "64 kb". One that is malformed fails only what needs it.
type Bytes Int
