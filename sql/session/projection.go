package session

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/types"
)

// Projection is a column or a member of a ROW, by position. With Members, the query looks only at those.
type Projection struct {
	Index   int
	Members []Projection
	// Clamped says that the host fails on a clamped timestamp if it comes to need it, and Micros asks for such a column
	// once more. See types.Type.
	Clamped, Micros bool
	// Keys, unless nil, are all that is looked up in a MAP.
	Keys []string
}

// narrow returns the field without the members that the query does not look at.
func (p Projection) narrow(f types.Field) types.Field {
	if len(p.Members) == 0 || f.Type.Kind != types.Row {
		return f
	}
	row := &types.Type{Kind: types.Row, NotNull: f.Type.NotNull}
	for i, member := range f.Type.Fields {
		// DuckDB may list a member once for each path through it.
		wanted, whole := Projection{Index: i}, false
		for _, m := range p.Members {
			if m.Index == i {
				wanted.Members, whole = append(wanted.Members, m.Members...), whole || len(m.Members) == 0
			}
		}
		if whole {
			row.Fields = append(row.Fields, member)
		} else if len(wanted.Members) > 0 {
			row.Fields = append(row.Fields, wanted.narrow(member))
		}
	}
	f.Type = row
	return f
}

// widen takes over a batch of the narrowed fields, and gives it the declared types with NULL for what was not read.
func (r *Run) widen(batch column.Batch) column.Batch {
	for i, values := range batch.Columns {
		if from, to := r.fields[i].Type, r.declared[i].Type; from != to {
			batch.Columns[i] = widenRow(r.env.Mem, values, from, to)
			values.Release()
		}
	}
	return batch
}

func widenRow(mem memory.Allocator, values arrow.Array, from, to *types.Type) arrow.Array {
	if from == to {
		values.Retain()
		return values
	}
	flat := column.Flatten(mem, values)
	defer flat.Release()
	data := flat.Data()
	members := make([]arrow.ArrayData, len(to.Fields))
	for i, f := range to.Fields {
		var member arrow.Array
		if j := slices.IndexFunc(from.Fields, func(g types.Field) bool { return g.Name == f.Name }); j >= 0 {
			stored := array.MakeFromData(data.Children()[j])
			member = widenRow(mem, stored, from.Fields[j].Type, f.Type)
			stored.Release()
		} else {
			member = column.Nulls(mem, f.Type, data.Offset()+data.Len())
		}
		defer member.Release()
		members[i] = member.Data()
	}
	wide := array.NewData(to.Arrow(), data.Len(), data.Buffers(), members, data.NullN(), data.Offset())
	defer wide.Release()
	return array.MakeFromData(wide)
}
