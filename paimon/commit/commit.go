// Package commit adds a snapshot to a table, or a schema.
//
// New files get names that nobody else uses, and are made durable first. The table's catalog then publishes the
// snapshot in one step. So whatever fails or is killed, the table is as it was or has the whole change. Only a
// transaction's own files are ever deleted, and only once it is certain that no snapshot refers to them.
package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	mathrand "math/rand/v2"
	"path"
	"sync"
	"time"

	"duckdb-paimon-go/paimon/binaryrow"
	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema/ddl"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/table"
)

const (
	mostAttempts = 100
	longestWait  = 100 * time.Millisecond
)

// Shielder is a fileio.Writer whose host would report an interruption even after the commit, unless told not to.
type Shielder interface {
	// Shield makes interruptions come too late, or no longer so. It returns false if one has come already.
	Shield(on bool) bool
}

// Transaction is the files of one commit. Goroutines may call Create at the same time.
type Transaction struct {
	env       *query.Env
	writer    fileio.Writer
	table     *table.Table
	exclusive bool

	mu  sync.Mutex
	own []string // files to delete unless they are committed
	// wasSeen says that an attempt stood for an instant before it was replaced.
	wasSeen bool
}

// Begin starts a transaction on a table that has passed Check. The caller must Close it.
func Begin(env *query.Env, writer fileio.Writer, t *table.Table, exclusive bool) *Transaction {
	return &Transaction{env: env, writer: writer, table: t, exclusive: exclusive}
}

// Resume has the transaction go on in another query.
func (x *Transaction) Resume(env *query.Env, writer fileio.Writer) { x.env, x.writer = env, writer }

// Env returns that of the current query.
func (x *Transaction) Env() *query.Env { return x.env }

// WasSeen reports whether another writer may have built on an attempt that was then overtaken.
func (x *Transaction) WasSeen() bool { return x.wasSeen }

// Create starts a file of the transaction, whose name must come from package layout.
func (x *Transaction) Create(path string) (fileio.Output, error) {
	x.mu.Lock()
	x.own = append(x.own, path)
	x.mu.Unlock()
	return x.writer.Create(path)
}

// Close deletes the files, unless they are or may be committed.
func (x *Transaction) Close() { x.removeFrom(0) }

func (x *Transaction) removeFrom(first int) {
	for _, path := range x.own[first:] {
		_ = x.writer.Remove(path) // an orphan does no harm
	}
	x.own = x.own[:first]
}

// syncNames makes the directory entries of the files from first on durable.
func (x *Transaction) syncNames(first int) error {
	synced := map[string]bool{}
	for _, file := range x.own[first:] {
		if dir := path.Dir(file); !synced[dir] {
			synced[dir] = true
			if err := fileio.SyncName(x.writer, file); err != nil {
				return err
			}
		}
	}
	return nil
}

// Commit publishes a change on top of the latest snapshot, and returns the new one. prepare is given the table as it
// is before each attempt, and must fail if its change no longer holds there.
func (x *Transaction) Commit(ctx context.Context, prepare func(latest *table.Table) (Change, error)) (*snapshot.Snapshot, error) {
	if err := x.syncNames(0); err != nil {
		return nil, err
	}
	var next *snapshot.Snapshot
	err := x.retry(ctx, func(latest *table.Table) (err error) {
		next, err = x.attempt(ctx, latest, prepare)
		return err
	})
	return next, err
}

// retry gives attempt the table as it is, until no other writer gets in first.
func (x *Transaction) retry(ctx context.Context, attempt func(latest *table.Table) error) error {
	for n := range mostAttempts {
		latest, err := table.OpenLatest(ctx, x.env, x.table.Source, x.table.Branch, x.table.GivenZone)
		if err == nil {
			err = Check(ctx, x.env, latest, x.exclusive)
		}
		if err != nil {
			return err
		}
		shared := len(x.own)
		if err := attempt(latest); !errors.Is(err, catalog.ErrOvertaken) {
			return err
		}
		x.removeFrom(min(shared, len(x.own)))
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(mathrand.N(min(time.Duration(n+1)*time.Millisecond, longestWait))):
		}
	}
	return fault.Mark(fault.ErrIO, fmt.Errorf("nothing was committed to %s: %w, %d times in a row", x.table.Path, catalog.ErrOvertaken, mostAttempts))
}

func (x *Transaction) attempt(ctx context.Context, t *table.Table, prepare func(*table.Table) (Change, error)) (*snapshot.Snapshot, error) {
	change, err := prepare(t)
	var next *snapshot.Snapshot
	if err == nil {
		next, err = x.Draft(ctx, t, change)
	}
	if errors.Is(err, fs.ErrNotExist) && x.isOvertaken(ctx, t) {
		err = catalog.ErrOvertaken // its manifests may have gone with it
	}
	if err != nil {
		return nil, err
	}
	base := x.baseOf(t)
	base.Statistics = statisticsOf(t, change.Entries)
	base.LastCall = func() error {
		err := ctx.Err()
		if err == nil && !x.shield(true) {
			err = context.Canceled
		}
		return err
	}
	seen, err := t.Source.Publish(ctx, x.env, base, next)
	if seen {
		x.own, x.wasSeen = nil, true
	}
	if err != nil {
		x.shield(false)
	}
	return next, err
}

func (x *Transaction) isOvertaken(ctx context.Context, t *table.Table) bool {
	head, _ := t.Source.Head(ctx, x.env, t.Branch)
	return head != nil && !head.Snapshot.Is(t.Snapshot)
}

func (x *Transaction) shield(on bool) bool {
	host, ok := x.writer.(Shielder)
	return !ok || host.Shield(on)
}

func (x *Transaction) baseOf(t *table.Table) catalog.Base {
	return catalog.Base{Branch: t.Branch, Snapshot: t.Snapshot, Schema: t.Schema, Rights: catalog.Rights{Exclusive: x.exclusive, Writer: x.writer}}
}

// Alter adds a schema that is the latest one with the changes that choose returns, unless it returns none. choose is given
// the table as it is before each attempt. The schema stays, whatever becomes of the transaction.
func (x *Transaction) Alter(ctx context.Context, choose func(latest *table.Table) ([]ddl.Change, error)) error {
	return x.retry(ctx, func(t *table.Table) error {
		changes, err := choose(t)
		if len(changes) == 0 {
			return err
		}
		base := x.baseOf(t)
		base.LastCall = func() error { return query.Checkpoint(ctx) }
		return t.Source.Alter(ctx, x.env, base, changes)
	})
}

// statisticsOf returns what some entries add to each partition, for a catalog that keeps count.
func statisticsOf(t *table.Table, entries []*manifest.Entry) (all []catalog.PartitionStatistics) {
	at := map[string]int{}
	for _, e := range entries {
		if _, ok := at[e.Partition]; !ok {
			values, _ := binaryrow.Decode(e.Partition, t.Schema.PartitionKeys) // Draft has checked it
			at[e.Partition], all = len(all), append(all, catalog.PartitionStatistics{Spec: plan.PartitionSpec(t, values)})
		}
		s, sign := &all[at[e.Partition]], int64(1)
		if e.Deleted {
			sign = -1
		}
		s.Rows, s.Bytes, s.Files = s.Rows+sign*e.File.Rows, s.Bytes+sign*e.File.Size, s.Files+sign
		s.LastCreated, s.TotalBuckets = max(s.LastCreated, e.File.CreationMillis), e.TotalBuckets
	}
	return all
}
