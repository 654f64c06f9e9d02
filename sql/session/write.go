package session

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema/ddl"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/paimon/write"
	"duckdb-paimon-go/sql/functions"
)

// WriteRequest is an INSERT, DELETE, UPDATE, MERGE or COPY.
type WriteRequest struct {
	// Attachment has the table, unless Copy is set.
	Attachment *Attachment
	Table      TableName
	Copy       *CopyRequest
	Actions    []write.Action
	// Truncates says that all rows go, and none will be sent.
	Truncates bool
	// Merges says that the actions depend on which rows are there, even if all of them insert.
	Merges bool
	// IsLast says that the transaction ends with the statement.
	IsLast bool
}

// CopyRequest names a table by its path. The copy commits by itself, as one to any file does.
type CopyRequest struct {
	Path                           string
	Appends, Overwrites, Exclusive bool
	// Definition serves if there is no table yet.
	Definition ddl.Definition
}

// lend returns what a write needs of a statement's host.
func (s Statement) lend(ctx context.Context, host Host, shared *cache.Cache, keys *query.Keyring) write.Host {
	env, writer := s.env(ctx, host, shared, keys)
	env.Limiter = query.NewLimiter(s.Threads)
	env.Limiter.Acquire(context.Background(), 0)
	return write.Host{Env: env, Writer: writer, Room: s.Room(writer)}
}

// Write is a statement that takes rows. Goroutines may share it. The caller closes it.
type Write struct {
	*write.Statement
	ctx     context.Context
	stop    func()
	host    write.Host
	cleaner write.Host // which no interruption stops
	changes *changes
	request WriteRequest

	mu       sync.Mutex
	sinks    []*write.Sink
	finished chan struct{} // nil before Finish, and closed once rows or err is set
	isClosed bool
	rows     int64
	err      error
}

// Write starts a statement.
func (c *Connection) Write(host Host, s Statement, request WriteRequest) (*Write, error) {
	return within(c, host, s, func(ctx context.Context, env *query.Env, v view) (_ *Write, err error) {
		w := &Write{request: request}
		if request.Copy != nil {
			w.changes = newChanges(nil, request.Copy.Exclusive)
		} else if w.changes, err = c.changesTo(request.Attachment, env.Keys); err != nil {
			return nil, err
		}
		w.ctx, w.stop = host.watch()
		w.host, w.cleaner = s.lend(w.ctx, host, env.Cache, env.Keys), s.lend(context.Background(), host, env.Cache, env.Keys)
		overwrite := write.Nothing
		if v.changes = w.changes; request.Copy != nil {
			overwrite, err = w.openPath(ctx, c.database, v)
		} else {
			_, err = definer{resolver{request.Attachment, env, v}, w.changes, w.host}.open(ctx, request.Table)
		}
		if w.changes.active = w; err == nil {
			err = w.start(ctx, overwrite)
		}
		if err != nil {
			w.Close()
			return nil, err
		}
		return w, nil
	})
}

func (w *Write) start(ctx context.Context, overwrite write.Overwrite) (err error) {
	t, actions := w.changes.written, w.request.Actions
	if w.request.Merges {
		actions = append(slices.Clip(actions), write.Action{Verb: write.Match})
	}
	reads := w.request.Truncates || slices.ContainsFunc(actions, func(a write.Action) bool { return a.Verb != write.Insert })
	if reads && w.changes.seesOther {
		return fault.Unsupported("the options of %s make a scan read another snapshot or branch than the latest, so only INSERT can change it", t.Path())
	}
	for _, f := range t.view.Schema.Fields {
		if a := w.request.Attachment; a != nil && a.defaults.Micros && f.Type.Find((*types.Type).IsNanos) != nil {
			return fault.Unsupported("%s cannot be written under NANOSECONDS false, which hides digits of column %q", t.Path(), f.Name)
		}
	}
	if err := t.begin(ctx, w.host, w.changes.exclusive); err != nil {
		return err
	}
	if w.request.Truncates {
		actions, overwrite = nil, write.Everything
		if w.rows, err = write.Count(ctx, w.host.Env, t.view); err != nil {
			return err
		}
	}
	w.Statement, err = t.rows.Start(ctx, w.host, actions, overwrite)
	return err
}

func (w *written) begin(ctx context.Context, host write.Host, exclusive bool) (err error) {
	if w.rows == nil {
		w.rows, err = write.Begin(ctx, host, w.view, exclusive)
		return err
	}
	w.rows.Resume(host)
	return w.refresh(ctx)
}

// refresh shows the transaction its own rows.
func (w *written) refresh(ctx context.Context) error {
	view, err := w.rows.View(ctx)
	if w.viewErr = err; err == nil {
		w.show(view)
	}
	return err
}

func (w *written) truncate(ctx context.Context, host write.Host, exclusive bool) error {
	if err := w.begin(ctx, host, exclusive); err != nil {
		return err
	}
	s, err := w.rows.Start(ctx, host, nil, write.Everything)
	if err != nil {
		return err
	}
	defer s.Close()
	if _, err := s.Finish(ctx); err != nil {
		return err
	}
	return w.refresh(ctx)
}

