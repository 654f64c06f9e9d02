package cache

import (
	"reflect"
	"time"
)

// ghost stands for a T that was not admitted.
type ghost[T any] struct{}

// haunt returns the ghost of a key, or makes one and returns nil.
func haunt[T any](c *Cache, key Key) *entry {
	k := typedKey{key, reflect.TypeFor[ghost[T]]()}
	e := c.use(k, c.quota)
	if e == nil {
		c.add(&entry{key: k, value: ghost[T]{}, size: int64(len(key.Path)) + entryOverhead}, c.quota)
	}
	return e
}

// SeenBefore is the admission rule for a T that is worth its room only if it is wanted again. It reports whether the key
// has been asked about before, and remembers that it has.
func SeenBefore[T any](c *Cache, key Key) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return haunt[T](c, key) != nil
}

// Admits is the rule for a T of which there may be far more than fit, such as pages. An earlier query must have asked
// about the key, and the bytes must be free or held by what has not been used since. So a scan that is repeated keeps a
// part of its table, where least-recently-used would replace each page just before it is wanted again.
func Admits[T any](c *Cache, key Key, bytes int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := haunt[T](c, key)
	return e != nil && e.usedBefore != never && bytes <= c.capacity/quotaShare && c.makeRoom(bytes, e.usedBefore)
}

// makeRoom leaves a third of the budget for the entries that do not ask.
func (s *store) makeRoom(bytes int64, idleSince time.Duration) bool {
	for s.used()+bytes > s.capacity/3*2 {
		if s.probationary.Len() == 0 || s.probationary.oldest().usedAt >= idleSince {
			return false
		}
		s.drop(s.probationary.oldest())
	}
	return true
}
