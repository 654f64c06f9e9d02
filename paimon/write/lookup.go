package write

import (
	"context"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/merge/sortkey"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// reveal adds a bucket's new files to a table that hides level 0. They go above it, in a level of their own below all
// older ones, and the older version of each key is deleted. If no level is free, prelude first makes room.
func (s *Statement) reveal(ctx context.Context, at place, prelude *work) error {
	fresh, err := s.asFiles(s.fresh[at])
	if err != nil {
		return err
	}
	old, level := s.before.files(at), s.table.Schema.Config.TopLevel()
	if !s.isBlind() && s.table.HidesLevelZero() && slices.ContainsFunc(old, func(f *plan.File) bool { return f.Level == 0 }) {
		return fault.Unsupported("%s has committed rows that stay hidden until it is compacted, and this statement could undo them; "+
			"call paimon_compact first", s.table.Path)
	}
	if len(old) > 0 {
		if old, err = prelude.freeLevel(ctx, at, old); err != nil {
			return err
		}
	}
	for _, f := range old {
		level = min(level, f.Level-1)
	}
	runs, err := plan.Runs(s.table, old)
	if err != nil {
		return err
	}
	c := s.table.Schema.Config
	keepsFirst, combines := c.MergeEngine == "first-row", c.MergeEngine != "deduplicate" || len(c.SequenceFields) > 0
	only, inputs := map[*plan.File]rowset.Set{}, [][]*plan.File{fresh}
	// Without a changelog, streaming readers learn of a deleted key only from its record in the new files.
	keepsDeletes := !s.logs()
	needsCopy := !keepsDeletes && slices.ContainsFunc(fresh, func(f *plan.File) bool { return f.DeleteRows > 0 })
	for _, run := range runs {
		ofOld, ofFresh, err := s.sharedKeys(ctx, at, run, fresh)
		if err != nil {
			return err
		}
		if keepsFirst {
			for f, rows := range ofFresh {
				if _, ok := only[f]; !ok {
					only[f] = rowset.Span(0, f.Rows)
				}
				only[f], needsCopy = rowset.Subtract(only[f], rows), true
			}
			continue
		}
		run = slices.DeleteFunc(slices.Clone(run), func(f *plan.File) bool { return ofOld[f] == nil })
		for _, f := range run {
			if only[f] = ofOld[f]; err == nil {
				err = s.deleteRows(ctx, at, f, ofOld[f])
			}
		}
		if err != nil {
			return err
		} else if combines && len(run) > 0 {
			inputs, needsCopy = append(inputs, run), true
		}
	}
	entries := s.fresh[at]
	if needsCopy {
		merged, err := s.mergeRuns(at, inputs, only, keepsDeletes)
		if err == nil {
			entries, err = s.newSeries(at, versionFields(s.table)).copy(ctx, merged)
		}
		if err != nil {
			return err
		}
	}
	for _, e := range entries {
		raised := *e
		if raised.File.Level = level; hasSearchIndex(s.table) {
			raised.File.Source = manifest.SourceCompaction
		}
		if err := s.hideDeletes(ctx, &raised); err != nil {
			return err
		}
		s.add(&raised)
	}
	return nil
}

// hideDeletes puts a new file's delete records into its deletion vector, which scans apply and streaming readers do not.
// The entry then counts none, so that scans go on reading the file without a merge.
func (w *work) hideDeletes(ctx context.Context, e *manifest.Entry) error {
	if e.File.DeleteRows == 0 {
		return nil
	}
	files, err := w.asFiles([]*manifest.Entry{e})
	if err != nil {
		return err
	}
	records, err := w.readFile(ctx, w.Env, placeOf(e), files[0], rowset.Everything(), []types.Field{types.ValueKind})
	if err != nil {
		return err
	}
	defer records.Close()
	var deletes rowset.Set
	for position := int64(0); ; {
		b, err := records.Next(ctx)
		if isEnd(err) {
			w.setVector(placeOf(e), e.File.Name, deletes)
			e.File.DeleteRows = 0
			return nil
		} else if err != nil {
			return err
		}
		kinds := column.Flatten(w.Env.Mem, b.Columns[0])
		for _, kind := range column.Raw[int8](kinds.Data()) {
			if kind == kindDelete {
				deletes = deletes.Append(position, position+1)
			}
			position++
		}
		kinds.Release()
		b.Release()
	}
}

// hasSearchIndex reports whether all visible files must count as a compaction's: Java indexes and searches no others.
func hasSearchIndex(t *table.Table) bool {
	options := t.Schema.Config.Options
	return len(options.List("pk-vector.index.columns")) > 0 || len(options.List("pk-full-text.index.columns")) > 0
}

// freeLevel compacts a bucket's lowest levels unless 0 and 1 are empty, and returns its files then.
func (w *work) freeLevel(ctx context.Context, at place, files []*plan.File) ([]*plan.File, error) {
	top := w.table.Schema.Config.TopLevel()
	sizes := make([]int64, top+1)
	for _, f := range files {
		sizes[min(f.Level, top)] += f.Size
	}
	if sizes[0]+sizes[1] == 0 {
		return files, nil
	}
	// Levels join until one is much larger than all below it. Level 0 may have versions of any key.
	end, below := 2, sizes[0]+sizes[1]
	for ; end <= top && (sizes[0] > 0 || end == 2 || sizes[end] <= 2*below); end++ {
		below += sizes[end]
	}
	isKept := func(f *plan.File) bool { return f.Level >= end && end <= top }
	entries, err := w.compactKeys(ctx, at, slices.DeleteFunc(slices.Clone(files), isKept), end-1)
	if err != nil {
		return nil, err
	}
	compacted, err := w.asFiles(entries)
	return append(compacted, slices.DeleteFunc(slices.Clone(files), func(f *plan.File) bool { return !isKept(f) })...), err
}

// compactKeys replaces some files of a primary-key table by their merged rows in one level. No older file may have a live
// version of their keys.
func (w *work) compactKeys(ctx context.Context, at place, files []*plan.File, level int) ([]*manifest.Entry, error) {
	sections, err := plan.Sections(w.table, files)
	if err != nil {
		return nil, err
	}
	out := w.newSeries(at, versionFields(w.table))
	out.like.Level, out.like.Source = level, manifest.SourceCompaction
	entries, err := out.copy(ctx, chain(len(sections), func(_ context.Context, i int) (column.Stream, error) {
		return w.mergeRuns(at, sections[i], nil, false)
	}))
	w.remove(at, files...)
	w.add(entries...)
	return entries, err
}

// keyCursor goes through the live keys of a run.
type keyCursor struct {
	peeker
	file      *plan.File
	keys      sortkey.Rows
	positions []int64
	matched   map[*plan.File]rowset.Set
}

func (w *work) newKeyCursor(at place, run []*plan.File) *keyCursor {
	c, keys := &keyCursor{matched: map[*plan.File]rowset.Set{}}, w.table.Schema.SortKeys
	files := chain(len(run), func(ctx context.Context, i int) (column.Stream, error) {
		c.file = run[i]
		return w.readFile(ctx, w.Env, at, run[i], rowset.Everything(), slices.Concat(keys, []types.Field{types.Position}))
	})
	c.Stream = generated{func(ctx context.Context) (column.Batch, error) {
		b, err := files.Next(ctx)
		if err == nil {
			c.keys.Encode(sortkey.Of(b.Columns[:len(keys)]...), b.Rows)
			c.positions = column.Raw[int64](b.Columns[len(keys)].Data())
		}
		return b, err
	}, files.Close}
	return c
}

func (c *keyCursor) match() {
	c.matched[c.file] = c.matched[c.file].Append(c.positions[c.row], c.positions[c.row]+1)
	c.row++
}

// sharedKeys returns where the keys that two runs both have lie in each.
func (w *work) sharedKeys(ctx context.Context, at place, old, fresh []*plan.File) (ofOld, ofFresh map[*plan.File]rowset.Set, err error) {
	if old, err = plan.Overlapping(w.table, old, fresh); err != nil || len(old) == 0 {
		return nil, nil, err
	}
	a, b := w.newKeyCursor(at, old), w.newKeyCursor(at, fresh)
	defer a.Close()
	defer b.Close()
	for {
		for _, c := range [...]*keyCursor{a, b} {
			if more, err := c.fill(ctx); !more {
				return a.matched, b.matched, err
			}
		}
		switch strings.Compare(a.keys.At(int32(a.row)), b.keys.At(int32(b.row))) {
		case -1:
			a.row++
		case 1:
			b.row++
		default:
			a.match()
			b.match()
		}
	}
}
