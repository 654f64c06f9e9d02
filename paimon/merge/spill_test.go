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
	"duckdb-paimon-go/paimon/rowset"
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
		// A short crowding lets the runs be narrowed, and a second one then sorts what is left.
		calm, crowded := rapid.Int64Range(0, 80).Draw(t, "calm"), rapid.SampledFrom([]int64{1, 1, 1 << 40}).Draw(t, "crowded")
		again := calm + rapid.Int64Range(2, 400).Draw(t, "again")
		env.Budget = query.Budget{Room: roomIn(dir, rapid.SampledFrom([]int64{30 << 10, 1 << 20}).Draw(t, "memory")), Lent: func() int64 {
			if n := looks.Add(1); n > calm && n <= calm+crowded || n > again {
				return 1 << 30
			}
			return 0
		}}
		if rapid.IntRange(0, 5).Draw(t, "disk") == 5 {
			env.Budget.Scratch = nil
		}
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
	request.Open = func(ctx context.Context, env *query.Env, f *plan.File, fields []types.Field, rows rowset.Set) (column.Stream, error) {
		if n := open.Add(1); n == 100 {
			t.Errorf("%d files are open", n)
		}
		stream, err := b.open(ctx, env, f, fields, rows)
		return countedStream{stream, &open}, err
	}
	got, err := drain(merge.New(env, request))
	want := []types.Value{types.IntValue(runs - 1), types.IntValue(runs - 2), types.IntValue(runs - 1)}
	if err != nil || !slices.Equal(slices.Concat(got...), want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestCrowdedRunsAreReadWholeOnlyWhereTheyWin(t *testing.T) {
	const runs, keys = 20, 3000
	env := paimontest.Env(t)
	var looks, wholeRows atomic.Int64
	env.Budget = query.Budget{Room: roomIn(t.TempDir(), 64<<20), Lent: func() int64 { return max(2-looks.Add(1), 0) << 30 }}
	b := &bucket{Schema: schemaOf("k BIGINT NOT NULL, a BIGINT", 1, nil), env: env, root: "/", batchRows: 100}
	// The last run overwrites all but every seventh key of the second thousand.
	var want []types.Value
	for run := range int64(runs) {
		var versions []version
		for k := range int64(keys) {
			spared := k/1000 == 1 && k%7 == 0
			if run < runs-1 || !spared {
				versions = append(versions, row(run, insert, k, run))
			}
			if run == 0 && spared {
				want = append(want, types.IntValue(runs-2))
			} else if run == 0 {
				want = append(want, types.IntValue(runs-1))
			}
		}
		b.addRun(versions)
	}
	request := b.request(b.Fields[1])
	request.Open = func(ctx context.Context, env *query.Env, f *plan.File, fields []types.Field, rows rowset.Set) (column.Stream, error) {
		if types.IndexOfName(fields, "a") >= 0 {
			wholeRows.Add(rows.Clip(0, f.Rows).Count())
		}
		return b.open(ctx, env, f, fields, rows)
	}
	got, err := drain(merge.New(env, request))
	if err != nil || !slices.Equal(slices.Concat(got...), want) || wholeRows.Load() > keys+1000 {
		t.Errorf("got %d rows out of %d that were read whole: %v", len(got), wholeRows.Load(), err)
	}
}
