package test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// testCase is a folder of testdata/, as its case.json describes it.
type testCase struct {
	dir       string
	Reads     []caseRead
	Where     []string
	Indexed   []string
	Unordered []string
	Searches  []caseSearch
	Metric    string
	ANN       string

	TextSearches []caseTextSearch `json:"text_searches"`
}

type caseRead struct {
	Label   string
	Options map[string]string
	Zone    string
}

// eachCase runs a parallel subtest for each table of testdata/.
func eachCase(t *testing.T, test func(*testing.T, testCase)) {
	t.Helper()
	paths, err := filepath.Glob("testdata/*/case.json")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, path := range paths {
		tc := testCase{dir: filepath.Dir(path)}
		t.Run(filepath.Base(tc.dir), func(t *testing.T) {
			t.Parallel()
			data, err := os.ReadFile(path)
			if err == nil {
				err = json.Unmarshal(data, &tc)
			}
			if err != nil {
				t.Fatal(err)
			}
			test(t, tc)
		})
	}
}

// TestCases compares each table with the rows that Java read from it.
func TestCases(t *testing.T) {
	eachCase(t, func(t *testing.T, tc testCase) {
		c := connect(t)
		for _, read := range tc.Reads {
			tc.checkRead(c, read)
		}
		tc.checkSearches(c)
		tc.checkTextSearches(c)
		tc.checkHybridSearches(c)
		tc.checkPrivately(c)
	})
}

func (tc testCase) table() string { return quote(filepath.Join(tc.dir, "table")) }

func (tc testCase) expected(label string) string {
	return fmt.Sprintf("read_parquet(%s)", quote(filepath.Join(tc.dir, "expected", label+".parquet")))
}

func optionsArgument(options map[string]string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(options)) {
		pairs = append(pairs, quote(key)+": "+quote(options[key]))
	}
	return "options := MAP {" + strings.Join(pairs, ", ") + "}"
}

func (tc testCase) source(read caseRead) string {
	function, zone := "paimon_scan", ""
	for key := range read.Options {
		if strings.HasPrefix(key, "incremental-") {
			function = "paimon_changes"
		}
	}
	if read.Zone != "" {
		zone = ", local_time_zone := " + quote(read.Zone)
	}
	return fmt.Sprintf("%s(%s, %s%s)", function, tc.table(), optionsArgument(read.Options), zone)
}

var arraySize = regexp.MustCompile(`\[\d+\]`)

func (tc testCase) checkRead(c client, read caseRead) {
	source, expected := tc.source(read), tc.expected(read.Label)
	kinds := map[string]string{}
	for _, column := range c.rows("DESCRIBE FROM %s", source) {
		kinds[column[0]] = arraySize.ReplaceAllString(column[1], "[]")
	}
	var values []string
	for _, column := range c.rows("DESCRIBE FROM %s", expected) {
		name, kind := column[0], column[1]
		value := quoteName(name)
		switch {
		case kinds[name] == "VARIANT":
			compareJSON(c, value, source, expected)
			continue
		case kinds[name] != kind && name != "_ROW_ID" && name != "_SEQUENCE_NUMBER":
			c.t.Errorf("%s: %s is %q, not %s", source, name, kinds[name], kind)
		case strings.HasPrefix(kind, "MAP(") && strings.HasSuffix(kind, ")"):
			value = "list_sort(map_entries(" + value + "))"
		case slices.Contains(tc.Unordered, name):
			value = "list_sort(" + value + ")"
		}
		// As text, which tells -0.0 from 0.0.
		values = append(values, value+"::VARCHAR")
	}
	compare := func(condition string) {
		const digest = "SELECT count(*), sum(hash(%s)) FROM %s WHERE %s"
		row := strings.Join(values, ", ")
		if got, want := c.text(digest, row, source, condition), c.text(digest, row, expected, condition); got != want {
			c.t.Errorf("%s WHERE %s: the count and digest are %s, Java's are %s", source, condition, got, want)
		}
	}
	compare("true")
	if got, want := c.text("SELECT count(*) FROM %s", source), c.text("SELECT count(*) FROM %s", expected); got != want {
		c.t.Errorf("%s: count(*) is %s, not %s", source, got, want)
	}
	for _, condition := range slices.Concat(tc.Where, tc.Indexed) {
		if label := labelFor(condition); label != read.Label {
			continue
		}
		var work [2]int
		for i, setting := range []bool{false, true} {
			c.rows("SET paimon_use_indexes = %t", setting)
			compare(condition)
			if _, err := fmt.Sscan(c.text("SELECT sum(rows_read) FROM paimon_scan_stats()"), &work[i]); err != nil {
				c.t.Fatal(err)
			}
		}
		if slices.Contains(tc.Indexed, condition) && work[0] > 0 && 2*work[1] >= work[0] {
			c.t.Errorf("WHERE %s reads %d rows with indexes and %d without", condition, work[1], work[0])
		}
	}
}

// labelFor names the stored read that has the columns of a condition.
func labelFor(condition string) string {
	if strings.Contains(condition, "_ROW_ID") || strings.Contains(condition, "_SEQUENCE_NUMBER") {
		return "rowid"
	}
	return "latest"
}

// compareJSON compares a VARIANT column, which Java's rows hold as JSON text.
func compareJSON(c client, column, source, expected string) {
	var counts [2]map[string]int
	for i, from := range []string{source, expected} {
		counts[i] = map[string]int{}
		for _, row := range c.rows("SELECT coalesce(%s::JSON, 'null') FROM %s", column, from) {
			var value any
			if err := json.Unmarshal([]byte(row[0]), &value); err != nil {
				c.t.Fatal(err)
			}
			counts[i][fmt.Sprintf("%#v", value)]++
		}
	}
	if !reflect.DeepEqual(counts[0], counts[1]) {
		c.t.Errorf("%s: %s holds %v, Java's holds %v", source, column, counts[0], counts[1])
	}
}
