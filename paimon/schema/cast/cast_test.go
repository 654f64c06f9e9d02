package cast_test

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/javatext"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/schema/cast"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/paimon/zone"
)

var text = types.Of(types.Varchar)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// apply casts values and releases them.
func apply(mem memory.Allocator, values arrow.Array, from, to *types.Type, in *time.Location) (arrow.Array, error) {
	defer values.Release()
	f, err := cast.New(from, to, in)
	if err != nil {
		return nil, err
	}
	return f.Apply(mem, values)
}

// outcome casts the value that input spells, in a slice between NULLs, and spells the result.
func outcome(t *testing.T, mem memory.Allocator, from, to *types.Type, in *time.Location, input string) string {
	texts := column.FromValues(mem, text, []types.Value{{}, {}, types.BytesValue(input), {}})
	values := must(apply(mem, texts, text, from, time.UTC))
	defer values.Release()
	out, err := apply(mem, array.NewSlice(values, 1, 3), from, to, in)
	switch {
	case errors.Is(err, fault.ErrUnsupported):
		return "refused"
	case errors.Is(err, fault.ErrInvalid):
		return "error"
	case !arrow.TypeEqual(out.DataType(), to.Arrow()) || out.Len() != 2 || out.IsValid(0):
		t.Errorf("%v to %v gave %v %v", from, to, out.DataType(), out)
	}
	spelled := must(apply(mem, out, to, text, time.UTC))
	defer spelled.Release()
	if spelled.IsNull(1) {
		return "NULL"
	}
	return "'" + string(javatext.AppendUTF8(nil, []byte(spelled.ValueStr(1)))) + "'" // as Java prints it
}

func TestCastsGiveWhatJavaGives(t *testing.T) {
	mem := paimontest.Env(t).Mem
	for line := range strings.Lines(string(must(os.ReadFile("testdata/java.txt")))) {
		if line = strings.TrimSuffix(line, "\n"); line == "" || line[0] == '#' {
			continue
		}
		part := strings.Split(line, "|")
		got := outcome(t, mem, must(types.Parse(part[0])), must(types.Parse(part[1])), must(zone.Load(part[2])), part[3])
		if got != part[4] {
			t.Errorf("%s, but got %s", line, got)
		}
		from, to := must(types.Parse(part[0])), must(types.Parse(part[1]))
		if elsewhere := outcome(t, mem, from, to, must(zone.Load("Asia/Kathmandu")), part[3]); elsewhere != got && !cast.DependsOnZone(from, to) {
			t.Errorf("%s is said not to depend on the zone, but gives %s in another", line, elsewhere)
		}
	}
}

func TestTimestampsBeyondNanosecondsAreRefused(t *testing.T) {
	mem, nanos := paimontest.Env(t).Mem, must(types.Parse("TIMESTAMP(9)"))
	for from, input := range map[string]string{
		"STRING": "9999-12-31 00:00:00", "TIMESTAMP(6)": "9999-12-31 00:00:00", "DATE": "1600-01-01", "BIGINT": "10000000000",
	} {
		if got := outcome(t, mem, must(types.Parse(from)), nanos, time.UTC, input); got != "refused" {
			t.Errorf("from %s: got %s", from, got)
		}
	}
	if got := cast.Input(nanos, types.Of(types.Date)).String(); got != "TIMESTAMP(6)" {
		t.Errorf("for a cast to DATE, nanoseconds are read as %s", got)
	}
}

func TestUnusedDictionaryEntriesFailNoCast(t *testing.T) {
	mem := paimontest.Env(t).Mem
	entries := column.FromValues(mem, text, []types.Value{types.BytesValue("deleted"), types.BytesValue("7")})
	defer entries.Release()
	indices := column.FromValues(mem, types.Of(types.Int), []types.Value{types.IntValue(1), {}})
	defer indices.Release()
	values := array.NewDictionaryArray(&arrow.DictionaryType{IndexType: indices.DataType(), ValueType: entries.DataType()}, indices, entries)
	out := must(apply(mem, values, text, types.Of(types.Int), time.UTC))
	defer out.Release()
	if got := out.String(); got != "[7 (null)]" {
		t.Errorf("got %s", got)
	}
}

// FuzzText checks that no text upsets a parser, and that what parses can be spelled and parsed again.
func FuzzText(f *testing.F) {
	for _, seed := range []string{"-12.5e3", "0x1.8p1f", "2024-02-29 10:00:00.123", "10:00:00.5+01:30", "1e-2147483648"} {
		f.Add(seed)
	}
	var targets []*types.Type
	for _, sql := range []string{"BOOLEAN", "SMALLINT", "FLOAT", "DOUBLE", "DECIMAL(9, 2)", "DECIMAL(38, 10)", "DATE", "CHAR(3)"} {
		targets = append(targets, must(types.Parse(sql)))
	}
	f.Fuzz(func(t *testing.T, input string) {
		mem, input := paimontest.Env(t).Mem, strings.ToValidUTF8(input, "?")
		for _, to := range targets {
			first := outcome(t, mem, text, to, time.UTC, input)
			if first[0] != '\'' || to.Kind == types.Date && !strings.Contains(input[1:], "-") {
				continue
			}
			if again := outcome(t, mem, text, to, time.UTC, first[1:len(first)-1]); again != first {
				t.Errorf("%q as %v is %s, and then %s", input, to, first, again)
			}
		}
		for _, sql := range []string{"TIME(3)", "TIMESTAMP(9)", "TIMESTAMP(3) WITH LOCAL TIME ZONE"} {
			if got := outcome(t, mem, text, must(types.Parse(sql)), time.UTC, input); got == "NULL" {
				t.Errorf("%q as %s is NULL", input, sql)
			}
		}
	})
}
