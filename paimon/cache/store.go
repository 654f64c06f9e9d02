package cache

import (
	"container/list"
	"iter"
	"reflect"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// entryOverhead is what the cache itself spends on an entry.
	entryOverhead = 256
	// An entry that is not used for so long loses its protection, or the past would keep today's scans out for good.
	protectedFor = 10 * time.Minute
	// The shares of the budget that a quota protects, and that probationary entries can always have.
	quotaShare, probationaryShare = 16, 8

	never time.Duration = -1
)

type typedKey struct {
	Key
	kind reflect.Type
}

type entry struct {
	key   typedKey
	value any
	size  int64

	queue *queue
	place *list.Element
	// usedAt is the store's age at the last query that used it, and usedBefore that at the one before.
	usedAt, usedBefore time.Duration
	paidBy             *Quota // the last that was charged for it
}

// queue is entries in the order of their last use, newest first.
type queue struct {
	list.List
	bytes int64
}

func (q *queue) push(e *entry) {
	e.queue, e.place = q, q.PushFront(e)
	q.bytes += e.size
}

func (q *queue) remove(e *entry) {
	q.Remove(e.place)
	q.bytes -= e.size
}

func (q *queue) oldest() *entry { return q.Back().Value.(*entry) }

// store is what the views of a cache share.
type store struct {
	held     atomic.Int64 // bytes, with those of the children
	parent   *store       // of a child
	children sync.Map     // keys are the children that are not empty

	mu                      sync.Mutex
	capacity                int64
	entries                 map[typedKey]*entry
	protected, probationary queue
	loading                 map[typedKey]chan struct{}
	born                    time.Time
	age                     time.Duration // at the last Resize
}

func newStore(capacity int64) *store {
	return &store{capacity: capacity, entries: map[typedKey]*entry{}, loading: map[typedKey]chan struct{}{}, born: time.Now()}
}

// Child returns an empty cache with a budget of its own, whose entries count in c.Used and go with c.Evict.
// Resize it to 0 when it is done with.
func (c *Cache) Child(capacity int64) *Cache {
	child := New(capacity)
	child.parent = c.store
	return child
}

// Resize sets the budget. It is also when entries age, so call it before each query.
func (s *store) Resize(capacity int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.capacity, s.age = capacity, max(time.Since(s.born), s.age+1)
	for s.protected.Len() > 0 && s.age-s.protected.oldest().usedAt > protectedFor {
		e := s.protected.oldest()
		s.protected.remove(e)
		s.probationary.push(e)
		s.probationary.MoveToBack(e.place)
	}
	s.evictTo(capacity)
}

// Capacity returns the budget.
func (s *store) Capacity() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.capacity
}

// Room returns how many bytes of probationary entries fit.
func (s *store) Room() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.room()
}

func (s *store) room() int64 { return max(s.capacity-s.protected.bytes, s.capacity/probationaryShare) }

// Used returns the bytes in use.
func (s *store) Used() int64 { return s.held.Load() }

// All yields each value with the bytes that it counts as, for checking them against the heap. It locks the cache.
func (s *store) All() iter.Seq2[any, int64] {
	return func(yield func(any, int64) bool) {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, e := range s.entries {
			if !yield(e.value, e.size) {
				return
			}
		}
	}
}

// Evict evicts so many bytes, or all that there are.
func (s *store) Evict(bytes int64) {
	s.mu.Lock()
	before := s.used()
	s.evictTo(max(before-bytes, 0))
	bytes -= before - s.used()
	s.mu.Unlock()
	for key := range s.children.Range {
		if child := key.(*store); bytes > 0 {
			before := child.Used()
			child.Evict(bytes)
			bytes -= before
		}
	}
}

func (s *store) used() int64 { return s.protected.bytes + s.probationary.bytes }

// use returns an entry, or nil, and notes that it was wanted.
func (s *store) use(k typedKey, r *Quota) *entry {
	e := s.entries[k]
	if e == nil {
		return nil
	}
	if e.usedAt != s.age {
		e.usedAt, e.usedBefore = s.age, e.usedAt
	}
	if s.protects(e, r) && e.queue != &s.protected {
		e.queue.remove(e)
		s.protected.push(e)
	} else {
		e.queue.MoveToFront(e.place)
	}
	return e
}

// protects charges r for an entry, and reports whether it could pay. Hits cost as much as loads, or each repetition of
// a scan would protect more of it.
func (s *store) protects(e *entry, r *Quota) bool {
	if r == nil {
		return true
	}
	if e.paidBy == r {
		return false
	}
	e.paidBy = r
	return r.spent.Add(e.size) <= s.capacity/quotaShare
}

func (s *store) add(e *entry, r *Quota) {
	into, room := &s.protected, s.capacity
	if !s.protects(e, r) {
		into, room = &s.probationary, s.room()
	}
	if e.size > room {
		return
	}
	e.usedAt, e.usedBefore, s.entries[e.key] = s.age, never, e
	into.push(e)
	s.count(e.size)
	for s.used() > s.capacity {
		// The new entry stays, even if it needs some of the probationary ones' share.
		if s.probationary.bytes > s.capacity/probationaryShare || s.protected.Len() == 0 || s.protected.oldest() == e {
			s.drop(s.probationary.oldest())
		} else {
			s.drop(s.protected.oldest())
		}
	}
}

func (s *store) evictTo(bytes int64) {
	for _, q := range [...]*queue{&s.probationary, &s.protected} {
		for s.used() > bytes && q.Len() > 0 {
			s.drop(q.oldest())
		}
	}
}

func (s *store) drop(e *entry) {
	e.queue.remove(e)
	if delete(s.entries, e.key); len(s.entries) == 0 {
		s.entries = map[typedKey]*entry{} // a map never shrinks
	}
	s.count(-e.size)
}

func (s *store) count(bytes int64) {
	held := s.held.Add(bytes)
	if s.parent == nil {
		return
	}
	s.parent.held.Add(bytes)
	switch held {
	case 0:
		s.parent.children.Delete(s)
	case bytes:
		s.parent.children.Store(s, nil)
	}
}
