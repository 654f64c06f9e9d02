package test

import "testing"

func TestManyRunsAreMergedInLittleMemory(t *testing.T) {
	const runs = 40
	// The lower keys come twice, in runs that lie twenty apart.
	const run = `SELECT * REPLACE (id * 40 + if(id < 700, run %% 20, run) AS id), '' AS empty, repeat(md5(id || '-' || run), 16) AS text
		FROM base, range(%d, %d) t(run)`
	c, _ := lake(t)
	c.rows("CREATE TEMP TABLE base AS FROM (%s) WHERE id < 1500", everyType)
	c.rows("CREATE TABLE lake.db.t WITH ('primary-key' = 'id', 'bucket' = '1', 'write-only' = 'true') AS "+run, 0, 1)
	for n := 1; n < runs; n++ {
		c.rows("INSERT INTO lake.db.t "+run, n, n+1)
	}
	const digest = "SELECT count(*), bit_xor(hash(*COLUMNS(*))) FROM "
	want := c.text(digest+"("+run+" WHERE run >= 20 OR base.id >= 700)", 0, runs)
	c.rows("SET threads = 1; SET memory_limit = '24MB'")
	for _, dir := range []string{t.TempDir(), ""} {
		c.rows("SET temp_directory = %s", quote(dir))
		c.expectText(want, digest+"lake.db.t")
	}
	c.rows("SET memory_limit = '40MB'; SET temp_directory = %s; CALL paimon_compact('lake.db.t')", quote(t.TempDir()))
	c.expectText(want, digest+"lake.db.t")
}
