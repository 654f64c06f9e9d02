package schema_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/schema"
)

const withUnknownKeys = `{"version": 4, "id": 2, "highestFieldId": 9, "partitionKeys": [], "primaryKeys": [], "options": {}, "timeMillis": 5,
	"later": {"n": 9007199254740993}, "fields": [{"id": 0, "name": "a", "type": "INT", "defaultValue": "1", "writeDefault": [true]},
	{"id": 1, "name": "m", "type": {"type": "MAP NOT NULL", "key": "INT", "value": {"type": "ROW", "fields": [
		{"id": 0, "name": "x", "type": "INT", "description": "<é>", "defaultValue": "2"}, {"id": 5, "name": "y", "type": "INT"}]}}}]}`

func tree(t *testing.T, data []byte) (node map[string]any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&node); err != nil {
		t.Fatalf("%v in %s", err, data)
	}
	return node
}

func TestEncodingLosesNothing(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(paimontest.Table("types-*"), "schema", "schema-*"))
	contents := [][]byte{[]byte(withUnknownKeys)}
	for _, file := range files {
		data, _ := os.ReadFile(file)
		contents = append(contents, data)
	}
	for _, data := range contents {
		s, err := schema.Parse("s", data)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := s.Encode(); err != nil || !reflect.DeepEqual(tree(t, got), tree(t, data)) || len(files) == 0 {
			t.Errorf("got %s, %v\nwant %s", got, err, data)
		}
	}
}

func TestDefinitionsAndDefaults(t *testing.T) {
	s, err := schema.Parse("s", []byte(withUnknownKeys))
	if err != nil {
		t.Fatal(err)
	}
	data, err := s.WithDefault(0, "").WithDefault(1, "{}").EncodeDefinition()
	if err != nil || len(tree(t, data)) != 4 {
		t.Fatalf("got %s, %v", data, err)
	}
	sent, err := schema.ParseDefinition("s", 0, data)
	if err != nil || sent.HighestFieldID != 5 {
		t.Fatalf("got %+v, %v", sent, err)
	}
	before, _ := s.Default(0)
	added, _ := sent.Default(1)
	if _, isKept := sent.Default(0); before != "1" || added != "{}" || isKept {
		t.Errorf("got %q, %q and %v", before, added, isKept)
	}
}
