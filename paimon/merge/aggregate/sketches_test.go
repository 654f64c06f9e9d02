package aggregate_test

import (
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/merge/aggregate/roaring64"
	"duckdb-paimon-go/paimon/merge/aggregate/sketch"
	"duckdb-paimon-go/paimon/types"
)

type javaUnion struct {
	function string
	result   []byte
	values   [][]byte
}

// javaUnions reads lines of a function, its result in Java Paimon 2.1.1 and the values, all drawn at random over the
// sizes and forms that Java's libraries write.
func javaUnions(t testing.TB) (unions []javaUnion) {
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	stored, err := os.ReadFile("testdata/unions.txt.gz")
	check(err)
	r, err := gzip.NewReader(bytes.NewReader(stored))
	check(err)
	text, err := io.ReadAll(r)
	check(err)
	for line := range strings.Lines(string(text)) {
		words := strings.Fields(line)
		var all [][]byte
		for _, word := range words[1:] {
			data, err := hex.DecodeString(word)
			check(err)
			all = append(all, data)
		}
		unions = append(unions, javaUnion{words[0], all[0], all[1:]})
	}
	return unions
}

func TestUnionsHaveJavasBytes(t *testing.T) {
	for i, u := range javaUnions(t) {
		values, _ := json.Marshal(u.values)
		e := example{function: u.function, steps: strings.Repeat("+", len(u.values)), values: string(values[1 : len(values)-1])}
		out, err := e.fold(t, types.Of(types.Varbinary))
		if err != nil {
			t.Errorf("line %d, %s: %v", i+1, u.function, err)
			continue
		}
		if got := column.ValueAt(out, 0).Bytes(); got != string(u.result) {
			t.Errorf("line %d, %s: got %d bytes, want %d:\n%.48x\n%.48x", i+1, u.function, len(got), len(u.result), got, u.result)
		}
		out.Release()
	}
}

// fuzzUnion checks that a union can be united again.
func fuzzUnion(f *testing.F, function string, unite func(a, b []byte) ([]byte, error)) {
	for _, u := range javaUnions(f) {
		if u.function == function {
			f.Add(u.values[0], u.values[1])
		}
	}
	f.Fuzz(func(t *testing.T, a, b []byte) {
		if union, err := unite(a, b); err == nil {
			if _, err := unite(union, union); err != nil {
				t.Errorf("%x cannot be united: %v", union, err)
			}
		}
	})
}

func FuzzUnionOfHLLSketches(f *testing.F)   { fuzzUnion(f, "hll_sketch", sketch.UniteHLL) }
func FuzzUnionOfThetaSketches(f *testing.F) { fuzzUnion(f, "theta_sketch", sketch.UniteTheta) }

func FuzzUnionOf64BitBitmaps(f *testing.F) {
	fuzzUnion(f, "rbm64", func(a, b []byte) ([]byte, error) {
		first, err := roaring64.Decode(a)
		if err != nil {
			return nil, err
		}
		second, err := roaring64.Decode(b)
		if err != nil {
			return nil, err
		}
		first.Add(second)
		return first.Encode(), nil
	})
}
