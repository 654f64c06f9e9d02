package plan

import (
	"context"
	"slices"

	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/snapshot"
)

// effect is what a commit does to a table's rows. Its kind does not tell: Spark long labelled its DELETE as APPEND.
type effect uint8

const (
	keepsRows effect = iota
	// addsRecords is a commit whose new files are all that it changed.
	addsRecords
	// revealsRows is a compaction that moves records out of the postponed bucket.
	revealsRows
	// rewritesRows is a commit of which only a comparison with its parent can tell.
	rewritesRows
)

func (c commit) removedAndAdded() (entries [2][]*manifest.Entry) {
	for _, e := range c.entries {
		if e.Deleted {
			entries[0] = append(entries[0], e)
		} else {
			entries[1] = append(entries[1], e)
		}
	}
	return entries
}

func (p *pruner) effectOf(ctx context.Context, s step) (effect, error) {
	var rewrites bool
	var err error
	otherwise := keepsRows
	switch {
	case s.CommitKind == snapshot.Append || s.CommitKind == snapshot.Overwrite:
		if rewrites, err = p.altersOldRows(ctx, s); len(s.entries) > 0 {
			otherwise = addsRecords
		}
	case s.CommitKind != snapshot.Compact:
	case p.table.HasPrimaryKey():
		if rewrites, err = p.expiresRecords(ctx, s); fillsBuckets(s.commit) {
			otherwise = revealsRows
		}
	default:
		rewrites, err = p.isMoreThanCompaction(ctx, s)
	}
	if rewrites {
		return rewritesRows, err
	}
	return otherwise, err
}

// altersOldRows reports whether a write may have removed files, deleted rows of others or replaced their columns.
func (p *pruner) altersOldRows(ctx context.Context, s step) (bool, error) {
	if slices.ContainsFunc(s.entries, func(e *manifest.Entry) bool { return e.Deleted }) {
		return true, nil
	}
	if updates, err := p.updatesColumns(ctx, s); updates || err != nil {
		return updates, err
	}
	// Writers that record their version or operation label every change of deletion vectors as OVERWRITE.
	isPlain := s.CommitKind == snapshot.Append && (p.table.HasPrimaryKey() || s.WriterVersion != "" || s.Operation != "")
	if s.lacksParent() && isPlain {
		return false, nil
	}
	before, after, err := p.deletionsAround(ctx, s)
	return !slices.Equal(before.files, after.files), err
}

// updatesColumns reports whether a commit has files for rows that were there before.
func (p *pruner) updatesColumns(ctx context.Context, s step) (bool, error) {
	if !p.table.EvolvesData() || s.ID == 1 || len(s.entries) == 0 {
		return false, nil
	}
	// New rows take the next row ids, but some writers do not keep count.
	if s.parent != nil && s.parent.NextRowID != nil && s.NextRowID != nil && !slices.ContainsFunc(s.entries, func(e *manifest.Entry) bool {
		return e.File.FirstRowID < *s.parent.NextRowID || e.File.FirstRowID >= *s.NextRowID
	}) {
		return false, nil
	}
	inv, err := loadInventory(ctx, p.env, p.table, s.Snapshot, p.filter)
	if err != nil {
		return false, err
	}
	isNew := map[string]bool{}
	for _, e := range s.entries {
		isNew[e.File.Name] = true
	}
	for _, b := range inv.buckets {
		for _, group := range b.splits {
			if slices.ContainsFunc(group.Files, func(f *File) bool { return isNew[f.Name] != isNew[group.Files[0].Name] }) {
				return true, nil
			}
		}
	}
	return false, nil
}

// deletions sums up the deletion vectors of a snapshot.
type deletions struct {
	files     []string
	rows      int64
	uncounted bool
}

// deletionsAround returns those of a commit's parent and its own, or none if it left them alone.
func (p *pruner) deletionsAround(ctx context.Context, s step) (before, after deletions, err error) {
	var earlier string
	if s.parent != nil {
		earlier = s.parent.IndexManifest
	}
	if !p.table.HasDeletionVectors() || earlier == s.IndexManifest {
		return before, after, nil
	}
	if before, err = p.deletionsIn(ctx, earlier); err == nil {
		after, err = p.deletionsIn(ctx, s.IndexManifest)
	}
	return before, after, err
}

func (p *pruner) deletionsIn(ctx context.Context, indexManifest string) (d deletions, err error) {
	indexes, err := manifest.ReadIndexes(ctx, p.env, p.table.Path, indexManifest)
	for _, x := range indexes.Records {
		if len(x.Deletions) > 0 {
			d.files = append(d.files, x.Name)
		}
		for _, r := range x.Deletions {
			d.rows, d.uncounted = d.rows+r.Cardinality, d.uncounted || r.Cardinality < 0
		}
	}
	slices.Sort(d.files)
	return d, err
}

// isMoreThanCompaction reports whether an append table's COMPACT commit shows signs of having changed rows.
func (p *pruner) isMoreThanCompaction(ctx context.Context, s step) (bool, error) {
	if slices.Contains([]string{"DELETE", "UPDATE", "MERGE"}, s.Operation) {
		return true, nil
	}
	entries := s.removedAndAdded()
	var gained int64
	wasThere := map[string]bool{}
	for _, e := range entries[0] {
		gained, wasThere[e.File.Name] = gained-e.File.Rows, true
	}
	for _, e := range entries[1] {
		if gained += e.File.Rows; e.File.Source == manifest.SourceAppend && !wasThere[e.File.Name] {
			return true, nil
		}
	}
	if p.table.EvolvesData() || s.lacksParent() && p.table.HasDeletionVectors() {
		return false, nil // the files' counts are not those of the table's rows
	}
	before, after, err := p.deletionsAround(ctx, s)
	return !before.uncounted && !after.uncounted && gained != after.rows-before.rows, err
}

// expiresRecords reports whether a compaction of a primary-key table may have dropped rows for their age.
func (p *pruner) expiresRecords(ctx context.Context, s step) (bool, error) {
	then, err := p.table.FileSchema(ctx, p.env, s.SchemaID)
	return err == nil && len(s.entries) > 0 && then.Config.RecordExpiry != "", err
}

// fillsBuckets reports whether a compaction gave buckets records that were not theirs.
func fillsBuckets(c commit) bool {
	entries := c.removedAndAdded()
	compacted := map[place]bool{}
	for _, e := range entries[0] {
		if compacted[place{e.Partition, e.Bucket}] = true; e.Bucket < 0 {
			return true
		}
	}
	return slices.ContainsFunc(entries[1], func(e *manifest.Entry) bool { return !compacted[place{e.Partition, e.Bucket}] })
}
