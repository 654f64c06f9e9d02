package test

import (
	"fmt"
	"os/exec"
	"runtime"
	"strconv"
	"testing"
)

const (
	orderLookup = "SELECT count(*) FROM paimon_scan('testdata/demo-orders/table') WHERE customer_id = 1042 AND status <> ''"
	smallScan   = "SELECT max(v) FROM paimon_scan('testdata/pk-upsert/table')"
	leasedBytes = "SELECT memory_usage_bytes FROM duckdb_memory() WHERE tag = 'OBJECT_CACHE'"
	keptBytes   = "SELECT cache_bytes + free_bytes FROM paimon_resources()"
)

func (c client) number(sql string) int {
	c.t.Helper()
	n, err := strconv.Atoi(c.text("%s", sql))
	if err != nil {
		c.t.Fatal(err)
	}
	return n
}

func TestWhatIsKeptCountsAgainstItsOwnDatabase(t *testing.T) {
	const lease = 1 << 20
	c, other := connect(t), connect(t)
	c.rows(orderLookup)
	c.rows("SELECT max(COLUMNS(*)) FROM paimon_scan('testdata/demo-orders/table')")
	if leased, kept := c.number(leasedBytes), c.number(keptBytes); kept == 0 || leased < kept || leased >= kept+lease {
		t.Errorf("%d bytes are counted for %d", leased, kept)
	}
	other.expectText("0", leasedBytes)
	other.expectText("0", keptBytes)
}

func TestTheCacheGivesWay(t *testing.T) {
	for name, press := range map[string]func(c client){
		"to a lower limit": func(c client) { c.rows("SET memory_limit = '900KB'") },
		"to our own buffers": func(c client) {
			c.rows("SET memory_limit = '1900KB'")
			c.expectText("1048576", leasedBytes)
			c.expectText("two", smallScan)
		},
		"to DuckDB's tables": func(c client) {
			c.rows("SET temp_directory = ''; SET memory_limit = '16MB'")
			c.expectText("1048576", leasedBytes)
			var err error
			for i := 0; err == nil; i++ {
				_, err = c.try("CREATE TABLE t%d AS FROM range(10000)", i)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := connect(t)
			c.rows("SET threads = 1; FROM paimon_scan('testdata/demo-orders/table') LIMIT 0")
			c.rows("FROM paimon_files('testdata/demo-orders/table')")
			before := c.number("SELECT cache_bytes FROM paimon_resources()")
			press(c)
			c.rows("RESET memory_limit")
			if after := c.number("SELECT cache_bytes FROM paimon_resources()"); after >= before {
				t.Errorf("the cache had %d bytes, and has %d", before, after)
			}
		})
	}
}

func TestGoHasDuckDBsThreadsAndOneToSpareForEachOther(t *testing.T) {
	if runtime.GOMAXPROCS(0) < 2 {
		t.Skip("one core cannot show it")
	}
	// Other tests' databases would count too.
	for threads := 1; threads <= 2; threads++ {
		script := fmt.Sprintf("SET autoinstall_known_extensions = false; LOAD %s; SET threads = %d; SELECT go_threads FROM paimon_resources()",
			quote(extension), threads)
		got, err := exec.CommandContext(t.Context(), "build/duckdb", "-unsigned", "-list", "-noheader", "-c", script).CombinedOutput()
		if err != nil || string(got) != fmt.Sprintln(2*threads-1) {
			t.Errorf("Go may use %s threads of %d: %v", got, threads, err)
		}
	}
}
