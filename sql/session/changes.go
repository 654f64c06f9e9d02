package session

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/commit"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema/ddl"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/write"
)

// changes is what a transaction has yet to commit to one catalog. Only one statement at a time changes it.
type changes struct {
	attachment *Attachment // nil for COPY
	exclusive  bool
	keys       *query.Keyring

	// The one table whose rows or schema change, or nil.
	written *written
	// steps install, rename and drop, in order, once that table is committed. undo runs if they do not.
	steps, undo []step
	// names has the tables that the transaction has made or renamed, and nil for those that are gone.
	names     map[TableName]catalog.Table
	databases map[string]bool // whether they exist
	// drops has the place in steps at which a name was freed.
	drops map[TableName]int

	// seesOther says that options make a scan of the written table show another snapshot or branch than the latest.
	seesOther bool
	active    *Write
	hasFailed bool
}

type step func(ctx context.Context, env *query.Env, r catalog.Rights) error

// written is a table as its transaction sees it.
type written struct {
	catalog.Table
	name string // for messages
	// replaces says that a service will replace a table by the draft before the rows are committed.
	replaces bool
	id       string // differs after each statement, so that no pin outlasts one
	// opened is the table as the transaction found it, and view as it has it.
	opened, view *table.Table
	draft        catalog.Draft // or nil
	// Changes of the schema, to come before the rows and after them.
	before, after []ddl.Change
	rows          *write.Transaction // or nil
	viewErr       error
}

func (w *written) ID() string { return w.id }

func (w *written) Head(ctx context.Context, env *query.Env, branch string) (*catalog.Head, error) {
	head, err := w.Table.Head(ctx, env, branch) // a service may have withdrawn its leave
	if head == nil || branch != w.view.Branch {
		return head, err
	}
	return w.view.Head(), w.viewErr
}

func (w *written) show(view *table.Table) { w.view, w.id = view, uuid.NewString() }

func newChanges(a *Attachment, exclusive bool) *changes {
	return &changes{
		attachment: a, exclusive: exclusive, keys: &query.Keyring{},
		names: map[TableName]catalog.Table{}, databases: map[string]bool{}, drops: map[TableName]int{},
	}
}

// changesTo returns the transaction's, for a statement that is about to add to them.
func (c *Connection) changesTo(a *Attachment, keys *query.Keyring) (*changes, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case a.defaults.ReadOnly:
		return nil, fault.Invalid("the catalog is attached in read-only mode")
	case c.changes == nil:
		c.changes = newChanges(a, a.defaults.Exclusive)
	case c.changes.attachment != a:
		return nil, fault.Unsupported("a transaction can change only one catalog")
	case c.changes.active != nil:
		return nil, fault.Unsupported("a statement can write to a Paimon table only once")
	}
	c.changes.keys, c.view.changes = keys, c.changes
	return c.changes, nil
}

// in returns the changes if they are to this catalog.
func (ch *changes) in(a *Attachment) *changes {
	if ch == nil || ch.attachment != a {
		return &changes{}
	}
	return ch
}

// over returns a listing of a database's tables, or of the databases, as the changes leave it.
func (ch *changes) over(database string, l catalog.Listing) catalog.Listing {
	exists := map[string]bool{}
	if database == "" {
		exists = ch.databases
	}
	for name, t := range ch.names {
		if name.Database == database {
			exists[name.Name] = t != nil
		}
	}
	if len(exists) == 0 {
		return l
	}
	l.Names = slices.DeleteFunc(slices.Clone(l.Names), func(name string) bool { _, isChanged := exists[name]; return isChanged })
	for name, isThere := range exists {
		if isThere {
			l.Names = append(l.Names, name)
		}
	}
	slices.Sort(l.Names)
	return l
}

func secondTable(first *written, second string) error {
	return fault.Unsupported("%s would be a second table in this transaction, which has changed %s. Paimon commits one table at a time, "+
		"so each needs a transaction of its own", second, first.name)
}

// End commits or rolls back what the connection's transaction has changed. After a failure nothing is left pending.
func (c *Connection) End(host Host, s Statement, commits bool) error {
	c.mu.Lock()
	ch := c.changes
	c.changes, c.view.changes = nil, nil
	c.mu.Unlock()
	if ch == nil {
		return nil
	}
	if ch.active != nil {
		ch.active.Close()
	}
	_, err := within(c, host, s, func(ctx context.Context, env *query.Env, _ view) (struct{}, error) {
		lent, cleaner := s.lend(ctx, host, env.Cache, ch.keys), s.lend(context.WithoutCancel(ctx), host, env.Cache, ch.keys)
		defer lent.Env.Close()
		defer cleaner.Env.Close()
		var err error
		if commits {
			err = ch.commit(ctx, lent)
		}
		ch.close(context.WithoutCancel(ctx), cleaner)
		return struct{}{}, err
	})
	return err
}

func (ch *changes) rights(host write.Host) catalog.Rights {
	return catalog.Rights{Writer: host.Writer, Exclusive: ch.exclusive}
}

func (ch *changes) commit(ctx context.Context, host write.Host) error {
	if ch.hasFailed {
		return fault.Invalid("nothing was committed, since one of the transaction's statements has failed")
	}
	if ch.written != nil {
		if err := ch.written.commit(ctx, host, ch.exclusive); err != nil {
			return err
		}
	}
	for i, run := range ch.steps {
		if run == nil {
			continue
		}
		if err := run(ctx, host.Env, ch.rights(host)); err != nil && i > 0 {
			return fmt.Errorf("%w. What the transaction did before that stands", err)
		} else if err != nil {
			return err
		}
		ctx = context.WithoutCancel(ctx) // half of a swap is worse than either
	}
	ch.undo = nil
	return nil
}

func (w *written) commit(ctx context.Context, host write.Host, exclusive bool) error {
	hasTwoSteps := w.rows != nil && (w.replaces || w.draft == nil && len(w.before) > 0)
	if hasTwoSteps {
		if err := w.rows.Check(ctx, host); err != nil {
			return err
		}
	}
	if w.draft != nil {
		if err := w.draft.Prepare(ctx, host.Env); err != nil {
			return err
		}
	}
	alter := func(changes []ddl.Change, mustFollow bool) error {
		if len(changes) == 0 {
			return nil
		}
		return commit.Begin(host.Env, host.Writer, w.opened, exclusive).Alter(ctx, func(latest *table.Table) ([]ddl.Change, error) {
			if mustFollow && latest.Schema.ID != w.opened.Schema.ID {
				return nil, fault.Invalid("nothing was committed to %s, since another writer has changed its schema meanwhile", w.Path())
			}
			return changes, nil
		})
	}
	if err := alter(w.before, w.rows != nil); err != nil {
		return err
	}
	if w.rows != nil {
		if err := w.rows.Commit(ctx, host); err != nil && w.replaces {
			return fmt.Errorf("%s was replaced by an empty table, whose earlier snapshots have the old rows. Of the new rows, %w", w.name, err)
		} else if err != nil && hasTwoSteps {
			return fmt.Errorf("the new schema of %s stands. Of the rows, %w", w.name, err)
		} else if err != nil {
			return err
		}
	}
	return alter(w.after, false)
}

// close deletes what is not committed.
func (ch *changes) close(ctx context.Context, host write.Host) {
	if w := ch.written; w != nil && w.rows != nil {
		w.rows.Resume(host)
		w.rows.Close()
	}
	for _, run := range slices.Backward(ch.undo) {
		_ = run(ctx, host.Env, ch.rights(host)) // what is left is empty or hidden
	}
}
