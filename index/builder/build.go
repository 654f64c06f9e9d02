// Package builder creates and drops a table's indexes, in Paimon's own format.
//
// A build plans jobs, one for each row range or level that lacks a usable index. Each job reads its keys, sorts them and
// writes files, or hands its rows to a VectorWriter or to package ftwrite. All jobs are then committed as one snapshot, after
// a check that the data files which they read are still those of their rows; if not, the build starts again.
package builder

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/commit"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema/ddl"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// mostBuilds is how often a build starts before it gives way to a writer that keeps changing its rows.
const mostBuilds = 3

// errChanged says that what a build read or replaces is no longer in the table.
var errChanged = errors.New("another writer changed the rows or the index while it was being built")

// Request names an index.
type Request struct {
	Table  catalog.Table
	Branch string
	Zone   *time.Location
	Type   string
	// Columns are spelled as in the schema.
	Columns []string
	// Options override the table's.
	Options config.Options
	// Exclusive vouches that nobody else is committing.
	Exclusive bool
	// Private keeps the index in the user's own directory, and commits nothing.
	Private bool
	// Tidy also merges small files, and deletes private ones whose data files have left the table.
	Tidy bool
	// Vectors is nil if no vector index is to be built.
	Vectors NewVectorWriter
}

// NewVectorWriter returns the writer of a vector index over a column of the table as it is then.
type NewVectorWriter func(ctx context.Context, env *query.Env, t *table.Table, column types.Field, options config.Options) (VectorWriter, error)

// Host is what a build may use besides its environment.
type Host struct {
	Writer fileio.Writer
	// Memory and Disk bound the bytes of a sort. TempDirectory is empty if it must not spill.
	Memory, Disk  int64
	TempDirectory string
	// Progress, unless nil, takes the share of the work that is done. Goroutines call it at the same time.
	Progress func(share float64)
}

// Result is the files that were added or dropped, and the rows that they index.
type Result struct {
	// Snapshot is the new one, or the latest if there was nothing to do, or 0 if the table has none.
	Snapshot    int64
	Files, Rows int64
}

// Open returns the table as it is now, unless we cannot commit to it.
func (r Request) Open(ctx context.Context, env *query.Env) (*table.Table, error) {
	t, err := table.OpenLatest(ctx, env, r.Table, r.Branch, r.Zone)
	if err != nil || r.Private {
		return t, err
	}
	return t, commit.Check(ctx, env, t, r.Exclusive)
}

// Check refuses an index that the table cannot have.
func (r Request) Check(ctx context.Context, env *query.Env, t *table.Table) error {
	_, err := define(ctx, env, t, r)
	return err
}

// Create indexes the rows that the index does not cover, or covers with keys that are out of date.
func Create(ctx context.Context, env *query.Env, host Host, r Request) (Result, error) {
	if r.Private {
		return createPrivate(ctx, env, host, r)
	}
	return retry(r, func() (Result, error) { return create(ctx, env, host, r) })
}

func retry(r Request, try func() (Result, error)) (result Result, err error) {
	for range mostBuilds {
		if result, err = try(); !errors.Is(err, errChanged) {
			return result, err
		}
	}
	return result, fault.Mark(fault.ErrIO, fmt.Errorf("nothing was committed to %s: %w, %d times in a row", r.Table.Path(), err, mostBuilds))
}

func unchanged(t *table.Table) Result {
	if t.Snapshot == nil {
		return Result{}
	}
	return Result{Snapshot: t.Snapshot.ID}
}

func create(ctx context.Context, env *query.Env, host Host, r Request) (Result, error) {
	t, err := r.Open(ctx, env)
	if err != nil {
		return Result{}, err
	}
	d, err := define(ctx, env, t, r)
	if err != nil {
		return Result{}, err
	}
	w, err := planWork(ctx, env, t, d, r.Tidy)
	// Even a table without rows is to remember its analyzer.
	isIdle := func() bool {
		return len(w.jobs) == 0 && len(w.found) == 0 && (d.text == nil || len(r.Options.FullText()) == 0)
	}
	if err != nil || isIdle() {
		return unchanged(t), err
	}
	x := commit.Begin(env, host.Writer, t, r.Exclusive)
	defer x.Close()
	b := builder{definition: d, transaction: x, progress: newProgress(host.Progress, w.rows())}
	err = b.runJobs(ctx, env, host, w.jobs)
	// A range without vectors has no file.
	w.jobs = slices.DeleteFunc(w.jobs, func(j *job) bool { return len(j.files) == 0 })
	if err != nil || isIdle() {
		return unchanged(t), err
	}
	err = x.Alter(ctx, func(latest *table.Table) ([]ddl.Change, error) { return d.tableOptions(ctx, env, latest) })
	if err != nil || len(w.jobs) == 0 && len(w.replaced) == 0 {
		return unchanged(t), err
	}
	var result Result
	next, err := x.Commit(ctx, func(latest *table.Table) (commit.Change, error) {
		if latest.Snapshot == nil {
			return commit.Change{}, fault.Invalid("%s no longer has a snapshot", latest.Path)
		}
		change := w.change(latest)
		result = Result{Files: int64(len(change.AddedIndexes))}
		for _, f := range change.AddedIndexes {
			result.Rows += f.Rows
		}
		return change, w.verify(ctx, env, latest)
	})
	if err == nil {
		result.Snapshot = next.ID
	}
	return result, err
}

// tableOptions returns what Java and PyPaimon need to use the index. Without a search mode they would leave out the rows
// that are appended after a build; one that the table's owner has chosen stays. A primary-key table needs nothing.
func (d *definition) tableOptions(ctx context.Context, env *query.Env, t *table.Table) (changes []ddl.Change, err error) {
	if t.HasPrimaryKey() {
		return nil, nil
	}
	option, mode := "scalar-index.search-mode", t.Schema.Config.ScalarSearchMode
	var options config.Options
	if d.text != nil {
		option, mode, options = "full-text-index.search-mode", t.Schema.Config.TextSearchMode, d.textOptions(t)
	} else if d.vectors != nil {
		option, mode = "vector-index.search-mode", t.Schema.Config.VectorSearchMode
		if options, err = d.vectorOptions(ctx, env, t); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		changes = append(changes, ddl.Change{Action: ddl.SetOption, Key: name, Text: options[name]})
	}
	if mode == "" && t.Schema.Config.SearchMode == "" {
		changes = append(changes, ddl.Change{Action: ddl.SetOption, Key: option, Text: "full"})
	}
	return changes, nil
}

func (b *builder) runJobs(ctx context.Context, env *query.Env, host Host, jobs []*job) error {
	switch {
	case b.vectors != nil:
		return b.runVectors(ctx, env, host.room("vectors"), jobs)
	case b.text != nil:
		return b.runAll(ctx, env, host.room("words"), jobs)
	}
	return b.runAll(ctx, env, host.room("keys"), jobs)
}

// create starts the next file of a job.
func (b *builder) create(j *job, path string) (fileio.Output, error) {
	if j.segment != nil {
		return j.segment.Create(len(j.files))
	}
	return b.transaction.Create(path)
}

func (h Host) room(what string) fileio.Room {
	return fileio.Room{Memory: h.Memory, Disk: h.Disk, Scratch: func() (*os.File, error) {
		dir := fileio.Normalize(h.TempDirectory)
		if dir == "" || !fileio.IsLocal(dir) {
			return nil, fault.Mark(fault.ErrMemory,
				fmt.Errorf("the %s do not fit in memory; raise memory_limit, or set temp_directory to a local directory", what))
		}
		return fileio.Scratch(h.Writer, dir)
	}}
}
