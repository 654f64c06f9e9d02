package write

import (
	"context"
	"maps"
	"slices"

	"duckdb-paimon-go/paimon/deletion"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/rowset"
)

// setVector replaces the deleted rows of a data file.
func (w *work) setVector(at place, dataFile string, rows rowset.Set) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.vectors == nil {
		w.vectors = map[place]map[string]rowset.Set{}
	}
	if w.vectors[at] == nil {
		w.vectors[at] = map[string]rowset.Set{}
	}
	w.vectors[at][dataFile] = rows
}

// deleteRows adds to the deleted rows of a data file.
func (w *work) deleteRows(ctx context.Context, at place, f *plan.File, rows rowset.Set) error {
	old, err := deletion.Read(ctx, w.Env, f.Deletion)
	w.setVector(at, f.Name, rowset.Union(old, rows))
	return err
}

// writeVectors replaces the index files that hold a changed vector, and carries their other vectors over. A table with
// buckets has one such file for each.
func (w *work) writeVectors(ctx context.Context) error {
	places := sortedPlaces(w.vectors)
	return w.Env.Parallel(ctx, len(places), func(ctx context.Context, i int) (err error) {
		at := places[i]
		vectors, carried := w.vectors[at], map[string]bool{}
		isChanged := func(r manifest.DeletionRange) bool { _, ok := vectors[r.DataFile]; return ok }
		for _, x := range w.before.indexes[at] {
			if x.Type == manifest.DeletionVectors && (!isPlain(w.table) || slices.ContainsFunc(x.Deletions, isChanged)) {
				w.removeIndex(x.Name)
				for _, r := range x.Deletions {
					carried[r.DataFile] = !isChanged(r)
				}
			}
		}
		for _, f := range w.before.files(at) {
			if carried[f.Name] {
				if vectors[f.Name], err = deletion.Read(ctx, w.Env, f.Deletion); err != nil {
					return err
				}
			}
		}
		file := deletion.File{Is64: w.table.Schema.Config.Bitmap64}
		for _, name := range slices.Sorted(maps.Keys(vectors)) {
			if len(vectors[name]) > 0 {
				file.Add(name, vectors[name])
			}
		}
		if file.Data == nil {
			return nil
		}
		return w.addIndex(at, manifest.IndexFile{Type: manifest.DeletionVectors, Rows: int64(len(file.Ranges)), Deletions: file.Ranges}, file.Data)
	})
}
