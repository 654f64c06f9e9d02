// Package snapshot reads snapshot and tag files and finds the one that a read asks for.
//
// These files can change under their names, so nothing here is cached by path.
package snapshot

// Snapshot is one commit of a table. Pointer fields are nil where the file has none.
type Snapshot struct {
	Version               int    `json:"version"`
	ID                    int64  `json:"id"`
	SchemaID              int64  `json:"schemaId"`
	BaseManifestList      string `json:"baseManifestList"`
	DeltaManifestList     string `json:"deltaManifestList"`
	ChangelogManifestList string `json:"changelogManifestList"`
	IndexManifest         string `json:"indexManifest"`
	CommitUser            string `json:"commitUser"`
	CommitIdentifier      int64  `json:"commitIdentifier"`
	CommitKind            string `json:"commitKind"`
	TimeMillis            int64  `json:"timeMillis"`
	TotalRecordCount      *int64 `json:"totalRecordCount"`
	DeltaRecordCount      *int64 `json:"deltaRecordCount"`
	ChangelogRecordCount  *int64 `json:"changelogRecordCount"`
	Watermark             *int64 `json:"watermark"`
	NextRowID             *int64 `json:"nextRowId"`
}
