package manifest

import (
	"context"
	"slices"

	"duckdb-paimon-go/paimon/binaryrow"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/types"
)

// entriesPerManifest makes one of a few megabytes.
const entriesPerManifest = 20_000

// Written is a new manifest.
type Written struct {
	*Meta
	Data []byte
}

// Write returns the manifests that hold some entries of the table at root, in order.
func Write(root string, s *schema.Schema, entries []*Entry) ([]Written, error) {
	d := draft{schemas: []string{entrySchema}}
	for _, e := range entries {
		d.records = append(d.records, e.record())
	}
	return d.manifests(root, s, entries)
}

// Merge returns manifests that have the effect of some adjacent ones. An entry that deletes a file stays if the file was
// added before them.
func Merge(ctx context.Context, env *query.Env, root string, s *schema.Schema, adjacent []*Meta) ([]Written, error) {
	entries, _, err := ReadAll(ctx, env, root, adjacent)
	all := draft{schemas: []string{entrySchema}}
	for i := 0; i < len(adjacent) && err == nil; i++ {
		err = all.take(ctx, env, layout.Manifest(root, adjacent[i].Name))
	}
	if err != nil {
		return nil, err
	} else if len(all.records) != len(entries) {
		return nil, fault.Corrupt(layout.ManifestDir(root), "a manifest has changed")
	}
	added, cancelled := map[identity]int{}, map[int]bool{}
	for i, e := range entries {
		if at, ok := added[e.identity()]; ok && e.Deleted && entries[at].File.hasIndexesOf(&e.File) {
			cancelled[at], cancelled[i] = true, true
			delete(added, e.identity())
		} else if !e.Deleted {
			added[e.identity()] = i
		}
	}
	d, kept := draft{schemas: all.schemas}, entries[:0]
	for i, e := range entries {
		if !cancelled[i] {
			d.records, kept = append(d.records, all.records[i]), append(kept, e)
		}
	}
	return d.manifests(root, s, kept)
}

// manifests takes the entries that the draft's records spell.
func (d *draft) manifests(root string, s *schema.Schema, entries []*Entry) (all []Written, err error) {
	for part := range slices.Chunk(entries, entriesPerManifest) {
		var w Written
		if w.Data, err = (&draft{d.records[:len(part)], d.schemas}).encode(root); err != nil {
			return nil, err
		}
		if w.Meta, err = describe(s, part); err != nil {
			return nil, fault.Corrupt(layout.ManifestDir(root), "a partition: %w", err)
		}
		w.Name, w.Size = layout.NewName("manifest"), int64(len(w.Data))
		all, d.records = append(all, w), d.records[len(part):]
	}
	return all, nil
}

// describe returns bounds that cover the entries which delete too, since readers skip manifests by them.
func describe(s *schema.Schema, entries []*Entry) (*Meta, error) {
	first, keys := entries[0], s.PartitionKeys
	m := &Meta{MinBucket: first.Bucket, MaxBucket: first.Bucket, MinLevel: first.File.Level, MinRowID: first.File.FirstRowID, MaxRowID: Unknown}
	low, high, nulls := make([]types.Value, len(keys)), make([]types.Value, len(keys)), make([]int64, len(keys))
	for _, e := range entries {
		if e.Deleted {
			m.Deleted++
		} else {
			m.Added++
		}
		m.SchemaID = max(m.SchemaID, e.File.SchemaID)
		m.MinBucket, m.MaxBucket = min(m.MinBucket, e.Bucket), max(m.MaxBucket, e.Bucket)
		m.MinLevel, m.MaxLevel = min(m.MinLevel, e.File.Level), max(m.MaxLevel, e.File.Level)
		m.MinRowID, m.MaxRowID = min(m.MinRowID, e.File.FirstRowID), max(m.MaxRowID, e.File.FirstRowID+e.File.Rows-1)
		values, err := binaryrow.Decode(e.Partition, keys)
		if err != nil {
			return nil, err
		}
		for i, v := range values {
			switch {
			case v.IsNull():
				nulls[i]++
			case low[i].IsNull():
				low[i], high[i] = v, v
			case types.CompareTotal(v, low[i]) < 0:
				low[i] = v
			case types.CompareTotal(v, high[i]) > 0:
				high[i] = v
			}
		}
	}
	if m.MinRowID == Unknown {
		m.MaxRowID = Unknown
	}
	m.PartitionStats = Stats{binaryrow.Encode(low, keys), binaryrow.Encode(high, keys), nulls}
	return m, nil
}
