// Package limits builds a file just past each limit of docs/limits.md, and reads it in a process of its own whose memory
// and CPU time are capped.
package limits

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"golang.org/x/sys/unix"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
)

const (
	childVariable = "PAIMON_TEST_LIMIT"
	usualMemory   = 768 << 20
	cpuSeconds    = 10
)

// excess is something that the limits do not allow.
type excess struct {
	name string
	// refusal lists, between bars, what the error must say. Without one, the limit only makes the read take another way.
	refusal string
	read    func(t *testing.T, env *query.Env) error
	memory  uint64 // if the limit is above usualMemory
}

func TestLimits(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the caps are not meant for the race detector, and the reads have one goroutine")
	}
	for _, e := range excesses {
		switch child := os.Getenv(childVariable); child {
		case e.name:
			e.check(t)
		case "":
			t.Run(e.name, func(t *testing.T) {
				t.Parallel()
				cmd := exec.CommandContext(t.Context(), must(os.Executable()), "-test.run=^TestLimits$")
				cmd.Env = append(os.Environ(), childVariable+"="+e.name, "GOMAXPROCS=2", "MALLOC_ARENA_MAX=1")
				if output, err := cmd.CombinedOutput(); err != nil {
					t.Errorf("%v\n%.2000s", err, output)
				}
				t.Log("CPU time:", cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
			})
		}
	}
}

func (e excess) check(t *testing.T) {
	var pages uint64 // that Go has reserved for itself
	must(fmt.Sscan(string(must(os.ReadFile("/proc/self/statm"))), &pages))
	for resource, limit := range map[int]uint64{
		unix.RLIMIT_AS:  pages*uint64(os.Getpagesize()) + cmp.Or(e.memory, usualMemory),
		unix.RLIMIT_CPU: cpuSeconds,
	} {
		must(0, unix.Setrlimit(resource, &unix.Rlimit{Cur: limit, Max: limit}))
	}
	err := func() (err error) {
		defer fault.Recover(&err)
		return e.read(t, query.NewEnv(disk{}, cache.New(64<<20), memory.NewGoAllocator(), 1))
	}()
	if (err == nil) != (e.refusal == "") {
		t.Fatalf("got %v; want %q", err, e.refusal)
	}
	for part := range strings.SplitSeq(e.refusal, "|") {
		if err != nil && !strings.Contains(err.Error(), part) {
			t.Errorf("got %v; want %q", err, part)
		}
	}
}

// budgeted is an allocator with a limit, as the host's is.
type budgeted struct {
	memory.Allocator
	left int
}

func (b *budgeted) Allocate(size int) []byte {
	if b.left -= size; b.left < 0 {
		panic(fault.ErrMemory)
	}
	return b.Allocator.Allocate(size)
}

func (b *budgeted) Free(block []byte) { b.left += len(block) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errOf[T any](_ T, err error) error { return err }
