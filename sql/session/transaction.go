package session

import (
	"context"
	"sync"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/query"
)

// transaction is what one of the host's transactions has seen of tables and catalogs. Goroutines may share it.
//
// An attached table stands still for the whole transaction, and one that is named by its path for a statement.
type transaction struct {
	id          int64
	accessRules string // under which it was filled

	heads    pins[branchID, *catalog.Head]
	listings pins[listingID, catalog.Listing]
}

// statementPins is the names that one statement has looked up, and the heads that it has read by whatever name.
type statementPins struct {
	number  int64
	entries pins[entryID, entry]
	heads   pins[branchID, *catalog.Head]
	keys    query.Keyring
	ids     sync.Map // by catalog.Directory
}

// idOf spares resolving a directory's links for each question about it.
func (s *statementPins) idOf(t catalog.Table) string {
	dir, isDirectory := t.(catalog.Directory)
	if !isDirectory {
		return t.ID()
	}
	id, ok := s.ids.Load(dir)
	if !ok {
		id, _ = s.ids.LoadOrStore(dir, dir.ID())
	}
	return id.(string)
}

type branchID struct{ table, branch string }

// pins holds the first good answer to each question.
type pins[K comparable, V any] struct {
	answers sync.Map
	turns   sync.Map // of a channel that holds a value while nobody is asking
}

// get asks unless the answer is pinned, and pins one that isFinal. Goroutines with one question take turns.
func (p *pins[K, V]) get(ctx context.Context, key K, ask func() (V, error), isFinal func(V) bool) (answer V, err error) {
	if known, ok := p.answers.Load(key); ok {
		return known.(V), nil
	}
	turn, isTaken := p.turns.LoadOrStore(key, make(chan struct{}, 1))
	if isTaken {
		if _, err := query.Await(ctx, turn.(chan struct{})); err != nil {
			return answer, err
		}
	}
	defer func() { turn.(chan struct{}) <- struct{}{} }()
	if known, ok := p.answers.Load(key); ok {
		return known.(V), nil
	}
	if answer, err = ask(); err == nil && isFinal(answer) {
		p.answers.Store(key, answer)
	}
	return answer, err
}

// pinnedTable is a table whose heads come from pins.
type pinnedTable struct {
	catalog.Table
	statement *statementPins
	heads     *pins[branchID, *catalog.Head]
	// outlasts says that the pins outlast a statement.
	outlasts bool
}

func (t pinnedTable) ID() string { return t.statement.idOf(t.Table) }

func (t pinnedTable) Head(ctx context.Context, env *query.Env, branch string) (*catalog.Head, error) {
	head, err := t.heads.get(ctx, branchID{t.ID(), branch}, func() (*catalog.Head, error) { return t.Table.Head(ctx, env, branch) }, isWhole)
	if head != nil && head.IsServed && t.outlasts {
		// The rows stand still, but the leave to read them is asked for by each statement.
		if now, err := t.Table.Head(ctx, env, branch); now == nil {
			return nil, err
		}
	}
	return head, err
}

// isWhole reports whether a head is worth keeping. A failure may pass, so the next caller tries again.
func isWhole(h *catalog.Head) bool { return h != nil && h.SnapshotErr == nil && h.SchemaErr == nil }

// view is the pins in force for one call into the session.
type view struct {
	*transaction
	statement *statementPins
	changes   *changes // or nil
}

func (v view) pinForStatement(t catalog.Table) catalog.Table {
	return pinnedTable{Table: t, statement: v.statement, heads: &v.statement.heads}
}

func (v view) pinForTransaction(t catalog.Table) catalog.Table {
	return pinnedTable{Table: v.pinForStatement(t), statement: v.statement, heads: &v.heads, outlasts: true}
}

// viewOf forgets the pins of earlier transactions and statements, and those that were read under other access rules.
func (c *Connection) viewOf(s Statement) view {
	c.mu.Lock()
	defer c.mu.Unlock()
	if t := c.view.transaction; t == nil || t.id != s.Transaction || t.accessRules != s.AccessRules {
		c.view = view{transaction: &transaction{id: s.Transaction, accessRules: s.AccessRules}}
	}
	if c.view.statement == nil || c.view.statement.number != s.Number {
		c.view.statement = &statementPins{number: s.Number}
	}
	c.view.changes = c.changes
	return c.view
}
