//go:build java

package test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func awaitFile(t *testing.T, path string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
		if _, err := os.Stat(path); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

// testPausedWriter stops Java after it has found snapshot 2 free, and lets it rename its own over ours.
func (o oracle) testPausedWriter(t *testing.T) {
	library := filepath.Join(t.TempDir(), "pause.so")
	if out, err := exec.Command("cc", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-o", library, "sql/test/testdata/jvm/pause.c").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	pausing := startOracle(t, "LD_PRELOAD="+library)
	const insert, keyed = `INSERT INTO lake.db."table" VALUES `, "'primary-key' = 'id', 'bucket' = '1'"
	for _, c := range []struct{ options, ours, meanwhile, failure, want string }{
		{evolves, insert + "(3)", "", "", "1 2 3"},
		{keyed, insert + "(3)", "", "", "1 2 3"},
		{evolves, `CALL paimon_create_index('lake.db."table"', 'id')`, "", "", "1 2"},
		{keyed, `DELETE FROM lake.db."table" WHERE id = 1`, "", "conflict", "1 2"},
		{evolves, insert + "(3)", insert + "(4)", "", "1 2 3 4"},
		// A second JVM that builds on ours loses the first one's commit, as it would beside any Java writer.
		{evolves, insert + "(3)", "write SELECT 4", "", "1 3 4"},
	} {
		first, dir := lake(t)
		second, table := connect(t), filepath.Join(dir, "table")
		second.rows("ATTACH %s AS lake (TYPE paimon)", quote(filepath.Dir(dir)))
		first.rows(`CREATE TABLE lake.db."table" WITH (%s) AS SELECT 1 AS id`, c.options)
		if err := os.WriteFile(filepath.Join(table, "pause"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		var all sync.WaitGroup
		all.Go(func() {
			if _, err := (javaTable{first, pausing, dir, ""}).tryJava("write SELECT 2"); err != nil {
				t.Error(err)
			}
		})
		run := func(client client, statement, failure string) {
			if _, err := client.try("%s", statement); (err == nil) != (failure == "") || err != nil && !strings.Contains(err.Error(), failure) {
				t.Errorf("%s: got %v, want %q", statement, err, failure)
			}
		}
		awaitFile(t, filepath.Join(table, "paused"))
		all.Go(func() { run(first, c.ours, c.failure) })
		awaitFile(t, filepath.Join(table, "snapshot", "snapshot-2"))
		j := javaTable{first, o, dir, ""}
		if strings.HasPrefix(c.meanwhile, "write") {
			j.java(c.meanwhile)
		} else if c.meanwhile != "" {
			all.Go(func() { run(second, c.meanwhile, "") })
		}
		time.Sleep(300 * time.Millisecond) // so that a writer who does not wait is done
		if err := os.Remove(filepath.Join(table, "paused")); err != nil {
			t.Fatal(err)
		}
		all.Wait()
		first.expectText(c.want, `FROM lake.db."table" ORDER BY id`)
		if _, got, _ := strings.Cut(j.java("query id > 0"), " "); got != strings.ReplaceAll(c.want, " ", ",") {
			t.Errorf("%+v: Java finds %s", c, got)
		}
		if strings.HasPrefix(c.ours, "CALL") {
			first.expectText("btree", `SELECT type FROM paimon_indexes('lake.db."table"')`)
		}
	}
}
