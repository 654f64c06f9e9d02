package merge

import (
	"cmp"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/merge/aggregate"
)

type engine uint8

const (
	deduplicate engine = iota
	firstRow
	partialUpdate
	aggregation
	difference
)

// The values of types.ValueKind.
const (
	kindInsert int8 = iota
	kindUpdateBefore
	kindUpdateAfter
	kindDelete
)

func retracts(kind int8) bool { return kind&1 != 0 }

// selection says where the rows of one batch come from.
type selection struct {
	newest  []column.Ref
	kinds   []int8 // if the rules want them
	allLone bool   // each row is its newest version as it is stored, and what follows means nothing

	versions []column.Ref
	ends     []int32
	steps    []aggregate.Step // for the columns outside sequence groups
	groups   []groupSelection
}

type groupSelection struct {
	order, values []column.Ref // by row
	steps         []aggregate.Step
}

// truncate keeps the first rows.
func (s *selection) truncate(rows int) {
	versions := 0
	if rows > 0 {
		versions = int(s.ends[rows-1])
	}
	s.newest, s.kinds, s.ends = s.newest[:rows], s.kinds[:rows], s.ends[:rows]
	s.versions, s.steps = s.versions[:versions], s.steps[:min(versions, len(s.steps))]
	for i := range s.groups {
		g := &s.groups[i]
		g.order, g.values, g.steps = g.order[:rows], g.values[:rows], g.steps[:versions]
	}
}

func (s *stream) kind(version column.Ref) int8 { return s.chunks[version.Source].kinds[version.Row] }

// decide takes a batch's worth of keys out of the window and selects the rows that they give, which may be none.
func (s *stream) decide() error {
	widest, rowBytes, hasKinds := 1, 1, false
	for _, c := range s.chunks {
		if c.start < c.stop {
			widest, rowBytes, hasKinds = max(widest, c.widest), max(rowBytes, c.rowBytes), hasKinds || c.hasKinds
		}
	}
	affordable := max(min(2*column.BatchBytes/widest, s.env.BatchBytes()/2/rowBytes), 1)
	s.rows.truncate(0)
	s.rows.allLone = true
	if s.engine == deduplicate && len(s.sequence) == 0 && !s.numbered && !s.lookup && (!s.ignoreDelete || !hasKinds) {
		s.takeLast(min(affordable, column.BatchRows))
		if hasKinds {
			s.dropDeleted()
		}
		return nil
	}
	for seen := 0; len(s.entries) > 0 && len(s.rows.newest) < column.BatchRows && seen < min(affordable, 4*column.BatchRows); {
		n := 1
		for n < len(s.entries) && s.sorter.sameHead(s.entries[n], s.entries[0]) {
			n++
		}
		if err := s.decideKey(s.entries[:n]); err != nil {
			return err
		}
		s.entries, seen = s.entries[n:], seen+n
	}
	return nil
}

// takeLast is deduplicate for versions that are already in order.
func (s *stream) takeLast(most int) {
	entries, layout := s.entries, s.sorter.layout
	i, n := 0, 0
	for ; i < len(entries)-1 && n < most; i++ {
		e := entries[i]
		entries[n] = e
		n += 1 - oneIf(layout.sameHead(e, entries[i+1]))
	}
	if n < most {
		entries[n] = entries[i]
		i, n = i+1, n+1
	}
	newest := slices.Grow(s.rows.newest, n)[:n]
	for row, e := range entries[:n] {
		newest[row] = layout.ref(e)
	}
	s.entries, s.rows.newest = entries[i:], newest
}

func (s *stream) dropDeleted() {
	chunks, newest, dropped := s.chunks, s.rows.newest, int8(oneIf(!s.keepDeleted))
	kinds := slices.Grow(s.rows.kinds, len(newest))[:len(newest)]
	n := 0
	for _, version := range newest {
		kind := chunks[version.Source].kinds[version.Row]
		newest[n], kinds[n] = version, kind
		n += oneIf(!retracts(kind & dropped))
	}
	s.rows.newest, s.rows.kinds = newest[:n], kinds[:n]
}

