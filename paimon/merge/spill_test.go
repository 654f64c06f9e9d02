package merge_test

import (
	"context"
	"math"
	"os"
	"slices"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/merge"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/types"
)

func roomIn(dir string, memory int64) fileio.Room {
	return fileio.Room{Memory: memory, Disk: math.MaxInt64, Scratch: func() (*os.File, error) { return fileio.Scratch(fileio.Local{}, dir) }}
}

func TestMemoryMayRunShortAtAnyPoint(t *testing.T) {
	env, dir := paimontest.Env(t), t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		b, shape := drawRuns(t, env, rapid.SampledFrom([]string{"deduplicate", "first-row", "partial-update", "aggregation"}).Draw(t, "engine"), 20, 18)
		var looks atomic.Int64
		calm := rapid.Int64Range(0, 80).Draw(t, "calm")
		env.Budget = query.Budget{Room: roomIn(dir, rapid.SampledFrom([]int64{30 << 10, 1 << 20}).Draw(t, "memory")), Lent: func() int64 {
			return max(looks.Add(1)-calm, 0) << 30
		}}
		request := b.request(drawFields(t, b)...)
		request.Runs = rapid.Permutation(b.runs).Draw(t, "order")
		want, wantErr := (&model{Schema: b.Schema}).merge(b.versionsOf(b.runs))
		want = slices.DeleteFunc(want, version.retracts)

		below, above := request, request
		below.High = shape.key(rapid.IntRange(0, 20).Draw(t, "cut"))
		above.Low = below.High
		got, err := drain(merge.New(env, below))
		if looks.Store(0); err == nil {
			var rest [][]types.Value
			rest, err = drain(merge.New(env, above))
			got = append(got, rest...)
		}
		expect(t, b, request.Fields, got, err, want, wantErr)
	})
}

type countedStream struct {
	column.Stream
	open *atomic.Int64
}

func (s countedStream) Close() {
	s.open.Add(-1)
	s.Stream.Close()
}

func TestThousandsOfRunsAreNotOpenAtOnce(t *testing.T) {
	const runs = 3000
	env := paimontest.Env(t)
	env.Budget.Room = roomIn(t.TempDir(), 64<<20)
	b := &bucket{Schema: schemaOf("k BIGINT NOT NULL, a BIGINT", 1, nil), env: env, root: "/", batchRows: 1}
	for run := range int64(runs) {
		b.addRun([]version{row(run, insert, int64(0), run), row(run, insert, 1+run%2, run)})
	}
	var open atomic.Int64
	request := b.request(b.Fields[1])
	request.Open = func(ctx context.Context, env *query.Env, f *plan.File, fields []types.Field) (column.Stream, error) {
		if n := open.Add(1); n == 100 {
			t.Errorf("%d files are open", n)
		}
		stream, err := b.open(ctx, env, f, fields)
		return countedStream{stream, &open}, err
	}
	got, err := drain(merge.New(env, request))
	want := []types.Value{types.IntValue(runs - 1), types.IntValue(runs - 2), types.IntValue(runs - 1)}
	if err != nil || !slices.Equal(slices.Concat(got...), want) {
		t.Errorf("got %v, %v", got, err)
	}
}
