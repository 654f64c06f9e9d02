package test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"duckdb-paimon-go/paimon/paimontest"
)

// walk calls visit for each file and folder under the warehouse, and for the warehouse itself.
func (w warehouse) walk(visit func(path string, isDir bool)) {
	w.t.Helper()
	folders := map[string]bool{}
	w.check(filepath.WalkDir(w.dir, func(path string, e fs.DirEntry, err error) error {
		folders[path] = err == nil && e.IsDir()
		return err
	}))
	for path, isDir := range folders {
		visit(path, isDir)
	}
}

// survey returns what can be asked of the tables of a warehouse, without their paths.
func (c client) survey(catalog string) string {
	c.t.Helper()
	var all []string
	for _, query := range []string{
		"SELECT schema_name FROM duckdb_schemas() WHERE database_name = '%s' ORDER BY ALL",
		"SELECT schema, name, column_names FROM (SHOW ALL TABLES) WHERE database = '%s' ORDER BY ALL",
		"FROM %s.db.tagged ORDER BY ALL", "FROM %s.db.tagged AT (VERSION => 'v1.0') ORDER BY ALL",
		"FROM %s.db.tagged$snapshots", "FROM %s.db.tagged$schemas", "FROM %s.db.tagged$tags", "FROM %s.db.tagged$consumers",
		"FROM %s.db.daily ORDER BY ALL", "FROM %s.db.daily$branches", "FROM %s.db.daily$partitions",
		"FROM paimon_scan('%s.db.indexed') WHERE f = -1.25 ORDER BY ALL", "FROM paimon_indexes('%s.db.indexed')",
	} {
		all = append(all, c.text(query, catalog))
	}
	return strings.Join(all, "\n")
}

func filledWarehouse(t *testing.T) warehouse {
	w := attachWarehouse(t)
	w.copyCase("travel-tags", "db.db/tagged")
	w.copyCase("travel-fallback-branch", "db.db/daily")
	w.copyCase("btree-float-keys", "db.db/indexed")
	return w
}

