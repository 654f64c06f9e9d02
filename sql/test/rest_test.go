package test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/catalog/rest/resttest"
	"duckdb-paimon-go/paimon/paimontest"
)

// service is a connection beside a mock catalog.
type service struct {
	client
	server *resttest.Server
}

// serve starts a catalog over testdata/warehouse, or over copies of some test tables in the database db.
func serve(t *testing.T, tables ...string) service {
	dir := filepath.Join(paimontest.Root(), "testdata", "warehouse")
	if len(tables) > 0 {
		dir = t.TempDir()
	}
	for _, name := range tables {
		if err := os.CopyFS(filepath.Join(dir, "db.db", strings.ReplaceAll(name, "-", "_")), os.DirFS(paimontest.Table(name))); err != nil {
			t.Fatal(err)
		}
	}
	s := service{connect(t), resttest.New(t, dir)}
	s.server.Start()
	s.rows("SET http_proxy = ''; CREATE SECRET lake (TYPE paimon, TOKEN %s)", quote(resttest.Token))
	return s
}

func (s service) attachment(options string) string {
	return fmt.Sprintf("ATTACH OR REPLACE 'warehouse' AS lake (TYPE paimon, METASTORE 'rest', URI %s, %s)", quote(s.server.URL), options)
}

func (s service) attach() service {
	s.t.Helper()
	s.rows("%s", s.attachment("SECRET lake"))
	return s
}

// on spoils the calls that end in suffix.
func (s service) on(suffix string, answer func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc)) {
	s.server.SetHook(func(w http.ResponseWriter, r *http.Request, call string, next http.HandlerFunc) {
		if strings.HasSuffix(call, suffix) {
			answer(w, r, next)
		} else {
			next(w, r)
		}
	})
}

func (s service) failOn(suffix string, code int, resource string) {
	s.on(suffix, func(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
		resttest.Fail(w, code, resource, "spoilt")
	})
}

func (s service) expectCalls(want ...string) {
	s.t.Helper()
	if got := s.server.Calls(); !slices.Equal(got, want) {
		s.t.Errorf("the calls were %q, not %q", got, want)
	}
}

func TestARESTCatalogReadsAsItsDirectoryDoes(t *testing.T) {
	s := serve(t).attach()
	s.server.PageSize = 1
	s.rows("ATTACH 'testdata/warehouse' AS dir (TYPE paimon)")
	for _, query := range []string{
		"FROM @.shop.orders", "FROM @.SHOP.Orders WHERE customer_id = 1042", "FROM @.tagged AT (VERSION => 4)", "FROM @.daily",
		"FROM @.tagged AT (TIMESTAMP => now())", `FROM @."tagged$tags"`, `FROM @."tagged$snapshots"`, `FROM @."tagged$schemas"`,
		`FROM @."daily$branches"`, "FROM paimon_changes('@.default.changed', 1)", "FROM paimon_indexes('@.shop.products')",
		"FROM paimon_vector_search('@.shop.products', 'embedding', [1, 0, 0, 0, 0, 0, 0, 0], 5)",
		"SELECT * EXCLUDE (database) FROM (SHOW ALL TABLES) WHERE database = '@'",
		"SELECT table_name, constraint_text FROM duckdb_constraints() WHERE database_name = '@'",
	} {
		served, plain := strings.ReplaceAll(query, "@", "lake"), strings.ReplaceAll(query, "@", "dir")
		if s.expectSameRows(served, plain); len(s.rows("%s", served)) == 0 {
			t.Errorf("%s gives nothing", served)
		}
	}
	branch := s.text(`SELECT min(branch_name) FROM dir."daily$branches"`)
	s.expectSameRows(`FROM lake."daily$branch_`+branch+`"`, `FROM dir."daily$branch_`+branch+`"`)
	s.expectFailure("branch 'none'", `FROM lake."daily$branch_none"`)
	s.expectFailure(`Did you mean`, "FROM lake.shop.order")
	s.expectFailure("does not exist", `FROM lake.shop.".."`)
	s.expectFailure("does not exist", `FROM lake.none.t`)
}

