package manifest

import (
	"context"
	"slices"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/format/avro/container"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/types"
)

// fullBlock is how many bytes of records make Avro's Java writer end a block.
const fullBlock = 64000

// ReadCountedList is ReadList for a list whose manifests add so many rows, less those that they delete, unless rows is nil.
// That stands in for a size that is not known. Old writers miscounted, so it is believed only against a list that may be cut.
func ReadCountedList(ctx context.Context, env *query.Env, root, name string, size, rows *int64) (File[Meta], error) {
	list, err := ReadList(ctx, env, root, name, size)
	if err != nil || !list.MayBeCut || size != nil && *size > 0 || rows == nil {
		return list, err
	}
	entries, _, err := ReadAll(ctx, env, root, list.Pointers())
	var sum int64
	for _, e := range entries {
		if e.Deleted {
			sum -= e.File.Rows
		} else {
			sum += e.File.Rows
		}
	}
	if err == nil && sum != *rows {
		err = fault.Corrupt(Path(root, name), "it seems cut short: it accounts for %d records, but its snapshot for %d", sum, *rows)
	}
	return list, err
}

// misspelled returns the field of the layout that a damaged byte would have turned into the unknown name, if there is one.
// It would read as NULL otherwise, since older writers lack many fields.
func misspelled(name string, written []container.Field, layout *types.Type) string {
	for _, f := range layout.Fields {
		if fault.OneByteOff(name, f.Name) && !slices.ContainsFunc(written, func(w container.Field) bool { return w.Name == f.Name }) {
			return f.Name
		}
	}
	return ""
}
