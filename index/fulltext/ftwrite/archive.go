package ftwrite

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"duckdb-paimon-go/index/fulltext/analyzer"
	"duckdb-paimon-go/paimon/fault"
)

// A file is the magic, big-endian u32 version and size of the header, the header as JSON, and then the files that it lists
// (paimon-full-text 0.1).
const (
	archiveMagic, archiveVersion = "PFTIDX01", 1
	largestHeader                = 16 << 20
	// tantivyVersion is the only one that the library opens.
	tantivyVersion        = "tantivy v0.26.1, index_format v7"
	rowIDField, textField = "row_id", "text"
)

type object = map[string]any

type archivedFile struct {
	Name   string `json:"name"`
	Offset int64  `json:"offset"`
	Length int64  `json:"length"`
}

func (w *Writer) writeArchive(ctx context.Context, segments []*segment, out io.Writer) error {
	config := w.analyzer.Config()
	var files []archivedFile
	var end, docs int64
	list := func(name string, size int64) { files, end = append(files, archivedFile{name, end, size}), end+size }
	listed := make([]object, len(segments))
	for i, s := range segments {
		id := fmt.Sprintf("00000000-0000-4000-8000-%012x", i) // it need only be unique within the file
		listed[i], docs = object{"segment_id": id, "max_doc": s.docs, "deletes": nil}, docs+int64(s.docs)
		for f, suffix := range suffixes {
			list(strings.ReplaceAll(id, "-", "")+"."+suffix, s.sizes[f])
		}
	}
	meta, metaErr := json.Marshal(object{
		"index_settings": object{"docstore_compression": "none", "docstore_blocksize": 16384},
		"segments":       listed, "schema": schemaOf(config), "opstamp": docs,
	})
	list("meta.json", int64(len(meta)))
	header, err := json.Marshal(object{"files": files, "metadata": object{
		"config":         object{"row_id_field": rowIDField, "text_fields": []string{textField}, "tokenizer": config},
		"document_count": docs, "tantivy_version": tantivyVersion,
	}})
	if err = errors.Join(err, metaErr); err != nil {
		return fault.Mark(fault.ErrInternal, err)
	}
	if len(header) > largestHeader {
		return fault.Mark(fault.ErrMemory, fmt.Errorf("a full-text index of %d segments is more than Paimon can open; raise memory_limit", len(segments)))
	}
	start := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32([]byte(archiveMagic), archiveVersion), uint32(len(header)))
	if err := write(ctx, out, append(start, header...)); err != nil {
		return err
	}
	for _, s := range segments {
		if err := w.store.copyTo(ctx, out, s); err != nil {
			return err
		}
	}
	return write(ctx, out, meta)
}

func schemaOf(config analyzer.Config) []object {
	record, tokenizer := "freq", "paimon_custom"
	if config.HasPositions() {
		record = "position"
	}
	if config.Tokenizer == "ngram" || config.Tokenizer == "jieba" {
		tokenizer = "paimon_" + config.Tokenizer
	}
	indexing := object{"record": record, "fieldnorms": true, "tokenizer": tokenizer}
	return []object{
		{"name": rowIDField, "type": "u64", "options": object{"indexed": false, "fieldnorms": false, "fast": true, "stored": false}},
		{"name": textField, "type": "text", "options": object{"indexing": indexing, "stored": false, "fast": false}},
	}
}
