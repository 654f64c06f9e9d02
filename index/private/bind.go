package private

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/cespare/xxhash/v2"

	"duckdb-paimon-go/index/inventory"
	"duckdb-paimon-go/index/posting"
	"duckdb-paimon-go/index/source"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// Sources describes some Raw or Columns splits for an index. A digest covers all that the keys depend on: the columns and
// their types, what the manifest says of each file that holds one, and where it matters the time zone.
func (s *Store) Sources(ctx context.Context, ix *Index, splits []plan.Split) ([]Source, error) {
	t := s.table
	seed := fmt.Append(nil, ix.Kind.Name, ix.Metric, ix.Fields)
	for _, id := range ix.Fields {
		nullable := *t.Schema.Fields[types.IndexOf(t.Schema.Fields, id)].Type
		nullable.NotNull = false
		seed = fmt.Append(seed, nullable.String())
	}
	sources, zone := make([]Source, len(splits)), ""
	var text []byte
	for i := range splits {
		split := &splits[i]
		text = appendTexts(append(text[:0], seed...), split.Bucket.PartitionRow)
		for n, f := range split.Files {
			if n > 0 {
				written, err := t.FileSchema(ctx, s.Env, f.SchemaID)
				if err != nil {
					return nil, err
				} else if !slices.ContainsFunc(f.HeldFields(written), func(held types.Field) bool { return slices.Contains(ix.Fields, held.ID) }) {
					continue
				}
			}
			text = appendFile(text, f)
		}
		depends, err := source.DependsOnZone(ctx, s.Env, t, ix.Fields, split.Files)
		if depends && zone == "" {
			zone, err = s.zone(ctx)
		}
		if err != nil {
			return nil, err
		} else if depends {
			text = append(text, zone...)
		}
		sources[i] = Source{split.Files[0].Name, split.Files[0].Rows, xxhash.Sum64(text)}
	}
	return sources, nil
}

func appendTexts(text []byte, more ...string) []byte {
	for _, part := range more {
		text = append(binary.AppendUvarint(text, uint64(len(part))), part...)
	}
	return text
}

// appendFile leaves out the level, which changes when a compaction merely moves a file.
func appendFile(text []byte, f *plan.File) []byte {
	for _, n := range []int64{f.Size, f.Rows, f.CreationMillis, f.SchemaID, f.MinSequence, f.MaxSequence, f.FirstRowID} {
		text = binary.AppendVarint(text, n)
	}
	return appendTexts(appendTexts(text, f.Name, f.MinKey, f.MaxKey, f.ValueStats.Min, f.ValueStats.Max), f.WriteCols...)
}

// zone spells all that decides how instants are read. A file may name its own, so a table without one is no failure.
func (s *Store) zone(ctx context.Context) (string, error) {
	writers, err := s.table.WriterZone(ctx, s.Env)
	return fmt.Sprint(s.table.GivenZone != nil, err == nil, writers, s.table.Schema.Config.ORCLegacyInstants), fault.IfFatal(err)
}

// Match is the splits that a segment serves, by their positions among those given, in the order of its ids.
type Match struct {
	*Segment
	Splits []int
	firsts []int64
}

// Match finds the segments over some Raw or Columns splits. No split is in two.
func (s *Store) Match(ctx context.Context, ix *Index, splits []plan.Split) ([]*Match, error) {
	sources, err := s.Sources(ctx, ix, splits)
	if err != nil {
		return nil, err
	}
	type pair struct {
		sourceAt
		split int
	}
	var pairs []pair
	for i, source := range sources {
		if at, ok := s.sources[source.Digest]; ok && at.Sources[at.source] == source {
			pairs = append(pairs, pair{at, i})
		}
	}
	slices.SortFunc(pairs, func(a, b pair) int { return cmp.Or(cmp.Compare(a.path, b.path), a.source-b.source) })
	var matches []*Match
	for i, p := range pairs {
		if i == 0 || p.Segment != pairs[i-1].Segment {
			matches = append(matches, &Match{Segment: p.Segment})
		} else if p.source == pairs[i-1].source {
			continue // a file that the table lists twice
		}
		m := matches[len(matches)-1]
		m.Splits, m.firsts = append(m.Splits, p.split), append(m.firsts, p.starts[p.source])
	}
	return matches, nil
}

// Groups returns an index as an inventory would have it, where the rows of each split are numbered from its start on.
func (s *Store) Groups(ctx context.Context, ix *Index, splits []plan.Split, starts []int64) (groups []*inventory.Group, err error) {
	if ix.Problem != "" {
		return nil, nil
	}
	matches, err := s.Match(ctx, ix, splits)
	for _, m := range matches {
		g, covers := &inventory.Group{IDs: m.Rows()}, make([]rowset.Range, len(m.Splits))
		for i, at := range m.Splits {
			rows := splits[at].Files[0].Rows
			g.Segments = append(g.Segments, inventory.Segment{First: m.firsts[i], Row: starts[at], Length: rows})
			covers[i] = rowset.Range{Start: starts[at], End: starts[at] + rows}
		}
		for i, f := range m.Files {
			entry := &manifest.IndexFile{Type: ix.Kind.Name, Name: filepath.Base(m.FilePath(i)), Size: f.Size, Rows: f.Rows}
			entry.Global = &manifest.GlobalIndex{LastRow: g.IDs - 1, Fields: ix.Fields, Meta: f.Meta}
			ix.AddFile(g, &plan.Index{IndexFile: entry, Path: m.FilePath(i)})
		}
		g.Covers, groups = posting.Normalize(covers), append(groups, g)
	}
	for _, g := range ix.Segments {
		if g.Problem != "" {
			groups = append(groups, &inventory.Group{Problem: g.Problem})
		}
	}
	return groups, err
}

// EndToEnd returns starts for Groups.
func EndToEnd(splits []plan.Split) []int64 {
	starts := make([]int64, len(splits)+1)
	for i := range splits {
		starts[i+1] = starts[i] + splits[i].Files[0].Rows
	}
	return starts
}