func (s *stream) decideKey(entries []entry) (err error) {
	rows := &s.rows
	start := len(rows.versions)
	for _, e := range entries {
		rows.versions = append(rows.versions, s.sorter.ref(e))
	}
	versions := rows.versions[start:]
	newest, kind := versions[0], s.kind(versions[0])
	switch {
	case s.engine == difference:
		newest, kind = s.difference(versions)
	case len(versions) == 1:
		// Java returns a lone version as it is stored, whatever the engine.
		s.keepAsStored(newest)
	default:
		versions = s.arrange(versions)
		rows.versions = rows.versions[:start+len(versions)]
		newest = versions[len(versions)-1]
		switch s.engine {
		case aggregation:
			kind, rows.allLone = s.aggregate(versions), false
		case partialUpdate:
			kind, err = s.update(versions)
			rows.allLone = false
		default:
			newest, kind, err = s.choose(versions)
		}
	}
	if newest == column.NullRef || retracts(kind) && !s.keepDeleted {
		rows.truncate(len(rows.newest))
	} else {
		rows.newest, rows.kinds = append(rows.newest, newest), append(rows.kinds, kind)
		rows.ends = append(rows.ends, int32(len(rows.versions)))
	}
	return err
}

func (s *stream) keepAsStored(version column.Ref) {
	if s.engine != aggregation && s.engine != partialUpdate {
		return
	}
	s.rows.steps = append(s.rows.steps, aggregate.Load)
	for i := range s.rows.groups {
		g := &s.rows.groups[i]
		g.order, g.values, g.steps = append(g.order, version), append(g.values, version), append(g.steps, aggregate.Load)
	}
}

// arrange returns the versions that the engine is to see, oldest first.
func (s *stream) arrange(versions []column.Ref) []column.Ref {
	if s.numbered || len(s.sequence) > 0 {
		slices.SortStableFunc(versions, s.compareVersions)
	}
	if !s.lookup {
		return versions
	}
	lowest, lowestLevel := column.NullRef, 0
	for _, v := range versions {
		if level := s.fileOf(v).level; level > 0 && (lowest == column.NullRef || level < lowestLevel) {
			lowest, lowestLevel = v, level
		}
	}
	return slices.DeleteFunc(versions, func(v column.Ref) bool { return s.fileOf(v).level > 0 && v != lowest })
}

func (s *stream) compareVersions(a, b column.Ref) int {
	first, second := s.chunks[a.Source], s.chunks[b.Source]
	if len(s.sequence) > 0 {
		if order := strings.Compare(first.sequence.At(a.Row), second.sequence.At(b.Row)); order != 0 {
			return order
		}
	}
	if !s.numbered {
		return 0
	}
	if order := cmp.Compare(first.numbers[a.Row], second.numbers[b.Row]); order != 0 {
		return order
	}
	return oneIf(retracts(s.kind(b))) - oneIf(retracts(s.kind(a)))
}

// choose is deduplicate and first-row.
func (s *stream) choose(versions []column.Ref) (winner column.Ref, kind int8, err error) {
	winner = column.NullRef
	for _, v := range versions {
		switch k := s.kind(v); {
		case retracts(k) && s.ignoreDelete:
		case retracts(k) && s.engine == firstRow:
			return column.NullRef, k, s.refuseRetraction(v, "first-row", "'ignore-delete'")
		case winner == column.NullRef || s.engine == deduplicate:
			winner, kind = v, k
		}
	}
	return winner, kind, nil
}

func (s *stream) refuseRetraction(version column.Ref, engine, options string) error {
	return fault.Invalid("%s holds a retraction, which merge-engine=%s takes only with the table option %s",
		s.fileOf(version).path, engine, options)
}

func (s *stream) aggregate(versions []column.Ref) (kind int8) {
	for _, v := range versions {
		step := aggregate.Add
		kind = kindInsert
		if k := s.kind(v); k == kindDelete && s.removeOnDelete {
			step, kind = aggregate.Load, kindDelete
		} else if retracts(k) {
			step = aggregate.Retract
		}
		s.rows.steps = append(s.rows.steps, step)
	}
	return kind
}
