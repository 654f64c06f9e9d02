package manifest

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/types"
)

// The layouts are those of Java's ManifestFileMeta, ManifestEntry and IndexManifestEntry in Paimon 2.1. Each is followed
// by the function that takes its fields, in the same order. The first field, _VERSION, has been taken already.

func parseShape(shape string) *types.Type {
	t, err := types.Parse(shape)
	if err != nil {
		panic(err)
	}
	return t
}

const statsShape = `ROW<_MIN_VALUES BYTES NOT NULL, _MAX_VALUES BYTES NOT NULL, _NULL_COUNTS ARRAY<BIGINT>> NOT NULL`

func decodeStats(f fields, a *arena) Stats {
	return Stats{Min: f.text(), Max: f.text(), NullCounts: a.int64s(f.next())}
}

const metaShape = `ROW<
	_VERSION INT NOT NULL, _FILE_NAME STRING NOT NULL, _FILE_SIZE BIGINT NOT NULL,
	_NUM_ADDED_FILES BIGINT NOT NULL, _NUM_DELETED_FILES BIGINT NOT NULL,
	_PARTITION_STATS ` + statsShape + `, _SCHEMA_ID BIGINT NOT NULL,
	_MIN_BUCKET INT, _MAX_BUCKET INT, _MIN_LEVEL INT, _MAX_LEVEL INT, _MIN_ROW_ID BIGINT, _MAX_ROW_ID BIGINT,
	_TOTAL_BUCKETS INT, _EXTRA_FILES ARRAY<STRING>>`

func (m *Meta) decode(f fields, a *arena) error {
	*m = Meta{
		Name: f.text(), Size: f.int64(),
		Added: f.int64(), Deleted: f.int64(),
		PartitionStats: decodeStats(f.record(), a), SchemaID: f.int64(),
		MinBucket: f.int(), MaxBucket: f.int(), MinLevel: f.int(), MaxLevel: f.int(), MinRowID: f.int64(), MaxRowID: f.int64(),
		TotalBuckets: f.int(), ExtraFiles: a.texts(f.next()),
	}
	return checkFile(m.Name, "", m.Size, m.Added, m.Deleted)
}

const entryShape = `ROW<
	_VERSION INT NOT NULL, _KIND TINYINT NOT NULL, _PARTITION BYTES NOT NULL, _BUCKET INT NOT NULL,
	_TOTAL_BUCKETS INT NOT NULL, _FILE ` + fileShape + `>`

func (e *Entry) decode(f fields, a *arena) (err error) {
	e.Deleted, err = decodeKind(f.int())
	e.Partition, e.Bucket, e.TotalBuckets = f.text(), f.int(), f.int()
	return cmp.Or(err, e.File.decode(f.record(), a))
}

func decodeKind(kind int) (deleted bool, err error) {
	if kind != 0 && kind != 1 {
		err = fmt.Errorf("an entry is of the unknown kind %d", kind)
	}
	return kind == 1, err
}

const fileShape = `ROW<
	_FILE_NAME STRING NOT NULL, _FILE_SIZE BIGINT NOT NULL, _ROW_COUNT BIGINT NOT NULL,
	_MIN_KEY BYTES NOT NULL, _MAX_KEY BYTES NOT NULL, _KEY_STATS ` + statsShape + `, _VALUE_STATS ` + statsShape + `,
	_MIN_SEQUENCE_NUMBER BIGINT NOT NULL, _MAX_SEQUENCE_NUMBER BIGINT NOT NULL, _SCHEMA_ID BIGINT NOT NULL, _LEVEL INT NOT NULL,
	_EXTRA_FILES ARRAY<STRING>, _CREATION_TIME TIMESTAMP(3), _DELETE_ROW_COUNT BIGINT, _EMBEDDED_FILE_INDEX BYTES,
	_FILE_SOURCE TINYINT, _VALUE_STATS_COLS ARRAY<STRING>, _EXTERNAL_PATH STRING,
	_FIRST_ROW_ID BIGINT, _WRITE_COLS ARRAY<STRING>, _WRITE_COLS_SEQUENCES ARRAY<BIGINT>> NOT NULL`

