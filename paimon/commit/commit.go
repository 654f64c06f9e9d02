// Package commit adds a snapshot that changes a table's index files and nothing else, or a schema that changes only options.
//
// New files get names that nobody else uses, and are made durable first. The snapshot then appears whole, and only if its
// id is free; the hint comes last. So whatever fails or is killed, the table is as it was or has the whole change. Only a
// transaction's own files are ever deleted, and only once it is certain that no snapshot refers to them.
package commit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"path"
	"strconv"
	"sync"
	"time"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
)

const (
	mostAttempts = 100
	longestWait  = 100 * time.Millisecond
	maxJSONSize  = 64 << 20
)

// errOvertaken says that the snapshot or schema on which an attempt built is no longer the latest.
var errOvertaken = errors.New("another writer committed first")

// Change is what a commit does to the index manifest.
type Change struct {
	Added   []manifest.IndexFile
	Removed map[string]bool // by file name
}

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
}

// Begin starts a transaction on a table that has passed Check. The caller must Close it.
func Begin(env *query.Env, writer fileio.Writer, t *table.Table, exclusive bool) *Transaction {
	return &Transaction{env: env, writer: writer, table: t, exclusive: exclusive}
}

// UUID returns a random one, for a name that nobody else uses.
func UUID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // it never fails
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}

// Create starts a file of the transaction, whose name must have a new UUID.
func (x *Transaction) Create(path string) (fileio.Output, error) {
	x.mu.Lock()
	x.own = append(x.own, path)
	x.mu.Unlock()
	return x.writer.Create(path)
}

func (x *Transaction) write(path string, data []byte) error {
	x.own = append(x.own, path)
	return fileio.WriteAll(x.writer, path, data)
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

// Commit publishes a change on top of the latest snapshot, and returns the new one's id. prepare is given the table as it
// is before each attempt, and must fail if its change no longer holds there.
func (x *Transaction) Commit(ctx context.Context, prepare func(latest *table.Table) (Change, error)) (int64, error) {
	if err := x.syncNames(0); err != nil {
		return 0, err
	}
	var id int64
	err := x.retry(ctx, func(latest *table.Table) (err error) {
		id, err = x.attempt(ctx, latest, prepare)
		return err
	})
	return id, err
}

// retry gives attempt the table as it is, until no other writer gets in first.
func (x *Transaction) retry(ctx context.Context, attempt func(latest *table.Table) error) error {
	for n := range mostAttempts {
		latest, err := table.OpenLatest(ctx, x.env, x.table.Source, x.table.Branch, x.table.GivenZone)
		if err == nil {
			err = Check(x.env, latest, x.exclusive)
		}
		if err != nil {
			return err
		}
		shared := len(x.own)
		if err := attempt(latest); !errors.Is(err, errOvertaken) {
			return err
		}
		x.removeFrom(min(shared, len(x.own)))
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(mathrand.N(min(time.Duration(n+1)*time.Millisecond, longestWait))):
		}
	}
	return fault.Mark(fault.ErrIO, fmt.Errorf("nothing was committed to %s: %w, %d times in a row", x.table.Path, errOvertaken, mostAttempts))
}

func (x *Transaction) attempt(ctx context.Context, t *table.Table, prepare func(*table.Table) (Change, error)) (int64, error) {
	if t.Snapshot == nil {
		return 0, fault.Invalid("%s no longer has a snapshot", t.Path)
	}
	data, err := x.draft(ctx, t, prepare)
	// Once the previous snapshot is rolled back or has expired, the next id may be free for the wrong reason, and its
	// manifests may be gone.
	if previous, findErr := t.History(x.env).Find(ctx, t.Snapshot.ID); findErr != nil {
		return 0, findErr
	} else if previous == nil || previous.DeltaManifestList != t.Snapshot.DeltaManifestList {
		return 0, errOvertaken
	}
	if err != nil {
		return 0, err
	}
	id := t.Snapshot.ID + 1
	target := t.History(x.env).Path(id)
	if err := x.publish(ctx, target, data); err != nil {
		return 0, err
	}
	x.writeHint(fileio.Join(t.History(x.env).Dir, "snapshot", "LATEST"), id)
	return id, nil
}

// draft writes the manifests of the snapshot after t's, and returns its content.
func (x *Transaction) draft(ctx context.Context, t *table.Table, prepare func(*table.Table) (Change, error)) ([]byte, error) {
	change, err := prepare(t)
	if err != nil {
		return nil, err
	}
	previous, first, id := t.Snapshot, len(x.own), UUID()
	next := manifests{
		base: file{name: "manifest-list-" + id + "-0"}, delta: file{name: "manifest-list-" + id + "-1"},
		index: file{name: "index-manifest-" + id + "-0"},
	}
	// Reading them checks their versions, and that the lists are whole before their copy is given a size.
	if _, err := manifest.OfSnapshot(ctx, x.env, t.Path, previous); err != nil {
		return nil, err
	}
	if _, err := manifest.ReadIndexes(ctx, x.env, t.Path, previous.IndexManifest); err != nil {
		return nil, err
	}
	if next.index.data, err = manifest.RewriteIndexes(ctx, x.env, t.Path, previous.IndexManifest, change.Removed, change.Added); err != nil {
		return nil, err
	}
	if next.base.data, err = manifest.JoinLists(ctx, x.env, t.Path, previous.BaseManifestList, previous.DeltaManifestList); err != nil {
		return nil, err
	}
	// The delta is empty, or streaming readers would see its rows again.
	if next.delta.data, err = manifest.JoinLists(ctx, x.env, t.Path); err != nil {
		return nil, err
	}
	for _, f := range []file{next.index, next.base, next.delta} {
		if err := x.write(manifest.Path(t.Path, f.name), f.data); err != nil {
			return nil, err
		}
	}
	if err := x.syncNames(first); err != nil {
		return nil, err
	}
	return nextSnapshot(x.env, t, next)
}

// publish creates the snapshot's file. It returns nil if and only if the commit is known to have happened.
func (x *Transaction) publish(ctx context.Context, target string, data []byte) (failure error) {
	p, err := x.stage(target, data)
	if err != nil {
		return err
	}
	defer p.close()
	if err := ctx.Err(); err != nil {
		return err
	}
	if host, ok := x.writer.(Shielder); ok {
		if !host.Shield(true) {
			return context.Canceled
		}
		defer func() {
			if failure != nil {
				host.Shield(false)
			}
		}()
	}
	seen, err := p.create()
	if seen {
		x.own = nil
	}
	return err
}

// writeHint may fail, since readers check the hint and can do without.
func (x *Transaction) writeHint(target string, id int64) {
	text := strconv.AppendInt(nil, id, 10)
	if !fileio.IsLocal(target) {
		if fileio.WriteAll(x.writer, target, text) != nil {
			_ = x.writer.Remove(target) // Java cannot do with half a hint
		}
		return
	}
	staged := temporary(target)
	if fileio.WriteAll(x.writer, staged, text) != nil || fileio.Replace(x.writer, staged, target) != nil {
		_ = x.writer.Remove(staged)
	}
}
