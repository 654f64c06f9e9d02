// Package manifesttest writes the metadata of tables that have no data files, for tests of what reads metadata.
package manifesttest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"duckdb-paimon-go/paimon/binaryrow"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/types"
)

// Definition is what a schema file says.
type Definition struct {
	Columns            string // scalar ones, such as "id INT, v STRING"; their ids are their positions
	Partition, Primary []string
	Options            map[string]string
}

// Table is a table being written in a temporary directory.
type Table struct {
	Dir      string
	Schema   *schema.Schema
	Snapshot snapshot.Snapshot // the last; fields that a test sets are carried into the next

	t         testing.TB
	manifests []manifest.Meta
	names     int
}

// New creates a table without snapshots.
func New(t testing.TB, d Definition) *Table {
	w := &Table{Dir: t.TempDir(), t: t}
	w.Alter(d)
	return w
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Write writes a file under the table's directory.
func (w *Table) Write(name string, data []byte) {
	path := filepath.Join(w.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		w.t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o600); err != nil {
		w.t.Fatal(err)
	}
}

// Alter writes the next schema.
func (w *Table) Alter(d Definition) {
	var id int64
	if w.Schema != nil {
		id = w.Schema.ID + 1
	}
	var fields []map[string]any
	for _, f := range must(types.Parse("ROW<" + d.Columns + ">")).Fields {
		fields = append(fields, map[string]any{"id": f.ID, "name": f.Name, "type": f.Type.String()})
	}
	if d.Options == nil {
		d.Options = map[string]string{}
	}
	data := must(json.Marshal(map[string]any{
		"version": 3, "id": id, "fields": fields, "options": d.Options,
		"partitionKeys": append([]string{}, d.Partition...), "primaryKeys": append([]string{}, d.Primary...),
	}))
	w.Write(fmt.Sprint("schema/schema-", id), data)
	w.Schema = must(schema.Parse("schema", data))
}

func (w *Table) newName(prefix string) string {
	w.names++
	return fmt.Sprint(prefix, "-", w.names)
}

// File returns an entry that adds a level-0 file to bucket 0, with the keys and statistics of these rows.
// They are of one partition, and have a value for each column.
func (w *Table) File(name string, rows ...[]types.Value) manifest.Entry {
	s := w.Schema
	keys := make([][]types.Value, len(rows))
	for i, row := range rows {
		keys[i] = project(row, s.SortKeys)
	}
	slices.SortFunc(keys, func(a, b []types.Value) int { return slices.CompareFunc(a, b, types.CompareTotal) })
	return manifest.Entry{
		Partition:    binaryrow.Encode(project(rows[0], s.PartitionKeys), s.PartitionKeys),
		TotalBuckets: int(s.Config.Buckets.Value),
		File: manifest.DataFile{
			Name: name, Size: 100 * int64(len(rows)), Rows: int64(len(rows)), SchemaID: s.ID, FirstRowID: manifest.Unknown,
			MaxSequence: int64(len(rows)), // 0 would mark a file that migration adopted
			MinKey:      binaryrow.Encode(keys[0], s.SortKeys), MaxKey: binaryrow.Encode(keys[len(keys)-1], s.SortKeys),
			KeyStats: Stats(s.SortKeys, keys), ValueStats: Stats(s.Fields, rows),
		},
	}
}

func project(row []types.Value, fields []types.Field) []types.Value {
	values := make([]types.Value, len(fields))
	for i, f := range fields {
		values[i] = row[f.ID]
	}
	return values
}

// Stats returns the exact statistics of rows that have a value for each field.
func Stats(fields []types.Field, rows [][]types.Value) manifest.Stats {
	low, high, nulls := make([]types.Value, len(fields)), make([]types.Value, len(fields)), make([]int64, len(fields))
	for _, row := range rows {
		for i, v := range row {
			if v.IsNull() {
				nulls[i]++
				continue
			}
			if low[i].IsNull() || types.Compare(v, low[i]) < 0 {
				low[i] = v
			}
			if types.Compare(v, high[i]) > 0 {
				high[i] = v
			}
		}
	}
	return manifest.Stats{Min: binaryrow.Encode(low, fields), Max: binaryrow.Encode(high, fields), NullCounts: nulls}
}

// Ints returns a row of integers.
func Ints(numbers ...int) []types.Value {
	row := make([]types.Value, len(numbers))
	for i, n := range numbers {
		row[i] = types.IntValue(int64(n))
	}
	return row
}

// Commit writes the next snapshot, with one manifest. Snapshot n is committed n seconds into 1970.
func (w *Table) Commit(kind string, entries ...manifest.Entry) {
	data := Manifest(entries)
	m := manifest.Meta{Name: w.newName("manifest"), Size: int64(len(data))}
	w.Write("manifest/"+m.Name, data)
	var partitions [][]types.Value
	for _, e := range entries {
		if partitions = append(partitions, must(binaryrow.Decode(e.Partition, w.Schema.PartitionKeys))); e.Deleted {
			m.Deleted++
		} else {
			m.Added++
		}
	}
	m.PartitionStats = Stats(w.Schema.PartitionKeys, partitions)

	s := &w.Snapshot
	s.ID++
	s.SchemaID, s.CommitKind, s.TimeMillis = w.Schema.ID, kind, s.ID*1000
	s.BaseManifestList, s.DeltaManifestList = w.newName("manifest-list"), w.newName("manifest-list")
	w.Write("manifest/"+s.BaseManifestList, List(w.manifests))
	w.Write("manifest/"+s.DeltaManifestList, List([]manifest.Meta{m}))
	w.manifests = append(w.manifests, m)
	w.Write(fmt.Sprint("snapshot/snapshot-", s.ID), must(json.Marshal(s)))
	w.Write("snapshot/LATEST", strconv.AppendInt(nil, s.ID, 10))
}

// Deleting returns the entry that undoes e.
func Deleting(e manifest.Entry) manifest.Entry {
	e.Deleted = true
	return e
}