func TestStrayFilesChangeNothing(t *testing.T) {
	w := filledWarehouse(t)
	w.write("db.db/tagged/consumer/consumer-a", `{"nextSnapshot": 2}`)
	w.write("db.db/new/schema/schema-0", schemaWith(`{"id": 0, "name": "id", "type": "INT"}`,
		`, "options": {"row-tracking.enabled": "true", "data-evolution.enabled": "true"}`))
	w.write("db.db/new/manifest/.keep", "")
	want := w.survey("lake")
	w.walk(func(path string, isDir bool) {
		dir, name := filepath.Split(strings.TrimPrefix(path, w.dir))
		strays := []string{"." + name + ".crc", "._" + name, "." + name + ".0c1f7a52.tmp", "." + name + ".swp"}
		if strings.HasPrefix(name, "snapshot-") || strings.HasPrefix(name, "schema-") {
			strays = append(strays, name+"~", name+".bak", name+" (copy)", name+"9._COPYING_")
		}
		if isDir {
			dir, strays = dir+name, []string{
				".DS_Store", "Thumbs.db", "_SUCCESS", "caf\xe9.txt", "snapshot_$folder$",
				".ipynb_checkpoints/x", "_temporary/0/x", "caf\xe9/x", ".db/x",
			}
			w.check(os.Symlink("nowhere", filepath.Join(path, "dangling.db")))
		}
		for _, stray := range strays {
			w.write(filepath.Join(dir, stray), "stray")
		}
	})
	if got := w.survey("lake"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	// Such a name cannot be a VARCHAR.
	w.copyCase("pk-upsert", "caf\xe9.db/t")
	w.copyCase("pk-upsert", "db.db/caf\xe9")
	w.write("db.db/tagged/tag/tag-caf\xe9", w.read("db.db/tagged/tag/tag-5"))
	w.expect("SELECT count(*) FROM (SHOW ALL TABLES) WHERE name = 'tagged'", "1")
	w.expect("SELECT tag_name FROM lake.db.tagged$tags", "2024-01-01 5 caf\ufffd v1.0")
	w.expect("SELECT files FROM paimon_create_index('lake.db.indexed', 'id')", "1")
	w.expect("SELECT files FROM paimon_create_index('lake.db.new', 'id')", "0")
}

func TestHintsAsPeopleLeaveThem(t *testing.T) {
	w := attachWarehouse(t)
	w.copyCase("pk-upsert", "db.db/t")
	const query, hint = "SELECT v FROM lake.db.t ORDER BY id", "db.db/t/snapshot/LATEST"
	for _, text := range []string{"2\n", " 2\r\n", "1\n", "\ufeff2", "\xff\xfe2\x00", "", "\x00", "two", "3", "-2", "2\n1\n", strings.Repeat("9", 1000)} {
		w.write(hint, text)
		w.write("db.db/t/snapshot/EARLIEST", text)
		w.expect(query, "new two")
	}
	w.withhold(hint)
	w.write(hint+"/x", "")
	w.expect(query, "new two")
}

func TestOddPathsAndLinksChangeNothing(t *testing.T) {
	w := filledWarehouse(t)
	want, rows, parent := w.survey("lake"), w.text("FROM lake.db.tagged ORDER BY ALL"), t.TempDir()
	// Were a name taken for a pattern or decoded, it would lead to one of these.
	for _, decoy := range []string{"a", "ab", "a b", "A"} {
		w.check(os.CopyFS(filepath.Join(parent, decoy, "db.db", "tagged"), os.DirFS(paimontest.Table("pk-upsert"))))
	}
	at := w.dir
	for i, name := range []string{
		"a b ", `it's "so"`, "a%20b", "100%s", "a*", "a?", "[a]", "{a,ab}", "**", "a#b", "a?b=c", `a\b`, "a:b", "~", "$HOME", "a\nb",
		"склад 倉庫 🦆", "e\u0301", "k=v", "x.gz", "x.parquet", "x.duckdb",
	} {
		dir := filepath.Join(parent, name)
		w.check(os.Rename(at, dir))
		at = dir
		catalog, table := fmt.Sprint("odd", i), filepath.Join(dir, "db.db", "tagged")
		w.rows("ATTACH %s AS %s (TYPE paimon)", quote(dir), catalog)
		if i%8 == 0 && w.survey(catalog) != want {
			t.Errorf("%q: got\n%s\nwant\n%s", name, w.survey(catalog), want)
		}
		w.check(os.Symlink("tagged", filepath.Join(dir, "db.db", name)))
		sources := []string{catalog + ".db.tagged", "paimon_scan(" + quote(table) + ")", "paimon_scan(" + quote("file:"+table) + ")",
			fmt.Sprintf("paimon_scan(%s, 'db', %s)", quote(dir), quote(name))}
		if !strings.Contains(name, "$") { // which begins the name of a system table
			sources = append(sources, catalog+".db."+quoteName(name))
		}
		for _, source := range sources {
			w.expect("FROM "+source+" ORDER BY ALL", rows)
		}
		w.check(os.Remove(filepath.Join(dir, "db.db", name)))
		w.expect("SELECT count(*) FROM "+catalog+".db.tagged$tags", "3")
		w.rows("DETACH %s", catalog)
	}

	// Every file is a link, as git-child, DVC and Bazel leave them, and so is the warehouse.
	w.check(os.Symlink(at, w.dir))
	store, moved := t.TempDir(), 0
	warehouse{w.client, at}.walk(func(path string, isDir bool) {
		if moved++; !isDir {
			w.check(os.Rename(path, filepath.Join(store, fmt.Sprint(moved))))
			w.check(os.Symlink(filepath.Join(store, fmt.Sprint(moved)), path))
		}
	})
	w.rows("SET paimon_cache_size = '0MB'")
	if got := w.survey("lake"); got != want {
		t.Errorf("through links: got\n%s\nwant\n%s", got, want)
	}
}

func TestAnIndexIsBuiltUnderAnOddPath(t *testing.T) {
	c, dir := connect(t), filepath.Join(t.TempDir(), `it's "a*b" [c]?%20 倉庫`)
	if err := os.Rename(paimontest.CopyTable(t, "btree-float-keys"), dir); err != nil {
		t.Fatal(err)
	}
	c.expectText("1", "SELECT files FROM paimon_create_index(%s, 'id')", quote(dir))
	c.expectText("7", "SELECT id FROM paimon_scan(%s) WHERE id = 7", quote(dir))
	c.expectText("true", "SELECT 'btree(id)' IN indexes FROM paimon_scan_stats()")
}

// unprivileged returns a function that runs SQL in DuckDB's CLI, under a user to whom permissions apply.
func (w warehouse) unprivileged() func(sql string) string {
	cli, loaded, attributes := "build/duckdb", extension, &syscall.SysProcAttr{}
	if os.Geteuid() == 0 {
		const nobody = 65534
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		w.check(os.Chmod(filepath.Dir(w.dir), 0o755))
		dir := w.t.TempDir()
		for _, path := range []*string{&cli, &loaded} {
			data, err := os.ReadFile(*path)
			w.check(err)
			*path = filepath.Join(dir, filepath.Base(*path))
			w.check(os.WriteFile(*path, data, 0o755))
		}
	}
	return func(sql string) string {
		command := exec.CommandContext(w.t.Context(), cli, "-unsigned", "-init", os.DevNull, "-list", "-noheader", "-c",
			fmt.Sprintf("SET autoinstall_known_extensions = false; LOAD %s; ATTACH %s AS lake (TYPE paimon); %s", quote(loaded), quote(w.dir), sql))
		command.SysProcAttr = attributes
		out, err := command.CombinedOutput()
		if command.ProcessState == nil {
			w.t.Fatal(err)
		}
		return string(bytes.TrimSpace(out))
	}
}

func TestPermissions(t *testing.T) {
	w := filledWarehouse(t)
	w.copyCase("pk-upsert", "db.db/t")
	w.withhold("db.db/t/snapshot/LATEST")
	const lookUp = "SELECT count(*) FROM lake.db.indexed WHERE f = -1.25"
	run, found := w.unprivileged(), w.text(lookUp)
	setModes := func(ofFolders fs.FileMode) {
		w.walk(func(path string, isDir bool) {
			w.check(os.Chmod(path, map[bool]fs.FileMode{true: ofFolders, false: 0o444}[isDir]))
		})
	}
	setModes(0o555)
	defer setModes(0o755)
	if got := run(lookUp + "; SELECT indexes FROM paimon_scan_stats(); CALL paimon_create_index('lake.db.indexed', 'id')"); !strings.Contains(got, found+"\n") ||
		!strings.Contains(got, "btree(f)") || !strings.Contains(got, "Permission denied") {
		t.Errorf("a read-only table gives %s", got)
	}
	// A folder that cannot be read is not an empty one.
	for _, c := range []struct {
		path  string
		mode  fs.FileMode
		query string
	}{
		{"db.db/t/snapshot", 0o111, "FROM lake.db.t"},
		{"db.db/tagged/tag", 0o444, "FROM lake.db.tagged$tags"},
		{"db.db/daily/branch", 0, "FROM lake.db.daily"},
		{"db.db/t", 0, "FROM lake.db.t"},
	} {
		path := filepath.Join(w.dir, c.path)
		w.check(os.Chmod(path, c.mode))
		if got := run(c.query); !strings.Contains(got, "Permission denied") || !strings.Contains(got, path) {
			t.Errorf("with %s in mode %o, %s gives %q", c.path, c.mode, c.query, got)
		}
		w.check(os.Chmod(path, 0o555))
	}
}

func TestTheConnectionOutlivesDamageAndSeesItsRepair(t *testing.T) {
	w := attachWarehouse(t)
	w.copyCase("dv-append-32", "db.db/t")
	w.rows("SET paimon_cache_size = '0MB'")
	const query = "SELECT count(v) FROM lake.db.t"
	tried := 0
	w.walk(func(path string, isDir bool) {
		file := strings.TrimPrefix(path, w.dir)
		if name := filepath.Base(path); isDir || !strings.HasPrefix(name, "index-") && !strings.HasPrefix(name, "data-") {
			return
		}
		content := w.read(file)
		for _, damaged := range []string{"", content[:len(content)-1], strings.Repeat("\x00", len(content))} {
			w.write(file, damaged)
			w.expectError(query, path)
		}
		w.withhold(file)
		w.expectError(query, path)
		w.write(file, content)
		w.expect(query, "50")
		tried++
	})
	if tried != 3 {
		t.Errorf("%d files were tried", tried)
	}
}
