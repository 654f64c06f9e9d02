package query

import (
	"context"
	"strings"
	"sync"

	"duckdb-paimon-go/paimon/network"
)

// Vendor hands out the keys to one directory.
type Vendor interface {
	// Lease returns keys that are not yet due for renewal.
	Lease(ctx context.Context, env *Env) (network.Lease, error)
	// Forget drops keys that may have been withdrawn.
	Forget()
}

// Keyring is the directories that have vendors. Goroutines may share it.
type Keyring struct{ vendors sync.Map }

// Add records who has the keys to a directory.
func (k *Keyring) Add(dir string, v Vendor) { k.vendors.Store(dir+"/", v) }

// Find returns the vendor for a path, or nil, and the prefix of all paths that it serves.
func (k *Keyring) Find(path string) (scope string, v Vendor) {
	for prefix, vendor := range k.vendors.Range {
		if prefix := prefix.(string); len(prefix) > len(scope) && strings.HasPrefix(path, prefix) {
			scope, v = prefix, vendor.(Vendor)
		}
	}
	return scope, v
}
