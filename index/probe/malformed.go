package probe

import (
	"sync"
	"unicode/utf8"

	"duckdb-paimon-go/index/key"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/types"
)

// gap is the byte strings from low up to high, or without end if that is empty.
type gap struct{ low, high string }

// gaps hold all byte strings that start with no valid character. Valid ones lie in runs of 64 that differ in their last
// byte. Those of four bytes have too many runs to list, and count as a part of the last gap.
var gaps = sync.OnceValue(func() (all []gap) {
	const run = 64
	low := "\x80"
	for r := rune(utf8.RuneSelf); r <= 0xFFFF; r += run {
		if utf8.ValidRune(r) {
			first := string(r)
			all, low = append(all, gap{low, first}), first[:len(first)-1]+"\xc0"
		}
	}
	return append(all, gap{low: low})
})

// malformed returns intervals that hold the keys which a bound on text accepts only because they are not UTF-8.
// Few of them lie between a file's first and last key, unless its text is of many different characters.
func malformed(p *predicate.P) (intervals []key.Interval) {
	const enough = 8192
	bound, isLower := p.Values[0].Bytes(), p.Op == predicate.Greater || p.Op == predicate.GreaterEq
	for _, prefix := range p.MalformedAfter {
		candidates, rest := gaps(), bound[len(prefix):]
		if len(intervals) > enough {
			candidates = []gap{{low: candidates[0].low}}
		}
		for _, g := range candidates {
			if isLower && g.low > rest || !isLower && g.high != "" && g.high <= rest {
				continue // the bound itself passes these
			}
			interval := key.Interval{Low: key.Before(types.BytesValue(prefix + g.low)), High: key.After()}
			if g.high != "" {
				interval.High = key.Before(types.BytesValue(prefix + g.high))
			} else if next, ok := successor(prefix); ok {
				interval.High = key.Before(types.BytesValue(next))
			}
			intervals = append(intervals, interval)
		}
	}
	return intervals
}
