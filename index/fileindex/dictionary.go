package fileindex

import (
	"context"
	"sort"

	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/types"
)

// dictionary is ascending keys in chunks, of which only the first keys are at hand.
type dictionary struct {
	firsts []types.Value
	load   func(ctx context.Context, chunk int) ([]types.Value, error)
}

// place is a key's position. Its index may be one past the end of its chunk.
type place struct{ chunk, index int }

// search returns the place of the first key that passes test, as all later ones must.
func (d dictionary) search(ctx context.Context, test func(types.Value) bool) (place, error) {
	chunk := sort.Search(len(d.firsts), func(i int) bool { return test(d.firsts[i]) }) - 1
	if chunk < 0 {
		return place{}, query.Checkpoint(ctx)
	}
	keys, err := d.load(ctx, chunk)
	if err != nil {
		return place{}, err
	}
	return place{chunk, sort.Search(len(keys), func(i int) bool { return test(keys[i]) })}, query.Checkpoint(ctx)
}

// locate returns where a span starts and ends.
func (d dictionary) locate(ctx context.Context, s span) (from, to place, err error) {
	if from, err = d.search(ctx, s.reached); err == nil {
		to, err = d.search(ctx, s.past)
	}
	return from, to, err
}

// requireAscending checks the order that Java sorts keys in.
func (c *cursor) requireAscending(keys []types.Value) {
	for i := 1; i < len(keys); i++ {
		c.require(types.CompareTotal(keys[i-1], keys[i]) < 0, "keys out of order")
	}
}

// requireChunk checks that keys are the chunk at this position.
func (c *cursor) requireChunk(keys, firsts []types.Value, chunk int) {
	if c.require(len(keys) > 0 && keys[0] == firsts[chunk], "a chunk that starts with the wrong key"); c.Err != nil {
		return
	}
	c.requireAscending(keys)
	if chunk+1 < len(firsts) {
		c.requireAscending([]types.Value{keys[len(keys)-1], firsts[chunk+1]})
	}
}

// keyFootprint is about what a decoded key and its entry take, besides its stored bytes.
const keyFootprint = 64
