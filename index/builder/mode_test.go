package builder

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"

	"duckdb-paimon-go/paimon/paimontest"
)

const scalarMode = "scalar-index.search-mode"

func (f fixture) object(file string) (fields map[string]any) {
	decoder := json.NewDecoder(strings.NewReader(string(must(os.ReadFile(f.dir + "/" + file)))))
	decoder.UseNumber()
	must(0, decoder.Decode(&fields))
	return fields
}

func (f fixture) setOption(option string) {
	f.edit("schema/schema-0", `"options" : {`, `"options" : {`+option+",")
}

func TestSearchModeIsSetInANewSchema(t *testing.T) {
	f := copyOf(t, "btree-file-versions")
	f.edit("schema/schema-0", `"name" : "k",`, `"name" : "k", "defaultValue": "7", "description": "<é>",`)
	f.edit("schema/schema-0", `"version" : 3,`, `"version" : 2, "comment": "c", "future": [9007199254740993, {"x": null}],`)
	f.setOption(`"vector-index.search-mode": "fast"`)
	f.create("bitmap k")
	got, want := f.object("schema/schema-1"), f.object("schema/schema-0")
	if must(got["timeMillis"].(json.Number).Int64()) < must(want["timeMillis"].(json.Number).Int64()) {
		t.Errorf("the time ran backwards to %v", got["timeMillis"])
	}
	want["id"], want["timeMillis"], want["options"].(map[string]any)[scalarMode] = json.Number("1"), got["timeMillis"], "full"
	// As in Java, a new schema has the current version, and so spells out what version 2 implied.
	want["version"], want["options"].(map[string]any)["file.format"] = json.Number("3"), "orc"
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if f.create("btree id"); f.open().Schema.ID != 1 || f.open().Snapshot.SchemaID != 1 {
		t.Errorf("the table is at schema %d", f.open().Schema.ID)
	}
}

func TestSearchModeIsSetForAnIndexThatIsWhole(t *testing.T) {
	f := copyOf(t, "btree-file-versions")
	if result := f.create("btree k"); result != (Result{Snapshot: 4}) || f.open().Schema.Config.Options[scalarMode] != "full" || f.covered("btree k") != 9000 {
		t.Errorf("got %+v and %v", result, f.open().Schema.Config.Options)
	}
}

func TestSearchModeIsLeftAlone(t *testing.T) {
	for _, option := range []string{`"scalar-index.search-mode": "fast"`, `"global-index.search-mode": "fast"`, `"global-index.search-mode": "detail"`} {
		f := copyOf(t, "btree-file-versions")
		f.setOption(option)
		if result := f.create("bitmap k"); result.Files != 1 || f.open().Schema.ID != 0 {
			t.Errorf("%s: got %+v and %v", option, result, f.open().Schema.Config.Options)
		}
	}
	f := copyOf(t, "pk-mixed-and-or")
	f.drop("btree b")
	if f.create("btree b"); f.open().Schema.Config.Options[scalarMode] != "" {
		t.Error("a primary-key table was altered")
	}
}

func TestSearchModeIsSetOnTheBranchAlone(t *testing.T) {
	f := copyOf(t, "btree-file-versions")
	for _, dir := range []string{"/schema", "/snapshot"} {
		must(0, os.CopyFS(f.dir+"/branch/branch-dev"+dir, os.DirFS(f.dir+dir)))
	}
	r := f.request("bitmap k")
	r.Branch = "dev"
	must(Create(t.Context(), paimontest.Env(t), f.host(&disk{}), r))
	if options := f.object("branch/branch-dev/schema/schema-1")["options"].(map[string]any); options[scalarMode] != "full" || f.open().Schema.ID != 0 {
		t.Errorf("the branch has %v, and main schema %d", options, f.open().Schema.ID)
	}
}

func TestAnAlterGetsInFirst(t *testing.T) {
	for option, want := range map[string]struct {
		schema int64
		mode   string
	}{"owner": {2, "full"}, scalarMode: {1, "detail"}} {
		f := copyOf(t, "btree-file-versions")
		var once sync.Once
		d := &disk{before: func(operation, path string) error {
			if operation == "resolve" && strings.Contains(path, "/schema/") {
				once.Do(func() {
					altered := f.object("schema/schema-0")
					altered["id"], altered["options"].(map[string]any)[option] = 1, "detail"
					must(0, os.WriteFile(f.dir+"/schema/schema-1", must(json.Marshal(altered)), 0o600))
				})
			}
			return nil
		}}
		must(Create(t.Context(), paimontest.Env(t), f.host(d), f.request("bitmap k")))
		if s := f.open().Schema; s.ID != want.schema || s.Config.Options[option] != "detail" || s.Config.Options[scalarMode] != want.mode || f.covered("bitmap k") != 9000 {
			t.Errorf("%s: schema %d has %v", option, s.ID, s.Config.Options)
		}
	}
}
