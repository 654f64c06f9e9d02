package schema_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/schema"
)

const oldest = `{"id": 2, "fields": [{"id": 0, "name": "k", "type": "INT NOT NULL"}, {"id": 3, "name": "p", "type": "STRING"}],
	"highestFieldId": 3, "partitionKeys": ["p"], "primaryKeys": ["p", "k"], "options": {"n": 5}, "later": {}}`

func TestParseKeysAndOldDefaults(t *testing.T) {
	for version, want := range map[string][2]string{``: {"1", "orc"}, `"version": 2,`: {"", "orc"}, `"version": 3,`: {"", ""}} {
		s, err := schema.Parse("s", []byte("\ufeff{"+version+oldest[1:]+"\r\n"))
		if err != nil {
			t.Fatal(err)
		}
		if got := [2]string{s.Config.Options["bucket"], s.Config.Options["file.format"]}; got != want || s.Config.Options["n"] != "5" {
			t.Errorf("%s: got options %v, want bucket and format %q", version, s.Config.Options, want)
		}
		if s.ID != 2 || s.PartitionKeys[0].ID != 3 || len(s.PrimaryKeys) != 2 || len(s.SortKeys) != 1 || s.SortKeys[0].Name != "k" {
			t.Errorf("got %+v", s)
		}
	}
}

func TestParseRejects(t *testing.T) {
	for _, c := range []struct {
		old, changed, message string
		kind                  error
	}{
		{`"primaryKeys"`, `"primaryKey"`, "needs", fault.ErrCorrupt},
		{`["p", "k"]`, `["x"]`, `"x" is not a column`, fault.ErrCorrupt},
		{`["p", "k"]`, `["p"]`, "only partition columns", fault.ErrCorrupt},
		{`"id": 3`, `"id": 0`, "repeats", fault.ErrCorrupt},
		{`"id": 3`, `"id": -3`, "no valid id", fault.ErrCorrupt},
		{`"STRING"`, `"STRING("`, `column "p"`, fault.ErrCorrupt},
		{`{}}`, `{}`, "JSON", fault.ErrCorrupt},
		{`"STRING"`, `"GEOGRAPHY"`, "GEOGRAPHY", fault.ErrUnsupported},
		{`"STRING"`, `"VARIANT"`, "partition key", fault.ErrUnsupported},
	} {
		_, err := schema.Parse("the-file", []byte(strings.Replace(oldest, c.old, c.changed, 1)))
		if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.message) || !strings.Contains(err.Error(), "the-file") {
			t.Errorf("with %s: got %v, want %v with %q", c.changed, err, c.kind, c.message)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, name := range []string{"demo-products", "types-nested-parquet", "changes-producer-input"} {
		data, err := os.ReadFile(paimontest.Table(name) + "/schema/schema-0")
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Add([]byte(withUnknownKeys))
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := schema.Parse("s", data)
		if err != nil {
			return
		}
		encoded, err := s.Encode()
		if err == nil {
			_, err = schema.Parse("encoded", encoded)
		}
		if err != nil {
			t.Errorf("%s: %v", encoded, err)
		}
		for _, field := range s.Fields {
			if field.Type.Arrow() == nil {
				t.Errorf("%v has no Arrow type", field.Type)
			}
		}
	})
}
