package aggregate_test

import (
	"encoding/base64"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/merge/aggregate"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/types"
)

// example folds one key. The function may be followed by parameters; the steps are + (add), < (add an older value),
// - (retract) and = (load); want is JSON, or "!" and part of an error.
type example struct{ function, typ, steps, values, want string }

const (
	table = "ARRAY<ROW<k INT, n INT>>"
	timed = "MAP<INT, ROW<v INT, ts STRING>>"
)

// bitmap is a portable Roaring bitmap of a few small values, as JSON.
func bitmap(values ...byte) string {
	data := []byte{0x3A, 0x30, 0, 0, 1, 0, 0, 0, 0, 0, byte(len(values) - 1), 0, 16, 0, 0, 0}
	for _, v := range values {
		data = append(data, v, 0)
	}
	return `"` + base64.StdEncoding.EncodeToString(data) + `"`
}

var examples = []example{
	{"sum", "INT", "+-+", `null, 4, 1`, `-3`},
	{"sum sum.fail-on-overflow=true", "TINYINT", "++", `100, 28`, `!overflows TINYINT`},
	{"sum sum.fail-on-overflow=true", "SMALLINT", "+-", `-32768, 1`, `!overflows`},
	{"sum sum.fail-on-overflow=true", "INT", "-", `-2147483648`, `!overflows`},
	{"sum", "TINYINT", "++", `100, 28`, `-128`},
	{"product", "SMALLINT", "++", `256, 257`, `256`},
	{"sum", "FLOAT", "+++", `16777216, 1, 1`, `16777216`},
	{"sum", "DECIMAL(3, 1)", "++-", `"90.0", "20.5", "11.0"`, `"99.5"`},
	{"sum", "DECIMAL(3, 1)", "++", `"90.0", "20.5"`, `!overflows DECIMAL(3, 1)`},
	{"sum", "DECIMAL(20, 0)", "++", `"99999999999999999999", "1"`, `null`},
	{"sum", "DECIMAL(38, 0)", "+++", `"9e37", "9e37", "5"`, `"5"`},
	{"sum", "STRING", "+", `"a"`, `!it takes a number, not STRING`},
	{"product", "INT", "-++-", `9, 7, -3, 2`, `-10`},
	{"product product.fail-on-overflow=true", "TINYINT", "++", `-128, -1`, `!overflows`},
	{"product product.fail-on-overflow=true", "TINYINT", "+-", `-128, -1`, `!overflows`},
	{"product product.fail-on-overflow=true", "BIGINT", "++", `4294967296, 4294967296`, `!overflows`},
	{"product", "INT", "+-", `1, 0`, `!zero`},
	{"product", "DOUBLE", "++-", `1.5, 3, 2`, `2.25`},
	{"product", "DECIMAL(5, 1)", "++", `"-0.5", "0.5"`, `"-0.3"`},
	{"product", "DECIMAL(25, 1)", "+-", `"1.0", "-4.0"`, `"-0.3"`},
	{"product", "DECIMAL(5, 1)", "+-", `"1.0", "3.0"`, `!no finite decimal`},
	{"product", "DECIMAL(3, 1)", "++", `"50.0", "2.0"`, `null`},
	{"max", "STRING", "+++", `"é", null, "z"`, `"é"`},
	{"min", "DOUBLE", "+++", `2, -1.5, -1`, `-1.5`},
	{"max", "INT", "+-", `1, 1`, `!'fields.c.ignore-retract'`},
	{"max ignore-retract=true", "INT", "+-", `1, 2`, `1`},
	{"bool_and", "BOOLEAN", "+++", `true, false, null`, `false`},
	{"bool_or", "BOOLEAN", "+++", `false, true, false`, `true`},
	{"first_value", "INT", "++", `null, 1`, `null`},
	{"first_not_null_value", "INT", "+++", `null, 1, 2`, `1`},
	{"first_value", "INT", "+<", `2, 1`, `1`},
	{"last_non_null_value", "INT", "+-", `1, null`, `1`},
	{"last_value", "INT", "+-", `1, null`, `null`},
	{"listagg", "STRING", "++++<", `" ", "a", "\u001f", "\u00a0", "z"`, `"z,a,\u00a0"`},
	{"listagg", "STRING", "=", `" "`, `" "`},
	{"listagg distinct=true list-agg-delimiter=;", "STRING", "++", `"a;a", "b;;a;b;c"`, `"a;a;b;c"`},
	{"collect", "ARRAY<INT>", "+<-", `[1, null, 1], [2], [1, null, 3]`, `[1, 2]`},
	{"collect ignore-retract=true", "ARRAY<INT>", "+<", `[1], [2]`, `[2, 1]`},
	{"collect", "ARRAY<INT>", "+-", `[1], [1]`, `[]`},
	{"collect distinct=true", "ARRAY<INT>", "=+", `[1, 1], [2, 1]`, `[1, 2]`},
	{"collect distinct=true", "ARRAY<ARRAY<INT>>", "++", `[[1], [1]], [[1, 2], [1]]`, `[[1], [1, 2]]`},
	{"collect distinct=true", "ARRAY<TIMESTAMP(9) WITH LOCAL TIME ZONE>", "", ``, `!finer than microseconds`},
	{
		"merge_map", "MAP<INT, INT>", "++-",
		`[{"key": 1, "value": 1}, {"key": 2, "value": 2}], [{"key": 2, "value": null}], [{"key": 1, "value": 9}]`,
		`[{"key": 2, "value": null}]`,
	},
	{
		"merge_map_with_keytime", timed, "++",
		`[{"key": 1, "value": {"v": 1, "ts": "\uff5e"}}, {"key": 2, "value": {"v": 1, "ts": "2"}}, {"key": 3, "value": {"v": 1, "ts": "2"}}],
		 [{"key": 1, "value": {"v": 2, "ts": "😀"}}, {"key": 2, "value": null}, {"key": 3, "value": {"v": 2, "ts": "3"}}, {"key": 4, "value": {"v": 2}}]`,
		`[{"key": 1, "value": {"v": 1, "ts": "\uff5e"}}, {"key": 3, "value": {"v": 2, "ts": "3"}}]`,
	},
	{"merge_map_with_keytime ts-field=v", timed, "", ``, `!no string member "v"`},
	{"nested_update count-limit=2", table, "++", `[null, {"k": 1}], [{"k": 2}, {"k": 3}]`, `[{"k": 1}, {"k": 2}]`},
	{"nested_update", table, "+-", `[{"k": 1}, {"k": 1, "n": 1}, {"k": 1}], [{"k": 1}]`, `[{"k": 1, "n": 1}]`},
	{"nested_update nested-key=k count-limit=1", table, "++", `[{"k": 1}], [{"k": 2}, {"k": 1, "n": 5}]`, `[{"k": 1, "n": 5}]`},
	{"nested_update nested-key=k nested-sequence-field=n", table, "++-", `[{"k": 1, "n": 5}, {"k": 2}], [{"k": 1, "n": 4}], [{"k": 2, "n": 0}]`, `[{"k": 1, "n": 5}]`},
	{"nested_update nested-key=k nested-key-null-strategy=ignore", table, "+", `[{"n": 1}, {"k": 1}]`, `[{"k": 1}]`},
	{"nested_update nested-key=k nested-key-null-strategy=error", table, "+", `[{"n": 1}]`, `!nested key with a NULL`},
	{"nested_update nested-key=x", table, "", ``, `!"x" is not a member`},
	{"nested_partial_update nested-key=k", table, "+++", `[{"k": 1, "n": 1}, null], [{"k": 1}, {"k": 2}], [{"k": 1}, {"k": 2, "n": 2}]`, `[{"k": 1, "n": 1}, {"k": 2, "n": 2}]`},
	{"nested_partial_update nested-key=k", table, "=", `[null]`, `[null]`},
	{"rbm32", "BYTES", "+++", bitmap(9) + `, null, ` + bitmap(2), bitmap(2, 9)},
	// Java's bytes: of two forms of equal size, the one that came in stays.
	{"rbm32", "BYTES", "++", bitmap(8, 9) + `, ` + bitmap(10), bitmap(8, 9, 10)},
	{"rbm32", "BYTES", "++", `"OzAAAAEAAAEAAQAIAAEA", ` + bitmap(10), `"OzAAAAEAAAIAAQAIAAIA"`},
	{"rbm32", "BYTES", "++", bitmap(9) + `, "AAAA"`, `!not a Roaring bitmap`},
	{"hll_sketch", "BYTES", "++", `"AAAA", null`, `"AAAA"`},
	{"theta_sketch", "BYTES", "++", `"AAAA", "AAAA"`, `!"theta_sketch" of column "c" met a value that is not such a sketch`},
	{"hll_sketch", "BYTES", "++", `"AAAA", "AAAA"`, `!not such a sketch`},
	{"rbm64", "BYTES", "++", `"AA==", "AQ=="`, `!not a 64-bit Roaring bitmap`},
	{"rbm64", "BYTES", "++", `null, "AQ=="`, `"AQ=="`},
	{"rbm64", "BYTES", "+-", `"AA==", "AA=="`, `!cannot take the retraction`},
}

