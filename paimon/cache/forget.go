package cache

import (
	"slices"
	"strings"
)

// Forget drops the entries whose paths begin with one of the prefixes. It looks at every entry, so it is for rare events.
func (c *Cache) Forget(prefixes ...string) {
	if len(prefixes) == 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, e := range c.entries {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key.Path, prefix) }) {
			c.drop(e)
		}
	}
}
