package write

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"sync"
	"time"

	"duckdb-paimon-go/paimon/commit"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowsort"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// Transaction is the changes to one table that become one snapshot. It serves one statement at a time, each under its own
// host. The caller closes it.
type Transaction struct {
	// base is the table that the change builds on, and view that with the change, or nil if it has yet to be drafted.
	base, view  *table.Table
	exclusive   bool
	original    *contents // of base, if it was needed
	clockOffset time.Duration

	// files has the data and index files, and drafts the manifests of views.
	files, drafts *commit.Transaction
	writer        fileio.Writer
	mu            sync.Mutex
	created       []string

	change commit.Change
	// prelude is a compaction that frees a level, and has a snapshot before the change's.
	prelude *prelude
	guards  guards
	spoilt  []spoilt
	// isBlind says that all statements were inserts, which can be done again on any snapshot.
	isBlind bool
	history history
}

type prelude struct {
	files  *commit.Transaction
	change commit.Change
}

// Begin starts a transaction on a table as table.OpenLatest gave it. exclusive vouches that nobody else is committing.
func Begin(ctx context.Context, host Host, t *table.Table, exclusive bool) (*Transaction, error) {
	if err := cmp.Or(checkTable(t), commit.Check(ctx, host.Env, t, exclusive)); err != nil {
		return nil, err
	}
	clockOffset, err := t.ClockOffset(ctx, host.Env)
	if err != nil {
		return nil, err
	}
	return &Transaction{
		base: t, view: t, exclusive: exclusive, clockOffset: clockOffset, writer: host.Writer, isBlind: true,
		files: commit.Begin(host.Env, host.Writer, t, exclusive), drafts: commit.Begin(host.Env, host.Writer, t, exclusive),
	}, nil
}

// Resume must come first in each query.
func (x *Transaction) Resume(host Host) {
	x.writer = host.Writer
	x.files.Resume(host.Env, host.Writer)
	if x.drafts.Resume(host.Env, host.Writer); x.prelude != nil {
		x.prelude.files.Resume(host.Env, host.Writer)
	}
}

// Close deletes all files that are not committed.
func (x *Transaction) Close() {
	x.files.Close()
	if x.drafts.Close(); x.prelude != nil {
		x.prelude.files.Close()
	}
}

// View returns the table with the transaction's changes, as a snapshot that nobody else can see.
func (x *Transaction) View(ctx context.Context) (*table.Table, error) {
	if x.view != nil {
		return x.view, nil
	}
	change := x.change
	if x.prelude != nil {
		change = joined(x.prelude.change, change)
	}
	if err := x.dropSpoilt(ctx, x.drafts.Env(), x.base, &change); err != nil {
		return nil, err
	}
	draft, err := x.drafts.Draft(ctx, x.base, change)
	if err == nil {
		x.view = x.base.At(draft)
	}
	return x.view, err
}

func (x *Transaction) contents(ctx context.Context, env *query.Env) (c *contents, err error) {
	if x.original == nil {
		if x.original, err = contentsOf(ctx, env, x.base); err != nil {
			return nil, err
		}
	}
	if x.view == x.base {
		return x.original, nil
	}
	return contentsOf(ctx, env, x.view)
}

func (x *Transaction) newWork(host Host) *work {
	return &work{Host: host, table: x.view, before: &contents{}, clockOffset: x.clockOffset, create: func(path string) (fileio.Output, error) {
		x.mu.Lock()
		x.created = append(x.created, path)
		x.mu.Unlock()
		return x.files.Create(path)
	}}
}

