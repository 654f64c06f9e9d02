package merge

import (
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/merge/aggregate"
)

// standing is how a version's fields of a sequence group compare with those of the row so far.
type standing uint8

const (
	absent standing = iota // all are NULL
	behind
	ahead // or level
)

// update is partial-update.
func (s *stream) update(versions []column.Ref) (int8, error) {
	rows, row := &s.rows, len(s.rows.newest)
	for i := range rows.groups {
		g := &rows.groups[i]
		g.order, g.values = append(g.order, column.NullRef), append(g.values, column.NullRef)
	}
	added, deleted := false, false
	for i, v := range versions {
		kind, deletes := s.kind(v), false
		switch {
		case !retracts(kind):
			// A row that a sequence group deleted comes back only through such a group.
			deleted = deleted && s.hasGroups && !s.leadsRemovingGroup(row, v)
			s.add(row, v)
			added = true
			continue
		case s.ignoreDelete:
		case s.hasGroups:
			deletes = kind == kindDelete && s.leadsRemovingGroup(row, v)
		case s.removeOnDelete:
			deletes = kind == kindDelete
		default:
			return kindDelete, s.refuseRetraction(v, "partial-update", "'ignore-delete', 'partial-update.remove-record-on-delete' or a sequence-group")
		}
		// Java starts over from the retraction's own values, not from NULLs.
		s.retract(row, v, i == 0 || deletes, !s.ignoreDelete && !deletes)
		deleted = deleted || deletes
	}
	if deleted || !added {
		return kindDelete, nil
	}
	return kindInsert, nil
}

func (s *stream) standing(group, row int, version column.Ref) standing {
	spelling := s.chunks[version.Source].groups[group].At(version.Row)
	switch current := s.rows.groups[group].order[row]; {
	case len(spelling) == len(s.groups[group].order): // only NULL is spelled in one byte
		return absent
	case current != column.NullRef && spelling < s.chunks[current.Source].groups[group].At(current.Row):
		return behind
	}
	return ahead
}

// leadsRemovingGroup reports whether a version is ahead in a group that can delete the row.
func (s *stream) leadsRemovingGroup(row int, version column.Ref) bool {
	for i, g := range s.groups {
		if g.removesRow && s.standing(i, row, version) == ahead {
			return true
		}
	}
	return false
}

func (s *stream) add(row int, version column.Ref) {
	s.rows.steps = append(s.rows.steps, aggregate.Add)
	for i := range s.rows.groups {
		g, step := &s.rows.groups[i], aggregate.Skip
		switch s.standing(i, row, version) {
		case ahead:
			g.order[row], g.values[row], step = version, version, aggregate.Add
		case behind:
			step = aggregate.AddOlder
		}
		g.steps = append(g.steps, step)
	}
}

// retract first makes the version the whole row if startOver, and then takes it out of its groups if applies.
func (s *stream) retract(row int, version column.Ref, startOver, applies bool) {
	first := aggregate.Skip
	if startOver {
		first = aggregate.Load
	}
	s.rows.steps = append(s.rows.steps, first)
	for i := range s.rows.groups {
		g, step := &s.rows.groups[i], first
		if startOver {
			g.order[row], g.values[row] = version, version
		}
		if standing := s.standing(i, row, version); applies && standing != absent {
			step |= aggregate.Retract
			if standing == ahead {
				g.order[row], g.values[row] = version, column.NullRef
			}
		}
		g.steps = append(g.steps, step)
	}
}
