package cache

import (
	"testing"
	"testing/synctest"
	"time"
)

// unit is the size of the entries that fill makes, and a test's cache has room for 160.
const unit = 10_000

func fill(t *testing.T, c *Cache, from, to int64) {
	for part := from; part < to; part++ {
		put(t, c, part, unit-entryOverhead)
	}
}

func countOf(c *Cache, from, to int64) (n int) {
	for part := from; part < to; part++ {
		if has(c.Probationary(), part) {
			n++
		}
	}
	return n
}

func TestScansDoNotFlush(t *testing.T) {
	c := New(160 * unit)
	fill(t, c, 0, 120)
	for range 20 {
		fill(t, c.WithQuota(&Quota{}), 1000, 2000)
		fill(t, c.Probationary(), 2000, 3000)
	}
	if kept, latest := countOf(c, 0, 120), countOf(c, 2970, 3000); kept != 120 || latest != 30 {
		t.Errorf("%d of 120 entries outlived the scans, and %d of the last 30 are there", kept, latest)
	}
}

func TestAScanGetsItsShareOfAFullCache(t *testing.T) {
	c := New(160 * unit)
	fill(t, c, 0, 160)
	fill(t, c.Probationary(), 1000, 2000)
	put(t, c.Probationary(), 3000, 21*unit)
	if kept, latest := countOf(c, 20, 160), countOf(c, 1980, 2000); kept != 140 || latest != 20 || c.Room() != 20*unit {
		t.Errorf("%d protected and %d probationary entries, room for %d bytes", kept, latest, c.Room())
	}
}

func TestALookUpProtectsWhatAScanLeft(t *testing.T) {
	c := New(160 * unit)
	fill(t, c.Probationary(), 0, 100)
	lookup := c.WithQuota(&Quota{})
	for range 3 {
		fill(t, lookup, 40, 45)
	}
	fill(t, lookup, 45, 60)
	fill(t, c.Probationary(), 1000, 2000)
	if rationed, all := countOf(c, 40, 50), countOf(c, 0, 100); rationed != 10 || all != 10 {
		t.Errorf("%d entries are left, %d of them within the quota", all, rationed)
	}
}

func TestProtectionLapses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(160 * unit)
		fill(t, c, 0, 160)
		time.Sleep(protectedFor)
		c.Resize(160 * unit)
		fill(t, c, 0, 10)
		time.Sleep(time.Second)
		c.Resize(160 * unit)
		fill(t, c.Probationary(), 1000, 1150)
		if used, scanned := countOf(c, 0, 10), countOf(c, 1000, 1150); used != 10 || scanned != 150 {
			t.Errorf("%d of 10 entries in use are left, and %d of 150 scanned ones", used, scanned)
		}
	})
}

func TestSheddingTakesProbationaryEntriesFirstAndChildesLast(t *testing.T) {
	c := New(160 * unit)
	child := c.Child(10 * unit)
	fill(t, c, 0, 10)
	fill(t, c.Probationary(), 10, 20)
	fill(t, child, 0, 20)
	for _, step := range []struct{ shed, protected, probationary, annexed int64 }{{0, 10, 10, 10}, {12, 8, 0, 10}, {11, 0, 0, 7}, {99, 0, 0, 0}} {
		c.Evict(step.shed * unit)
		if c.protected.bytes != step.protected*unit || c.probationary.bytes != step.probationary*unit || child.Used() != step.annexed*unit ||
			c.Used() != (step.protected+step.probationary+step.annexed)*unit {
			t.Errorf("%+v: %d, %d and %d of %d bytes", step, c.protected.bytes, c.probationary.bytes, child.Used(), c.Used())
		}
	}
	for range c.children.Range {
		t.Error("an empty child is remembered")
	}
}
