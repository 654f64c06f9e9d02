//go:build java

package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// testPrivateIndexes has Java change each kind of table at random. Our rows must be Java's, however stale the indexes are.
func (o oracle) testPrivateIndexes(t *testing.T) {
	for _, kind := range kindsOfTable {
		t.Run(kind.name, func(t *testing.T) {
			const table = `lake.db."table"`
			c, dir := lake(t)
			w, j, file := newTwins(c, kind, table), javaTable{c, o, dir, ""}, filepath.Join(t.TempDir(), "rows.parquet")
			definition := javaDefinition(c, table)
			java := func(format string, args ...any) {
				w.history = append(w.history, fmt.Sprintf(format, args...))
				j.java(w.history[len(w.history)-1])
			}
			write := func() {
				w.do("COPY (SELECT DISTINCT ON (id) * EXCLUDE (n) FROM (%s)) TO %s", w.newRows(), quote(file))
				java("write FROM %s", quote(file))
			}
			changes := []func(){
				write,
				func() { java("compact") },
				func() {
					java("rollback %s", c.text("SELECT greatest(max(snapshot_id) - 1, 1) FROM paimon_snapshots(%s)", quote(table)))
				},
				func() { java("alter rename name old"); java("alter add name STRING after day"); java("alter drop old") },
				func() {
					if err := os.RemoveAll(filepath.Join(dir, "table")); err != nil {
						t.Fatal(err)
					}
					java("create %s", definition)
					write()
				},
				func() {
					switch {
					case strings.Contains(kind.definition, evolves):
						java("update SELECT _ROW_ID, amount + 1 AS amount FROM this WHERE id %% 2 = 0")
					case kind.merged == lastRow, kind.merged == "" && strings.Contains(kind.definition, vectors):
						java("delete where id %% 3 = 0")
					default:
						write()
					}
				},
			}
			write()
			var served int
			for _, at := range w.random.Perm(len(changes)) {
				if write(); served == 0 || w.random.IntN(3) > 0 {
					for _, index := range twinIndexes {
						c.indexPrivately(quote(table), index)
					}
				}
				changes[at]()
				java("sql COPY (SELECT id, day, name, amount, tags FROM this) TO %s", quote(file))
				w.do("TRUNCATE twin; INSERT INTO twin FROM %s", quote(file))
				served += w.compareIndexed(table)
				c.rows("SET paimon_use_indexes = false")
				w.compareIndexed(table)
				c.rows("RESET paimon_use_indexes")
			}
			if served == 0 {
				t.Error("no index was used")
			}
		})
	}
}

// javaDefinition spells a twin's table for the step create.
func javaDefinition(c client, table string) string {
	definition := "id INT, day INT, name STRING, amount BIGINT, tags ARRAY<INT>"
	for _, clause := range [][2]string{{"primary key", "primary_keys"}, {"partition by", "partition_keys"}} {
		if keys := strings.NewReplacer("[", "", "]", "", `"`, "").Replace(c.text("SELECT %s FROM paimon_schemas(%s)", clause[1], quote(table))); keys != "" {
			definition += " " + clause[0] + " " + keys
		}
	}
	return definition + " options owner=java " + c.text("SELECT key || '=' || value FROM paimon_options(%s)", quote(table))
}
