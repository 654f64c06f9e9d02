package parquet

import (
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"
	pq "github.com/parquet-go/parquet-go/format"

	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/rowset"
)

// meter counts the memory of one goroutine.
type meter struct {
	memory.Allocator
	held, peak int64
}

func (m *meter) Allocate(size int) []byte {
	m.held += int64(size)
	m.peak = max(m.peak, m.held)
	return m.Allocator.Allocate(size)
}

func (m *meter) Free(block []byte) {
	m.held -= int64(len(block))
	m.Allocator.Free(block)
}

// Each column is one page, as Java writes a wide table. Decoded, the pages take 8 MB as indices and 16 MB as values.
func TestThePagesOfManyColumnsNeedNotFit(t *testing.T) {
	const budget, columns = 4 << 20, 100
	values := make([]any, 20_000)
	for i := range values {
		values[i] = le64(int64(i % 7))
	}
	for _, encoding := range []pq.Encoding{pq.RLEDictionary, pq.Plain} {
		data, env := writeColumn(layout{codec: pq.Snappy, encoding: always(encoding)}, leafNode("c", pq.Required, pq.Int64), values...), paimontest.Env(t)
		mem := &meter{Allocator: env.Mem}
		env.Mem, env.Budget.Memory = mem, budget
		if encoding == pq.Plain { // indices must fit without being decoded again
			env.Budget.Lent = func() int64 { return mem.held }
		}
		f := must(Open(t.Context(), env, fileio.InMemory(testPath, data), anyRows))
		paimontest.CheckBatches(t, env, must(f.Read(t.Context(), slices.Repeat(fieldsOf("c BIGINT"), columns), rowset.Span(0, f.Rows()))), len(values))
		if mem.peak > budget*3/2 {
			t.Errorf("%v: %d bytes were in use", encoding, mem.peak)
		}
	}
}
