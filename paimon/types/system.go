package types

// Columns that no schema lists but a read may ask for. Their ids are negative, so they meet no table's.
var (
	// RowID is the table-wide id of a row under row tracking.
	RowID = Field{ID: -1, Name: "_ROW_ID", Type: Of(BigInt)}
	// SequenceNumber orders the versions of a key; under row tracking it is the snapshot that last wrote the row.
	SequenceNumber = Field{ID: -2, Name: "_SEQUENCE_NUMBER", Type: Of(BigInt)}
	// ValueKind is a version's stored kind: 0 insert, 1 update-before, 2 update-after, 3 delete.
	ValueKind = Field{ID: -3, Name: "_VALUE_KIND", Type: Of(TinyInt)}
	// RowKind is ValueKind as text: +I, -U, +U or -D.
	RowKind = Field{ID: -4, Name: "rowkind", Type: Of(Varchar)}
	// Level is the LSM level of the file that holds a version.
	Level = Field{ID: -5, Name: "level", Type: Of(Int)}
	// Filename is the path of the data file that holds the row, or its newest part.
	Filename = Field{ID: -6, Name: "filename", Type: Of(Varchar)}
	// SnapshotID is the commit that made a change.
	SnapshotID = Field{ID: -7, Name: "snapshot_id", Type: Of(BigInt)}
	// Position is a row's number within its split, in the numbering of the split's row selection.
	Position = Field{ID: -8, Name: "_POSITION", Type: Of(BigInt)}
)

// IsSystem reports whether the field is one of the above.
func (f Field) IsSystem() bool { return f.ID < 0 }