func TestRESTRequestsAreFew(t *testing.T) {
	dir := t.TempDir()
	s := serve(t, "demo-orders")
	s.server.Warehouse = dir
	if err := os.Mkdir(filepath.Join(dir, "db.db"), 0o777); err != nil {
		t.Fatal(err)
	}
	for i := range 1000 {
		if err := os.Symlink(paimontest.Table("demo-orders"), filepath.Join(dir, "db.db", fmt.Sprint("t", i))); err != nil {
			t.Fatal(err)
		}
	}
	s.attach().expectCalls("GET config")
	// The driver prepares each statement and then runs it, so all is asked twice.
	for range 2 {
		s.rows("FROM lake.db.t7 a, lake.db.t7 b WHERE a.customer_id = 1042 AND b.customer_id = 1042")
		s.expectCalls(slices.Repeat([]string{"GET databases/db/tables/t7/snapshot", "GET databases/db/tables/t7"}, 2)...)
	}
	s.expectFailure("does not exist", "FROM misspelt")
	s.expectCalls()
	s.expectText("1000", "SELECT count(*) FROM (SHOW ALL TABLES) WHERE list_contains(column_names, 'customer_id')")
	if calls := s.server.Calls(); len(calls) != 12 { // the databases, ten pages of tables, and the views
		t.Errorf("%d calls: %q", len(calls), calls)
	}
}

func TestTheServerSaysWhatIsLatest(t *testing.T) {
	s := serve(t, "travel-tags").attach()
	const table = "lake.db.travel_tags"
	dir := filepath.Join(s.server.Warehouse, "db.db", "travel_tags")
	ids := strings.Fields(s.text("SELECT snapshot_id FROM paimon_snapshots(%s)", quote(dir)))
	older, newest := ids[len(ids)-2], ids[len(ids)-1]
	want := s.text("FROM paimon_scan(%s, snapshot_from_id := %s) ORDER BY ALL", quote(dir), older)
	file := filepath.Join(dir, "snapshot", "snapshot-"+older)
	data, err := os.ReadFile(file)
	if err == nil {
		err = os.Remove(file) // so the directory is both ahead and behind
	}
	if err != nil {
		t.Fatal(err)
	}
	s.on("/snapshot", func(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
		_, _ = fmt.Fprintf(w, `{"snapshot": {"snapshot": %s}}`, data)
	})
	s.expectText(want, "FROM %s ORDER BY ALL", table)
	s.expectText(want, "FROM %s AT (VERSION => %s) ORDER BY ALL", table, older)
	s.expectText(older, "SELECT max(snapshot_id) FROM paimon_snapshots('%s')", table)
	s.expectFailure("does not exist", "FROM %s AT (VERSION => %s)", table, newest)

	s.rows("BEGIN; FROM %s", table)
	s.server.SetHook(nil)
	s.expectText(older, "SELECT max(snapshot_id) FROM paimon_snapshots('%s')", table)
	s.rows("COMMIT")
	s.expectText(newest, "SELECT max(snapshot_id) FROM paimon_snapshots('%s')", table)

	s.failOn("/snapshot", http.StatusNotFound, "SNAPSHOT")
	s.expectText("0", "SELECT count(*) FROM %s", table)
	s.failOn("/snapshot", http.StatusNotImplemented, "")
	s.expectText(newest, "SELECT max(snapshot_id) FROM paimon_snapshots('%s')", table)
}

func TestOtherTypesAndClosedDatabasesAreListedAndRefused(t *testing.T) {
	s := serve(t).attach()
	s.server.Options["shop.orders"] = resttest.Object{"type": "object-table"}
	s.failOn("default/table-details", http.StatusForbidden, "DATABASE")
	s.expectText("default __unreadable true shop orders true shop products false",
		`SELECT schema_name, table_name, coalesce(comment SIMILAR TO '.*(403 Forbidden|object-table).*', false)
		FROM duckdb_tables() WHERE database_name = 'lake' ORDER BY ALL`)
	s.expectFailure("shop.orders has the type 'object-table'", "FROM lake.shop.orders")
	s.expectFailure("shop.orders has the type 'object-table'", "FROM paimon_snapshots('lake.shop.orders')")

	s.failOn("-details", http.StatusNotImplemented, "")
	s.expectText("changed daily orders products tagged", "SELECT name FROM (SHOW ALL TABLES) ORDER BY ALL")
}

