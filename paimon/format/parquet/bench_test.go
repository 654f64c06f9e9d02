package parquet

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"
	pq "github.com/parquet-go/parquet-go/format"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
)

// reusingAllocator keeps freed blocks, as the host's does.
type reusingAllocator struct {
	memory.GoAllocator
	mu   sync.Mutex
	free map[int][][]byte
}

func (a *reusingAllocator) Allocate(size int) []byte {
	a.mu.Lock()
	defer a.mu.Unlock()
	if blocks := a.free[size]; len(blocks) > 0 {
		a.free[size] = blocks[:len(blocks)-1]
		return blocks[len(blocks)-1]
	}
	return make([]byte, size)
}

func (a *reusingAllocator) Free(block []byte) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.free[len(block)] = append(a.free[len(block)], block)
}

// BenchmarkDecode reads uncompressed files, so that it shows what is spent beside decompression.
func BenchmarkDecode(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 1))
	number := func() any { return le64(r.Int64N(2000)) }
	text := func() any { return fmt.Appendf(nil, "%0*d", 10+r.IntN(30), r.IntN(5)) }
	halfNull := func(next func() any) func() any { return func() any { return []any{nil, next()}[r.IntN(2)] } }
	list := func(least, most int, next func() any) func() any {
		return func() any {
			elements := make([]any, least+r.IntN(most-least+1))
			for i := range elements {
				elements[i] = next()
			}
			return listOf(elements...)
		}
	}
	flat := func(physical pq.Type) *node { return leafNode("c", pq.Optional, physical) }
	for _, c := range []struct {
		name, typ string
		node      *node
		encoding  pq.Encoding
		rows      int64
		next      func() any
	}{
		{"plain", "BIGINT", flat(pq.Int64), pq.Plain, 100_000, number},
		{"dictionary", "BIGINT", flat(pq.Int64), pq.RLEDictionary, 100_000, number},
		{"delta", "BIGINT", flat(pq.Int64), pq.DeltaBinaryPacked, 100_000, number},
		{"nulls", "BIGINT", flat(pq.Int64), pq.Plain, 100_000, halfNull(number)},
		{"text", "STRING", flat(pq.ByteArray), pq.Plain, 100_000, text},
		{"text-dictionary", "STRING", flat(pq.ByteArray), pq.RLEDictionary, 100_000, text},
		{"lists", "ARRAY<BIGINT>", listNode(flat(pq.Int64)), pq.Plain, 100_000, list(0, 5, halfNull(number))},
		{"vectors", "VECTOR<FLOAT, 128>", listNode(flat(pq.Float)), pq.Plain, 5000, list(128, 128, func() any { return le32(r.Int32()) })},
	} {
		b.Run(c.name, func(b *testing.B) {
			values := make([]any, c.rows)
			var holes rowset.Set
			for i := range c.rows {
				if values[i] = c.next(); r.IntN(10) > 0 {
					holes = holes.Append(i, i+1)
				}
			}
			data := writeColumn(layout{index: true, pageEntries: pagesOf(20_000), encoding: always(c.encoding)}, c.node, values...)
			env := query.NewEnv(fileio.Local{}, cache.New(1<<20), &reusingAllocator{free: map[int][][]byte{}}, 1)
			f, fields := must(Open(b.Context(), env, fileio.InMemory(testPath, data), anyRows)), fieldsOf("c "+c.typ)
			for i, rows := range []rowset.Set{rowset.Span(0, c.rows), holes, rowset.Of(c.rows / 3)} {
				b.Run([]string{"scan", "holes", "lookup"}[i], func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						if err := eachBatch(b, f, fields, rows, func(column.Batch) {}); err != nil {
							b.Fatal(err)
						}
					}
					b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(int64(b.N)*rows.Count()), "ns/row")
				})
			}
		})
	}
}
