package builder

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/paimontest"
)

// describe returns all that an index manifest says but for the names of files, and a digest of each file.
// Compressors differ, so of a compressed index it leaves out size and digest.
func (f fixture) describe(entries []manifest.IndexFile, compressed bool) (lines []string) {
	for _, x := range entries {
		line := fmt.Sprintf("%q %d %s %d %v %v", x.Partition, x.Bucket, x.Type, x.Rows, x.Deletions, x.Global)
		if !compressed {
			line += fmt.Sprintf(" %d %x", x.Size, sha256.Sum256(must(os.ReadFile(filepath.Join(f.dir, "index", x.Name)))))
		}
		lines = append(lines, line)
	}
	return slices.Sorted(slices.Values(lines))
}

func (f fixture) expectEntries(want []manifest.IndexFile, compressed bool) {
	f.Helper()
	if got, want := f.describe(f.entries(), compressed), f.describe(want, compressed); !slices.Equal(got, want) {
		f.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestCommitsWhatJavaCommitted(t *testing.T) {
	for _, c := range []struct {
		table    string
		snapshot int64
		index    string
	}{
		{"btree-file-versions", 2, "btree k"},
		{"btree-file-versions", 4, "btree k btree-index.file-version=2 btree-index.block-size=1kb"},
		{"btree-float-keys", 2, "btree f"},
		{"btree-float-keys", 3, "btree d"},
		{"btree-single-and-composite", 3, "btree serial"},
		{"btree-single-and-composite", 4, "btree category,item_number"},
		{"btree-stale-after-update", 6, "btree k"},
		{"composite-competing", 2, "btree a,b,c"},
		{"composite-competing", 8, "btree b,a"},
		{"bitmap-global", 2, "bitmap colour bitmap-index.compression=zstd"},
		{"bitmap-global", 4, "bitmap colour bitmap-index.compression=lz4"},
		{"bitmap-global", 5, "bitmap level"},
		{"bitmap-global", 6, "bitmap day sorted-index.records-per-file=1500"},
		{"multivalue-global", 2, "multivalue tags"},
		{"multivalue-global", 3, "multivalue numbers multivalue-index.compression=zstd"},
	} {
		t.Run(c.table+" "+c.index, func(t *testing.T) {
			f := copyOf(t, c.table)
			f.rewind(c.snapshot)
			want, javas := f.entries(), f.open().Snapshot
			f.rewind(c.snapshot - 1)
			if result := f.create(c.index); result.Snapshot != c.snapshot {
				t.Errorf("got %+v", result)
			}
			f.expectEntries(want, strings.Contains(c.index, "compression"))
			ours := f.open().Snapshot
			if *ours.NextRowID != *javas.NextRowID || *ours.TotalRecordCount != *javas.TotalRecordCount ||
				*ours.DeltaRecordCount != 0 || ours.CommitKind != javas.CommitKind || ours.CommitIdentifier != javas.CommitIdentifier {
				t.Errorf("got %+v, want %+v", ours, javas)
			}
			if got := f.covered(c.index); got != *javas.NextRowID {
				t.Errorf("%d rows are covered", got)
			}
			files := f.files()
			if again := f.create(c.index); again != (Result{Snapshot: c.snapshot}) || !slices.Equal(f.files(), files) {
				t.Errorf("a second call gave %+v", again)
			}
		})
	}
}

func TestPayloadsAreJavas(t *testing.T) {
	for name, indexes := range map[string][]string{"pk-mixed-and-or": {"btree b", "bitmap c"}, "demo-orders": {"btree customer_id"}} {
		f := copyOf(t, name)
		want, rows := f.entries(), f.rows()
		for _, index := range indexes {
			dropped := f.drop(index)
			if f.covered(index) != 0 || len(f.entries()) != len(want)-int(dropped.Files) {
				t.Errorf("%s is still there after %+v", index, dropped)
			}
			if built := f.create(index); built != (Result{dropped.Snapshot + 1, dropped.Files, dropped.Rows}) {
				t.Errorf("dropped %+v, built %+v", dropped, built)
			}
		}
		if f.expectEntries(want, false); f.rows() != rows {
			t.Errorf("the rows of %s changed", name)
		}
	}
}

func TestReplacesAPayloadThatCoversPartOfItsLevel(t *testing.T) {
	f := copyOf(t, "pk-btree-inactive-sources")
	before, rows := f.covered("btree code"), f.rows()
	f.create("btree code")
	// The last hundred rows were promoted without a rewrite, so they are no source.
	if after := f.covered("btree code"); before >= after || after != 5000 || f.rows() != rows {
		t.Errorf("%d rows were covered, and now %d", before, after)
	}
	if again := f.create("btree code"); again.Files != 0 {
		t.Errorf("a second call gave %+v", again)
	}
}

func TestRebuildsOnlyTheStaleRange(t *testing.T) {
	f := copyOf(t, "btree-stale-after-update")
	before := f.covered("btree k")
	if result := f.create("btree k"); result != (Result{9, 1, 600}) || before != 4400 || f.covered("btree k") != 5000 || len(f.entries()) != 3 {
		t.Errorf("got %+v, with %d rows covered before", result, before)
	}
}

func TestIndexesAColumnRightAfterItsTypeChanged(t *testing.T) {
	f := copyOf(t, "btree-file-versions")
	must(0, os.WriteFile(f.dir+"/schema/schema-1", must(os.ReadFile(f.dir+"/schema/schema-0")), 0o600))
	f.edit("schema/schema-1", `"id" : 0`, `"id" : 1`)
	f.edit("schema/schema-1", "\"k\",\n    \"type\" : \"INT\"", `"k", "type" : "BIGINT"`)
	if result := f.create("btree k"); result != (Result{5, 1, 9000}) || f.covered("btree k") != 9000 || f.open().Snapshot.SchemaID != f.open().Schema.ID {
		t.Errorf("got %+v", result)
	}
}

func TestSpillingChangesNothing(t *testing.T) {
	const index = "btree category,item_number"
	f := copyOf(t, "btree-single-and-composite")
	want := f.entries()
	f.rewind(3)
	host := f.host(&disk{})
	host.Memory = 20 << 10
	for _, lacking := range []Host{{Writer: host.Writer, Memory: host.Memory, Disk: host.Disk}, {host.Writer, host.Memory, 1000, host.TempDirectory, nil}} {
		if _, err := Create(t.Context(), paimontest.Env(t), lacking, f.request(index)); !errors.Is(err, fault.ErrMemory) {
			t.Errorf("without room to spill: %v", err)
		}
	}
	var shares []float64
	host.Progress = func(share float64) { shares = append(shares, share) }
	must(Create(t.Context(), paimontest.Env(t), host, f.request(index)))
	f.expectEntries(want, false)
	if _, err := os.Stat(host.TempDirectory); err == nil || !slices.IsSorted(shares) || len(shares) < 3 || shares[len(shares)-1] != 1 {
		t.Errorf("the temporary directory gives %v, and the progress was %v", err, shares)
	}
}

func TestExternalPath(t *testing.T) {
	f, elsewhere := copyOf(t, "btree-file-versions"), t.TempDir()
	f.create("bitmap k global-index.external-path=file:" + elsewhere)
	if files := must(os.ReadDir(elsewhere)); len(files) != 1 || f.covered("bitmap k") != 9000 {
		t.Errorf("got %v", files)
	}
}

func TestCarriesTheSnapshotsFields(t *testing.T) {
	f := copyOf(t, "btree-file-versions")
	f.setOption(`"scalar-index.search-mode": "full"`) // statistics hold for one schema
	const carried = `"watermark": -9223372036854775807, "statistics": "stat-1", "properties": {"a": "b"}, "future": [1, {"x": null}]`
	f.edit("snapshot/snapshot-4", "{", `{"operation": "UPDATE", "changelogManifestList": "list", "changelogRecordCount": 3, `+carried+",")
	f.create("bitmap k")
	parse := func(data []byte) (fields map[string]any) {
		decoder := json.NewDecoder(strings.NewReader(string(data)))
		decoder.UseNumber()
		must(0, decoder.Decode(&fields))
		return fields
	}
	got := parse(must(os.ReadFile(f.snapshotPath(5))))
	for name, want := range parse([]byte("{" + carried + `, "operation": null, "changelogManifestList": null, "changelogRecordCount": null}`)) {
		if !reflect.DeepEqual(got[name], want) {
			t.Errorf("%s is %v, want %v", name, got[name], want)
		}
	}
	if hint := string(must(os.ReadFile(f.dir + "/snapshot/LATEST"))); hint != "5" {
		t.Errorf("the hint is %q", hint)
	}
}

func TestRefusals(t *testing.T) {
	option := func(text string) [3]string {
		return [3]string{"schema/schema-0", `"options" : {`, `"options" : {` + text + ","}
	}
	for want, edit := range map[string][3]string{
		"has version 4":                 {"snapshot/snapshot-4", `"version" : 3`, `"version" : 4`},
		"as its option 'metastore'":     option(`"metastore": "rest"`),
		"as its option 'lock.enabled'":  option(`"lock.enabled": "true"`),
		"only Avro manifests":           option(`"manifest.format": "orc"`),
		"must be a plain, absolute":     option(`"global-index.external-path": "../elsewhere"`),
		"'bitmap-index.compression' mu": option(`"bitmap-index.compression": "rar"`),
	} {
		f := copyOf(t, "btree-file-versions")
		f.edit(edit[0], edit[1], edit[2])
		files := f.files()
		_, err := Create(t.Context(), paimontest.Env(t), f.host(&disk{}), f.request("bitmap k"))
		if err == nil || !strings.Contains(err.Error(), want) || !slices.Equal(f.files(), files) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	f := copyOf(t, "btree-file-versions")
	must(0, os.RemoveAll(f.dir+"/snapshot"))
	if _, err := f.request("bitmap k").Open(t.Context(), paimontest.Env(t)); err == nil || !strings.Contains(err.Error(), "catalog service") {
		t.Errorf("without snapshots: %v", err)
	}
}

func TestDropFindsADroppedColumnBehindItsNamesake(t *testing.T) {
	f := copyOf(t, "btree-file-versions")
	must(0, os.WriteFile(f.dir+"/schema/schema-1", must(os.ReadFile(f.dir+"/schema/schema-0")), 0o600))
	f.edit("schema/schema-1", `"id" : 0`, `"id" : 1`)
	f.edit("schema/schema-1", "\"id\" : 1,\n    \"name\" : \"k\"", `"id" : 2, "name" : "k"`)
	files := f.files()
	if first, second := f.drop("btree K"), f.drop("btree k"); first != (Result{5, 2, 9000}) || second != (Result{Snapshot: 5}) {
		t.Errorf("got %+v, then %+v", first, second)
	}
	if now := f.files(); slices.ContainsFunc(files, func(path string) bool { return !slices.Contains(now, path) }) {
		t.Error("a file of an older snapshot was deleted")
	}
}
