package plan

import (
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/types"
)

// HeldFields returns the table columns that the file holds, in its order, given the schema that it was written with.
// A ROW may have only some of its members. The caller must not change the slice.
func (f *File) HeldFields(fileSchema *schema.Schema) []types.Field {
	switch {
	case f.WriteCols != nil:
		return project(fileSchema.Fields, f.WriteCols, fileSchema.Config.NestedFieldFiles)
	case fileSchema.Config.ShortWriteCols:
		return slices.DeleteFunc(slices.Clone(fileSchema.Fields), func(field types.Field) bool { return leftToSidecars(fileSchema, field) })
	}
	return fileSchema.Fields
}

// CheckWriteCols fails if the manifest lists a column or a member that the file's schema lacks.
func (f *File) CheckWriteCols(fileSchema *schema.Schema) error {
	for _, path := range f.WriteCols {
		isSystem := path == types.RowID.Name || path == types.SequenceNumber.Name
		if !isSystem && !resolves(fileSchema.Fields, path, fileSchema.Config.NestedFieldFiles) {
			return fault.Corrupt(f.Path, "its manifest entry lists the column %q, which schema %d lacks", path, fileSchema.ID)
		}
	}
	return nil
}

// holds reports whether the file has some of a column of its schema.
func (f *File) holds(fileSchema *schema.Schema, column types.Field) bool {
	switch {
	case f.WriteCols == nil:
		return !leftToSidecars(fileSchema, column)
	case column.Type.Kind == types.Row && fileSchema.Config.NestedFieldFiles:
		return types.IndexOf(f.HeldFields(fileSchema), column.ID) >= 0
	}
	return slices.Contains(f.WriteCols, column.Name)
}

// leftToSidecars reports whether a file that lists no columns lacks this one all the same.
func leftToSidecars(s *schema.Schema, column types.Field) bool {
	c, t := s.Config, column.Type
	switch {
	case !c.ShortWriteCols || !c.DataEvolution:
		return false
	case t.Kind == types.Vector:
		return c.VectorFileFormat != nil
	case t.Kind == types.Array || t.Kind == types.Map:
		t = t.Elem
	}
	return t.Kind == types.Blob && !slices.Contains(c.BlobDescriptors, column.Name) && !slices.Contains(c.BlobViews, column.Name)
}

// locate returns the position of the field that a path starts with, or -1. Unless isWhole, the path goes on into it.
// A name may have dots of its own, and then wins.
func locate(fields []types.Field, path string, nested bool) (at int, rest string, isWhole bool) {
	if at = types.IndexOfName(fields, path); at >= 0 || !nested {
		return at, "", true
	}
	name, rest, _ := strings.Cut(path, ".")
	if at = types.IndexOfName(fields, name); at >= 0 && fields[at].Type.Kind != types.Row {
		at = -1
	}
	return at, rest, false
}

func resolves(fields []types.Field, path string, nested bool) bool {
	at, rest, isWhole := locate(fields, path, nested)
	return at >= 0 && (isWhole || resolves(fields[at].Type.Fields, rest, nested))
}

// project returns what paths name of fields, in the order of their first mention.
func project(fields []types.Field, paths []string, nested bool) []types.Field {
	held := make([]types.Field, 0, len(paths))
	members := map[int][]string{} // by id, of the fields that are not named whole
	for _, path := range paths {
		at, rest, isWhole := locate(fields, path, nested)
		if at < 0 {
			continue
		}
		id := fields[at].ID
		isNew := !nested || types.IndexOf(held, id) < 0
		if isNew {
			held = append(held, fields[at])
		}
		if isWhole {
			delete(members, id)
		} else if isNew || members[id] != nil {
			members[id] = append(members[id], rest)
		}
	}
	for i, field := range held {
		if named := members[field.ID]; named != nil {
			part := *field.Type
			part.Fields = project(part.Fields, named, nested)
			held[i].Type = &part
		}
	}
	return held
}
