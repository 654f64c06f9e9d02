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

// statementPins is the heads that one statement has read, by whatever name.
type statementPins struct {
	number int64
	heads  pins[branchID, *catalog.Head]
}

type branchID struct{ table, branch string }

// pins holds the first good answer to each question.
type pins[K comparable, V any] struct{ answers sync.Map }

// get asks unless the answer is pinned, and pins one that isFinal.
func (p *pins[K, V]) get(key K, ask func() (V, error), isFinal func(V) bool) (V, error) {
	known, ok := p.answers.Load(key)
	if !ok {
		answer, err := ask()
		if err != nil || !isFinal(answer) {
			return answer, err
		}
		known, _ = p.answers.LoadOrStore(key, answer)
	}
	return known.(V), nil
}

// pinnedTable is a table whose heads come from pins.
type pinnedTable struct {
	catalog.Table
	heads *pins[branchID, *catalog.Head]
}

func (t pinnedTable) Head(ctx context.Context, env *query.Env, branch string) (*catalog.Head, error) {
	return t.heads.get(branchID{t.ID(), branch},
		func() (*catalog.Head, error) { return t.Table.Head(ctx, env, branch) },
		// A failure may pass, so the next caller tries again.
		func(h *catalog.Head) bool { return h != nil && h.SnapshotErr == nil && h.SchemaErr == nil })
}

// view is the pins in force for one call into the session.
type view struct {
	*transaction
	statement *statementPins
}

func (v view) pinForStatement(t catalog.Table) catalog.Table {
	return pinnedTable{t, &v.statement.heads}
}

func (v view) pinForTransaction(t catalog.Table) catalog.Table {
	return pinnedTable{v.pinForStatement(t), &v.heads}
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
	return c.view
}
