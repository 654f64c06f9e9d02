package main

import (
	"runtime"
	"sync/atomic"

	"duckdb-paimon-go/bridge/blocks"
	"duckdb-paimon-go/bridge/process"
	"duckdb-paimon-go/bridge/reservation"
	"duckdb-paimon-go/sql/functions"
	"duckdb-paimon-go/sql/session"
)

// database is what the core holds for one of the host's databases.
type database struct {
	*session.Database
	pool    *blocks.Pool
	tracker *reservation.Tracker

	workers atomic.Int64 // the host's threads, besides one for each connection
	files   atomic.Int64
	cached  atomic.Int64 // what package process was told
	// Live handles: of calls, runs, cursors and batches, and those that an idle database has too.
	working, standing atomic.Int64
}

func newDatabase() *database {
	d := &database{Database: session.NewDatabase(), pool: blocks.NewPool(cHeap{})}
	d.tracker = reservation.NewTracker(d.pool, d)
	return d
}

// apply applies the settings that come with a statement.
func (d *database) apply(s session.Statement) {
	d.pool.Fit(s.MemoryLimit)
	d.setWorkers(s.Threads - 1)
	process.ApplyThreads()
}

func (d *database) setWorkers(n int) {
	if before := int(d.workers.Swap(int64(n))); before != n {
		process.AllowThreads(n - before)
	}
}

// account tells the host and Go's collector what is kept now.
func (d *database) account(h reservation.Host, spare int64) {
	d.tracker.Sync(h, spare)
	d.noteCached()
}

func (d *database) noteCached() {
	if now := d.Used() &^ (reservation.Bytes - 1); now != d.cached.Load() {
		process.Cached(now - d.cached.Swap(now))
	}
}

// Evict implements reservation.Cache.
func (d *database) Evict(bytes int64) {
	before := d.Used()
	d.Database.Evict(bytes)
	process.Dropped(max(before-d.Used(), 0))
}

func (d *database) resources() functions.Resources {
	return functions.Resources{
		BufferBytes: d.pool.Lent(), CacheBytes: d.Used(), FreeBytes: d.pool.Used(),
		Files: d.files.Load(), Handles: d.working.Load(),
		OtherHandles: liveHandles.Load() - d.working.Load() - d.standing.Load(),
		GoBytes:      process.Bytes(), Goroutines: process.Goroutines(), GoThreads: int64(runtime.GOMAXPROCS(0)),
	}
}

// Close frees what is kept. The host ends the reservations itself.
func (d *database) Close() {
	process.Dropped(d.Used())
	d.Database.Close()
	d.pool.Close()
	d.noteCached()
	d.setWorkers(0)
}

// owner is the database of a call, and the count that its handles go into.
type owner struct {
	database *database
	handles  *atomic.Int64
}

func (d *database) ownerOf(function string) owner {
	if function == functions.ResourcesName {
		return owner{d, &d.standing}
	}
	return owner{d, &d.working}
}

type connection struct {
	*session.Connection
	database *database
}

func (d *database) connect() connection {
	process.AllowThreads(1)
	return connection{d.Connect(), d}
}

func (connection) Close() { process.AllowThreads(-1) }
