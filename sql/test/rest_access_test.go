package test

import (
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"duckdb-paimon-go/paimon/catalog/rest/resttest"
)

func TestRESTCredentials(t *testing.T) {
	s := serve(t)
	s.expectFailure("No credentials were sent", "%s", s.attachment("READ_ONLY")) // the secret has a name and no scope
	s.expectFailure("The token is wrong", "%s", s.attachment("TOKEN_PROVIDER 'bear', TOKEN 'wrong'"))
	s.expectFailure("does not exist", "%s", s.attachment("SECRET other"))
	s.expectFailure("needs a secret with KEY_ID", "%s", s.attachment("SECRET lake, TOKEN_PROVIDER 'dlf'"))
	s.expectFailure("no cloud metadata service", "%s", s.attachment(`"dlf.token-loader" 'ecs'`))
	s.expectFailure("control character", "%s", s.attachment("TOKEN E'a\\nX-Other: b'"))
	s.expectFailure("takes a TOKEN, or", "CREATE SECRET half (TYPE paimon, KEY_ID 'id')")
	s.rows("CREATE SECRET (TYPE paimon, TOKEN %s); %s; DROP SECRET __default_paimon", quote(resttest.Token+"\n"), s.attachment("READ_ONLY"))
	s.rows("CREATE SECRET scoped (TYPE paimon, TOKEN %s, SCOPE %s); %s", quote(resttest.Token), quote(s.server.URL), s.attachment("READ_ONLY"))

	s.attach().rows("FROM lake.shop.orders")
	s.rows("CREATE OR REPLACE SECRET lake (TYPE paimon, TOKEN 'expired')")
	s.expectFailure("401 Unauthorized", "FROM lake.shop.orders")
	s.rows("CREATE OR REPLACE SECRET lake (TYPE paimon, TOKEN %s); FROM lake.shop.orders", quote(resttest.Token))

	s.server.Calls()
	s.rows("SET enable_external_access = false")
	for _, statement := range []string{"FROM lake.shop.orders", "SHOW ALL TABLES"} {
		s.expectFailure("enable_external_access is false", "%s", statement)
	}
	s.expectCalls()
}

func TestATokenShowsNowhere(t *testing.T) {
	s := serve(t)
	s.rows("%s; CALL enable_logging(level := 'trace')", s.attachment(`TOKEN `+quote(resttest.Token)+`, "header.X-Key" `+quote(resttest.Token)))
	shown := s.text("EXPLAIN ANALYZE FROM lake.shop.orders") + s.text("FROM duckdb_databases()") + s.text("FROM duckdb_secrets()")
	s.on("orders", func(w http.ResponseWriter, r *http.Request, _ http.HandlerFunc) {
		resttest.Fail(w, http.StatusBadRequest, "", "I do not like "+r.Header.Get("Authorization"))
	})
	_, err := s.try("FROM lake.shop.orders")
	if shown += fmt.Sprint(err) + s.text("FROM duckdb_logs"); strings.Contains(shown, resttest.Token) || !strings.Contains(shown, "like Bearer [redacted]") {
		t.Error(shown)
	}
}

func TestCredentialsFollowNoRedirectToAnotherServer(t *testing.T) {
	s := serve(t).attach()
	var reached atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer other.Close()
	s.on("orders", func(w http.ResponseWriter, r *http.Request, _ http.HandlerFunc) {
		http.Redirect(w, r, other.URL+r.URL.Path, http.StatusTemporaryRedirect)
	})
	if s.expectFailure("follow no redirect", "FROM lake.shop.orders"); reached.Load() {
		t.Error("the other server was asked")
	}
	s.on("orders", func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
		if r.URL.RawQuery == "" {
			http.Redirect(w, r, r.URL.Path+"?again", http.StatusFound)
		} else {
			next(w, r)
		}
	})
	s.rows("FROM lake.shop.orders")
}

