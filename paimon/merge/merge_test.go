package merge_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/merge"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/types"
)

func row(number int64, kind int8, values ...int64) version {
	v := version{number: number, kind: kind}
	for _, value := range values {
		v.values = append(v.values, types.IntValue(value))
	}
	return v
}

func pairs(t *testing.T, options config.Options, runs ...[]version) *bucket {
	b := &bucket{Schema: schemaOf("k INT NOT NULL, v INT", 1, options), env: paimontest.Env(t), batchRows: 2}
	for _, run := range runs {
		b.addRun(run)
	}
	return b
}

func TestVersionsInOrder(t *testing.T) {
	for name, c := range map[string]struct {
		runs [][]version
		want string
	}{
		"a tie puts the retraction first": {[][]version{{row(5, insert, 1, 10)}, {row(5, remove, 1, 20)}}, "[[1 10]]"},
		"a late delete loses":             {[][]version{{row(5, insert, 1, 10)}, {row(4, remove, 1, 20)}}, "[[1 10]]"},
		"a key repeats across batches": {[][]version{
			{row(0, insert, 1, 10), row(1, insert, 2, 20), row(2, insert, 2, 21), row(3, insert, 2, 22), row(4, insert, 2, 23)},
			{row(5, insert, 3, 30)},
		}, "[[1 10] [2 23] [3 30]]"},
	} {
		b := pairs(t, nil, c.runs...)
		if got, err := drain(merge.New(b.env, b.request(b.Fields...))); err != nil || fmt.Sprint(got) != c.want {
			t.Errorf("%s: got %v, %v; want %s", name, got, err, c.want)
		}
	}
}

func TestReadsOnlyWhatItNeeds(t *testing.T) {
	for want, runs := range map[string][][]version{
		"v":                    {{row(0, insert, 1, 10)}},
		"_VALUE_KIND v":        {{row(0, remove, 1, 10)}},
		"k v":                  {{row(0, insert, 1, 10)}, {row(1, insert, 1, 10)}},
		"_SEQUENCE_NUMBER k v": {{row(0, insert, 1, 10), row(2, insert, 2, 10)}, {row(1, insert, 1, 10)}},
	} {
		b := pairs(t, nil, runs...)
		_, err := drain(merge.New(b.env, b.request(b.Fields[1])))
		if slices.Sort(b.asked); err != nil || strings.Join(b.asked, " ") != want {
			t.Errorf("read %v, %v; want %s", b.asked, err, want)
		}
	}
}

