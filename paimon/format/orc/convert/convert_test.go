package convert

import (
	"errors"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/types"
)

// The table adopted-orc-conversions has Java's results. These tests are for what Java gets wrong, or cannot show.

func converted(t testing.TB, v types.Value, from, to string) (types.Value, error) {
	mem := memory.NewCheckedAllocator(memory.DefaultAllocator)
	defer mem.AssertSize(t, 0)
	stored, declared := parse(t, from), parse(t, to)
	in := column.FromValues(mem, stored, []types.Value{v})
	defer in.Release()
	out, err := New(stored, declared)(mem, in)
	if err != nil {
		return null, err
	}
	defer out.Release()
	return column.ValueAt(out, 0), nil
}

func parse(t testing.TB, sql string) *types.Type {
	parsed, err := types.Parse(sql)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestTheLastSecondBefore1970(t *testing.T) {
	for to, want := range map[string]string{"DECIMAL(5, 2)": "-25", "DATE": "-1", "INT": "-1", "DOUBLE": "-0.25"} {
		if got, err := converted(t, types.TimestampValue(-250, 0), "TIMESTAMP(9)", to); err != nil || got.String() != want {
			t.Errorf("as %s: got %v, %v; want %s", to, got, err, want)
		}
	}
}

// This double is just below 0.0045, but its product with 1000 is rounded to 4.5, unless the processor fuses it.
func TestHalfAMillisecondIsRoundedUp(t *testing.T) {
	got, err := converted(t, types.FloatValue(0.0045), "DOUBLE", "TIMESTAMP(3)")
	if want := types.TimestampValue(5, 0); err != nil || got.String() != want.String() {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestTimesOutOfRangeAreRefused(t *testing.T) {
	for from, v := range map[string]types.Value{"BIGINT": types.IntValue(1 << 62), "DOUBLE": types.FloatValue(-9e15), "DATE": types.IntValue(1 << 30)} {
		if got, err := converted(t, v, from, "TIMESTAMP(6)"); !errors.Is(err, fault.ErrUnsupported) {
			t.Errorf("from %s: got %v, %v", from, got, err)
		}
	}
}

func TestPairsThatJavaRefuses(t *testing.T) {
	for _, pair := range [][2]string{
		{"INT", "DATE"}, {"DOUBLE", "BYTES"}, {"DATE", "INT"}, {"DATE", "DOUBLE"}, {"BYTES", "INT"}, {"BYTES", "DATE"},
		{"TIMESTAMP(6)", "BYTES"}, {"STRING", "ARRAY<INT>"}, {"INT", "ROW<a INT>"},
	} {
		if New(parse(t, pair[0]), parse(t, pair[1])) != nil {
			t.Errorf("%s is read as %s", pair[0], pair[1])
		}
	}
}

func FuzzText(f *testing.F) {
	for _, text := range []string{"-1.5e3", "2024-02-30", "-0001-01-01 00:00", "+12024-02-29 10:20:30.5 Asia/Shanghai"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, to := range []string{"BOOLEAN", "INT", "FLOAT", "DECIMAL(38, 9)", "DATE", "TIMESTAMP(9)", "TIMESTAMP(6) WITH LOCAL TIME ZONE"} {
			if _, err := converted(t, types.BytesValue(text), "STRING", to); err != nil && !errors.Is(err, fault.ErrUnsupported) {
				t.Errorf("%q as %s: %v", text, to, err)
			}
		}
	})
}
