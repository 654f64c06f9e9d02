// Package snapshot reads the files that make up a branch's history (snapshots, tags and schemas) and finds the one that
// a read asks for.
//
// These files can change under their names, so they are read every time; only their parsing is cached, by content.
// What is returned may be shared and must not be changed.
package snapshot

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/jsonfile"
)

// Kinds of commit that readers tell apart.
const (
	Append    = "APPEND"
	Overwrite = "OVERWRITE"
	Compact   = "COMPACT"
)

// Snapshot is one commit of a table. Pointer fields are nil where the file has none.
type Snapshot struct {
	Version                   int               `json:"version"`
	UUID                      string            `json:"uuid,omitempty"`
	ID                        int64             `json:"id"`
	SchemaID                  int64             `json:"schemaId"`
	BaseManifestList          string            `json:"baseManifestList"`
	BaseManifestListSize      *int64            `json:"baseManifestListSize,omitempty"`
	DeltaManifestList         string            `json:"deltaManifestList"`
	DeltaManifestListSize     *int64            `json:"deltaManifestListSize,omitempty"`
	ChangelogManifestList     string            `json:"changelogManifestList,omitempty"`
	ChangelogManifestListSize *int64            `json:"changelogManifestListSize,omitempty"`
	IndexManifest             string            `json:"indexManifest,omitempty"`
	CommitUser                string            `json:"commitUser"`
	WriterVersion             string            `json:"writerVersion,omitempty"`
	CommitIdentifier          int64             `json:"commitIdentifier"`
	CommitKind                string            `json:"commitKind"`
	TimeMillis                int64             `json:"timeMillis"`
	TotalRecordCount          *int64            `json:"totalRecordCount,omitempty"`
	DeltaRecordCount          *int64            `json:"deltaRecordCount,omitempty"`
	ChangelogRecordCount      *int64            `json:"changelogRecordCount,omitempty"`
	Watermark                 *int64            `json:"watermark,omitempty"`
	Statistics                string            `json:"statistics,omitempty"`
	Properties                map[string]string `json:"properties,omitempty"`
	Operation                 string            `json:"operation,omitempty"`
	NextRowID                 *int64            `json:"nextRowId,omitempty"`

	file []byte // that it was parsed from, which may have more fields
}

// HasKnownKind reports whether we can tell if the commit changed any rows.
func (s *Snapshot) HasKnownKind() bool {
	return slices.Contains([]string{Append, Overwrite, Compact, "ANALYZE"}, s.CommitKind)
}

// Parse decodes the snapshot or tag file at path.
func Parse(path string, data []byte) (*Snapshot, error) {
	s := &Snapshot{ID: -1, SchemaID: -1, file: data}
	if err := unmarshal(path, data, s); err != nil {
		return nil, err
	}
	if s.ID < 0 || s.SchemaID < 0 || s.BaseManifestList == "" || s.DeltaManifestList == "" || s.CommitKind == "" {
		return nil, fault.Corrupt(path, "a snapshot needs id, schemaId, baseManifestList, deltaManifestList and commitKind")
	}
	for _, name := range []string{s.BaseManifestList, s.DeltaManifestList, s.ChangelogManifestList, s.IndexManifest} {
		if name != "" && !fileio.IsName(name) {
			return nil, fault.Corrupt(path, "%q is not the name of a file in the manifest directory", name)
		}
	}
	if err := checkKeys(path, data); err != nil {
		return nil, err
	}
	return s, nil
}

// checkKeys refuses a key that is not UTF-8, which would pass for an unknown one and leave its field out.
func checkKeys(path string, data []byte) error {
	if utf8.Valid(data) {
		return nil
	}
	var fields map[string]json.RawMessage
	err := unmarshal(path, data, &fields)
	for key := range fields {
		if strings.ContainsRune(key, utf8.RuneError) {
			return fault.Corrupt(path, "its key %.40q is not UTF-8", key)
		}
	}
	return err
}

func unmarshal(path string, data []byte, into any) error {
	if err := jsonfile.Unmarshal(data, into); err != nil {
		return fault.Corrupt(path, "%w", err)
	}
	return nil
}
