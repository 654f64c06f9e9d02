package manifesttest

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"duckdb-paimon-go/paimon/manifest"
)

// Record is an Avro record.
type Record = map[string]any

var schemas sync.Map

// Avro returns a container file of records with these fields, given as a JSON array.
func Avro(fields string, records []Record) []byte {
	parsed, ok := schemas.Load(fields)
	if !ok {
		parsed = must(avro.Parse(`{"type": "record", "name": "record", "fields": ` + fields + `}`))
		schemas.Store(fields, parsed)
	}
	var file bytes.Buffer
	w := must(ocf.NewWriter(&file, parsed.(*avro.Schema), ocf.WithCodec(ocf.SnappyCodec())))
	for _, r := range records {
		must(0, w.Encode(r))
	}
	must(0, w.Close())
	return file.Bytes()
}

func statsField(name string) string {
	return fmt.Sprintf(`{"name": %[1]q, "type": {"type": "record", "name": %[1]q, "fields": [
		{"name": "_MIN_VALUES", "type": "bytes"}, {"name": "_MAX_VALUES", "type": "bytes"},
		{"name": "_NULL_COUNTS", "type": {"type": "array", "items": "long"}}]}}`, name)
}

func statsRecord(s manifest.Stats) Record {
	return Record{"_MIN_VALUES": []byte(s.Min), "_MAX_VALUES": []byte(s.Max), "_NULL_COUNTS": s.NullCounts}
}

// List returns a manifest list with the fields of Paimon 0.4.
func List(manifests []manifest.Meta) []byte {
	var records []Record
	for _, m := range manifests {
		records = append(records, Record{
			"_VERSION": 2, "_FILE_NAME": m.Name, "_FILE_SIZE": m.Size, "_NUM_ADDED_FILES": m.Added,
			"_NUM_DELETED_FILES": m.Deleted, "_PARTITION_STATS": statsRecord(m.PartitionStats), "_SCHEMA_ID": m.SchemaID,
		})
	}
	return Avro(`[{"name": "_VERSION", "type": "int"}, {"name": "_FILE_NAME", "type": "string"},
		{"name": "_FILE_SIZE", "type": "long"}, {"name": "_NUM_ADDED_FILES", "type": "long"},
		{"name": "_NUM_DELETED_FILES", "type": "long"}, `+statsField("_PARTITION_STATS")+`,
		{"name": "_SCHEMA_ID", "type": "long"}]`, records)
}

// Manifest returns a manifest with the fields that planning needs.
func Manifest(entries []manifest.Entry) []byte {
	var records []Record
	for _, e := range entries {
		f, kind := &e.File, 0
		if e.Deleted {
			kind = 1
		}
		records = append(records, Record{
			"_VERSION": 2, "_KIND": kind, "_PARTITION": []byte(e.Partition), "_BUCKET": e.Bucket, "_TOTAL_BUCKETS": e.TotalBuckets,
			"_FILE": Record{
				"_FILE_NAME": f.Name, "_FILE_SIZE": f.Size, "_ROW_COUNT": f.Rows, "_MIN_KEY": []byte(f.MinKey), "_MAX_KEY": []byte(f.MaxKey),
				"_KEY_STATS": statsRecord(f.KeyStats), "_VALUE_STATS": statsRecord(f.ValueStats),
				"_MIN_SEQUENCE_NUMBER": f.MinSequence, "_MAX_SEQUENCE_NUMBER": f.MaxSequence, "_SCHEMA_ID": f.SchemaID, "_LEVEL": f.Level,
				"_EXTRA_FILES": f.ExtraFiles, "_DELETE_ROW_COUNT": nullIf(f.DeleteRows == manifest.Unknown, f.DeleteRows),
				"_FILE_SOURCE":      nullIf(f.Source == manifest.SourceUnknown, int(f.Source-manifest.SourceAppend)),
				"_VALUE_STATS_COLS": nullIf(f.ValueStatsCols == nil, f.ValueStatsCols),
				"_EXTERNAL_PATH":    nullIf(f.ExternalPath == "", f.ExternalPath),
				"_FIRST_ROW_ID":     nullIf(f.FirstRowID == manifest.Unknown, f.FirstRowID),
				"_WRITE_COLS":       nullIf(f.WriteCols == nil, f.WriteCols),
			},
		})
	}
	const names = `{"type": "array", "items": "string"}`
	return Avro(`[{"name": "_VERSION", "type": "int"}, {"name": "_KIND", "type": "int"}, {"name": "_PARTITION", "type": "bytes"},
		{"name": "_BUCKET", "type": "int"}, {"name": "_TOTAL_BUCKETS", "type": "int"},
		{"name": "_FILE", "type": {"type": "record", "name": "file", "fields": [
			{"name": "_FILE_NAME", "type": "string"}, {"name": "_FILE_SIZE", "type": "long"}, {"name": "_ROW_COUNT", "type": "long"},
			{"name": "_MIN_KEY", "type": "bytes"}, {"name": "_MAX_KEY", "type": "bytes"},
			`+statsField("_KEY_STATS")+`, `+statsField("_VALUE_STATS")+`,
			{"name": "_MIN_SEQUENCE_NUMBER", "type": "long"}, {"name": "_MAX_SEQUENCE_NUMBER", "type": "long"},
			{"name": "_SCHEMA_ID", "type": "long"}, {"name": "_LEVEL", "type": "int"}, {"name": "_EXTRA_FILES", "type": `+names+`},
			{"name": "_DELETE_ROW_COUNT", "type": ["null", "long"]}, {"name": "_FILE_SOURCE", "type": ["null", "int"]},
			{"name": "_VALUE_STATS_COLS", "type": ["null", `+names+`]},
			{"name": "_EXTERNAL_PATH", "type": ["null", "string"]}, {"name": "_FIRST_ROW_ID", "type": ["null", "long"]},
			{"name": "_WRITE_COLS", "type": ["null", `+names+`]}]}}]`, records)
}

func nullIf(null bool, value any) any {
	if null {
		return nil
	}
	return value
}
