package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/paimontest"
)

func TestJSONAsEditorsLeaveIt(t *testing.T) {
	dir, c := paimontest.Table("pk-upsert"), changes(int64(1), int64(2))
	want := healthy(t, dir, c)
	for _, e := range []struct{ file, old, replacement, refusal string }{
		{"schema/schema-0", "{", "\ufeff{", ""},
		{"snapshot/snapshot-2", "{", "\ufeff\r\n\t{", ""},
		{"snapshot/snapshot-2", "{", `{"note": ["mine"],`, ""},
		{"schema/schema-0", `"name" : "v"`, "\"description\" : \"caf\xe9\", \"name\" : \"v\"", ""},
		{"schema/schema-0", `"bucket" : "1"`, `"bucket" : 1`, ""},
		{"schema/schema-0", "{", "{\n\n// mine", "schema-0 is corrupt: line 3 is not JSON: invalid character '/'"},
		{"schema/schema-0", `"version" : 3`, `"version" : 3.0`, "version must be a whole number of 64 bits, but is the JSON number 3.0"},
		{"snapshot/snapshot-2", `"id" : 2`, `"id" : "2"`, "snapshot-2 is corrupt: id must be a whole number of 64 bits, but is the JSON string"},
		{"snapshot/snapshot-2", `"APPEND"`, `"append"`, `snapshot-2 has the unknown commitKind "append"`},
	} {
		path := filepath.Join(dir, e.file)
		text := string(must(os.ReadFile(path)))
		got := queryWith(t, dir, c, path, []byte(strings.Replace(text, e.old, e.replacement, 1)))
		if !strings.Contains(text, e.old) || e.refusal == "" && !got.equals(want) || !strings.Contains(fmt.Sprint(got.err), e.refusal) {
			t.Errorf("with %q for %q in %s: got %v", e.replacement, e.old, e.file, got)
		}
	}
}
