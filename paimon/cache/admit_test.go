package cache

import "testing"

// scan is a query that wants some pages, and returns how many were there.
func scan(t *testing.T, c *Cache, from, to int64) (hits int) {
	c.Resize(c.Capacity())
	pages := c.Probationary()
	for part := from; part < to; part++ {
		if has(pages, part) {
			hits++
		} else if Admits[int](pages, Key{Path: "chunk", Part: part / 100}, unit) {
			put(t, pages, part, unit-entryOverhead)
		}
	}
	return hits
}

func TestARepeatedScanKeepsAPartAndGivesWayToTheNext(t *testing.T) {
	c := New(160 * unit)
	for _, first := range []int64{0, 1000} {
		// Two thirds of the budget are 106 pages, and the records of what was asked.
		for i, want := range []int{0, 0, 106, 106} {
			if got := scan(t, c, first, first+400); got != want {
				t.Errorf("scan %d from page %d found %d, want %d", i+1, first, got, want)
			}
		}
	}
	scan(t, c, 5000, 9000)
	if got := scan(t, c, 1000, 1400); got != 106 {
		t.Errorf("a single large scan left %d pages", got)
	}
}