func fromJSON(t *testing.T, typ *types.Type, values string) arrow.Array {
	out, _, err := array.FromJSON(memory.DefaultAllocator, typ.Arrow(), strings.NewReader("["+values+"]"))
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func (e example) fold(t *testing.T, typ *types.Type) (arrow.Array, error) {
	words, options := strings.Fields(e.function), config.Options{}
	for _, word := range words[1:] {
		key, value, _ := strings.Cut(word, "=")
		options["fields.c."+key] = value
	}
	f, err := aggregate.New(words[0], types.Field{Name: "c", Type: typ}, config.Parse(options))
	if err != nil {
		return nil, err
	}
	// The key comes twice, so that anything left over from the first shows in the second.
	in := aggregate.Input{Sources: []arrow.Array{nil, fromJSON(t, typ, e.values)}}
	steps := map[rune]aggregate.Step{'+': aggregate.Add, '<': aggregate.AddOlder, '-': aggregate.Retract, '=': aggregate.Load}
	for range 2 {
		for i, step := range e.steps {
			in.Versions, in.Steps = append(in.Versions, column.Ref{Source: 1, Row: int32(i)}), append(in.Steps, steps[step])
		}
		in.Ends = append(in.Ends, int32(len(in.Versions)))
	}
	return f.Fold(paimontest.Env(t).Mem, in)
}

func TestUnionOfBitmapsIsReadByTheLibrary(t *testing.T) {
	random, typ := rand.New(rand.NewPCG(1, 2)), types.Of(types.Varbinary)
	for containers := range uint64(7) {
		want, inputs := roaring.New(), []string(nil)
		for range 2 {
			in := roaring.New()
			for key := range containers {
				length := []uint64{1, 1, 3000, 1 << 17}[random.IntN(4)]
				for range []int{1, 20, 6000}[random.IntN(3)] / int(min(length, 20)) {
					start := key<<17 + random.Uint64N(1<<16)
					in.AddRange(start, start+length)
				}
			}
			text, err := in.ToBase64()
			if err != nil {
				t.Fatal(err)
			}
			want.Or(in)
			inputs = append(inputs, `"`+text+`"`)
		}
		out, err := example{function: "rbm32", steps: "++", values: strings.Join(inputs, ",")}.fold(t, typ)
		if err != nil {
			t.Fatal(err)
		}
		data := []byte(column.ValueAt(out, 0).Bytes())
		out.Release()
		got := roaring.New()
		if n, err := got.FromBuffer(data); err != nil || int(n) != len(data) || !got.Equals(want) {
			t.Errorf("%d containers: read %d of %d bytes and %d of %d values, %v", containers, n, len(data), got.GetCardinality(), want.GetCardinality(), err)
		}
	}
}

func TestFunctions(t *testing.T) {
	for _, e := range examples {
		t.Run(e.function, func(t *testing.T) {
			typ, err := types.Parse(e.typ)
			if err != nil {
				t.Fatal(err)
			}
			got, err := e.fold(t, typ)
			if part, fails := strings.CutPrefix(e.want, "!"); fails || err != nil {
				if !fails || !errors.Is(err, fault.ErrInvalid) && !errors.Is(err, fault.ErrUnsupported) || !strings.Contains(err.Error(), part) {
					t.Fatalf("got the error %v, want %s", err, e.want)
				}
				return
			}
			defer got.Release()
			if want := fromJSON(t, typ, e.want+","+e.want); !array.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}
