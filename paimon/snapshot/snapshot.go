// Package snapshot reads the files that make up a branch's history (snapshots, tags and schemas) and finds the one that
// a read asks for.
//
// These files can change under their names, so they are read every time; only their parsing is cached, by content.
// What is returned may be shared and must not be changed.
package snapshot

import (
	"bytes"
	"slices"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/jsonfile"
)

// Kinds of commit that readers tell apart.
const (
	Append    = "APPEND"
	Overwrite = "OVERWRITE"
)

// Snapshot is one commit of a table. Pointer fields are nil where the file has none.
type Snapshot struct {
	Version                   int               `json:"version"`
	UUID                      string            `json:"uuid"`
	ID                        int64             `json:"id"`
	SchemaID                  int64             `json:"schemaId"`
	BaseManifestList          string            `json:"baseManifestList"`
	BaseManifestListSize      *int64            `json:"baseManifestListSize"`
	DeltaManifestList         string            `json:"deltaManifestList"`
	DeltaManifestListSize     *int64            `json:"deltaManifestListSize"`
	ChangelogManifestList     string            `json:"changelogManifestList"`
	ChangelogManifestListSize *int64            `json:"changelogManifestListSize"`
	IndexManifest             string            `json:"indexManifest"`
	CommitUser                string            `json:"commitUser"`
	WriterVersion             string            `json:"writerVersion"`
	CommitIdentifier          int64             `json:"commitIdentifier"`
	CommitKind                string            `json:"commitKind"`
	TimeMillis                int64             `json:"timeMillis"`
	TotalRecordCount          *int64            `json:"totalRecordCount"`
	DeltaRecordCount          *int64            `json:"deltaRecordCount"`
	ChangelogRecordCount      *int64            `json:"changelogRecordCount"`
	Watermark                 *int64            `json:"watermark"`
	Statistics                string            `json:"statistics"`
	Properties                map[string]string `json:"properties"`
	Operation                 string            `json:"operation"`
	NextRowID                 *int64            `json:"nextRowId"`
}

// HasKnownKind reports whether we can tell if the commit changed any rows.
func (s *Snapshot) HasKnownKind() bool {
	return slices.Contains([]string{Append, Overwrite, "COMPACT", "ANALYZE"}, s.CommitKind)
}

// Parse decodes the snapshot or tag file at path.
func Parse(path string, data []byte) (*Snapshot, error) {
	s := &Snapshot{ID: -1, SchemaID: -1}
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
	for _, key := range []string{"indexManifest", "changelogManifestList"} {
		if err := checkSpelling(path, data, key); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// checkSpelling fails if a damaged byte has turned an optional key into an unknown one.
func checkSpelling(path string, data []byte, key string) error {
	if bytes.Contains(data, []byte(`"`+key+`"`)) {
		return nil
	}
	for text := range bytes.SplitSeq(data, []byte(`"`)) {
		if len(text) == len(key) && fault.OneByteOff(string(text), key) {
			return fault.Corrupt(path, "it has %q in place of %s", text, key)
		}
	}
	return nil
}

func unmarshal(path string, data []byte, into any) error {
	if err := jsonfile.Unmarshal(data, into); err != nil {
		return fault.Corrupt(path, "%w", err)
	}
	return nil
}
