package test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"duckdb-paimon-go/paimon/catalog/rest/resttest"
)

const (
	products   = "db.demo_products"
	buildPrice = "CALL paimon_create_index('lake." + products + "', 'price')"
)

func (s service) productsDir() string {
	return filepath.Join(s.server.Warehouse, "db.db", "demo_products")
}

func (s service) countFiles(folders string) string {
	return s.text("SELECT count(*) FROM glob(%s)", quote(s.productsDir()+"/"+folders+"/*"))
}

func (s service) expectCommits(n int) {
	s.t.Helper()
	if commits := s.server.Commits(products); len(commits) != n {
		s.t.Errorf("%d commits, not %d", len(commits), n)
	}
}

func (s service) expectPriceIndex() {
	s.t.Helper()
	s.expectText("1", "SELECT count(*) FROM paimon_indexes('lake.%s') WHERE columns = ['price']", products)
	s.expectSameRows("SELECT product_id FROM lake."+products+" WHERE price < 20",
		"SELECT product_id FROM 'testdata/demo-products/expected/latest.parquet' WHERE price < 20")
	s.expectText("[]", "SELECT DISTINCT list_filter(notes, lambda n: n LIKE '%%missing%%') FROM paimon_scan_stats()")
}

// afterCommit lets a commit through, and spoils its answer.
func afterCommit(spoil answer) answer {
	return func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
		next(httptest.NewRecorder(), r)
		spoil(w, r, next)
	}
}

func TestACommitHappensOnceWhateverBecomesOfItsAnswer(t *testing.T) {
	for name, spoil := range map[string]answer{
		"500 after":      afterCommit(status(http.StatusInternalServerError, "")),
		"400 after":      afterCommit(status(http.StatusBadRequest, "")),
		"replayed":       afterCommit(status(http.StatusOK, `{"success": false}`)),
		"nonsense after": afterCommit(status(http.StatusOK, `{}`)),
		"hung after":     afterCommit(hang),
		"hung up after":  afterCommit(hangUp),
		"503 before":     status(http.StatusServiceUnavailable, ""),
		"429 before":     status(http.StatusTooManyRequests, ""),
		"hung before":    hang,
		"hung up before": hangUp,
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, "demo-products")
			s.rows("%s", s.attachment("SECRET lake, TIMEOUT 0.5"))
			before := s.countFiles("s*")
			s.on("/commit", atFirst(1, spoil))
			s.rows(buildPrice)
			s.expectCommits(1)
			s.expectPriceIndex()
			if s.countFiles("s*") != before || s.server.Options[products]["scalar-index.search-mode"] != "full" {
				t.Error("a snapshot or a schema went past the catalog")
			}
		})
	}
}

func TestOurCommitIsFoundBehindOthers(t *testing.T) {
	for _, ourFirst := range []bool{true, false} {
		s := serve(t, "demo-products").attach()
		other := service{connect(t), s.server}
		other.rows("SET http_proxy = ''; %s", s.attachment("TOKEN "+quote(resttest.Token)))
		s.on("/commit", atFirst(1, func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
			if ourFirst {
				next(httptest.NewRecorder(), r)
			}
			for _, column := range []string{"name", "category"} {
				if _, err := other.try("CALL paimon_create_index('lake.%s', '%s')", products, column); err != nil {
					t.Error(err)
				}
			}
			w.WriteHeader(http.StatusGatewayTimeout)
		}))
		s.rows(buildPrice)
		s.expectCommits(3)
		s.expectPriceIndex()
	}
}

func TestALaggingAnswerDeletesNoCommittedFile(t *testing.T) {
	for _, spoil := range []answer{status(http.StatusBadGateway, ""), status(http.StatusInternalServerError, `{"code": 400}`)} {
		s := serve(t, "demo-products").attach()
		s.on("/commit", afterCommit(func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
			s.on("/snapshot", atFirst(1, status(http.StatusNotFound, `{"code": 404, "resourceType": "SNAPSHOT"}`)))
			spoil(w, r, next)
		}))
		_, _ = s.try(buildPrice) // it may not learn the outcome
		s.expectCommits(1)
		s.expectPriceIndex()
	}
}

func TestFilesGoOnlyIfTheCommitSurelyFailed(t *testing.T) {
	s := serve(t, "demo-products").attach()
	before := s.countFiles("*")
	s.failOn("/commit", http.StatusForbidden, "TABLE")
	s.expectFailure("403 Forbidden", buildPrice)
	s.on("/commit", status(http.StatusOK, `{"success": false}`))
	if s.expectFailure("written past the catalog", buildPrice); s.countFiles("*") != before {
		t.Error("files were left")
	}
	s.on("/commit", afterCommit(func(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
		s.on("", status(http.StatusUnauthorized, ""))
		w.WriteHeader(http.StatusInternalServerError)
	}))
	s.expectFailure("not known whether", buildPrice)
	s.server.SetHook(nil)
	s.expectPriceIndex()
}

func TestAPathCommitsThroughTheCatalogThatHasIt(t *testing.T) {
	s := serve(t, "demo-products").attach()
	s.rows("CALL paimon_create_index(%s, 'price')", quote(s.productsDir()))
	s.expectCommits(1)
	s.rows("ATTACH %s AS dir (TYPE paimon); CALL paimon_drop_index('dir.%s', 'price')", quote(s.server.Warehouse), products)
	s.expectCommits(2)

	// Now its path does not spell its name.
	moved := filepath.Join(t.TempDir(), "elsewhere")
	if err := os.Rename(s.productsDir(), moved); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(moved, s.productsDir()); err != nil {
		t.Fatal(err)
	}
	build := "CALL paimon_create_index(" + quote(moved) + ", 'price')"
	s.rows("%s", build)
	s.expectCommits(3)

	s.failOn("databases", http.StatusUnauthorized, "")
	s.expectFailure("DETACH", "%s", build)
	s.server.SetHook(nil)
	s.rows("DETACH lake; %s", s.attachment("SECRET lake, READ_ONLY"))
	s.expectFailure("read-only", "%s", build)
	s.server.Calls()
	s.rows("DETACH lake")
	s.rows("%s", build)
	s.expectCalls()
}

func TestAnExternalTableCommitsToItsDirectory(t *testing.T) {
	s := serve(t, "demo-products").attach()
	s.server.Options[products] = resttest.Object{"path": s.productsDir()}
	s.rows(buildPrice)
	s.expectCommits(0)
	s.expectPriceIndex()
}
