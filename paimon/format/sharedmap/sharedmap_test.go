package sharedmap

import (
	"encoding/base64"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/types"
)

var intMap = types.Field{Name: "m", Type: &types.Type{Kind: types.Map, Key: types.Of(types.Varchar), Elem: types.Of(types.Int)}}

// notesWith describes a map whose key a lies in column 0, b in column 2 or the overflow, and c only there.
func notesWith(changes ...string) map[string][]byte {
	notes := map[string][]byte{"storage-layout": []byte("shared-shredding")}
	for _, note := range append([]string{
		"version=1", "num-columns=3", `field-dict={"a":0,"b":1,"c":2}`, "field-dict-compression=none", "field-dict-original-size=19",
		`field-columns={"0":[0],"1":[2]}`, "overflow-set=[2,1]",
	}, changes...) {
		name, value, _ := strings.Cut(note, "=")
		notes["shared-shredding."+name] = []byte(value)
	}
	return notes
}

func assemblerFor(t *testing.T, keys []string) *assembler {
	t.Helper()
	l, err := parseLayout(notesWith())
	if err != nil {
		t.Fatal(err)
	}
	return newAssembler(intMap, l, keys)
}

func TestAKeyReadsOnlyWhatHoldsIt(t *testing.T) {
	for want, keys := range map[string][]string{
		"__col_0 __col_2 __overflow": nil,
		"__col_0":                    {"a"},
		"__col_2 __overflow":         {"b", "z"},
		"__overflow":                 {"c"},
		"":                           {"z"},
	} {
		if got := strings.Join(schema.Names(assemblerFor(t, keys).storedType().Fields[1:]), " "); got != want {
			t.Errorf("%q reads %q, not %q", keys, got, want)
		}
	}
}

func TestDamagedNotes(t *testing.T) {
	for change, want := range map[string]string{
		"version=2":                         "version 2",
		"num-columns=2":                     `"b" has no place`,
		"num-columns=2000000000":            "limit",
		"num-columns=-1":                    "negative",
		"field-dict-original-size=99999999": "limit",
		"field-dict-compression=snappy":     "snappy",
		"field-dict-compression=zstd":       "field-dict",
		"field-dict-compression=lz4":        "field-dict",
		`field-dict={"a":0,"b":0}`:          "number 0",
		`field-dict={"a":7}`:                "number 7",
		`field-dict={"€":0}`:                "no byte",
		"overflow-set=[1]":                  `"c" has no place`,
		"field-columns=":                    "field-columns",
	} {
		_, err := parseLayout(notesWith(change))
		isRefusal := want == "limit" || want == "snappy" || want == "version 2"
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, fault.ErrUnsupported) != isRefusal {
			t.Errorf("%s: got %v, want %q", change, err, want)
		}
	}
}

func TestRowsThatContradictTheFooter(t *testing.T) {
	mem := paimontest.Env(t).Mem
	for row, want := range map[string]string{
		`{"__field_mapping": [0, -1]}`:                                               "2 of 3",
		`{"__field_mapping": null}`:                                                  "0 of 3",
		`{"__field_mapping": [0, null, 1]}`:                                          "NULL",
		`{"__field_mapping": [3, -1, -1]}`:                                           "key number 3",
		`{"__field_mapping": [-1, 0, -1]}`:                                           "does not list",
		`{"__field_mapping": [-1, -1, -1], "__overflow": [{"key": -1, "value": 0}]}`: "key number -1",
	} {
		a := assemblerFor(t, nil)
		stored, _, err := array.FromJSON(mem, a.storedType().Arrow(), strings.NewReader("["+row+"]"))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := a.assemble(mem, stored); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", row, err, want)
		}
		stored.Release()
	}
}

func FuzzLayout(f *testing.F) {
	files, _ := filepath.Glob(filepath.Join(paimontest.Table("map-shredding"), "bucket-0", "*.parquet"))
	schemas := regexp.MustCompile(`/////[A-Za-z0-9+/]{200,}=*`)
	var described []bool
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			f.Fatal(err)
		}
		encoded := schemas.Find(data)
		message, _ := base64.StdEncoding.AppendDecode(nil, encoded)
		f.Add(message)
		described = append(described, len(fieldMetadata(encoded, "m")) > 0)
	}
	if !slices.Contains(described, true) {
		f.Fatal("no seed describes a map")
	}
	f.Fuzz(func(_ *testing.T, message []byte) {
		if l, err := parseLayout(fieldMetadata(base64.StdEncoding.AppendEncode(nil, message), "m")); l != nil && err == nil {
			newAssembler(intMap, l, nil).storedType()
		}
	})
}
