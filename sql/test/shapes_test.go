package test

import (
	"fmt"
	"strings"
	"testing"
)

// Half of the columns have dictionaries. The pages of the others alone take more than the limit.
func TestAWideTableIsScannedInLittleMemory(t *testing.T) {
	columns := make([]string, 400)
	for n := range columns {
		columns[n] = fmt.Sprintf([]string{"(i + %[1]d) & 7 AS c%[1]d", "(hash(i + %[1]d) >> 1)::BIGINT AS c%[1]d"}[n%2], n)
	}
	rows := "(SELECT " + strings.Join(columns, ", ") + " FROM range(20000) t(i))"
	const digest = "SELECT bit_xor(hash(*COLUMNS(*))) FROM %s"
	c, _ := lake(t)
	c.rows("CREATE TABLE lake.db.t AS %s", rows)
	want := c.text(digest, rows)
	c.rows("SET threads = 1; SET memory_limit = '48MB'")
	c.expectText(want, digest, "lake.db.t")
}

func TestManyRunsAreMergedInLittleMemory(t *testing.T) {
	const runs = 40
	// Each key comes twice, in runs that lie twenty apart.
	const run = "SELECT * REPLACE (id * 20 + run %% 20 AS id), '' AS empty, repeat(md5(id || '-' || run), 16) AS text FROM base, range(%d, %d) t(run)"
	c, _ := lake(t)
	c.rows("CREATE TEMP TABLE base AS FROM (%s) WHERE id < 1500", everyType)
	c.rows("CREATE TABLE lake.db.t WITH ('primary-key' = 'id', 'bucket' = '1', 'write-only' = 'true') AS "+run, 0, 1)
	for n := 1; n < runs; n++ {
		c.rows("INSERT INTO lake.db.t "+run, n, n+1)
	}
	const digest = "SELECT count(*), bit_xor(hash(*COLUMNS(*))) FROM "
	want := c.text(digest+"("+run+")", runs/2, runs)
	c.rows("SET threads = 1; SET memory_limit = '24MB'")
	for _, dir := range []string{t.TempDir(), ""} {
		c.rows("SET temp_directory = %s", quote(dir))
		c.expectText(want, digest+"lake.db.t")
	}
}