func (d *DataFile) decode(f fields, a *arena) error {
	*d = DataFile{
		Name: f.text(), Size: f.int64(), Rows: f.int64(),
		MinKey: f.text(), MaxKey: f.text(), KeyStats: decodeStats(f.record(), a), ValueStats: decodeStats(f.record(), a),
		MinSequence: f.int64(), MaxSequence: f.int64(), SchemaID: f.int64(), Level: f.int(),
		ExtraFiles: a.texts(f.next()), CreationMillis: f.int64(), DeleteRows: f.int64(), EmbeddedIndex: f.bytes(),
		Source: decodeSource(f.int()), ValueStatsCols: a.texts(f.next()), ExternalPath: f.text(),
		FirstRowID: f.int64(), WriteCols: a.texts(f.next()), WriteColSequence: a.int64s(f.next()),
		ListedByOthers: a.byOthers,
	}
	a.size += int64(len(d.EmbeddedIndex))
	if i := slices.IndexFunc(d.ExtraFiles, func(name string) bool { return !fileio.IsName(name) }); i >= 0 {
		return checkFile(d.ExtraFiles[i], "")
	}
	if d.FirstRowID < Unknown || d.Rows > 0 && d.FirstRowID > math.MaxInt64-d.Rows {
		return fmt.Errorf("%s has the impossible first row id %d", d.Name, d.FirstRowID)
	}
	return checkFile(d.Name, d.ExternalPath, d.Size, d.Rows, d.SchemaID, int64(d.Level))
}

func decodeSource(code int) Source {
	switch code {
	case 0:
		return SourceAppend
	case 1:
		return SourceCompaction
	}
	return SourceUnknown
}

const indexShape = `ROW<
	_VERSION INT NOT NULL, _KIND TINYINT NOT NULL, _PARTITION BYTES NOT NULL, _BUCKET INT NOT NULL,
	_INDEX_TYPE STRING NOT NULL, _FILE_NAME STRING NOT NULL, _FILE_SIZE BIGINT NOT NULL, _ROW_COUNT BIGINT NOT NULL,
	_DELETIONS_VECTORS_RANGES ARRAY<ROW<f0 STRING NOT NULL, f1 INT NOT NULL, f2 INT NOT NULL, _CARDINALITY BIGINT>>,
	_EXTERNAL_PATH STRING, _GLOBAL_INDEX ` + globalShape + `>`

func (x *IndexFile) decode(f fields, a *arena) error {
	deleted, err := decodeKind(f.int())
	*x = IndexFile{
		Partition: f.text(), Bucket: f.int(), Type: f.text(), Name: f.text(), Size: f.int64(), Rows: f.int64(),
		Deletions: decodeDeletions(f.next(), a), ExternalPath: f.text(), Global: decodeGlobal(f.next(), a),
	}
	if deleted {
		err = fmt.Errorf("it deletes %s, though an index manifest lists only live files", x.Name)
	} else if x.Type == DeletionVectors && x.Rows > 0 && x.Deletions == nil {
		err = fmt.Errorf("it does not say where the %d deletion vectors of %s are", x.Rows, x.Name)
	}
	return cmp.Or(err, checkFile(x.Name, x.ExternalPath, x.Size))
}

func decodeDeletions(list *value, a *arena) []DeletionRange {
	if !list.set {
		return nil
	}
	ranges := make([]DeletionRange, 0, len(list.items))
	a.size += sizeOf(ranges)
	for _, item := range list.items {
		if f := fields(item.items); item.set {
			ranges = append(ranges, DeletionRange{DataFile: f.text(), Offset: f.int64(), Length: f.int64(), Cardinality: f.int64()})
		}
	}
	return ranges
}

const globalShape = `ROW<
	_ROW_RANGE_START BIGINT NOT NULL, _ROW_RANGE_END BIGINT NOT NULL, _INDEX_FIELD_ID INT NOT NULL,
	_EXTRA_FIELD_IDS ARRAY<INT>, _INDEX_META BYTES, _SOURCE_META BYTES>`

func decodeGlobal(record *value, a *arena) *GlobalIndex {
	if !record.set {
		return nil
	}
	f := fields(record.items)
	g := &GlobalIndex{FirstRow: f.int64(), LastRow: f.int64(), Fields: []int{f.int()}}
	for _, id := range a.int64s(f.next()) {
		g.Fields = append(g.Fields, int(id))
	}
	g.Meta, g.SourceMeta = f.bytes(), f.bytes()
	a.size += 128 + sizeOf(g.Meta) + sizeOf(g.SourceMeta)
	return g
}

func checkFile(name, externalPath string, counts ...int64) error {
	switch {
	case !fileio.IsName(name):
		return fmt.Errorf("%.200q is not a plain file name", name)
	case externalPath != "" && (fileio.Climbs(externalPath) || !fileio.IsAbsolute(externalPath)):
		return fmt.Errorf("%.200q is not a plain, absolute path", externalPath)
	case slices.ContainsFunc(counts, func(n int64) bool { return n < 0 }):
		return fmt.Errorf("%s has a negative size, count or id", name)
	}
	return nil
}
