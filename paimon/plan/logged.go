package plan

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/snapshot"
)

// logsInCompaction reports whether the changelog of a write comes with a later commit.
func logsInCompaction(s *schema.Schema) bool {
	return producerOf(s) == "lookup" || producerOf(s) == "full-compaction"
}

// unlogged is the files that hold records which no changelog has yet, each with the first commit that wrote any.
type unlogged map[placedFile]int64

type placedFile struct {
	place
	name string
}

// checkLogged follows the records of each write to the compaction that logs them, and fails if the range has none.
func (p *pruner) checkLogged(ctx context.Context, steps []step) error {
	const refusal = "no changelog in this range has what snapshot %d of %s wrote, since %s; " + diffOfEnds
	files := unlogged{}
	for _, s := range steps {
		then, err := p.table.FileSchema(ctx, p.env, s.SchemaID)
		if err != nil {
			return err
		}
		loggedLevel := int64(1)
		if producerOf(then) == "full-compaction" {
			if loggedLevel, err = highestLevel(p.table); err != nil {
				return err
			}
		}
		if id := files.apply(s, loggedLevel); id > 0 && len(s.changelog.entries) == 0 && !logsInCompaction(then) {
			return fault.Unsupported(refusal, id, p.table.Path, "it was compacted before the table had its changelog-producer")
		}
	}
	if len(files) == 0 {
		return nil
	}
	id := slices.Min(slices.Collect(maps.Values(files)))
	if p.table.HidesLevelZero() && producerOf(p.table.Schema) == "lookup" {
		p.env.Stats.Note("what snapshot %d wrote is hidden until compaction, and so are its changes", id)
		return nil
	}
	return fault.Unsupported(refusal, id, p.table.Path, "a later compaction logs that (mode := 'changelog' leaves it to the next range)")
}

// apply follows one commit, which logs what it moves to loggedLevel or above. If it compacted unlogged records, it returns
// the first commit that wrote any.
func (u unlogged) apply(s step, loggedLevel int64) (first int64) {
	entries, compacts := s.removedAndAdded(), s.CommitKind == snapshot.Compact
	moved := map[place]int64{}
	for _, e := range entries[0] {
		f := placedFile{place{e.Partition, e.Bucket}, e.File.Name}
		if id := u[f]; id > 0 && compacts {
			moved[f.place], first = min(cmp.Or(moved[f.place], id), id), min(cmp.Or(first, id), id)
		}
		delete(u, f)
	}
	for _, e := range s.changelog.entries {
		delete(moved, place{e.Partition, e.Bucket})
	}
	for _, e := range entries[1] {
		f := placedFile{place{e.Partition, e.Bucket}, e.File.Name}
		switch {
		case s.CommitKind == snapshot.Append && len(s.changelog.entries) == 0 && isInBucket(e):
			u[f] = s.ID
		case moved[f.place] > 0 && int64(e.File.Level) < loggedLevel:
			u[f] = moved[f.place]
		}
	}
	return first
}
