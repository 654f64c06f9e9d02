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

// FoldedNames finds fields among the columns of a file, or the members of one, whatever their case.
type FoldedNames struct {
	stored    []string
	positions map[string][]int
}

// FoldNames indexes the stored names.
func FoldNames(stored []string) FoldedNames {
	x := FoldedNames{stored, make(map[string][]int, len(stored))}
	for i, name := range stored {
		key := fold(name)
		x.positions[key] = append(x.positions[key], i)
	}
	return x
}

// fold agrees with Java's equalsIgnoreCase.
func fold(name string) string { return strings.ToLower(strings.ToUpper(name)) }

// Find returns the position of a name, or -1. It fails if several match.
func (x FoldedNames) Find(name string) (int, error) {
	switch found := x.positions[fold(name)]; len(found) {
	case 0:
		return -1, nil
	case 1:
		return found[0], nil
	default:
		return -1, fmt.Errorf("the file has both %q and %q, and the table's options ignore case", x.stored[found[0]], x.stored[found[1]])
	}
}