// openPath finds or makes the table of a COPY.
func (w *Write) openPath(ctx context.Context, d *Database, v view) (write.Overwrite, error) {
	r, env := w.request.Copy, w.host.Env
	dir := catalog.At(r.Path)
	var source catalog.Table = dir
	if served, err := d.owner(ctx, env, v, dir); err != nil {
		return 0, err
	} else if served != nil && served.ReadOnly {
		return 0, fault.Invalid("%s belongs to a REST catalog that is attached in read-only mode", dir.Path())
	} else if served != nil {
		source = served.Table
	}
	head, err := source.Head(ctx, env, layout.Main)
	switch {
	case err != nil:
		return 0, err
	case head == nil:
		s, err := ddl.Create(r.Definition)
		var draft catalog.Draft
		if err == nil {
			draft, err = dir.Create(ctx, env, w.changes.rights(w.host), s, false)
		}
		if err != nil {
			return 0, err
		}
		return write.Nothing, w.changes.adopt(ctx, w.host, dir.Path(), draft, nil)
	case !r.Appends && !r.Overwrites:
		return 0, fault.Invalid("%s is a table already; give APPEND to add to it, or OVERWRITE to replace its rows", dir.Path())
	}
	t, err := table.OpenLatest(ctx, env, source, layout.Main, nil)
	if err != nil {
		return 0, err
	}
	w.changes.written = &written{Table: source, name: dir.Path(), opened: t, view: t}
	if err := checkAgrees(r.Definition, t); err != nil || r.Appends {
		return write.Nothing, err
	} else if len(t.Schema.PartitionKeys) > 0 && t.Schema.Config.DynamicPartitionOverwrite {
		return write.WrittenPartitions, nil
	}
	return write.Everything, nil
}

// checkAgrees refuses keys and options that an existing table does not have.
func checkAgrees(d ddl.Definition, t *table.Table) error {
	isNamed := func(name string, f types.Field) bool { return strings.EqualFold(name, f.Name) }
	if d.PartitionKeys != nil && !slices.EqualFunc(d.PartitionKeys, t.Schema.PartitionKeys, isNamed) ||
		d.PrimaryKeys != nil && !slices.EqualFunc(d.PrimaryKeys, t.Schema.PrimaryKeys, isNamed) {
		return fault.Invalid("%s has other keys than PARTITION_BY or PRIMARY_KEY names; leave those out", t.Path)
	}
	for key, value := range d.Options {
		if t.Schema.Config.Options[key] != value {
			return fault.Invalid("%s does not have the option '%s' = '%s'; OPTIONS are for a new table", t.Path, key, value)
		}
	}
	return nil
}

// Columns returns the table's.
func (w *Write) Columns() []functions.Column {
	var columns []functions.Column
	for _, f := range w.changes.written.view.Schema.Fields {
		columns = append(columns, functions.Column{Field: f})
	}
	return columns
}

// Sink takes the rows of one of the request's actions from one thread at a time.
type Sink struct {
	write  *Write
	sink   *write.Sink
	Fields []types.Field
}

// Sink returns a new one, which lasts until the Write is closed.
func (w *Write) Sink(action int) *Sink {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sinks = append(w.sinks, w.NewSink(action))
	return &Sink{w, w.sinks[len(w.sinks)-1], w.Input(action)}
}

// Add borrows a batch. Of the rows for one key, that of the highest order wins.
func (s *Sink) Add(b column.Batch, order uint64) error { return s.sink.Add(s.write.ctx, b, order) }

// Flush follows the last batch.
func (s *Sink) Flush() error { return s.sink.Flush() }

// Finish goes on in the background once all sinks are flushed. It returns ErrBusy until it is done, and then the rows changed.
func (w *Write) Finish() (int64, error) {
	if w.finished == nil {
		w.finished = make(chan struct{})
		go func() {
			defer close(w.finished)
			defer fault.Recover(&w.err)
			w.err = w.finish()
		}()
	}
	select {
	case <-w.finished:
		if w.err == nil {
			w.Close()
		}
		return w.rows, w.err
	case <-time.After(interruptPoll):
		return 0, ErrBusy
	}
}

func (w *Write) finish() error {
	rows, err := w.Statement.Finish(w.ctx)
	switch w.rows += rows; {
	case err != nil:
		return err
	case w.request.Copy != nil:
		return w.changes.commit(w.ctx, w.host)
	case !w.request.IsLast:
		return w.changes.written.refresh(w.ctx)
	}
	return nil
}

// Close ends the statement, when no sink is in use. It may be repeated.
func (w *Write) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.isClosed {
		return
	}
	if w.stop(); w.finished != nil {
		<-w.finished
	}
	for _, s := range w.sinks {
		s.Free()
	}
	if w.Statement != nil {
		w.Statement.Close()
		w.changes.hasFailed = w.changes.hasFailed || w.finished == nil || w.err != nil
	}
	if w.changes.active, w.isClosed = nil, true; w.request.Copy != nil {
		w.changes.close(context.Background(), w.cleaner)
	}
	w.host.Env.Close()
	w.cleaner.Env.Close()
}
