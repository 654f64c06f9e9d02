package test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/paimontest"
)

// asText makes the instants of a copy of Spark's table from Shanghai text, whose spelling depends on the writers' zone.
func asText(t *testing.T) string {
	w := warehouse{client{t: t}, paimontest.CopyTable(t, "spark-orc-zone")}
	first := w.read("schema/schema-0")
	w.write("schema/schema-1", strings.Replace(strings.Replace(first, `"id" : 0`, `"id" : 1`, 1), "TIMESTAMP(6) WITH LOCAL TIME ZONE", "STRING", 1))
	return quote(w.dir)
}

func TestTheSessionsZoneCountsWhereTheTableBearsItOut(t *testing.T) {
	c, table := connect(t), asText(t)
	const first = "SELECT ts[:16] FROM paimon_scan(%s) WHERE id = 1"
	for _, zone := range []string{"UTC", "Europe/Paris"} {
		c.rows("SET TimeZone = '%s'", zone)
		c.expectFailure("UTC+08:00, which is neither DuckDB's TimeZone nor UTC; name that zone with local_time_zone", first, table)
		c.expectText("1", "SELECT min(id) FROM paimon_scan(%s)", table)
	}
	c.expectText("2026-03-01 20:00", first, table+", local_time_zone := 'Asia/Shanghai'")
	c.rows("SET TimeZone = 'Asia/Shanghai'")
	c.expectText("2026-03-01 20:00", first, table)
}

func TestAnIndexOfAnotherZoneIsSkippedAndRebuilt(t *testing.T) {
	w := warehouse{connect(t), paimontest.CopyTable(t, "spark-orc-zone-index")}
	table := quote(w.dir)
	w.expectFailure("does not fit local_time_zone 'UTC'", "CALL paimon_create_index(%s, 'ts', local_time_zone := 'UTC')", table)

	// With its commit eight hours later, the table looks as if it was written in UTC, as the last release took it to be.
	truth := w.read("snapshot/snapshot-1")
	w.write("snapshot/snapshot-1", regexp.MustCompile(`"timeMillis" : \d+`).ReplaceAllStringFunc(truth, func(field string) string {
		millis, _ := strconv.ParseInt(strings.Fields(field)[2], 10, 64)
		return fmt.Sprint(`"timeMillis" : `, millis+8*3600*1000)
	}))
	connect(t).rows("CALL paimon_create_index(%s, 'ts', local_time_zone := 'UTC')", table)
	w.write("snapshot/snapshot-1", truth)

	c := connect(t)
	c.rows("SET TimeZone = 'Asia/Shanghai'")
	lookUp := func(indexes, notes string) {
		t.Helper()
		c.expectText("1", "SELECT id FROM paimon_scan(%s) WHERE ts = TIMESTAMPTZ '2026-03-01 12:00:00+00'", table)
		c.expectText(indexes+" "+notes, "SELECT indexes::VARCHAR, notes::VARCHAR LIKE '%%another time zone%%' FROM paimon_scan_stats()")
	}
	lookUp("[]", "true")
	c.expectText("3", "SELECT rows FROM paimon_create_index(%s, 'ts')", table)
	lookUp("['btree(ts)']", "false")
}

func TestFilesAreStampedByTheWritersClockWhereTheirAgeExpiresRows(t *testing.T) {
	w := attachWarehouse(t)
	w.copyCase("spark-append-changes", "db.db/t")
	w.rows("ALTER TABLE lake.db.t SET ('partition.expiration-strategy' = 'update-time')")
	w.rows("INSERT INTO lake.db.t VALUES (4, 'ours')")
	const fresh = `SELECT count(*) FROM paimon_files('lake.db.t', local_time_zone := 'Asia/Shanghai')
		WHERE creation_time BETWEEN now() - INTERVAL 10 MINUTE AND now()`
	w.expectText("1", fresh)
	w.rows("CALL paimon_compact('lake.db.t')")
	w.expectText("1", fresh)
}