// Start begins a statement, after View.
func (x *Transaction) Start(ctx context.Context, host Host, actions []Action, overwrite Overwrite) (s *Statement, err error) {
	t := x.view
	s = &Statement{work: x.newWork(host), transaction: x, actions: actions, overwrite: overwrite, fresh: map[place][]*manifest.Entry{}}
	for _, a := range actions {
		err = cmp.Or(err, CheckAction(t, a.Verb))
	}
	if err == nil && !s.isSafeBesideJob() {
		err = x.checkJobs(ctx, host.Env, "this statement")
	}
	if err == nil && (!isPlain(t) || !s.isBlind()) {
		s.before, err = x.contents(ctx, host.Env)
	}
	if overwrite != Nothing {
		s.replaced, s.before = s.before, &contents{}
	} else if err == nil && !s.isBlind() && !t.HasPrimaryKey() {
		s.marks, err = newMarks(s.work)
	}
	if err == nil {
		s.router, err = newRouter(s.work)
	}
	if err != nil {
		return nil, err
	}
	if !s.isBlind() && t.TracksRows() && len(x.change.Entries) > 0 {
		// The statement sees the ids that earlier ones' rows have in the view.
		x.change, x.guards.snapshot = x.change.Stamp(x.base), true
	}
	last := types.RowID
	if t.HasPrimaryKey() {
		last = types.ValueKind
	} else if t.EvolvesData() {
		s.patches = newPatches(s.work, actions)
	}
	s.sorter = rowsort.New(host.Env, host.Room, slices.Concat(t.Schema.Fields, []types.Field{last}))
	return s, nil
}

func (x *Transaction) hasAdded(name string) bool {
	return slices.ContainsFunc(x.change.Entries, func(e *manifest.Entry) bool { return !e.Deleted && e.File.Name == name })
}

// take adds a statement's change to the transaction's.
func (x *Transaction) take(ctx context.Context, s *Statement) error {
	// Streaming readers skip a snapshot that deletes files, so a compaction gets one of its own where it can.
	room := s.work
	if looksUp(s.table) && x.view == x.base {
		x.prelude = &prelude{files: commit.Begin(s.Env, s.Writer, x.base, x.exclusive)}
		room = &work{Host: s.Host, table: s.table, before: s.before, clockOffset: x.clockOffset, create: x.prelude.files.Create}
	}
	if err := s.settle(ctx, room); err != nil {
		return err
	}
	if room != s.work && len(room.change.Entries) == 0 {
		x.prelude = nil
	} else if room != s.work {
		if err := x.setPrelude(ctx, s, room); err != nil {
			return err
		}
	}
	hasVectors := len(s.vectors) > 0
	if err := s.writeVectors(ctx); err != nil {
		return err
	}
	x.guard(s)
	if s.overwrite != Nothing || hasVectors && !s.table.HasPrimaryKey() {
		s.change.Kind = snapshot.Overwrite
	}
	x.isBlind = x.isBlind && s.isBlind()
	x.history.add(s)
	if len(s.change.Entries)+len(s.change.Changelog)+len(s.change.AddedIndexes)+len(s.change.RemovedIndexes) > 0 {
		x.change, x.spoilt, x.view = joined(x.change, s.change), append(x.spoilt, s.spoilt...), nil
	}
	return nil
}

// setPrelude keeps a compaction, and has the statement go on from the contents that it leaves.
func (x *Transaction) setPrelude(ctx context.Context, s *Statement, room *work) error {
	if err := room.writeVectors(ctx); err != nil {
		return err
	}
	x.prelude.change, x.prelude.change.Kind = room.change, snapshot.Compact
	draft, err := x.drafts.Draft(ctx, x.base, x.prelude.change)
	if err == nil {
		s.before, err = contentsOf(ctx, s.Env, x.base.At(draft))
	}
	return err
}

func (x *Transaction) guard(s *Statement) {
	var kinds guard
	switch {
	case !s.isBlind():
		kinds = guardPartition
	case looksUp(s.table):
		kinds = guardBucket
	case s.table.HasPrimaryKey():
		kinds = guardOrder
	default:
		return
	}
	if hasDynamicBuckets(s.table) {
		kinds |= guardHashes
	}
	for _, places := range [][]place{sortedPlaces(s.fresh), sortedPlaces(s.vectors)} {
		for _, at := range places {
			x.guards.add(at, kinds)
		}
	}
	for _, e := range s.change.Entries {
		x.guards.add(placeOf(e), kinds)
	}
	x.guards.table = x.guards.table || s.overwrite == Everything
}

