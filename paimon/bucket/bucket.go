// Package bucket says which buckets of a table can hold the rows that a filter wants.
package bucket

import (
	"slices"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/types"
)

// maxKeys bounds the combinations of values that are hashed.
const maxKeys = 10_000

// mostTotals bounds the numbers of buckets that are remembered. Each manifest entry could give another.
const mostTotals = 100

// Selection is the buckets of some keys. The nil *Selection has every bucket. It is for one goroutine.
type Selection struct {
	// Key is the columns that decide a row's bucket.
	Key []types.Field

	hashes  []int64
	byTotal map[int]map[int]bool
}

// Select returns the buckets in which files written with schema s may hold rows that pass filter, whose values must be
// of the types that s gives the Key.
func Select(s *schema.Schema, filter *predicate.P) *Selection {
	key := keyOf(s)
	hash := hashFunction(string(s.Config.BucketFunction), key)
	if hash == nil {
		return nil
	}
	choices, combinations := make([][]types.Value, len(key)), 1
	for i, f := range key {
		choices[i] = pinned(filter, f.ID)
		if combinations *= len(choices[i]); combinations == 0 || combinations > maxKeys || !equalMeansIdentical(f.Type) {
			return nil
		}
	}
	selection := &Selection{Key: key, hashes: make([]int64, combinations), byTotal: map[int]map[int]bool{}}
	values := make([]types.Value, len(key))
	for n := range selection.hashes {
		rest := n
		for i, c := range choices {
			values[i], rest = c[rest%len(c)], rest/len(c)
		}
		selection.hashes[n] = hash(values, key)
	}
	return selection
}

// Has reports whether a bucket, of a partition that has total buckets, is selected.
func (s *Selection) Has(bucket, total int) bool {
	if s == nil || total <= 0 || bucket < 0 {
		return true
	}
	buckets, known := s.byTotal[total]
	if !known {
		if len(s.byTotal) == mostTotals {
			clear(s.byTotal)
		}
		buckets = map[int]bool{}
		for _, hash := range s.hashes {
			_, remainder := types.FloorDivMod(hash, int64(total))
			buckets[int(remainder)] = true
		}
		s.byTotal[total] = buckets
	}
	return buckets[bucket]
}

func keyOf(s *schema.Schema) []types.Field {
	names := s.Config.BucketKey
	if len(names) == 0 {
		return s.SortKeys
	}
	key := make([]types.Field, len(names))
	for i, name := range names {
		position := types.IndexOfName(s.Fields, name)
		if position < 0 {
			return nil
		}
		key[i] = s.Fields[position]
	}
	return key
}

// equalMeansIdentical is false where values that are read as equal may have been hashed as different bytes.
func equalMeansIdentical(t *types.Type) bool {
	return t.Kind.IsScalar() && !t.Kind.IsFloat() && (t.Kind != types.TimestampLTZ || t.Precision <= 6)
}

// pinned returns values of which the field must have one for a row to pass p, or nil if it need not.
func pinned(p *predicate.P, field int) (values []types.Value) {
	switch {
	case p == nil:
	case p.Op == predicate.In && p.Field == field && p.MapKey.IsNull():
		return p.Values
	case p.Op == predicate.OpAnd:
		for _, child := range p.Children {
			if some := pinned(child, field); some != nil && (values == nil || len(some) < len(values)) {
				values = some
			}
		}
	case p.Op == predicate.OpOr:
		for _, child := range p.Children {
			some := pinned(child, field)
			if some == nil {
				return nil
			}
			values = append(values, some...)
		}
		slices.SortFunc(values, types.CompareTotal)
		values = slices.Compact(values)
	}
	return values
}

// Hasher returns the columns that decide a row's fixed bucket, and what turns their values into one of total.
func Hasher(s *schema.Schema, total int) (key []types.Field, bucketOf func([]types.Value) int, err error) {
	key = keyOf(s)
	hash := hashFunction(string(s.Config.BucketFunction), key)
	if hash == nil || len(key) == 0 {
		return nil, nil, fault.Unsupported("option 'bucket-function.type' = '%s' is not supported for this bucket key", s.Config.BucketFunction)
	}
	return key, func(values []types.Value) int {
		_, remainder := types.FloorDivMod(hash(values, key), int64(total))
		return int(remainder)
	}, nil
}
