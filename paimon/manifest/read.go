package manifest

import (
	"bytes"
	"context"
	"reflect"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format/orc"
	"duckdb-paimon-go/paimon/format/parquet"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/snapshot"
)

// maxFileSize is 64 times the size at which Java starts a new manifest.
const maxFileSize = 512 << 20

// The records of an ordinary table take 10 times their stored size.
const leastDecodedLimit, decodedPerStored = 64 << 20, 1000

// maxDecodedSize bounds the memory of a file's records, and what its blocks decompress to.
func maxDecodedSize(stored int) int64 {
	return min(leastDecodedLimit+decodedPerStored*int64(stored), 4<<30)
}

func decodesTooLarge(path string, stored int) error {
	return fault.Unsupported("%s has %d bytes but decodes to more than %d, the limit for such a file", path, stored, maxDecodedSize(stored))
}

// File is the decoded records of one file.
type File[T any] struct {
	Records []T
	// Bytes is the memory that stays in use while anything points into Records.
	Bytes int64
}

// ReadList returns a manifest list of the table at root. size is nil where the snapshot does not give it.
func ReadList(ctx context.Context, env *query.Env, root, name string, size *int64) (File[Meta], error) {
	s := source{path: layout.Manifest(root, name), size: fileio.UnknownSize, records: Unknown, shape: metaShape, version: 2}
	if size != nil && *size > 0 {
		s.size = *size
	}
	return read(ctx, env, s, (*Meta).decode)
}

// ReadDelta returns the list of the manifests that a commit wrote for its data.
func ReadDelta(ctx context.Context, env *query.Env, root string, s *snapshot.Snapshot) (File[Meta], error) {
	return readCommitted(ctx, env, root, s.DeltaManifestList, s.DeltaManifestListSize, s.DeltaRecordCount)
}

// ReadChangelog returns the list of the manifests of a commit's changelog, which is empty if it has none.
func ReadChangelog(ctx context.Context, env *query.Env, root string, s *snapshot.Snapshot) (File[Meta], error) {
	if s.ChangelogManifestList != "" {
		return readCommitted(ctx, env, root, s.ChangelogManifestList, s.ChangelogManifestListSize, s.ChangelogRecordCount)
	}
	if rows := s.ChangelogRecordCount; rows != nil && *rows > 0 {
		return File[Meta]{}, fault.Corrupt(root, "snapshot-%d counts %d changelog records, but has no changelogManifestList", s.ID, *rows)
	}
	return File[Meta]{}, nil
}

// readCommitted notices a list of unrecorded size that has lost all but its header. Releases have counted a commit's
// records in different ways, but none counts any without a manifest.
func readCommitted(ctx context.Context, env *query.Env, root, name string, size, rows *int64) (File[Meta], error) {
	list, err := ReadList(ctx, env, root, name, size)
	if err == nil && len(list.Records) == 0 && (size == nil || *size <= 0) && rows != nil && *rows != 0 {
		err = fault.Corrupt(layout.Manifest(root, name), "it is empty, but its snapshot counts %d records in it", *rows)
	}
	return list, err
}

// Read returns the entries of a manifest of the table at root.
func Read(ctx context.Context, env *query.Env, root string, m *Meta) (File[Entry], error) {
	s := source{path: layout.Manifest(root, m.Name), size: m.Size, records: m.Added + m.Deleted, shape: entryShape, version: 2}
	return read(ctx, env, s, (*Entry).decode)
}

// ReadIndexes returns an index manifest of the table at root. The empty name stands for one without entries.
func ReadIndexes(ctx context.Context, env *query.Env, root, name string) (File[IndexFile], error) {
	if name == "" {
		return File[IndexFile]{}, nil
	}
	s := source{path: layout.Manifest(root, name), size: fileio.UnknownSize, records: Unknown, shape: indexShape, version: 1}
	return read(ctx, env, s, (*IndexFile).decode)
}

// source is a file and what is expected of it.
type source struct {
	path          string
	size, records int64
	shape         string
	version       int
}

func read[T any](ctx context.Context, env *query.Env, s source, decode func(*T, fields, *arena) error) (File[T], error) {
	return cache.Load(ctx, env.Cache, cache.Key{Path: s.path}, func() (File[T], int64, error) {
		data, err := fileio.ReadAll(env.FS, s.path, s.size, maxFileSize)
		if err != nil {
			return File[T]{}, 0, fault.Expired("a manifest", err)
		}
		f, err := decodeFile(ctx, env, s, data, decode)
		return f, f.Bytes, err
	})
}

func decodeFile[T any](ctx context.Context, env *query.Env, s source, data []byte, decode func(*T, fields, *arena) error) (File[T], error) {
	const leastStoredPerRecord = 4 // only so that a wrong count allocates little
	records := make([]T, 0, min(max(s.records, 0), int64(len(data)/leastStoredPerRecord), 1<<17))
	// Go reads a fresh page before it writes there, so the kernel maps it twice. Writing first takes a third off this call.
	clear(records[:cap(records)])
	a := arena{limit: maxDecodedSize(len(data))}
	err := eachRecord(ctx, env, s, data, &a, func(f fields) error {
		if version := f.int(); version != s.version {
			return fault.Unsupported("%s has records of version %d; only version %d is supported", s.path, version, s.version)
		}
		if int64(len(records)) == s.records {
			return fault.Corrupt(s.path, "it has more entries than the %d that its manifest list says", s.records)
		}
		if a.size+sizeOf(records) > a.limit {
			return decodesTooLarge(s.path, len(data))
		}
		var zero T
		records = append(records, zero)
		if err := decode(&records[len(records)-1], f, &a); err != nil {
			return fault.Corrupt(s.path, "%w", err)
		}
		return nil
	})
	switch {
	case err != nil:
		return File[T]{}, err
	case s.records != Unknown && int64(len(records)) != s.records:
		return File[T]{}, fault.Corrupt(s.path, "it has %d entries, but its manifest list says %d", len(records), s.records)
	}
	return File[T]{records, a.size + sizeOf(records)}, nil
}

func eachRecord(ctx context.Context, env *query.Env, s source, data []byte, a *arena, use func(fields) error) error {
	switch {
	case bytes.HasPrefix(data, []byte("Obj")):
		return eachAvroRecord(ctx, env, s.path, data, s.shape, a, use)
	case bytes.HasPrefix(data, []byte("ORC")):
		return eachRow(ctx, env, orc.Open, fileio.InMemory(s.path, data), parseShape(s.shape), a, use)
	case bytes.HasPrefix(data, []byte("PAR1")):
		return eachRow(ctx, env, parquet.Open, fileio.InMemory(s.path, data), parseShape(s.shape), a, use)
	}
	return fault.Corrupt(s.path, "it starts with %q, which is not Avro, ORC or Parquet", data[:min(len(data), 4)])
}

func sizeOf[T any](items []T) int64 { return int64(cap(items)) * int64(reflect.TypeFor[T]().Size()) }
