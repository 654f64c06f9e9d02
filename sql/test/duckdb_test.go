// Package test checks the built extension inside a real DuckDB. `make test` builds it first.
package test

import (
	"cmp"
	"database/sql"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"

	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/sql/test/logictest"
)

const (
	configuration = "?allow_unsigned_extensions=true&autoinstall_known_extensions=false"
)

var extension = cmp.Or(os.Getenv("PAIMON_EXTENSION"), "build/paimon.duckdb_extension")

func TestMain(m *testing.M) {
	if err := os.Chdir(paimontest.Root()); err != nil {
		panic(err)
	}
	if m.Run() != 0 {
		return
	}
	if err := leakedByProcess(); err != nil {
		panic(err)
	}
}

// open returns a new database with the extension loaded. The test fails if it leaves a handle, a file or a buffer.
func open(t *testing.T) *sql.DB {
	t.Helper()
	// Looking at the file also tells Go's test cache that the outcome depends on it.
	if _, err := os.Stat(extension); err != nil {
		t.Fatalf("run make first: %v", err)
	}
	db, err := sql.Open("duckdb", configuration)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { closeWithoutLeaks(t, db) })
	if _, err := db.ExecContext(t.Context(), "SET GLOBAL TimeZone = 'UTC'; LOAD "+quote(extension)+
		"; SET GLOBAL paimon_index_directory = "+quote(t.TempDir())); err != nil {
		t.Fatal(err)
	}
	return db
}

// client is one connection, on which an error fails the test.
type client struct {
	t *testing.T
	*sql.Conn
}

func connect(t *testing.T) client { return connectTo(t, open(t)) }

func connectTo(t *testing.T, db *sql.DB) client {
	t.Helper()
	conn, err := db.Conn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return client{t, conn}
}

func (c client) try(format string, args ...any) ([][]string, error) {
	return logictest.Query(c.t.Context(), c.Conn, fmt.Sprintf(format, args...))
}

func (c client) rows(format string, args ...any) [][]string {
	c.t.Helper()
	rows, err := c.try(format, args...)
	if err != nil {
		c.t.Fatalf("%s: %v", fmt.Sprintf(format, args...), err)
	}
	return rows
}

// text returns all values of a result, joined by blanks.
func (c client) text(format string, args ...any) string {
	c.t.Helper()
	return strings.Join(slices.Concat(c.rows(format, args...)...), " ")
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func quoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
