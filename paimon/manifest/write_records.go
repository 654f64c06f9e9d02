package manifest

// The Avro schemas that Paimon 2.1 writes.
const (
	schemaHead = `{"type":"record","name":"record","namespace":"org.apache.paimon.avro.generated","fields":[`

	listSchema = schemaHead + `{"name":"_VERSION","type":"int"},{"name":"_FILE_NAME","type":"string"},` +
		`{"name":"_FILE_SIZE","type":"long"},{"name":"_NUM_ADDED_FILES","type":"long"},{"name":"_NUM_DELETED_FILES","type":"long"},` +
		`{"name":"_PARTITION_STATS","type":{"type":"record","name":"record__PARTITION_STATS","fields":[` +
		`{"name":"_MIN_VALUES","type":"bytes"},{"name":"_MAX_VALUES","type":"bytes"},` +
		`{"name":"_NULL_COUNTS","type":["null",{"type":"array","items":["null","long"]}],"default":null}]}},` +
		`{"name":"_SCHEMA_ID","type":"long"},` +
		`{"name":"_MIN_BUCKET","type":["null","int"],"default":null},{"name":"_MAX_BUCKET","type":["null","int"],"default":null},` +
		`{"name":"_MIN_LEVEL","type":["null","int"],"default":null},{"name":"_MAX_LEVEL","type":["null","int"],"default":null},` +
		`{"name":"_MIN_ROW_ID","type":["null","long"],"default":null},{"name":"_MAX_ROW_ID","type":["null","long"],"default":null},` +
		`{"name":"_TOTAL_BUCKETS","type":["null","int"],"default":null},` +
		`{"name":"_EXTRA_FILES","type":["null",{"type":"array","items":"string"}],"default":null}]}`

	statsFields = `"fields":[{"name":"_MIN_VALUES","type":"bytes"},{"name":"_MAX_VALUES","type":"bytes"},` +
		`{"name":"_NULL_COUNTS","type":["null",{"type":"array","items":["null","long"]}],"default":null}]}},`

	entrySchema = schemaHead + `{"name":"_VERSION","type":"int"},{"name":"_KIND","type":"int"},{"name":"_PARTITION","type":"bytes"},` +
		`{"name":"_BUCKET","type":"int"},{"name":"_TOTAL_BUCKETS","type":"int"},` +
		`{"name":"_FILE","type":{"type":"record","name":"record__FILE","fields":[{"name":"_FILE_NAME","type":"string"},` +
		`{"name":"_FILE_SIZE","type":"long"},{"name":"_ROW_COUNT","type":"long"},` +
		`{"name":"_MIN_KEY","type":"bytes"},{"name":"_MAX_KEY","type":"bytes"},` +
		`{"name":"_KEY_STATS","type":{"type":"record","name":"record__FILE__KEY_STATS",` + statsFields +
		`{"name":"_VALUE_STATS","type":{"type":"record","name":"record__FILE__VALUE_STATS",` + statsFields +
		`{"name":"_MIN_SEQUENCE_NUMBER","type":"long"},{"name":"_MAX_SEQUENCE_NUMBER","type":"long"},` +
		`{"name":"_SCHEMA_ID","type":"long"},{"name":"_LEVEL","type":"int"},{"name":"_EXTRA_FILES","type":{"type":"array","items":"string"}},` +
		`{"name":"_CREATION_TIME","type":["null",{"type":"long","logicalType":"timestamp-millis"}],"default":null},` +
		`{"name":"_DELETE_ROW_COUNT","type":["null","long"],"default":null},` +
		`{"name":"_EMBEDDED_FILE_INDEX","type":["null","bytes"],"default":null},{"name":"_FILE_SOURCE","type":["null","int"],"default":null},` +
		`{"name":"_VALUE_STATS_COLS","type":["null",{"type":"array","items":"string"}],"default":null},` +
		`{"name":"_EXTERNAL_PATH","type":["null","string"],"default":null},{"name":"_FIRST_ROW_ID","type":["null","long"],"default":null},` +
		`{"name":"_WRITE_COLS","type":["null",{"type":"array","items":"string"}],"default":null},` +
		`{"name":"_WRITE_COLS_SEQUENCES","type":["null",{"type":"array","items":"long"}],"default":null}]}}]}`

	indexSchema = schemaHead + `{"name":"_VERSION","type":"int"},{"name":"_KIND","type":"int"},{"name":"_PARTITION","type":"bytes"},` +
		`{"name":"_BUCKET","type":"int"},{"name":"_INDEX_TYPE","type":"string"},{"name":"_FILE_NAME","type":"string"},` +
		`{"name":"_FILE_SIZE","type":"long"},{"name":"_ROW_COUNT","type":"long"},` +
		`{"name":"_DELETIONS_VECTORS_RANGES","type":["null",{"type":"array","items":["null",` +
		`{"type":"record","name":"record__DELETIONS_VECTORS_RANGES","fields":[{"name":"f0","type":"string"},{"name":"f1","type":"int"},` +
		`{"name":"f2","type":"int"},{"name":"_CARDINALITY","type":["null","long"],"default":null}]}]}],"default":null},` +
		`{"name":"_EXTERNAL_PATH","type":["null","string"],"default":null},` +
		`{"name":"_GLOBAL_INDEX","type":["null",{"type":"record","name":"record__GLOBAL_INDEX","fields":[` +
		`{"name":"_ROW_RANGE_START","type":"long"},{"name":"_ROW_RANGE_END","type":"long"},{"name":"_INDEX_FIELD_ID","type":"int"},` +
		`{"name":"_EXTRA_FIELD_IDS","type":["null",{"type":"array","items":"int"}],"default":null},` +
		`{"name":"_INDEX_META","type":["null","bytes"],"default":null},` +
		`{"name":"_SOURCE_META","type":["null","bytes"],"default":null}]}],"default":null}]}`
)

