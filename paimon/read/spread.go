package read

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/types"
)

// spreadRow is a ROW column whose members lie in several files, as data-evolution.nested-field.enabled allows.
// It is NULL where it is so in all of them.
type spreadRow struct {
	typ   *types.Type
	place int // among the reader's fields
	first int // the place of its first part
	parts []rowPart
}

// rowPart is the wanted members that one file gives. Without any, it only tells where the ROW is not NULL.
type rowPart struct {
	types.Field
	holder int
}

func isRow(s *schema.Schema, id int) bool {
	at := types.IndexOf(s.Fields, id)
	return at >= 0 && s.Fields[at].Type.Kind == types.Row
}

// partsOf shares a field out among files, the newest first. It returns nil if no more than the newest is needed.
// Which files take part does not depend on the members that are wanted, so that no projection changes a NULL.
func partsOf(s *schema.Schema, files []holder, field types.Field) ([]rowPart, error) {
	stored := make([][]types.Field, len(files))
	for i, h := range files {
		if at := types.IndexOf(h.held, field.ID); at >= 0 {
			stored[i] = h.held[at].Type.Fields
		}
	}
	givers := giversOf(stored, nil)
	if len(givers) < 2 {
		return nil, nil
	} else if !isRow(s, field.ID) {
		return nil, fault.Unsupported("column %q was a ROW whose members lie in %s and %s, which cannot be read as %v",
			field.Name, files[givers[0]].file.Path, files[givers[1]].file.Path, field.Type)
	}
	parts := make([]rowPart, len(givers))
	for i, giver := range givers {
		parts[i] = rowPart{types.Field{ID: field.ID, Name: field.Name, Type: &types.Type{Kind: types.Row}}, giver}
	}
	declared := s.Fields[types.IndexOf(s.Fields, field.ID)].Type.Fields
	for _, member := range field.Type.Fields {
		switch from := giversOfMember(stored, declared[types.IndexOf(declared, member.ID)]); len(from) {
		case 0:
		case 1:
			part := parts[slices.Index(givers, from[0])].Type
			part.Fields = append(part.Fields, member)
		default:
			return nil, fault.Unsupported("the member %q of column %q is spread over %s and %s, which Paimon does not read either",
				member.Name, field.Name, files[from[0]].file.Path, files[from[1]].file.Path)
		}
	}
	return parts, nil
}

// giversOfMember falls back on the leaves that were dropped from a member, if no file has one that is left.
func giversOfMember(stored [][]types.Field, member types.Field) []int {
	within := make([][]types.Field, len(stored))
	for i, members := range stored {
		if at := types.IndexOf(members, member.ID); at >= 0 {
			within[i] = members[at : at+1]
		}
	}
	if givers := giversOf(within, types.LeafIDs(member)); givers != nil {
		return givers
	}
	return giversOf(within, nil)
}

// giversOf returns the files that are the first to hold some leaf: one of only, unless that is nil.
func giversOf(stored [][]types.Field, only []int) (givers []int) {
	seen := map[int]bool{}
	for i, fields := range stored {
		before := len(seen)
		for _, id := range types.LeafIDs(fields...) {
			if only == nil || slices.Contains(only, id) {
				seen[id] = true
			}
		}
		if len(seen) > before {
			givers = append(givers, i)
		}
	}
	return givers
}

// joinedRows puts spread ROWs together from the parts that follow a batch's first columns.
type joinedRows struct {
	column.Stream
	mem     memory.Allocator
	spread  []spreadRow
	columns int
}

func (s *joinedRows) Next(ctx context.Context) (column.Batch, error) {
	in, err := s.Stream.Next(ctx)
	if err != nil {
		return column.Batch{}, err
	}
	defer in.Release()
	return fillBatch(in.Rows, s.columns, func(place int) (arrow.Array, error) {
		at := slices.IndexFunc(s.spread, func(row spreadRow) bool { return row.place == place })
		if at < 0 {
			return head(in.Columns[place], in.Rows), nil
		}
		row := s.spread[at]
		return row.join(s.mem, in.Columns[row.first:][:len(row.parts)], in.Rows), nil
	})
}

func (r spreadRow) join(mem memory.Allocator, parts []arrow.Array, n int) arrow.Array {
	members := column.Batch{Columns: make([]arrow.Array, len(r.typ.Fields))}
	defer members.Release()
	for i, member := range r.typ.Fields {
		from := slices.IndexFunc(r.parts, func(p rowPart) bool { return types.IndexOf(p.Type.Fields, member.ID) >= 0 })
		if from < 0 {
			members.Columns[i] = column.Nulls(mem, member.Type, n)
		} else {
			members.Columns[i] = column.Member(mem, parts[from].(*array.Struct), types.IndexOf(r.parts[from].Type.Fields, member.ID))
		}
	}
	return column.StructOf(mem, r.typ.Arrow(), n, members.Columns, func(row int) bool {
		return slices.ContainsFunc(parts, func(part arrow.Array) bool { return part.IsValid(row) })
	})
}
