package functions

import (
	"fmt"
	"math"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/vectorsearch"
)

// parseRadius reads max_distance, after the other options. Without k it promises every row, which an index cannot,
// so one serves only if the call asks for it.
func (s *searchCall) parseRadius(args Args) error {
	distance, given := args["max_distance"].(float64)
	if !given {
		return nil
	}
	if math.IsNaN(distance) {
		return fault.Invalid("max_distance must be a number, not NaN")
	}
	s.options.MaxDistance = new(float32(distance)) // as _distance is, so that a row's own distance finds it
	if !args.has("k") {
		s.k = vectorsearch.All
		s.options.Exhaustive = !args.has("use_index") && !args.has("nprobe") && !args.has("l_search")
	}
	return nil
}

// describe returns the line for EXPLAIN.
func (s *searchCall) describe() string {
	text := fmt.Sprintf("%d nearest", s.k)
	if s.k == vectorsearch.All {
		text = "all"
	}
	if s.options.MaxDistance != nil {
		text += fmt.Sprintf(" within %v", *s.options.MaxDistance)
	}
	return text + " by " + s.options.Column.Name
}
