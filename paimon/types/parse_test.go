package types_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/types"
)

var spellings = map[string]string{
	"int not null":                      "INT NOT NULL",
	"INTEGER NULL":                      "INT",
	"DOUBLE PRECISION":                  "DOUBLE",
	"NUMERIC":                           "DECIMAL(10, 0)",
	"DEC(38,38)":                        "DECIMAL(38, 38)",
	"CHAR":                              "CHAR(1)",
	"VARCHAR(2147483647)":               "STRING",
	"BYTES":                             "BYTES",
	"TIME":                              "TIME(0)",
	"TIMESTAMP WITHOUT TIME ZONE":       "TIMESTAMP(6)",
	"TIMESTAMP_LTZ(9)":                  "TIMESTAMP(9) WITH LOCAL TIME ZONE",
	"TIMESTAMP(3) WITH LOCAL TIME ZONE": "TIMESTAMP(3) WITH LOCAL TIME ZONE",
	"VECTOR<FLOAT,8>":                   "VECTOR<FLOAT, 8>",
	"MULTISET<BLOB>":                    "MULTISET<BLOB>",
	"MAP<STRING NOT NULL,ARRAY<DATE>>":  "MAP<STRING NOT NULL, ARRAY<DATE>>",
	"ROW<>":                             "ROW<>",
	"ROW<`a`` <b` VARIANT 'it''s', c ROW<d INT>>": "ROW<`a`` <b` VARIANT, `c` ROW<`d` INT>>",
}

func TestParse(t *testing.T) {
	for sql, want := range spellings {
		if got, err := types.Parse(sql); err != nil || got.String() != want {
			t.Errorf("%s: got %v, %v; want %s", sql, got, err, want)
		}
	}
}

func TestShapesAreSpelledAsInJava(t *testing.T) {
	for sql, want := range map[string]string{
		"geometry":                         "GEOMETRY(OGC:CRS84)",
		"GEOMETRY('4326') NOT NULL":        "GEOMETRY('4326') NOT NULL",
		"GEOMETRY('it''s, (odd)')":         "GEOMETRY('it''s, (odd)')",
		"GEOGRAPHY(EPSG:4326)":             "GEOGRAPHY(EPSG:4326, spherical)",
		"GEOGRAPHY('EPSG:4326', Vincenty)": "GEOGRAPHY(EPSG:4326, vincenty)",
	} {
		if got, err := types.Parse(sql); err != nil || got.String() != want {
			t.Errorf("%s: got %v, %v; want %s", sql, got, err, want)
		}
	}
}

func TestParseRejects(t *testing.T) {
	for _, sql := range []string{"", "INT INT", "DECIMAL(39)", "DECIMAL(5, 6)", "TIME(10)", "ARRAY<INT", "MAP<INT>", "VECTOR<FLOAT, 0>", "ROW<`a INT>",
		"GEOMETRY()", "GEOMETRY('')", "GEOMETRY(a, b)", "GEOGRAPHY(a,)"} {
		if _, err := types.Parse(sql); err == nil || errors.Is(err, fault.ErrUnsupported) {
			t.Errorf("%q: got %v, want a syntax error", sql, err)
		}
	}
	for sql, named := range map[string]string{"TENSOR(3)": "TENSOR", strings.Repeat("ARRAY<", 1<<20): "nested"} {
		if _, err := types.Parse(sql); !errors.Is(err, fault.ErrUnsupported) || !strings.Contains(err.Error(), named) {
			t.Errorf("%.20q: got %v, want a refusal with %q", sql, err, named)
		}
	}
}

func TestJSON(t *testing.T) {
	var f types.Field
	err := json.Unmarshal([]byte(`{"id": 4, "name": "c", "description": "why", "type": {"type": "MAP NOT NULL", "key": "INT",
		"value": {"type": "ROW", "fields": [
			{"id": 9, "name": "v", "type": {"type": "VECTOR", "element": "FLOAT", "length": 3}},
			{"id": 7, "name": "m", "type": {"type": "MULTISET", "element": {"type": "ARRAY", "element": "DATE NOT NULL"}}}]}}}`), &f)
	if err != nil {
		t.Fatal(err)
	}
	const want = "MAP<INT, ROW<`v` VECTOR<FLOAT, 3>, `m` MULTISET<ARRAY<DATE NOT NULL>>>> NOT NULL"
	if f.ID != 4 || f.Description != "why" || f.Type.String() != want || f.Type.Elem.Fields[1].ID != 7 {
		t.Errorf("got %+v", f)
	}
	deep := strings.Repeat(`{"type": "ARRAY", "element": `, 200) + `"INT"` + strings.Repeat("}", 200)
	if err := json.Unmarshal([]byte(deep), new(types.Type)); !errors.Is(err, fault.ErrUnsupported) {
		t.Errorf("deep nesting: got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	for sql := range spellings {
		f.Add(sql)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		parsed, err := types.Parse(sql)
		if err != nil {
			return
		}
		if again, err := types.Parse(parsed.String()); err != nil || !again.Same(parsed) {
			t.Errorf("%v reads back as %v, %v", parsed, again, err)
		}
	})
}
