package manifest

import (
	"bytes"
	"context"
	"slices"

	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/snapshot"
)

// OfSnapshot returns the manifests that make up a snapshot of the table at root, oldest first.
func OfSnapshot(ctx context.Context, env *query.Env, root string, s *snapshot.Snapshot) ([]*Meta, error) {
	var lists [2]File[Meta]
	err := env.Fetch(ctx, root, len(lists), func(ctx context.Context, i int) (err error) {
		if i == 0 {
			lists[i], err = ReadList(ctx, env, root, s.BaseManifestList, s.BaseManifestListSize)
		} else {
			lists[i], err = ReadDelta(ctx, env, root, s)
		}
		return err
	})
	return pointers(lists[:]), err
}

func pointers[T any](files []File[T]) []*T {
	var n int
	for _, f := range files {
		n += len(f.Records)
	}
	all := make([]*T, 0, n)
	for _, f := range files {
		for i := range f.Records {
			all = append(all, &f.Records[i])
		}
	}
	return all
}

// Pointers returns a new slice that points to each record.
func (f File[T]) Pointers() []*T { return pointers([]File[T]{f}) }

// ReadAll returns the entries of some manifests in a new slice, in order, and the memory that they keep in use.
func ReadAll(ctx context.Context, env *query.Env, root string, manifests []*Meta) (entries []*Entry, held int64, err error) {
	files := make([]File[Entry], len(manifests))
	var budget Budget
	err = env.Fetch(ctx, root, len(files), func(ctx context.Context, i int) (err error) {
		files[i], err = budget.Read(ctx, env, root, manifests[i])
		return err
	})
	if err != nil {
		return nil, 0, err
	}
	for _, f := range files {
		held += f.Bytes
	}
	return pointers(files), held, nil
}

// identity is most of what a deleting entry must repeat. Compaction may move a file to another level under its name.
type identity struct {
	partition, name, externalPath string
	bucket, level                 int
}

func (e *Entry) identity() identity {
	return identity{e.Partition, e.File.Name, e.File.ExternalPath, e.Bucket, e.File.Level}
}

// Live returns, in the memory of entries, those that add a file which none of them deletes.
func Live(entries []*Entry) []*Entry {
	deleted := map[identity][]*DataFile{}
	for _, e := range entries {
		if e.Deleted {
			deleted[e.identity()] = append(deleted[e.identity()], &e.File)
		}
	}
	return slices.DeleteFunc(entries, func(e *Entry) bool {
		return e.Deleted || slices.ContainsFunc(deleted[e.identity()], e.File.hasIndexesOf)
	})
}

// hasIndexesOf completes an identity. Rewriting a file's indexes deletes it and adds it again with only these changed.
func (f *DataFile) hasIndexesOf(other *DataFile) bool {
	return slices.Equal(f.ExtraFiles, other.ExtraFiles) && bytes.Equal(f.EmbeddedIndex, other.EmbeddedIndex)
}
