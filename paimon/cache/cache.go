// Package cache keeps what was decoded from immutable files, within one byte budget per database.
//
// Key an entry by a file's path, never by a snapshot or schema id: those are reused after a rollback or a re-create.
// Cached values live on Go's heap, are shared by goroutines and must not change. They hold no open file, no Arrow
// buffer and no query's environment.
package cache

import (
	"container/list"
	"context"
	"reflect"
	"sync"
)

// entryOverhead is what the cache itself spends on an entry.
const entryOverhead = 256

// Key names an entry. Entries of different Go types never meet, so a key need only be unique for its type.
type Key struct {
	Path string
	Part int64 // such as a block's offset
}

type typedKey struct {
	Key
	kind reflect.Type
}

type entry struct {
	key   typedKey
	value any
	size  int64
}

// Cache evicts the least recently used entries. Goroutines may share it.
type Cache struct {
	mu       sync.Mutex
	capacity int64
	used     int64
	entries  map[typedKey]*list.Element
	recency  list.List // of *entry, newest first
	loading  map[typedKey]chan struct{}
}

// New returns a cache of so many bytes. With 0 it keeps nothing.
func New(capacity int64) *Cache {
	return &Cache{capacity: capacity, entries: map[typedKey]*list.Element{}, loading: map[typedKey]chan struct{}{}}
}

// Resize changes the budget.
func (c *Cache) Resize(capacity int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.capacity = capacity
	c.evict()
}

// Capacity returns the budget.
func (c *Cache) Capacity() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.capacity
}

// Used returns the bytes in use.
func (c *Cache) Used() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.used
}

// Peek returns the T under key if it is there.
func Peek[T any](c *Cache, key Key) (value T, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e, ok := c.entries[typedKey{key, reflect.TypeFor[T]()}]; ok {
		c.recency.MoveToFront(e)
		return e.Value.(*entry).value.(T), true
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
		loaded = &entry{k, value, size + int64(len(key.Path)) + entryOverhead}
	}
	return value, err
}

// claim returns the entry, or else what to wait for, or else makes the caller its loader.
func (c *Cache) claim(k typedKey) (*entry, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e, ok := c.entries[k]; ok {
		c.recency.MoveToFront(e)
		return e.Value.(*entry), nil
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
	if loaded != nil && loaded.size <= c.capacity {
		c.entries[k] = c.recency.PushFront(loaded)
		c.used += loaded.size
		c.evict()
	}
}

func (c *Cache) evict() {
	for c.used > c.capacity {
		oldest := c.recency.Remove(c.recency.Back()).(*entry)
		delete(c.entries, oldest.key)
		c.used -= oldest.size
	}
}
