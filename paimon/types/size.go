package types

import "duckdb-paimon-go/paimon/fault"

// Readers keep an Arrow type for each level of a column, and a dotted name for each of its parts.
const (
	maxTypes     = 1 << 18 // one at level n counts n times
	maxPathBytes = 64 << 20
)

// CheckSize refuses columns that are too deep or too many, or whose dotted names are too long.
func CheckSize(columns []Field) error {
	var m measure
	m.add(&Type{Kind: Row, Fields: columns}, 0, 0)
	switch {
	case m.depth > MaxDepth+1:
		return errTooDeep
	case m.types > maxTypes:
		return fault.Unsupported("the columns have more than the limit of %d types, counting one at level n as n", maxTypes)
	case m.pathBytes > maxPathBytes:
		return fault.Unsupported("the dotted names of the columns and their parts take more than the limit of %d bytes", maxPathBytes)
	}
	return nil
}

type measure struct{ depth, types, pathBytes int }

func (m *measure) add(t *Type, level, path int) {
	if t == nil {
		return
	}
	m.depth, m.types, m.pathBytes = max(m.depth, level), m.types+level, m.pathBytes+path
	m.add(t.Key, level+1, path)
	m.add(t.Elem, level+1, path)
	for _, f := range t.Fields {
		m.add(f.Type, level+1, path+len(f.Name))
	}
}
