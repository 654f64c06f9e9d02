package test

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// These tests are of a host that has a Go runtime of its own, beside the core's.

const countOrders = "SELECT count(DISTINCT order_id) FROM paimon_scan('testdata/demo-orders/table')"

// The host preempts by SIGURG. Without that it hangs for good, so it is tried in another process.
func TestGoHostStillPreemptsItsGoroutines(t *testing.T) {
	const inChild = "PAIMON_TEST_CHILD"
	if os.Getenv(inChild) == "" {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		child := exec.CommandContext(ctx, "/proc/self/exe", "-test.run=^"+t.Name()+"$")
		child.Env, child.Dir = append(os.Environ(), inChild+"=1"), "sql/test"
		if out, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	connect(t).rows(countOrders)
	var spinning, stop atomic.Bool
	go func() {
		for !stop.Load() {
			spinning.Store(true)
		}
	}()
	for !spinning.Load() {
		runtime.Gosched()
	}
	runtime.GC()
	stop.Store(true)
}

var nowhere *int

func TestGoHostRecoversFromItsOwnFaults(t *testing.T) {
	connect(t).rows(countOrders)
	defer func() {
		if err, ok := recover().(runtime.Error); !ok || !strings.Contains(err.Error(), "nil pointer") {
			t.Errorf("got %v", err)
		}
	}()
	t.Log(*nowhere)
}

// SIGPROF arrives on the core's threads too, and on the host's while they run the core's code.
func TestGoHostCanProfileItself(t *testing.T) {
	c := connect(t)
	var profile bytes.Buffer
	if err := pprof.StartCPUProfile(&profile); err != nil {
		t.Skip(err)
	}
	defer pprof.StopCPUProfile()
	for range 100 {
		if got := c.text(countOrders); got != "20111" {
			t.Fatalf("got %s", got)
		}
	}
}
