package cache

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
)

func put(t *testing.T, c *Cache, part, size int64) {
	t.Helper()
	if _, err := Load(t.Context(), c, Key{Part: part}, func() (int64, int64, error) { return part, size, nil }); err != nil {
		t.Fatal(err)
	}
}

func has(c *Cache, part int64) bool {
	_, found := Peek[int64](c, Key{Part: part})
	return found
}

func TestLeastRecentlyUsedGoesFirst(t *testing.T) {
	c := New(25_000)
	put(t, c, 1, 10_000)
	put(t, c, 2, 10_000)
	put(t, c, 1, 10_000)
	put(t, c, 3, 10_000)
	put(t, c, 4, 30_000)
	if !has(c, 1) || has(c, 2) || !has(c, 3) || has(c, 4) {
		t.Error("1 and 3 should be left")
	}
	if c.Resize(0); c.Used() != 0 || has(c, 1) {
		t.Errorf("%d bytes are left", c.Used())
	}
}

func TestTypesDoNotMeet(t *testing.T) {
	c := New(1 << 20)
	put(t, c, 1, 8)
	if _, found := Peek[string](c, Key{Part: 1}); found {
		t.Error("found a string")
	}
}

func TestFailuresAreNotKept(t *testing.T) {
	c, failure := New(1<<20), errors.New("no")
	if _, err := Load(t.Context(), c, Key{}, func() (int64, int64, error) { return 7, 8, failure }); !errors.Is(err, failure) {
		t.Fatal(err)
	}
	func() {
		defer func() { _ = recover() }()
		_, _ = Load(t.Context(), c, Key{}, func() (int64, int64, error) { panic("no") })
	}()
	if has(c, 0) {
		t.Error("a failure was kept")
	}
	if put(t, c, 0, 8); !has(c, 0) {
		t.Error("the key stayed blocked")
	}
}

func TestOneLoadServesAll(t *testing.T) {
	c := New(1 << 20)
	var loads atomic.Int64
	var all sync.WaitGroup
	for range 16 {
		all.Go(func() {
			if v, err := Load(t.Context(), c, Key{}, func() (int64, int64, error) { return loads.Add(1), 8, nil }); v != 1 || err != nil {
				t.Errorf("got %d, %v", v, err)
			}
		})
	}
	all.Wait()
}
