package stored

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/vectorsearch/bucket"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rowsOf spells each row of a block.
func rowsOf(b *bucket.Block, dimension int) map[int64]string {
	rows := map[int64]string{}
	for _, run := range b.Runs {
		for i := range run.Count {
			if at := run.Offset + i*dimension; b.Doubles != nil {
				rows[run.Row+int64(i)] = fmt.Sprint(b.Doubles[at:][:dimension])
			} else {
				rows[run.Row+int64(i)] = fmt.Sprint(b.Floats[at:][:dimension])
			}
		}
	}
	for _, gap := range b.Gaps {
		rows[gap.Row] = fmt.Sprint("length ", gap.Length)
	}
	return rows
}

func TestBlocksOfEveryElementType(t *testing.T) {
	mem := paimontest.Env(t).Mem
	for _, element := range []string{"FLOAT", "DOUBLE", "TINYINT", "SMALLINT", "INT", "BIGINT"} {
		for _, c := range []struct {
			column, rows string
			want         map[int64]string
		}{
			{"ARRAY<%s>", "[[9], [1, 2], [3, 4], [5, -6], null, [7], [8, null]]",
				map[int64]string{10: "[1 2]", 11: "[3 4]", 13: "[5 -6]", 14: "length -1", 15: "length 1", 16: "length 2"}},
			{"VECTOR<%s, 2>", "[[9, 9], [1, 2], null, [5, -6], [3, 4]]",
				map[int64]string{10: "[1 2]", 11: "length -1", 13: "[5 -6]", 14: "[3 4]"}},
		} {
			whole, _, err := array.FromJSON(mem, must(types.Parse(fmt.Sprintf(c.column, element))).Arrow(), strings.NewReader(c.rows))
			sliced := array.NewSlice(must[arrow.Array](whole, err), 1, int64(whole.Len()))
			positions := []int64{10, 11, 13, 14, 15, 16}[:sliced.Len()]
			if got := rowsOf(blockOf(sliced.(array.ListLike), positions, 2), 2); !reflect.DeepEqual(got, c.want) {
				t.Errorf("%s of %s: got %v", c.column, element, got)
			}
			sliced.Release()
			whole.Release()
		}
	}
}

func TestCachedBlocksEqualTheFiles(t *testing.T) {
	for _, c := range []struct {
		table, column string
		dimension     int
	}{
		{"diskann-cosine", "embedding", 13}, {"pk-ivf-flat-deletions", "embedding", 8}, {"pk-no-index-merged", "embedding", 3},
		{"multivalue-global", "numbers", 2}, {"evolution-blob-and-vector-files", "v", 2},
	} {
		t.Run(c.table, func(t *testing.T) {
			ctx, env := t.Context(), paimontest.Env(t)
			tab := must(table.Open(ctx, env, catalog.At(paimontest.Table(c.table)), nil, nil))
			splits := &Splits{Env: env, List: must(plan.Scan(ctx, env, tab, plan.Options{})).Splits}
			field := tab.Schema.Fields[types.IndexOfName(tab.Schema.Fields, c.column)]
			cached, streamed := splits.Vectors(field, 1<<30), splits.Vectors(field, 0)
			cached.blockBytes = 500
			for _, wanted := range []rowset.Set{rowset.Of(0), rowset.Of(1, 50, 51, 170, 2000), rowset.Everything(), rowset.Span(3, 99)} {
				var rows []bucket.Rows
				for i, live := range must(splits.Live(ctx, nil, nil)) {
					rows = append(rows, bucket.Rows{File: int32(i), Rows: rowset.Intersect(live, wanted)})
				}
				before := env.Stats.Report().Requests
				got := collect(ctx, cached, c.dimension, rows)
				if requests := env.Stats.Report().Requests - before; wanted[0].Start == 3 && requests > 0 {
					t.Errorf("%d requests for cached rows", requests)
				}
				if want := collect(ctx, streamed, c.dimension, rows); len(want) == 0 || !reflect.DeepEqual(got, want) {
					t.Errorf("rows %v: got %v, want %v", wanted, got, want)
				}
			}
		})
	}
}

func collect(ctx context.Context, v *Vectors, dimension int, rows []bucket.Rows) map[int32]map[int64]string {
	var mu sync.Mutex
	files := map[int32]map[int64]string{}
	for _, r := range rows {
		files[r.File] = map[int64]string{}
	}
	return must(files, v.Read(ctx, dimension, rows, func(b *bucket.Block) error {
		mu.Lock()
		defer mu.Unlock()
		maps.Copy(files[b.File], rowsOf(b, dimension))
		return nil
	}))
}
