//go:build java

package test

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

// javaService is Paimon's own REST catalog, attached as lake.
type javaService struct {
	client
	oracle
	warehouse, uri string
}

func (o oracle) serve(t *testing.T) javaService {
	s := javaService{client: connect(t), oracle: o, warehouse: t.TempDir()}
	s.uri = javaTable{client: s.client, oracle: o, dir: s.warehouse}.java("serve")
	s.rows("SET http_proxy = ''; CREATE SECRET lake (TYPE paimon, TOKEN 'test-token'); %s", s.attachment("SECRET lake"))
	return s
}

func (s javaService) attachment(options string) string {
	return fmt.Sprintf("ATTACH OR REPLACE 'warehouse' AS lake (TYPE paimon, METASTORE 'rest', URI %s, %s)", quote(s.uri), options)
}

// in returns the table of a database, whose name is table.
func (s javaService) in(database string) javaTable {
	return javaTable{s.client, s.oracle, filepath.Join(s.warehouse, database+".db"), "lake." + quoteName(database) + `."table"`}
}

func (o oracle) testRESTReads(t *testing.T) {
	s := o.serve(t)
	j := s.in("odd name+~*é%")
	j.java("create id INT, name STRING primary key id options bucket=1")
	s.expectText("0", "SELECT count(*) FROM %s", j.name)
	j.java("write VALUES (1, 'a'), (2, 'b')", "tag v1", "branch dev from v1", "alter add extra INT", "write VALUES (2, 'c', 5)", "alter rename name title")
	s.expectText("1 a NULL 2 c 5", "SELECT id, title, extra FROM %s ORDER BY id", j.name)
	s.expectText("1 a 2 b", "FROM %s AT (VERSION => 'v1') ORDER BY id", j.name)
	s.expectText("1 a 2 b", "FROM paimon_scan(%s, branch := 'dev') ORDER BY id", j.path())
	s.expectText("0 1 2", "SELECT schema_id FROM paimon_schemas(%s)", j.path())
	j.java(`service view plain n BIGINT as SELECT count(*) FROM "table"`, "service view own n INT as SELECT `x` duckdb SELECT n + 1 FROM plain")
	s.expectText("3", `FROM lake."odd name+~*é%%".own`)
	j.java("service drop", "create other STRING", "write VALUES ('anew')")
	s.expectText("anew", "FROM %s", j.name)

	plain, external := o.create(t, "id INT"), s.in("external")
	external.java("create id INT options path="+filepath.Join(plain.dir, "table"), "write VALUES (7)")
	plain.java("write VALUES (8)")
	s.expectText("7 8", "FROM %s ORDER BY id", external.name)
	s.in("other").java("create id INT options type=format-table")
	s.expectText("0", `SELECT count(*) FROM lake.other."table"`)

	for i := range 105 {
		s.in(fmt.Sprint("Paged ~*", i)).java("service database")
	}
	s.in("Zone").java("create id INT")
	s.expectText("0", `SELECT count(*) FROM lake.zONE."table"`)
	s.expectText("6", "SELECT count(*) FROM (SHOW ALL TABLES)")

	tokenFile := filepath.Join(t.TempDir(), "token.json")
	if err := os.WriteFile(tokenFile, []byte(`{"AccessKeyId": "test-key", "AccessKeySecret": "test-secret", "SecurityToken": "session"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	j.java("alter set query-auth.enabled=true") // for a request with a body
	for _, algorithm := range []string{"default", "openapi"} {
		attach := s.attachment(`SECRET dlf, "dlf.signing-algorithm" ` + quote(algorithm))
		for _, keys := range []string{"KEY_ID 'test-key', SECRET 'test-secret'", "TOKEN_PATH " + quote(tokenFile)} {
			s.rows("CREATE OR REPLACE SECRET dlf (TYPE paimon, REGION 'cn-hangzhou', %s); %s", keys, attach)
			s.expectText("109", "SELECT count(*) FROM duckdb_schemas() WHERE database_name = 'lake'")
			s.expectText("anew", "FROM %s", j.name)
		}
		s.rows("CREATE OR REPLACE SECRET dlf (TYPE paimon, REGION 'cn-hangzhou', KEY_ID 'test-key', SECRET 'wrong')")
		s.expectFailure("401 Unauthorized", "FROM %s", j.name)
	}
	s.rows("%s", s.attachment("TOKEN_PROVIDER 'bear', TOKEN 'test-token'"))
	for _, step := range [][2]string{{"mask other", "a column mask on other"}, {"filter", "a row filter"}, {"forbid", "403 Forbidden"}} {
		j.java("service " + step[0])
		s.expectFailure(step[1], "FROM %s", j.name)
	}
}

func (o oracle) testRESTCommits(t *testing.T) {
	s := o.serve(t)
	j := s.in("shop")
	serial, colour := javaIndex{"btree", "serial", "", "serial BETWEEN 5000 AND 5050"}, javaIndex{"bitmap", "colour", "", "colour = 'colour-3'"}
	j.java("create "+eventColumns+evolving, writeEvents(0, 6000))
	j.build(serial)
	j.java(writeEvents(6000, 7000), "service lose-answer")
	j.agree(true, serial) // so the search mode was set
	byPath := j
	byPath.name = ""
	byPath.build(colour)
	j.java(writeEvents(7000, 7100))
	j.agree(true, serial, colour)
	s.expectText("1 2 3 4 5", "SELECT snapshot_id FROM paimon_snapshots(%s)", j.path())

	const writes = 15
	var writer sync.WaitGroup
	writer.Go(func() {
		for i := range writes {
			if _, err := j.tryJava(writeEvents(8000+i*10, 8010+i*10)); err != nil {
				t.Error(err)
			}
		}
	})
	for range writes {
		j.build(serial, colour)
	}
	writer.Wait()
	j.agree(true, serial, colour)
	s.expectText(fmt.Sprint(7100+writes*10), "SELECT count(*) FROM %s", j.name)

	j.java("tag v1", "branch dev from v1")
	before := s.text("SELECT max(snapshot_id) FROM paimon_snapshots(%s)", j.path())
	s.rows("CALL paimon_create_index(%s, 'item', branch := 'dev')", j.path())
	s.expectText(before+" "+before, "SELECT max(snapshot_id), (SELECT max(snapshot_id) - 1 FROM paimon_snapshots(%[1]s, branch := 'dev')) FROM paimon_snapshots(%[1]s)", j.path())
}