func TestUnsortedFileIsCorrupt(t *testing.T) {
	for _, keys := range [][3]int64{{2, 1, 3}, {1, 3, 2}} {
		unsorted := []version{row(0, insert, keys[0], 0), row(1, insert, keys[1], 0), row(2, insert, keys[2], 0)}
		for _, options := range []config.Options{nil, {"primary-key.nullable": "true"}} {
			b := pairs(t, options, unsorted, []version{row(3, insert, 1, 0)})
			if _, err := drain(merge.New(b.env, b.request())); !errors.Is(err, fault.ErrCorrupt) || !strings.Contains(err.Error(), "file-0") {
				t.Errorf("%v under %v: got %v", keys, options, err)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	const instants = "ARRAY<TIMESTAMP(9) WITH LOCAL TIME ZONE>"
	for want, s := range map[string]*schema.Schema{
		"merge-engine=newest":     schemaOf("k INT, v INT", 1, config.Options{"merge-engine": "newest"}),
		`"median" of column "v"`:  schemaOf("k INT, v INT", 1, config.Options{"merge-engine": "aggregation", "fields.default-aggregate-function": "median"}),
		"must be in a sequence":   schemaOf("k INT, v INT", 1, config.Options{"merge-engine": "partial-update", "fields.v.aggregate-function": "sum"}),
		`field column "v" is not`: schemaOf("k INT, v "+instants, 1, config.Options{"sequence.field": "v"}),
		`"gone" is not in schema`: schemaOf("k INT, v INT", 1, config.Options{"sequence.field": "gone"}),
		"more than one sequence-group": schemaOf("k INT, v INT, g INT, h INT", 1, config.Options{
			"merge-engine": "partial-update", "fields.g.sequence-group": "v", "fields.h.sequence-group": "g",
		}),
	} {
		b := pairs(t, nil, []version{row(0, insert, 1, 1)}, []version{row(1, insert, 1, 1)})
		b.Schema = s
		if _, err := merge.New(b.env, b.request(s.Fields...)); !errors.Is(err, fault.ErrUnsupported) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestInstantsAreOrderedToTheNanosecond(t *testing.T) {
	const instant = " TIMESTAMP(9) WITH LOCAL TIME ZONE"
	b := &bucket{Schema: schemaOf("k"+instant+" NOT NULL, s"+instant+", v INT", 1, config.Options{"sequence.field": "s"}), env: paimontest.Env(t)}
	at := func(number, key, sequence int64) version {
		return version{number: number, values: []types.Value{types.TimestampFromNanos(key), types.TimestampFromNanos(sequence), types.IntValue(number)}}
	}
	b.addRun([]version{at(0, 1, 5), at(1, 2, 5)})
	b.addRun([]version{at(2, 1, 4), at(3, 2, 6), at(4, 3, 0)})
	if got, err := drain(merge.New(b.env, b.request(b.Fields[1:]...))); err != nil || fmt.Sprint(got) != "[[0ms+0ns 0] [0ms+0ns 3] [0ms+0ns 4]]" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestSnapshotOrderingNeedsTheSourceOfFiles(t *testing.T) {
	b := pairs(t, config.Options{"sequence.snapshot-ordering": "true"}, []version{row(0, insert, 1, 1)}, []version{row(1, insert, 1, 1)})
	b.runs[0][0].Source = manifest.SourceUnknown
	if _, err := merge.New(b.env, b.request()); !errors.Is(err, fault.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}

func TestEndingEarlyFreesEverything(t *testing.T) {
	var old, fresh []version
	for i := range int64(10) {
		old, fresh = append(old, row(i, insert, i, 0)), append(fresh, row(10+i, insert, i, 1))
	}
	b := pairs(t, nil, old, fresh)
	stream, err := merge.Diff(b.env, b.request(b.Fields...), b.runs[:1])
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Close()
	ctx, cancel := context.WithCancel(t.Context())
	batch, err := stream.Next(ctx)
	batch.Release()
	cancel()
	if _, cancelled := stream.Next(ctx); err != nil || !errors.Is(cancelled, context.Canceled) {
		t.Errorf("got %v, then %v", err, cancelled)
	}
}

// jsonRequest reads one file for each JSON array of rows, oldest first.
func jsonRequest(mem memory.Allocator, s *schema.Schema, fields []types.Field, files ...string) merge.Request {
	request := merge.Request{Schema: s, Fields: fields}
	for i := range files {
		request.Runs = append(request.Runs, []*plan.File{{DataFile: &manifest.DataFile{MinSequence: int64(i), MaxSequence: int64(i)}}})
	}
	request.Open = func(_ context.Context, _ *query.Env, f *plan.File, fields []types.Field, _ rowset.Set) (column.Stream, error) {
		records, _, err := array.RecordFromJSON(mem, arrow.NewSchema(types.ArrowFields(fields), nil), strings.NewReader(files[f.MinSequence]))
		if err != nil {
			return nil, err
		}
		return column.StreamOf(column.Batch{Rows: int(records.NumRows()), Columns: slices.Clone(records.Columns())}), nil
	}
	return request
}

func TestNestedKeyIsReadThoughNotWanted(t *testing.T) {
	env := paimontest.Env(t)
	s := schemaOf("k INT NOT NULL, v ARRAY<ROW<id INT, n INT>>", 1, config.Options{
		"merge-engine": "aggregation", "fields.v.aggregate-function": "nested_update", "fields.v.nested-key": "id",
	})
	wanted := s.Fields[1]
	wanted.Type = &types.Type{Kind: types.Array, Elem: &types.Type{Kind: types.Row, Fields: wanted.Type.Elem.Fields[1:]}}
	stream, err := merge.New(env, jsonRequest(env.Mem, s, []types.Field{wanted},
		`[{"k": 1, "v": [{"id": 1, "n": 10}, {"id": 2, "n": 20}]}]`, `[{"k": 1, "v": [{"id": 1, "n": 11}]}]`))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := paimontest.Rows(t, stream); err != nil || fmt.Sprint(got) != `[[[{"n":11},{"n":20}]]]` {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestDiffIgnoresTheOrderOfSetsAndMaps(t *testing.T) {
	env := paimontest.Env(t)
	s := schemaOf("k INT NOT NULL, s ARRAY<INT>, l ARRAY<INT>, m MAP<INT, INT>", 1, config.Options{
		"merge-engine": "aggregation", "fields.s.aggregate-function": "collect", "fields.s.distinct": "true",
	})
	request := jsonRequest(env.Mem, s, s.Fields[:1],
		`[{"k": 1, "s": [1, 2], "m": [{"key": 1, "value": 1}, {"key": 2, "value": 2}], "_VALUE_KIND": 0}, {"k": 2, "l": [1, 2], "_VALUE_KIND": 0}]`,
		`[{"k": 1, "s": [2, 1], "m": [{"key": 2, "value": 2}, {"key": 1, "value": 1}], "_VALUE_KIND": 0}, {"k": 2, "l": [2, 1], "_VALUE_KIND": 0}]`)
	before := request.Runs[:1]
	request.Runs = request.Runs[1:]
	if got, err := drain(merge.Diff(env, request, before)); err != nil || fmt.Sprint(got) != "[[2]]" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestBatchesOfLargeValuesAreShort(t *testing.T) {
	b := &bucket{Schema: schemaOf("k INT NOT NULL, v STRING", 1, nil), env: paimontest.Env(t), batchRows: 100}
	large := types.BytesValue(strings.Repeat("x", column.BatchBytes/4))
	for run := range int64(2) {
		var versions []version
		for i := range int64(20) {
			versions = append(versions, version{values: []types.Value{types.IntValue(2*i + run), large}, number: run})
		}
		b.addRun(versions)
	}
	stream, err := merge.New(b.env, b.request(b.Fields...))
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Close()
	batch, err := stream.Next(t.Context())
	defer batch.Release()
	if err != nil || batch.Rows > 8 {
		t.Errorf("got %d rows, %v", batch.Rows, err)
	}
}

// BenchmarkMerge merges one run with four that each update a quarter of its keys.
func BenchmarkMerge(b *testing.B) {
	const keys = 1 << 18
	for _, c := range []struct {
		name, key string
		options   config.Options
	}{
		{"deduplicate", "BIGINT", nil},
		{"string-key", "STRING", nil},
		{"sequence-field", "BIGINT", config.Options{"sequence.field": "a"}},
		{"partial-update", "BIGINT", config.Options{"merge-engine": "partial-update"}},
		{"sum", "BIGINT", config.Options{"merge-engine": "aggregation", "fields.default-aggregate-function": "sum"}},
	} {
		b.Run(c.name, func(b *testing.B) {
			env := query.NewEnv(nil, cache.New(0), memory.DefaultAllocator, 1)
			files := &bucket{Schema: schemaOf("k "+c.key+" NOT NULL, a BIGINT, b BIGINT", 1, c.options), env: env, batchRows: column.BatchRows}
			random := rand.New(rand.NewPCG(1, 2))
			for run := range int64(5) {
				var versions []version
				for key := range int64(keys) {
					if v := row(run, insert, key, random.Int64N(1000), key); run == 0 || random.IntN(4) == 0 {
						if c.key == "STRING" {
							v.values[0] = types.BytesValue(fmt.Sprintf("customer-%09d", key))
						}
						versions = append(versions, v)
					}
				}
				files.addRun(versions)
			}
			request, decoded := files.request(files.Fields[1:]...), map[*plan.File][]column.Batch{}
			request.Open = func(ctx context.Context, env *query.Env, f *plan.File, fields []types.Field, rows rowset.Set) (column.Stream, error) {
				if decoded[f] == nil {
					stream, _ := files.open(ctx, env, f, fields, rows)
					for batch, err := stream.Next(ctx); err == nil; batch, err = stream.Next(ctx) {
						decoded[f] = append(decoded[f], batch)
					}
				}
				var batches []column.Batch
				for _, batch := range decoded[f] {
					batches = append(batches, batch.Slice(0, batch.Rows))
				}
				return column.StreamOf(batches...), nil
			}
			pass := func() {
				stream, err := merge.New(env, request)
				for err == nil {
					var batch column.Batch
					batch, err = stream.Next(b.Context())
					batch.Release()
				}
				if !errors.Is(err, io.EOF) {
					b.Fatal(err)
				}
				stream.Close()
			}
			pass()
			for b.Loop() {
				pass()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/(2*keys), "ns/version")
		})
	}
}
