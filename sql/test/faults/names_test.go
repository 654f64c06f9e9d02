package faults

import (
	"encoding/json"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/manifest/manifesttest"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/types"
)

// escape is a table, and the arguments to read it with, in which one name is to be replaced.
type escape struct {
	*manifesttest.Table
	definition manifesttest.Definition
	entry      func(*manifest.Entry)
	value      string // of the partition column
	args       args
	after      func()
}

func inSnapshot(field func(*snapshot.Snapshot) *string) func(*escape, string) {
	return func(e *escape, name string) {
		e.after = func() {
			*field(&e.Snapshot) = name
			data := must(json.Marshal(e.Snapshot))
			e.Write("snapshot/snapshot-1", data)
			e.Write("tag/tag-one", data)
		}
	}
}

func inOption(key string) func(*escape, string) {
	return func(e *escape, name string) { e.definition.Options[key] = name }
}

func inArgument(key string) func(*escape, string) {
	return func(e *escape, name string) { e.args[key] = name }
}

func inIndexManifest(write func(e *escape, name string) []byte) func(*escape, string) {
	return func(e *escape, name string) {
		e.definition.Options["deletion-vectors.enabled"] = "true"
		inSnapshot(func(s *snapshot.Snapshot) *string { return &s.IndexManifest })(e, "index-manifest")
		e.Write("manifest/index-manifest", write(e, name))
	}
}

var escapes = map[string]func(e *escape, name string){
	"base list":      inSnapshot(func(s *snapshot.Snapshot) *string { return &s.BaseManifestList }),
	"delta list":     inSnapshot(func(s *snapshot.Snapshot) *string { return &s.DeltaManifestList }),
	"changelog list": inSnapshot(func(s *snapshot.Snapshot) *string { return &s.ChangelogManifestList }),
	"index manifest": inSnapshot(func(s *snapshot.Snapshot) *string { return &s.IndexManifest }),
	"manifest": func(e *escape, name string) {
		e.after = func() {
			e.Write("manifest/"+e.Snapshot.DeltaManifestList, manifesttest.List([]manifest.Meta{{Name: name, Size: 9}}))
		}
	},
	"data file": func(e *escape, name string) { e.entry = func(x *manifest.Entry) { x.File.Name = name + ".parquet" } },
	"extra file": func(e *escape, name string) {
		e.entry = func(x *manifest.Entry) { x.File.ExtraFiles = []string{name + ".index"} }
	},
	"external data file": func(e *escape, name string) {
		e.entry = func(x *manifest.Entry) { x.File.ExternalPath = e.Dir + "/" + name }
	},
	"index file": inIndexManifest(func(e *escape, name string) []byte { return indexManifest(e.Table, name, "data.parquet", nil) }),
	"external index file": inIndexManifest(func(e *escape, name string) []byte {
		return indexManifest(e.Table, "index", "data.parquet", e.Dir+"/"+name)
	}),
	"partition value": func(e *escape, name string) { e.definition.Partition, e.value = []string{"p"}, name },
	"default partition": func(e *escape, name string) {
		e.definition.Partition, e.definition.Options["partition.default-name"] = []string{"p"}, name
	},
	"partition column": func(e *escape, name string) {
		e.definition.Columns, e.definition.Partition = "id INT, `"+name+"` STRING", []string{name}
	},
	"data directory":  inOption("data-file.path-directory"),
	"fallback branch": inOption("scan.fallback-branch"),
	"primary branch":  inOption("scan.primary-branch"),
	"stored tag":      inOption("scan.tag-name"),
	"stored version":  inOption("scan.version"),
	"tag":             inArgument("tag"),
	"branch":          inArgument("branch"),
}

func TestNamesDoNotLeaveTheTable(t *testing.T) {
	const harmless = "harmless"
	for what, plant := range escapes {
		for _, name := range []string{harmless, "..", "../../../../out", "a/../../../../../out", "/out", `a\..\..\..\..\..\out`, "a\x00b"} {
			e := &escape{definition: manifesttest.Definition{Columns: "id INT, p STRING", Options: map[string]string{}}, args: args{}}
			e.Table, e.entry, e.after = manifesttest.New(t, e.definition), func(*manifest.Entry) {}, func() {}
			plant(e, name)
			e.Alter(e.definition)
			entry := e.File("data.parquet", []types.Value{types.IntValue(1), types.BytesValue(e.value)})
			e.entry(&entry)
			e.Commit(snapshot.Append, entry)
			e.after()
			reached := false
			s := &store{before: func(r request) error {
				reached = reached || strings.Contains(r.path, harmless)
				if path := filepath.Clean(strings.ReplaceAll(r.path, `\`, "/")); !strings.HasPrefix(path+"/", e.Dir+"/") || strings.Contains(path, "\x00") {
					t.Errorf("%s %q: %s %q", what, name, r.action, r.path)
					return fs.ErrNotExist
				}
				return nil
			}}
			for _, c := range []call{scan(is("id", 1)), scanWith(args{"tag": "one"}), listing("manifests"), listing("tags"), changes(int64(0), nil)} {
				if c.args == nil {
					c.args = e.args
				}
				newDatabase(t).query(s, e.Dir, c)
			}
			if name == harmless && !reached {
				t.Errorf("no request has the name of the %s in it, so none could escape", what)
			}
		}
	}
}
