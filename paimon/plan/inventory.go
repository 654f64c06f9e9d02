package plan

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/table"
)

// inventory is the buckets of a snapshot, or of some of its partitions, with their splits.
type inventory struct {
	buckets []*Bucket
	rows    int64 // that a scan returns, or manifest.Unknown
	pending int64 // the sum of the buckets'
	// noIndexes, unless nil, is why buckets lack their indexes. Such an inventory is not cached.
	noIndexes error

	hasRestrictedIndex bool // in some bucket
}

// inventoryKey names everything that an inventory is made from. Manifests never change under their names.
func inventoryKey(t *table.Table, s *snapshot.Snapshot) cache.Key {
	parts := append(make([]string, 0, 32), t.Path, s.BaseManifestList, s.DeltaManifestList, s.IndexManifest, t.FolderZone.String())
	parts = append(parts, strconv.FormatUint(t.Schema.Config.Digest, 16))
	for _, key := range slices.Concat(t.Schema.PartitionKeys, t.Schema.SortKeys) {
		parts = append(parts, key.Name, strconv.Itoa(key.ID), key.Type.String())
	}
	return cache.Key{Path: strings.Join(parts, "\x00"), Part: int64(len(t.Schema.SortKeys))}
}

// loadInventory returns at least the partitions of s that pass the filter.
func loadInventory(ctx context.Context, env *query.Env, t *table.Table, s *snapshot.Snapshot, filter *predicate.P) (*inventory, error) {
	inv, err := cachedInventory(ctx, env, t, s, filter)
	if err != nil {
		return nil, err
	}
	return inv.withAllowedIndexes(env, t), nil
}

