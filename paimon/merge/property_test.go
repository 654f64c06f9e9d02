package merge_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/merge"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/types"
)

type keyShape struct {
	columns string
	key     func(n int) []types.Value
}

var keyShapes = []keyShape{
	{"k BIGINT NOT NULL", func(n int) []types.Value { return []types.Value{types.IntValue(int64(n/2-30)<<58 + int64(n%2))} }},
	{"k SMALLINT NOT NULL", func(n int) []types.Value { return []types.Value{types.IntValue(int64(n - 7))} }},
	{"k DOUBLE NOT NULL", func(n int) []types.Value {
		odd := []float64{math.NaN(), 0, math.Copysign(0, -1), math.Inf(-1), -1.5, float64(n)}
		return []types.Value{types.FloatValue(odd[min(n, 5)])}
	}},
	{"k STRING NOT NULL", func(n int) []types.Value {
		return []types.Value{types.BytesValue(fmt.Sprint([]string{"", "a\x00", "a long shared beginning "}[n%3], n/3))}
	}},
	{"k INT, l STRING", func(n int) []types.Value {
		first := []types.Value{{}, types.IntValue(-1), types.IntValue(1)}[n%3]
		if n < 3 {
			return []types.Value{first, {}}
		}
		return []types.Value{first, types.BytesValue(fmt.Sprint("customer-", n/3))}
	}},
}

func drawOptions(t *rapid.T, engine string) config.Options {
	options := config.Options{"merge-engine": engine}
	maybe := func(key string, values ...string) bool {
		if value := rapid.SampledFrom(append(values, "")).Draw(t, key); value != "" {
			options[key] = value
		}
		return options[key] != ""
	}
	functions := func() {
		for _, name := range []string{"a", "b"} {
			key := "fields." + name + ".aggregate-function"
			maybe(key, "sum", "max", "min", "last_value", "last_non_null_value", "first_value", "first_non_null_value")
			if f := options[key]; f == "sum" || f == "last_value" {
				maybe("fields."+name+".ignore-retract", "true")
			} else if f != "" && f != "last_non_null_value" {
				options["fields."+name+".ignore-retract"] = "true"
			}
		}
	}
	maybe("force-lookup", "true", "false", "")
	if maybe("sequence.field", "c", "c,g", "") {
		maybe("sequence.field.sort-order", "descending")
	}
	maybe(rapid.SampledFrom([]string{"ignore-delete", "first-row.ignore-delete"}).Draw(t, "alias"), "true", "false")
	switch {
	case engine == "aggregation":
		functions()
		maybe("aggregation.remove-record-on-delete", "true")
	case engine == "partial-update" && rapid.Bool().Draw(t, "groups"):
		options["fields.g.sequence-group"], options["fields.h,i.sequence-group"] = "a,d", "b"
		functions()
		maybe("partial-update.remove-record-on-sequence-group", "g", "i")
	case engine == "partial-update":
		maybe("partial-update.remove-record-on-delete", "true", "true")
	}
	return options
}

func drawBucket(t *rapid.T, env *query.Env, engine string) (*bucket, keyShape) {
	return drawRuns(t, env, engine, rapid.SampledFrom([]int{4, 20, 120}).Draw(t, "keys"), rapid.IntRange(1, 6).Draw(t, "runs"))
}

