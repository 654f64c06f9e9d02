package merge_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/merge"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/types"
)

// schemaOf returns a schema whose first columns are its key.
func schemaOf(columns string, keys int, options config.Options) *schema.Schema {
	row, err := types.Parse("ROW<" + columns + ">")
	if err != nil {
		panic(err)
	}
	for i := range row.Fields {
		row.Fields[i].ID = 100 + i
	}
	return &schema.Schema{Fields: row.Fields, PrimaryKeys: row.Fields[:keys], SortKeys: row.Fields[:keys], Config: config.Parse(options)}
}

// bucket is files in memory.
type bucket struct {
	*schema.Schema
	env       *query.Env
	root      string
	batchRows int
	runs      [][]*plan.File
	content   map[*plan.File][]version
	mu        sync.Mutex
	asked     []string // the fields that were read
}

// addRun adds a run of these files.
func (b *bucket) addRun(files ...[]version) {
	var run []*plan.File
	for _, versions := range files {
		f := &plan.File{Path: fmt.Sprintf("%sfile-%d", b.root, len(b.content)), DataFile: &manifest.DataFile{
			Level: versions[0].level, MinSequence: versions[0].number, MaxSequence: versions[0].number, Source: manifest.SourceAppend,
			Rows: int64(len(versions)),
		}}
		for _, v := range versions {
			f.MinSequence, f.MaxSequence = min(f.MinSequence, v.number), max(f.MaxSequence, v.number)
			if v.retracts() {
				f.DeleteRows++
			}
		}
		if b.content == nil {
			b.content = map[*plan.File][]version{}
		}
		b.content[f], run = versions, append(run, f)
	}
	b.runs = append(b.runs, run)
}

func (b *bucket) versionsOf(runs [][]*plan.File) (all []version) {
	for _, f := range slices.Concat(runs...) {
		all = append(all, b.content[f]...)
	}
	return all
}

func (b *bucket) value(v version, field types.Field) types.Value {
	switch field.ID {
	case types.ValueKind.ID:
		return types.IntValue(int64(v.kind))
	case types.SequenceNumber.ID:
		return types.IntValue(v.number)
	}
	return v.values[types.IndexOf(b.Fields, field.ID)]
}

func (b *bucket) request(fields ...types.Field) merge.Request {
	return merge.Request{Schema: b.Schema, Fields: fields, Runs: b.runs, Open: b.open, HasPositions: true}
}

func (b *bucket) open(_ context.Context, _ *query.Env, f *plan.File, fields []types.Field, rows rowset.Set) (column.Stream, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, field := range fields {
		if b.root == "" && !slices.Contains(b.asked, field.Name) {
			b.asked = append(b.asked, field.Name)
		}
	}
	var batches []column.Batch
	for positions := range slices.Chunk(slices.Collect(rows.Clip(0, f.Rows).Rows()), max(b.batchRows, 1)) {
		batch := column.Batch{Rows: len(positions)}
		for _, field := range fields {
			values := make([]types.Value, len(positions))
			for i, position := range positions {
				if values[i] = types.IntValue(position); field.ID != types.Position.ID {
					values[i] = b.value(b.content[f][position], field)
				}
			}
			batch.Columns = append(batch.Columns, b.array(field.Type, values))
		}
		batches = append(batches, batch)
	}
	return column.StreamOf(batches...), nil
}

// array makes a dictionary where it can, so that a column changes its form from batch to batch.
func (b *bucket) array(t *types.Type, values []types.Value) arrow.Array {
	if len(slices.Compact(slices.Clone(values))) == 1 {
		return column.Constant(b.env.Mem, t, values[0], len(values))
	}
	return column.FromValues(b.env.Mem, t, values)
}

func drain(stream column.Stream, err error) ([][]types.Value, error) {
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	var rows [][]types.Value
	for {
		batch, err := stream.Next(context.Background())
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		for i := range batch.Rows {
			row := make([]types.Value, len(batch.Columns))
			for c, values := range batch.Columns {
				row[c] = column.ValueAt(values, i)
			}
			rows = append(rows, row)
		}
		batch.Release()
	}
}
