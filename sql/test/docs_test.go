package test

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/catalog/rest/resttest"
	"duckdb-paimon-go/paimon/paimontest"
)

var (
	sqlExample  = regexp.MustCompile("(?s)```sql\n(.*?)```")
	unfencedSQL = regexp.MustCompile("```text\n(ATTACH|CALL|COPY|CREATE|FROM|INSERT|SELECT|SET) .*")
	// reaching is an address that a statement would call. That of a scope or a setting is only noted.
	reaching = regexp.MustCompile(`(\(|ATTACH |URI |FROM |TO )'\w+://[^']*`)
)

// besideTestdata returns a new folder in which paths to testdata hold.
func besideTestdata(t *testing.T) string {
	dir := t.TempDir()
	if err := os.Symlink(filepath.Join(paimontest.Root(), "testdata"), filepath.Join(dir, "testdata")); err != nil {
		t.Fatal(err)
	}
	return dir
}

func pagesOfDocs(t *testing.T) map[string]string {
	paths, err := filepath.Glob("docs/*.md")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no pages: %v", err)
	}
	pages := map[string]string{}
	for _, path := range append(paths, "README.md", "CHANGELOG.md", "bench/README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = string(text)
	}
	return pages
}

// TestDocExamples runs each page's SQL examples in order, in a folder that has only testdata. A mock stands for the catalog
// service and a directory for the bucket. What sets up httpfs, which no package has for DuckDB 2.0.1, must at least parse.
func TestDocExamples(t *testing.T) {
	for page, text := range pagesOfDocs(t) {
		t.Run(page, func(t *testing.T) {
			if unrun := unfencedSQL.FindString(text); unrun != "" {
				t.Errorf("an example is not fenced as sql:\n%s", unrun)
			}
			c, warehouse := connect(t), filepath.Join(paimontest.Root(), "testdata", "warehouse")
			server := resttest.New(t, warehouse)
			server.Start()
			standIns := strings.NewReplacer("https://catalog.example", server.URL, "'...'", quote(resttest.Token), "s3://bucket/lake", warehouse)
			c.rows("SET http_proxy = ''")
			t.Chdir(besideTestdata(t))
			for _, example := range sqlExample.FindAllStringSubmatch(text, -1) {
				sql := standIns.Replace(example[1])
				if strings.Contains(sql, "paimon FROM ours") { // test_install.py runs these, on a signed repository
					continue
				}
				if address := reaching.FindString(strings.ReplaceAll(sql, server.URL, "")); address != "" {
					t.Fatalf("nothing stands in for %s'", address)
				}
				_, err := c.ExecContext(t.Context(), sql)
				if err != nil && (!strings.Contains(sql, "(TYPE s3") || !strings.Contains(err.Error(), `"httpfs" is an existing extension`)) {
					t.Errorf("%s\n%v", sql, err)
				}
			}
		})
	}
}

func TestDocLinksLeadToHeadings(t *testing.T) {
	link, heading := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation, pages := regexp.MustCompile(`[^\w -]`), pagesOfDocs(t)
	for page, text := range pages {
		for _, found := range link.FindAllStringSubmatch(text, -1) {
			path := filepath.Join(filepath.Dir(page), cmp.Or(found[1], filepath.Base(page)))
			isTarget := func(h []string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == found[2]
			}
			if _, err := os.Stat(path); err != nil || found[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(pages[path], -1), isTarget) {
				t.Errorf("%s: nothing at %s", page, found[0])
			}
		}
	}
}
