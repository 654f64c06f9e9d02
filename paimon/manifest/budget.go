package manifest

import (
	"context"
	"sync"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/query"
)

// Budget bounds manifests that are held together, as maxDecodedSize does one: a list can name any number of files
// that are each within their limit, or the same one over and over. The zero Budget is unspent. Goroutines may share it.
type Budget struct {
	mu           sync.Mutex
	seen         map[string]bool
	stored, held int64
}

// Read is the function Read, within the budget.
func (b *Budget) Read(ctx context.Context, env *query.Env, root string, m *Meta) (File[Entry], error) {
	f, err := Read(ctx, env, root, m)
	if err != nil {
		return f, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.seen == nil {
		b.seen = map[string]bool{}
	}
	if !b.seen[m.Name] {
		b.seen[m.Name], b.stored = true, b.stored+m.Size
	}
	b.held += f.Bytes
	if limit := 4*leastDecodedLimit + decodedPerStored*b.stored; b.held > limit {
		return File[Entry]{}, fault.Unsupported("manifests of %d bytes, %s among them, decode to more than %d, the limit for such files",
			b.stored, layout.Manifest(root, m.Name), limit)
	}
	return f, nil
}