// known is NULL for Unknown.
func known[T int32 | int64](n T) any {
	if n == Unknown {
		return nil
	}
	return n
}

// listOf is NULL for a nil slice.
func listOf[T any](items []T, convert func(T) any) any {
	if items == nil {
		return nil
	}
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = convert(item)
	}
	return list
}

func itself[T any](item T) any { return item }

func unlessEmpty(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func (s Stats) record() record {
	return record{"_MIN_VALUES": []byte(s.Min), "_MAX_VALUES": []byte(s.Max), "_NULL_COUNTS": listOf(s.NullCounts, known[int64])}
}

func (e *Entry) record() record {
	f := &e.File
	file := record{
		"_FILE_NAME": f.Name, "_FILE_SIZE": f.Size, "_ROW_COUNT": f.Rows, "_MIN_KEY": []byte(f.MinKey), "_MAX_KEY": []byte(f.MaxKey),
		"_KEY_STATS": f.KeyStats.record(), "_VALUE_STATS": f.ValueStats.record(), "_VALUE_STATS_COLS": listOf(f.ValueStatsCols, itself),
		"_MIN_SEQUENCE_NUMBER": f.MinSequence, "_MAX_SEQUENCE_NUMBER": f.MaxSequence, "_SCHEMA_ID": f.SchemaID, "_LEVEL": int32(f.Level),
		"_EXTRA_FILES": listOf(append([]string{}, f.ExtraFiles...), itself), "_CREATION_TIME": known(f.CreationMillis),
		"_DELETE_ROW_COUNT": known(f.DeleteRows), "_FILE_SOURCE": known(int32(f.Source - SourceAppend)),
		"_EXTERNAL_PATH": unlessEmpty(f.ExternalPath), "_FIRST_ROW_ID": known(f.FirstRowID),
		"_WRITE_COLS": listOf(f.WriteCols, itself), "_WRITE_COLS_SEQUENCES": listOf(f.WriteColSequence, itself),
	}
	if f.EmbeddedIndex != nil {
		file["_EMBEDDED_FILE_INDEX"] = f.EmbeddedIndex
	}
	r := record{
		"_VERSION": int32(2), "_KIND": int32(0), "_PARTITION": []byte(e.Partition), "_BUCKET": int32(e.Bucket),
		"_TOTAL_BUCKETS": int32(e.TotalBuckets), "_FILE": file,
	}
	if e.Deleted {
		r["_KIND"] = int32(1)
	}
	return r
}

func (m *Meta) record() record {
	return record{
		"_VERSION": int32(2), "_FILE_NAME": m.Name, "_FILE_SIZE": m.Size, "_NUM_ADDED_FILES": m.Added, "_NUM_DELETED_FILES": m.Deleted,
		"_PARTITION_STATS": m.PartitionStats.record(), "_SCHEMA_ID": m.SchemaID,
		"_MIN_BUCKET": int32(m.MinBucket), "_MAX_BUCKET": int32(m.MaxBucket), "_MIN_LEVEL": int32(m.MinLevel), "_MAX_LEVEL": int32(m.MaxLevel),
		"_MIN_ROW_ID": known(m.MinRowID), "_MAX_ROW_ID": known(m.MaxRowID),
	}
}

func (x *IndexFile) record() record {
	r := record{
		"_VERSION": int32(1), "_KIND": int32(0), "_PARTITION": []byte(x.Partition), "_BUCKET": int32(x.Bucket), "_INDEX_TYPE": x.Type,
		"_FILE_NAME": x.Name, "_FILE_SIZE": x.Size, "_ROW_COUNT": x.Rows,
	}
	if x.ExternalPath != "" {
		r["_EXTERNAL_PATH"] = x.ExternalPath
	}
	if x.Deletions != nil {
		r["_DELETIONS_VECTORS_RANGES"] = listOf(x.Deletions, func(d DeletionRange) any {
			return record{"f0": d.DataFile, "f1": int32(d.Offset), "f2": int32(d.Length), "_CARDINALITY": known(d.Cardinality)}
		})
	}
	if g := x.Global; g != nil {
		global := record{
			"_ROW_RANGE_START": g.FirstRow, "_ROW_RANGE_END": g.LastRow, "_INDEX_FIELD_ID": int32(g.Fields[0]),
			"_INDEX_META": append([]byte{}, g.Meta...), "_SOURCE_META": append([]byte{}, g.SourceMeta...),
		}
		if r["_GLOBAL_INDEX"] = global; len(g.Fields) > 1 {
			global["_EXTRA_FIELD_IDS"] = listOf(g.Fields[1:], func(id int) any { return int32(id) })
		}
	}
	return r
}
