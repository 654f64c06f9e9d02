package session

import (
	"errors"
	"io/fs"

	"duckdb-paimon-go/paimon/fault"
)

// noteFailure has the cache forget a table whose files did not make sense, so that a repair takes effect. The file that
// gets the blame need not be the damaged one: a manifest may have given it the wrong size or name.
func (r *Run) noteFailure(err error) {
	if errors.Is(err, fault.ErrCorrupt) || errors.Is(err, fault.ErrUnsupported) || errors.Is(err, fs.ErrNotExist) {
		if r.env.Stats.Blame(err); r.root != "" {
			r.env.Stats.Suspect(r.root)
		}
	}
}