func TestRESTViews(t *testing.T) {
	s := serve(t).attach()
	view := func(name, columns, query, dialect string) {
		var fields []resttest.Object
		for i, column := range strings.Split(columns, ", ") {
			name, kind, _ := strings.Cut(column, " ")
			fields = append(fields, resttest.Object{"id": i, "name": name, "type": kind})
		}
		dialects := resttest.Object{"spark": "not for us"}
		if dialect != "" {
			dialects["duckdb"] = dialect
		}
		s.server.Views["shop."+name] = resttest.Object{"fields": fields, "query": query, "dialects": dialects, "comment": "on " + name}
	}
	view("plain", "place STRING, n BIGINT", "SELECT country, sum(1) FROM shop.orders GROUP BY country", "")
	view("own", "n INT", "SELECT `a`", "SELECT count(*) FROM plain, range(1)")
	view("near", "id INT", "-", "SELECT product_id FROM paimon_vector_search('products', 'embedding', [1, 0, 0, 0, 0, 0, 0, 0], 3)")
	s.expectSameRows("FROM lake.shop.PLAIN", "SELECT country, count(*) FROM 'testdata/demo-orders/expected/latest.parquet' GROUP BY ALL")
	s.expectText("place VARCHAR n BIGINT", "SELECT column_name, column_type FROM (DESCRIBE lake.shop.plain)")
	s.expectText(s.text("SELECT count(DISTINCT country) FROM lake.shop.orders"), "SELECT n FROM lake.shop.own")
	s.expectText("3", "SELECT count(*) FROM lake.shop.near")
	s.expectFailure("not a Paimon table", "FROM paimon_scan('lake.shop.plain')")
	s.expectFailure("is a view", `FROM lake.shop."plain$files"`)

	refused := map[string][2]string{
		"ticks":    {"SELECT `a` FROM `orders`", "dialect named duckdb"},
		"half":     {"SELECT 7 / 2", "gives DOUBLE for the column"},
		"wide":     {"SELECT 1, 2", "gives 2 columns, but declares 1"},
		"circle":   {"FROM circle", "refers to itself"},
		"two":      {"SELECT 1; DROP TABLE x", "single SELECT"},
		"reader":   {"SELECT (SELECT size::INT FROM read_text('go.mod'))", "it uses read_text"},
		"replaced": {"SELECT 1 FROM 'testdata/demo-orders/expected/latest.parquet'", "may read only tables"},
		"path":     {"SELECT 1 FROM paimon_scan('testdata/demo-orders/table')", "paimon_scan on a path"},
		"setting":  {"SELECT current_setting('threads')::INT", "it uses current_setting"},
		"local":    {"FROM mine", "temp.mine of this session"},
		"writer":   {"SELECT 1 FROM paimon_drop_index('products', 'brand')", "it uses paimon_drop_index"},
	}
	s.rows("CREATE TEMP TABLE mine AS SELECT 1")
	for name, c := range refused {
		view(name, "a INT", c[0], "")
		s.expectFailure(c[1], "FROM lake.shop.%s", name)
	}
	s.expectText(fmt.Sprint(len(refused)+3), "SELECT count(*) FROM duckdb_views() WHERE database_name = 'lake' AND comment = 'on ' || view_name")
	s.expectText(fmt.Sprint(len(refused)+5), "SELECT count(*) FROM (SHOW ALL TABLES) WHERE schema = 'shop'")
	s.expectText("2", "SELECT count(*) FROM duckdb_tables() WHERE schema_name = 'shop'")
}