func drawRuns(t *rapid.T, env *query.Env, engine string, keys, runs int) (*bucket, keyShape) {
	shape := rapid.SampledFrom(keyShapes).Draw(t, "key")
	b := &bucket{
		Schema:    schemaOf(shape.columns+", a INT, g INT, h INT, b INT, i INT, c INT, d INT", len(shape.key(0)), drawOptions(t, engine)),
		env:       env,
		root:      rapid.SampledFrom([]string{"", "s3://lake/"}).Draw(t, "root"),
		batchRows: rapid.SampledFrom([]int{1, 3, 16, 200}).Draw(t, "batch"),
	}
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	interleaved, retractions := rapid.Bool().Draw(t, "interleaved"), rapid.SampledFrom([]int{0, 3, 3}).Draw(t, "retractions")
	numbers := random.Perm(keys * runs)
	for run := range runs {
		density, level := []float64{0.01, 0.3, 0.9}[random.IntN(3)], max(3-run, 0)
		var versions []version
		for n := range keys {
			if n != run && random.Float64() > density {
				continue
			}
			v := version{values: shape.key(n), number: int64(run*keys + n), level: level, kind: int8(random.IntN(2) * 2)}
			if interleaved {
				v.number = int64(numbers[v.number])
			}
			if random.IntN(10) < retractions {
				v.kind++
			}
			for len(v.values) < len(b.Fields) {
				v.values = append(v.values, []types.Value{{}, types.IntValue(-1), types.IntValue(2), types.IntValue(3)}[random.IntN(4)])
			}
			versions = append(versions, v)
		}
		if len(versions) > 0 {
			slices.SortFunc(versions, (&model{Schema: b.Schema}).compareKeys)
			b.addRun(slices.Collect(slices.Chunk(versions, 1+random.IntN(keys)))...)
		}
	}
	return b, shape
}

func drawFields(t *rapid.T, b *bucket) []types.Field {
	all := append(slices.Clone(b.Fields), types.ValueKind)
	return rapid.OneOf(rapid.Just(all), rapid.SliceOfN(rapid.SampledFrom(all), 0, 3)).Draw(t, "fields")
}

func expect(t *rapid.T, b *bucket, fields []types.Field, got [][]types.Value, err error, want []version, wantErr error) {
	if wantErr != nil && errors.Is(err, fault.ErrInvalid) {
		return
	} else if err != nil || wantErr != nil {
		t.Fatalf("got the error %v, want %v", err, wantErr)
	}
	rows := make([][]types.Value, len(want))
	for i, v := range want {
		for _, field := range fields {
			rows[i] = append(rows[i], b.value(v, field))
		}
	}
	if !slices.EqualFunc(got, rows, slices.Equal) {
		t.Fatalf("got  %v\nwant %v", got, rows)
	}
}

func TestMergeAgreesWithTheModel(t *testing.T) {
	for _, engine := range []string{"deduplicate", "first-row", "partial-update", "aggregation"} {
		t.Run(engine, func(t *testing.T) {
			env := paimontest.Env(t)
			rapid.Check(t, func(t *rapid.T) {
				b, shape := drawBucket(t, env, engine)
				request := b.request(drawFields(t, b)...)
				request.Runs = rapid.Permutation(b.runs).Draw(t, "order")
				want, wantErr := (&model{Schema: b.Schema}).merge(b.versionsOf(b.runs))
				want = slices.DeleteFunc(want, version.retracts)
				got, err := drain(merge.New(env, request))
				expect(t, b, request.Fields, got, err, want, wantErr)

				below, above := request, request
				below.High = shape.key(rapid.IntRange(0, 20).Draw(t, "cut"))
				above.Low = below.High
				first, firstErr := drain(merge.New(env, below))
				second, secondErr := drain(merge.New(env, above))
				expect(t, b, request.Fields, append(first, second...), errors.Join(firstErr, secondErr), want, wantErr)
			})
		})
	}
}

func TestDiffAgreesWithTheModel(t *testing.T) {
	env := paimontest.Env(t)
	rapid.Check(t, func(t *rapid.T) {
		b, _ := drawBucket(t, env, rapid.SampledFrom([]string{"deduplicate", "partial-update", "aggregation"}).Draw(t, "engine"))
		request, m := b.request(drawFields(t, b)...), &model{Schema: b.Schema}
		before := b.runs[:rapid.IntRange(0, len(b.runs)).Draw(t, "before")]
		request.Runs = b.runs[rapid.IntRange(0, len(b.runs)).Draw(t, "overwritten"):]
		old, oldErr := m.merge(b.versionsOf(before))
		current, currentErr := m.merge(b.versionsOf(request.Runs))
		got, err := drain(merge.Diff(env, request, before))
		expect(t, b, request.Fields, got, err, m.diff(old, current), errors.Join(oldErr, currentErr))
	})
}
