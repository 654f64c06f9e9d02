package logictest

import (
	"reflect"
	"strings"
	"testing"
)

const sample = `# a comment
require paimon

foreach x a b

statement error other
SELECT '{x}';
----
no ${x}

endloop

query II rowsort same
SELECT 1, 2
----
1	2
`

func TestParseUnrollsLoops(t *testing.T) {
	got, err := Parse(sample)
	want := []Record{
		{Line: 6, Kind: "error", Connection: "other", SQL: "SELECT 'a'", Expected: []string{"no a"}},
		{Line: 6, Kind: "error", Connection: "other", SQL: "SELECT 'b'", Expected: []string{"no b"}},
		{Line: 13, Kind: "query", SQL: "SELECT 1, 2", Expected: []string{"1\t2"}, Columns: 2, Sorted: true, Label: "same"},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestParseRejectsWhatWouldTestNothing(t *testing.T) {
	for _, script := range []string{"assert ok\nSELECT 1", "statement error\nSELECT 1", "loop i 0 2\n", "query I\n----\n1", "mode skip\nx"} {
		if _, err := Parse(script); err == nil {
			t.Errorf("%q was accepted", script)
		}
	}
}

func TestWrongRowsFail(t *testing.T) {
	r := Runner{labelled: map[string][][]string{"same": {{"1"}}}}
	for _, record := range []Record{
		{Columns: 1}, {Columns: 2, Expected: []string{"2"}}, {Columns: 1, Expected: []string{"2", "2"}},
		{Columns: 1, Expected: []string{"2.1"}}, {Columns: 1, Expected: []string{"<!REGEX>:2"}}, {Columns: 1, Label: "same"},
	} {
		if r.checkRows(record, [][]string{{"2"}}) == nil {
			t.Errorf("%+v passed", record)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, script string) {
		if strings.Count(script, "endloop") > 1 {
			return // nested loops may rightly unroll to any size
		}
		records, _ := Parse(script)
		for _, r := range records {
			if r.SQL == "" {
				t.Errorf("a record without SQL: %+v", r)
			}
		}
	})
}
