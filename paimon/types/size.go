package types

import "duckdb-paimon-go/paimon/fault"

// Readers keep an Arrow type for each level of a column, and a dotted name for each of its parts. Arrow's array of
// maps holds two arrays of all that lies within them.
const (
	maxTypes     = 1 << 18 // one at level n counts n times, doubled for each map around it
	maxPathBytes = 64 << 20
)

// CheckSize refuses columns that are too deep or too many, or whose dotted names are too long.
func CheckSize(columns []Field) error {
	var m measure
	m.add(&Type{Kind: Row, Fields: columns}, 0, 0, 1)
	switch {
	case m.depth > MaxDepth+1:
		return errTooDeep
	case m.types > maxTypes:
		return fault.Unsupported("the columns have more than the limit of %d types; one at level n counts n times, doubled for each MAP around it", maxTypes)
	case m.pathBytes > maxPathBytes:
		return fault.Unsupported("the dotted names of the columns and their parts take more than the limit of %d bytes", maxPathBytes)
	}
	return nil
}

type measure struct{ depth, types, pathBytes int }

func (m *measure) add(t *Type, level, path, copies int) {
	if t == nil {
		return
	}
	m.depth, m.types, m.pathBytes = max(m.depth, level), m.types+level*copies, m.pathBytes+path
	if t.Key != nil {
		copies = min(2*copies, maxTypes)
	}
	m.add(t.Key, level+1, path, copies)
	m.add(t.Elem, level+1, path, copies)
	for _, f := range t.Fields {
		m.add(f.Type, level+1, path+len(f.Name), copies)
	}
}
