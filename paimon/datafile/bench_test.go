package datafile

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/types"
)

func benchmarkFile(b *testing.B, fields []types.Field, batches ...column.Batch) {
	b.ReportAllocs()
	var summary Summary
	for b.Loop() {
		w := must(NewWriter(io.Discard, heap, fields, Settings{}))
		for _, batch := range batches {
			for i, f := range fields {
				if err := Check(f, batch.Columns[i]); err != nil {
					b.Fatal(err)
				}
			}
			if err := w.Write(batch); err != nil {
				b.Fatal(err)
			}
		}
		summary = must(w.Close())
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/float64(summary.Rows), "ns/row")
	b.ReportMetric(float64(summary.Size)/float64(summary.Rows), "B/row")
}

// BenchmarkTable rewrites up to a million rows of the table in $BENCH_TABLE, such as the lineitem_append of make bench.
func BenchmarkTable(b *testing.B) {
	dir := os.Getenv("BENCH_TABLE")
	if dir == "" {
		b.Skip("BENCH_TABLE names no table")
	}
	fields := must(schema.Parse(dir, must(os.ReadFile(filepath.Join(dir, "schema", "schema-0"))))).Fields
	var batches []column.Batch
	left := int64(1_000_000)
	for _, path := range must(filepath.Glob(filepath.Join(dir, "bucket-0", "*.parquet"))) {
		file := openOurs(b, must(os.ReadFile(path)))
		eachBatch(b, file, fields, rowset.Span(0, min(left, file.Rows())), func(read column.Batch) {
			flat := column.Batch{Rows: read.Rows}
			for _, values := range read.Columns {
				flat.Columns = append(flat.Columns, column.Flatten(heap, values))
			}
			b.Cleanup(flat.Release)
			const duckDBVector = 2048
			for start := 0; start < flat.Rows; start += duckDBVector {
				part := flat.Slice(start, min(start+duckDBVector, flat.Rows))
				b.Cleanup(part.Release)
				batches = append(batches, part)
			}
			left -= int64(read.Rows)
		})
	}
	benchmarkFile(b, fields, batches...)
}

func BenchmarkTinyFile(b *testing.B) {
	fields := fieldsOf("id BIGINT, name STRING, price DOUBLE")
	benchmarkFile(b, fields, batchOf(fromJSON(fields[0].Type, "[1, 2]"), fromJSON(fields[1].Type, `["a", null]`), fromJSON(fields[2].Type, "[1, 2]")))
}

func BenchmarkVectors(b *testing.B) {
	fields := fieldsOf("v VECTOR<FLOAT, 1024>")
	benchmarkFile(b, fields, batchOf(vectors(fields[0].Type, 4096)))
}