// joined returns the effect of two changes. What the first adds and the second removes is in neither.
func joined(a, b commit.Change) commit.Change {
	isAdded, isRemoved := map[string]bool{}, map[string]bool{}
	for _, e := range a.Entries {
		isAdded[e.File.Name] = !e.Deleted
	}
	for _, e := range b.Entries {
		isRemoved[e.File.Name] = e.Deleted
	}
	c := commit.Change{Changelog: slices.Concat(a.Changelog, b.Changelog), NextRowID: a.NextRowID, RemovedIndexes: map[string]bool{}}
	c.Entries = slices.DeleteFunc(slices.Concat(a.Entries, b.Entries), func(e *manifest.Entry) bool { return isAdded[e.File.Name] && isRemoved[e.File.Name] })
	c.AddedIndexes = slices.DeleteFunc(slices.Concat(a.AddedIndexes, b.AddedIndexes), func(x manifest.IndexFile) bool { return b.RemovedIndexes[x.Name] })
	maps.Copy(c.RemovedIndexes, a.RemovedIndexes)
	maps.Copy(c.RemovedIndexes, b.RemovedIndexes)
	if a.Kind == snapshot.Overwrite || b.Kind == snapshot.Overwrite || slices.ContainsFunc(c.Entries, func(e *manifest.Entry) bool { return e.Deleted }) {
		c.Kind = snapshot.Overwrite
	}
	return c
}

// dropSpoilt has a change remove the index files of t that it would make wrong, whenever they were built.
func (x *Transaction) dropSpoilt(ctx context.Context, env *query.Env, t *table.Table, change *commit.Change) error {
	if len(x.spoilt) == 0 || t.Snapshot == nil {
		return nil
	}
	indexes, err := manifest.ReadIndexes(ctx, env, t.Path, t.Snapshot.IndexManifest)
	change.RemovedIndexes = maps.Clone(change.RemovedIndexes)
	for _, index := range indexes.Records {
		if slices.ContainsFunc(x.spoilt, func(s spoilt) bool { return s.concerns(index.Global) }) {
			change.RemovedIndexes[index.Name] = true
		}
	}
	return err
}

const mostRedos = 100

// Commit publishes the change, unless there is none. Inserts that lose a race are done again on top of the winner.
func (x *Transaction) Commit(ctx context.Context, host Host) error {
	x.Resume(host)
	if err := x.keepStreamable(ctx, host); err != nil {
		return err
	}
	for n := 0; len(x.change.Entries)+len(x.change.Changelog)+len(x.change.AddedIndexes)+len(x.change.RemovedIndexes) > 0; n++ {
		err := x.publish(ctx, host.Env)
		if errors.Is(err, fs.ErrNotExist) {
			err = cmp.Or(x.checkFiles(host.Env), err)
		}
		if !errors.Is(err, ErrConflict) || !x.isBlind || n == mostRedos {
			return err
		}
		time.Sleep(rand.N(time.Duration(min(n+1, 20)) * 5 * time.Millisecond))
		latest, err := x.latest(ctx, host.Env)
		if err == nil {
			err = x.redo(ctx, host, latest)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (x *Transaction) publish(ctx context.Context, env *query.Env) error {
	if p := x.prelude; p != nil {
		next, err := p.files.Commit(ctx, func(latest *table.Table) (commit.Change, error) { return p.change, x.verify(ctx, env, latest) })
		if err != nil {
			return err
		}
		x.base, x.prelude = x.base.At(next), nil
		if x.original, err = contentsOf(ctx, env, x.base); err != nil {
			return err
		}
	}
	if err := x.keepAnalyzers(ctx, env); err != nil {
		return err
	}
	next, err := x.files.Commit(ctx, func(latest *table.Table) (commit.Change, error) {
		change := x.change
		err := cmp.Or(x.verify(ctx, env, latest), x.dropSpoilt(ctx, env, latest, &change))
		return change, err
	})
	if err == nil {
		x.base = x.base.At(next)
		x.removeUnused()
	} else if errors.Is(err, errStands) {
		return nil
	}
	return err
}

// removeUnused deletes the files that later statements, or steps of one, have replaced.
func (x *Transaction) removeUnused() {
	used := map[string]bool{}
	for _, e := range slices.Concat(x.change.Entries, x.change.Changelog) {
		used[e.File.Name] = true
	}
	for _, index := range x.change.AddedIndexes {
		used[index.Name] = true
	}
	for _, file := range x.created {
		if base, _ := fileio.CutQuery(file); !used[path.Base(base)] {
			_ = x.writer.Remove(file) // an orphan does no harm
		}
	}
}

func (x *Transaction) latest(ctx context.Context, env *query.Env) (*table.Table, error) {
	return table.OpenLatest(ctx, env, x.base.Source, x.base.Branch, x.base.GivenZone)
}