func TestHeadersAndProxies(t *testing.T) {
	s := serve(t)
	s.server.Overrides = map[string]string{"header.x-both": "server"}
	var seen atomic.Value
	s.on("orders", func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
		seen.Store(r.Host + " " + r.Header.Get("X-Own") + " " + r.Header.Get("X-Both") + " " + r.Header.Get("Proxy-Authorization"))
		next(w, r)
	})
	// The mock is its own proxy, and nothing listens on port 1.
	s.rows(`SET http_proxy = %s; SET http_proxy_username = 'me'; SET http_proxy_password = 'mine';
		ATTACH 'warehouse' AS lake (TYPE paimon, URI 'http://127.0.0.1:1/', SECRET lake, "header.X-Own" 'user', "header.X-Both" 'user');
		FROM lake.shop.orders`, quote(s.server.Listener.Addr().String()))
	if want := "127.0.0.1:1 user server Basic " + base64.StdEncoding.EncodeToString([]byte("me:mine")); seen.Load() != want {
		t.Errorf("got %q", seen.Load())
	}
	s.rows("SET http_proxy = ''; CREATE SECRET (TYPE http, HTTP_PROXY %s); FROM lake.shop.orders", quote(s.server.URL))
}

func TestAnUnknownCertificateIsRefused(t *testing.T) {
	s := service{connect(t), resttest.New(t, t.TempDir())}
	s.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.server.StartTLS()
	s.rows("SET http_proxy = ''")
	s.expectFailure("SET ca_cert_file", "%s", s.attachment("TOKEN 'any'"))
	s.expectCalls()
}

func TestFiltersMasksAndWithdrawnAccessAreAskedAtEveryQuery(t *testing.T) {
	s := serve(t, "demo-products").attach()
	const name = "db.demo_products"
	s.server.Options[name] = resttest.Object{"query-auth.enabled": "true"}
	s.server.Views["db.v"] = resttest.Object{"query": "-", "dialects": resttest.Object{"duckdb": "FROM demo_products"}}
	statements := []string{
		"FROM lake.@", "SELECT count(*) FROM lake.@ AT (VERSION => 1)", "FROM lake.db.v", "EXECUTE prepared", `FROM lake.db."demo_products$files"`,
		"FROM paimon_vector_search('lake.@', 'embedding', [1, 0, 0, 0, 0, 0, 0, 0])", "FROM paimon_changes('lake.@', 1)",
		"CALL paimon_create_index('lake.@', 'price')",
	}
	for _, function := range strings.Fields("scan snapshots schemas options tags branches consumers indexes files partitions buckets manifests") {
		statements = append(statements, "FROM paimon_"+function+"('lake.@')")
	}
	s.rows("PREPARE prepared AS FROM lake.%s", name)
	for want, withdraw := range map[string]func(){
		"db.demo_products has a row filter":           func() { s.server.Rules[name] = resttest.Object{"filter": []string{"{}"}} },
		"db.demo_products has a column mask on price": func() { s.server.Rules[name] = resttest.Object{"columnMasking": resttest.Object{"price": "{}"}} },
		"every column":  func() { s.failOn("/auth", http.StatusForbidden, "TABLE") },
		"403 Forbidden": func() { s.failOn("/demo_products", http.StatusForbidden, "TABLE") },
	} {
		for _, statement := range statements {
			statement = strings.ReplaceAll(statement, "@", name)
			s.server.SetHook(nil)
			s.server.Rules[name] = resttest.Object{"filter": []string{}, "columnMasking": nil}
			s.rows("BEGIN; %s", statement) // fills the caches and pins the table
			withdraw()
			s.expectFailure(want, "%s", statement)
			s.rows("ROLLBACK")
			s.expectFailure(want, "%s", statement)
		}
	}
	s.expectFailure(name, "CALL paimon_create_index(%s, 'name')", quote(filepath.Join(s.server.Warehouse, "db.db", "demo_products")))
}
