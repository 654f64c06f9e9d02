// Package cache keeps what was decoded from immutable files, within one byte budget per database.
//
// Key an entry by a file's path, never by a snapshot or schema id: those are reused after a rollback or a re-create.
// Cached values live on Go's heap, are shared by goroutines and must not change. They hold no open file, no Arrow
// buffer and no query's environment. The size given with a value counts against the host's memory limit, so it must
// cover all that the value keeps alive.
//
// An entry is protected or probationary. Probationary entries use the room that is free, and push protected ones out only
// to get an eighth of the budget. That is how a large scan leaves manifests and indexes in place: see Cache.WithQuota.
package cache

import (
	"context"
	"reflect"
	"sync/atomic"
)

// Key names an entry. Entries of different Go types never meet, so a key need only be unique for its type.
type Key struct {
	Path string
	Part int64 // such as a block's offset
}

// Cache evicts the least recently used entries, probationary ones first. Goroutines may share it.
type Cache struct {
	*store
	quota *Quota // nil if all that is used through this view is protected
}

// New returns a cache of so many bytes. With 0 it keeps nothing.
func New(capacity int64) *Cache { return &Cache{store: newStore(capacity)} }

// Quota counts the bytes of the entries that one query has used.
type Quota struct{ spent atomic.Int64 }

// WithQuota returns a view of the same entries that protects only the first that it uses, up to a sixteenth of the
// budget. That is all that a look-up needs, and little of what a large scan does.
func (c *Cache) WithQuota(r *Quota) *Cache {
	if c.quota != nil {
		return c
	}
	return &Cache{c.store, r}
}

// Probationary returns a view of the same entries that protects none. What it loads should fit in Room.
func (c *Cache) Probationary() *Cache {
	r := &Quota{}
	r.spent.Store(1 << 62)
	return &Cache{c.store, r}
}

// Peek returns the T under key if it is there.
func Peek[T any](c *Cache, key Key) (value T, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.use(typedKey{key, reflect.TypeFor[T]()}, c.quota); e != nil {
		return e.value.(T), true
	}
	return value, false
}

// Load returns the T under key, calling load for it and its size in bytes if it is missing. Callers that want the same
// key wait for one another. A failure is not kept or shared, since it may be the other caller's interruption.
func Load[T any](ctx context.Context, c *Cache, key Key, load func() (T, int64, error)) (value T, err error) {
	k := typedKey{key, reflect.TypeFor[T]()}
	for {
		found, busy := c.claim(k)
		if found != nil {
			return found.value.(T), nil
		}
		if busy == nil {
			break
		}
		select {
		case <-busy:
		case <-ctx.Done():
			return value, ctx.Err()
		}
	}
	var loaded *entry
	defer func() { c.finish(k, loaded) }()
	value, size, err := load()
	if err == nil {
		loaded = &entry{key: k, value: value, size: size + int64(len(key.Path)) + entryOverhead}
	}
	return value, err
}

// claim returns the entry, or else what to wait for, or else makes the caller its loader.
func (c *Cache) claim(k typedKey) (*entry, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.use(k, c.quota); e != nil {
		return e, nil
	}
	if busy, ok := c.loading[k]; ok {
		return nil, busy
	}
	c.loading[k] = make(chan struct{})
	return nil, nil
}

func (c *Cache) finish(k typedKey, loaded *entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	close(c.loading[k])
	delete(c.loading, k)
	if loaded != nil {
		c.add(loaded, c.quota)
	}
}
