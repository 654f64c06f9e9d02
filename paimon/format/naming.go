package format

import (
	"fmt"
	"strings"

	"duckdb-paimon-go/paimon/types"
)

// Naming says how fields are found in a file that another program wrote, and that a table has adopted.
// Its zero value finds them by their exact names.
type Naming struct {
	// IgnoreCase also holds within a ROW.
	IgnoreCase bool
	// PositionalLevels is the depth, from 1, down to which an ORC file's columns go by position. An ARRAY or MAP is a level.
	PositionalLevels int
	// Columns are all those of the file's schema, with all their members. They give the positions, and are nil for a
	// file that only Paimon can have written.
	Columns []types.Field
	// PartitionKeys are those of Columns that Hive keeps out of its files.
	PartitionKeys []types.Field
}

// Names finds fields among the columns of a file, or the members of one.
type Names struct {
	stored     []string
	positions  map[string]int
	twins      map[string]int // a second position, for names that differ only in case
	ignoreCase bool
}

// Names indexes the stored names.
func (n Naming) Names(stored []string) *Names {
	x := &Names{stored: stored, positions: make(map[string]int, len(stored)), twins: map[string]int{}, ignoreCase: n.IgnoreCase}
	for i, name := range stored {
		key := x.key(name)
		if first, taken := x.positions[key]; taken && x.ignoreCase {
			x.twins[key] = first
		}
		x.positions[key] = i
	}
	return x
}

func (x *Names) key(name string) string {
	if x.ignoreCase {
		return strings.ToLower(strings.ToUpper(name)) // as Java's equalsIgnoreCase compares
	}
	return name
}

// Find returns the position of a name, or -1. It fails if two stored names match.
func (x *Names) Find(name string) (int, error) {
	key := x.key(name)
	at, found := x.positions[key]
	if !found {
		return -1, nil
	}
	if twin, ambiguous := x.twins[key]; ambiguous {
		return -1, fmt.Errorf("both %q and %q match %q, since the table's options ignore case", x.stored[twin], x.stored[at], name)
	}
	return at, nil
}
