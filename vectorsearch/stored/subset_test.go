package stored

import (
	"reflect"
	"slices"
	"testing"

	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/rowset"
)

// The ranges [200, 203), [1, 2) and [1, 5): gaps of 200, -202 and -1.
const unorderedNumbers = Numbers("\x90\x03\x03" + "\x93\x03\x01" + "\x01\x04")

func TestNumbersComeInAnyOrder(t *testing.T) {
	got, err := unorderedNumbers.Decode()
	if want := rowset.Span(1, 5).Append(200, 203); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, bad := range []Numbers{"\x02", "\x80", "\x01\x01", "\x02\xff\xff\xff\xff\xff\xff\xff\xff\x7f"} {
		if got, err := bad.Decode(); err == nil {
			t.Errorf("%q gave %v", bad, got)
		}
	}
}

func TestNumbersSpanSplits(t *testing.T) {
	e := Eligible{Splits: make([]plan.Split, 4), starts: []int64{0, 10, 10, 15, 20}}
	got := e.Positions(rowset.Span(2, 3).Append(9, 16).Append(19, 99))
	want := []rowset.Set{rowset.Of(2, 9), nil, rowset.Span(0, 5), rowset.Of(0, 4)}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, not %v", got, want)
	}
}

func FuzzNumbers(f *testing.F) {
	f.Add(string(unorderedNumbers))
	f.Fuzz(func(t *testing.T, data string) {
		set, _ := Numbers(data).Decode()
		end := int64(-1)
		for _, r := range set {
			if r.Start <= end || r.End <= r.Start {
				t.Fatalf("%v is no set", set)
			}
			end = r.End
		}
	})
}
