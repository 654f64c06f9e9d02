package rowset

import "sync"

// A filter can leave a range for each row that it passes, and fresh memory for them costs more than to find them.
var pool = sync.Pool{New: func() any { return new(Set) }}

// Borrow returns an empty set to build on, which may have room.
func Borrow() *Set { return pool.Get().(*Set) }

// Return gives back a set that nothing refers to any more.
func Return(s *Set) {
	*s = (*s)[:0]
	pool.Put(s)
}
