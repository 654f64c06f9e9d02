package test

import (
	"context"
	"database/sql"
	"fmt"
	"testing"
	"time"

	"duckdb-paimon-go/sql/test/logictest"
)

// becomesZero waits for columns of paimon_resources() to be 0, since DuckDB's threads let go of a query a little after
// it has ended.
func becomesZero(db *sql.DB, columns string) error {
	var left string
	for start := time.Now(); time.Since(start) < 10*time.Second; time.Sleep(5 * time.Millisecond) {
		var zero bool
		query := fmt.Sprintf("SELECT greatest(%s) = 0, r::VARCHAR FROM paimon_resources() r", columns)
		if err := db.QueryRowContext(context.Background(), query).Scan(&zero, &left); err != nil || zero {
			return err
		}
	}
	return fmt.Errorf("something is left among %s: %s", columns, left)
}

// closeWithoutLeaks fails the test if a database holds anything but its cache once its connections are closed.
func closeWithoutLeaks(t *testing.T, db *sql.DB) {
	defer db.Close()
	db.SetMaxIdleConns(0)
	conn, err := db.Conn(context.Background())
	if err != nil {
		return // the test has closed the database, and leakedByProcess covers that
	}
	_, _ = logictest.Query(context.Background(), conn, "RESET memory_limit") // the configuration may be locked
	conn.Close()
	if err := becomesZero(db, "buffer_bytes, open_files, handles"); err != nil {
		t.Error(err)
	}
}

// leakedByProcess says what is left after all databases were closed.
func leakedByProcess() error {
	db, err := sql.Open("duckdb", configuration)
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.ExecContext(context.Background(), "LOAD "+quote(extension)); err != nil {
		return err
	}
	return becomesZero(db, "other_handles, goroutines")
}
