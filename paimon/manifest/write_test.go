package manifest

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/twmb/avro"

	"duckdb-paimon-go/paimon/format/avro/container"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/paimontest"
)

func TestRewritingKeepsWhatIsNotUnderstood(t *testing.T) {
	root, env := t.TempDir(), paimontest.Env(t)
	check := func(data []byte, err error) []byte {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	check(nil, os.Mkdir(filepath.Join(root, "manifest"), 0o700))
	entry := IndexFile{Type: "future", Name: "kept", Global: &GlobalIndex{Fields: []int{1, 2}}}
	added := IndexFile{Type: "btree", Name: "new", ExternalPath: "/x/new", Global: &GlobalIndex{Fields: []int{3}}}
	const double = 0.25

	for fieldType, refusal := range map[string]string{`["null","double"]`: "", `"double"`: "field _SCORE: does not fit"} {
		kept, gone := entry.record(), entry.record()
		kept["_SCORE"], gone["_SCORE"], gone["_FILE_NAME"] = double, double, "gone"
		schema := strings.Replace(indexSchema, `{"name":"_BUCKET"`, `{"name":"_SCORE","type":`+fieldType+`},{"name":"_BUCKET"`, 1)
		check(nil, os.WriteFile(layout.Manifest(root, "old"), check(encodeAvro(schema, []record{gone, kept})), 0o600))

		data, err := RewriteIndexes(t.Context(), env, root, "old", map[string]bool{"gone": true}, []IndexFile{added})
		if refusal != "" {
			if err == nil || !strings.Contains(err.Error(), refusal) {
				t.Errorf("got %v, want %s", err, refusal)
			}
			continue
		}
		check(nil, os.WriteFile(layout.Manifest(root, "new"), check(data, err), 0o600))
		var d draft
		if check(nil, d.take(t.Context(), env, layout.Manifest(root, "new"))); !reflect.DeepEqual(d.records, []record{kept, added.record()}) {
			t.Errorf("got %v", d.records)
		}
	}
}

// FuzzRecords checks that whatever is decoded can be written again, and is then the same.
func FuzzRecords(f *testing.F) {
	schema, _ := container.ParseSchema("", indexSchema)
	library := avro.MustParse(indexSchema)
	encode := func(v any) ([]byte, error) {
		whole, err := conform(schema, v)
		if err != nil {
			return nil, err
		}
		return library.Encode(whole)
	}
	seed, _ := encode((&IndexFile{Name: "a", Global: &GlobalIndex{Fields: []int{1, 2}}}).record())
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		c := container.NewCursor(data)
		want := decodeAny(&c, schema, new(int64(1<<30)))
		again, err := encode(want)
		if c.Err() != nil || err != nil {
			return
		}
		c = container.NewCursor(again)
		if got := decodeAny(&c, schema, new(int64(1<<30))); c.Err() != nil || c.Len() > 0 || !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