func cachedInventory(ctx context.Context, env *query.Env, t *table.Table, s *snapshot.Snapshot, filter *predicate.P) (*inventory, error) {
	if s == nil {
		return &inventory{}, nil
	}
	key := inventoryKey(t, s)
	if whole, ok := cache.Peek[*inventory](env.Cache, key); ok {
		return whole, nil
	}
	// A filter needs the schema of each file, and an index every one since it was built.
	likelySchemas := int64(query.Requests)
	if filter != nil {
		likelySchemas = 2 * query.SmallRequests
	}
	filter = onlyFields(filter, t.Schema.PartitionKeys)
	partKey := cache.Key{Path: key.Path + "\x00" + filter.String(), Part: key.Part}
	if part, ok := cache.Peek[*inventory](env.Cache, partKey); ok {
		return part, nil
	}
	var indexes manifest.File[manifest.IndexFile]
	var manifests []*manifest.Meta
	var indexErr error
	err := env.Overlap(ctx, t.Path, func(ctx context.Context) error {
		indexes, indexErr = manifest.ReadIndexes(ctx, env, t.Path, s.IndexManifest)
		return nil
	}, func(ctx context.Context) (err error) {
		if manifests, err = manifest.OfSnapshot(ctx, env, t.Path, s); err != nil {
			return err
		}
		return checkBase(ctx, env, t, s)
	}, func(ctx context.Context) error {
		t.FetchSchemas(ctx, env, likelySchemas)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if indexErr != nil {
		if t.HasDeletionVectors() || fault.Fatal(indexErr) {
			return nil, indexErr
		}
		env.Stats.Note("all indexes were passed over: %v", indexErr)
		unindexed := *s
		unindexed.IndexManifest = ""
		inv, err := loadInventory(ctx, env, t, &unindexed, filter)
		if err != nil {
			return nil, err
		}
		return &inventory{buckets: inv.buckets, rows: inv.rows, pending: inv.pending, noIndexes: indexErr}, nil
	}
	// The whole would serve every later query, but often there is none: the process ends, or the table moves on.
	if few, small := selectManifests(t, manifests, filter); small || filter != nil && !cache.SeenBefore[*inventory](env.Cache, key) {
		manifests, key = few, partKey
	} else {
		filter = nil
	}
	return cache.Load(ctx, env.Cache, key, func() (*inventory, int64, error) {
		return makeInventory(ctx, env, t, manifests, indexes, filter)
	})
}

// selectManifests returns the manifests whose ranges of partitions might pass the filter, and whether they are so small
// a part that the rest is not worth reading for the sake of later queries.
func selectManifests(t *table.Table, manifests []*manifest.Meta, filter *predicate.P) (selected []*manifest.Meta, small bool) {
	const mostOfWhole = 0.25
	if filter == nil {
		return nil, false
	}
	var part, whole float64
	for _, m := range manifests {
		if whole += float64(m.Size); filter.MightMatch(partitionStats(t, m)) {
			selected, part = append(selected, m), part+float64(m.Size)
		}
	}
	return selected, part <= mostOfWhole*whole
}

func makeInventory(ctx context.Context, env *query.Env, t *table.Table, manifests []*manifest.Meta, indexes manifest.File[manifest.IndexFile], filter *predicate.P) (*inventory, int64, error) {
	entries, size, err := manifest.ReadAll(ctx, env, t.Path, manifests)
	if err != nil {
		return nil, 0, err
	}
	buckets, err := makeBuckets(ctx, t, manifest.Live(entries), indexes.Records, filter)
	if err != nil {
		return nil, 0, err
	}
	inv := &inventory{buckets: buckets}
	for _, b := range buckets {
		if err := query.Checkpoint(ctx); err != nil {
			return nil, 0, err
		}
		b.splits, b.refusal = makeSplits(t, b, b.visibleFiles(t))
		size, inv.pending = size+b.size(), inv.pending+b.pending
		inv.hasRestrictedIndex = inv.hasRestrictedIndex || b.hasRestrictedIndex
		if rows, known := (&Plan{Splits: b.splits}).ExactRows(); known && b.refusal == nil && inv.rows != manifest.Unknown {
			inv.rows += rows
		} else {
			inv.rows = manifest.Unknown
		}
	}
	return inv, size + indexes.Bytes, nil
}

// visibleFiles returns, in a new slice, the files that a scan sees, and counts the rows of the others as pending.
func (b *Bucket) visibleFiles(t *table.Table) []*File {
	hidesLevelZero := t.HidesLevelZero()
	hidesAll := b.Number < 0 && t.HasPrimaryKey() && !t.Schema.Config.MergesPostponed
	return slices.DeleteFunc(slices.Clone(b.Files), func(f *File) bool {
		hidden := hidesAll || hidesLevelZero && f.Level == 0 && b.Number >= 0
		if hidden {
			b.pending += f.Rows
		}
		return hidden
	})
}

// Buckets returns all live buckets of the table's own branch, ordered by partition and number. The caller must not change
// the slice.
func Buckets(ctx context.Context, env *query.Env, t *table.Table) ([]*Bucket, error) {
	inv, err := loadInventory(ctx, env, t, t.Snapshot, nil)
	if err != nil {
		return nil, err
	}
	if err := checkPaths(env, t, inv.buckets...); err != nil {
		return nil, err
	}
	return inv.buckets, nil
}

// IndexedBuckets is Buckets for a caller to whom an index that is not listed does not exist. Where a scan would do
// without the index manifest, it returns the buckets and also the error.
func IndexedBuckets(ctx context.Context, env *query.Env, t *table.Table) ([]*Bucket, error) {
	inv, err := loadInventory(ctx, env, t, t.Snapshot, nil)
	if err != nil {
		return nil, err
	}
	if err := checkPaths(env, t, inv.buckets...); err != nil {
		return nil, err
	}
	return inv.buckets, inv.noIndexes
}

// Count returns the number of rows in a table if metadata proves it. Once the snapshot is cached it takes constant time,
// which Scan and ExactRows do not.
func Count(ctx context.Context, env *query.Env, t *table.Table) (rows int64, known bool, err error) {
	if len(t.Branches()) > 1 || t.Schema.Config.ScanBucket.IsSet {
		p, err := Scan(ctx, env, t, Options{})
		if err != nil {
			return 0, false, err
		}
		rows, known = p.ExactRows()
		return rows, known, nil
	}
	inv, err := loadInventory(ctx, env, t, t.Snapshot, nil)
	if err != nil || inv.rows == manifest.Unknown {
		return 0, false, err
	}
	notePending(env, inv.pending)
	return inv.rows, true, nil
}

func notePending(env *query.Env, rows int64) {
	if rows > 0 {
		env.Stats.Note("%d committed rows are hidden until compaction; merge := false shows them", rows)
	}
}
