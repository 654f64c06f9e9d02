package read

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/format/sharedmap"
	"duckdb-paimon-go/paimon/merge"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/schema/mapping"
	"duckdb-paimon-go/paimon/types"
)

// source is one data file and the fields that are read from it. It opens the file when it first needs to.
type source struct {
	env     *query.Env
	split   *plan.Split
	file    *plan.File
	fields  []types.Field
	mapping *mapping.Mapping
	opener  format.Opener
	naming  format.Naming
	layout  []types.Field // see format.Options.Layout
	coded   bool          // see format.Options.CodedMembers
	text    textMode
	keys    sharedmap.Keys
	// retracted is rows whose ValueKind is -D, whatever is stored.
	retracted rowset.Set

	path   string // the spelling under which the file was found
	bytes  fileio.File
	data   format.File
	handed bool // to a stream, which closes it
}

// sourceOf maps fields to a file, or refuses to. It reads no more than the file's schema.
func (r *Reader) sourceOf(ctx context.Context, s *plan.Split, f *plan.File, fields []types.Field) (*source, error) {
	return r.sourceIn(ctx, r.env, s, f, fields)
}

// sourceIn is sourceOf for a file that has a part of the reader's memory.
func (r *Reader) sourceIn(ctx context.Context, env *query.Env, s *plan.Split, f *plan.File, fields []types.Field) (*source, error) {
	written, err := s.Table.FileSchema(ctx, r.env, f.SchemaID)
	if err != nil {
		return nil, err
	}
	src := &source{env: r.env, split: s, file: f, fields: fields, path: f.Path, layout: layoutOf(s.Table, f, written)}
	if src.opener, err = openerOf(f, s.Table.Schema.Config); err != nil {
		return nil, err
	}
	if src.naming, err = namingOf(s.Table, f, written); err != nil {
		return nil, err
	}
	if err := f.CheckWriteCols(written); err != nil {
		return nil, err
	}
	layout := mapping.Layout{Table: s.Table.Schema, Held: f.HeldFields(written), Zone: src.writerZone(ctx)}
	layout.KeepsEmptiedRows = s.Table.Schema.Config.NestedFieldFiles || written.Config.NestedFieldFiles
	if slices.ContainsFunc(fields, types.Field.IsSystem) {
		layout.System, fields = storedSystemFields(s.Table, f), withValueKind(fields)
	}
	if src.mapping, err = r.mappings.Map(fields, layout); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", f.Path, err)
	}
	for _, stored := range src.mapping.Stored {
		if err := checkStorage(stored, written); err != nil {
			return nil, err
		}
	}
	// The other fields of a batch take room too, be they constants or another file's.
	if src.env = env; src.needsFile() {
		src.env = env.Divided(max(len(fields), len(r.fields)) / len(src.mapping.Stored))
	}
	casts := slices.ContainsFunc(src.mapping.Columns, func(c mapping.Column) bool { return c.Cast != nil })
	src.coded = r.CodedMembers && (s.Kind == plan.Raw || s.Kind == plan.Columns) && !slices.ContainsFunc(fields, holdsBlobs) && !casts &&
		!slices.ContainsFunc(fields, mayShredRows)
	src.keys = r.keysIn(s)
	if r.StoredText || comparesRows(s) {
		src.text = storedText
	} else if casts {
		src.text = repairedAfterCasts
	}
	return src, nil
}

// mayShredRows reports whether a map's values may be stored as ROWs outside any list.
func mayShredRows(f types.Field) bool {
	return sharedmap.MayHold(f.Type) && f.Type.Elem.Kind == types.Row
}

// keysIn returns those of MapKeys that hold below a split's merge, which must pass its maps on as they are.
func (r *Reader) keysIn(s *plan.Split) sharedmap.Keys {
	switch {
	case len(r.MapKeys) == 0 || s.Kind == plan.Diff:
		return nil
	case s.Kind != plan.Merge:
		return r.MapKeys
	}
	keys := maps.Clone(r.MapKeys)
	for _, f := range r.fields {
		if !merge.PicksValues(s.Table.Schema, f) {
			delete(keys, f.ID)
		}
	}
	return keys
}

func (s *source) writerZone(ctx context.Context) func() (*time.Location, error) {
	return func() (*time.Location, error) { return s.split.Table.WriterZone(ctx, s.env) }
}

// needsFile reports whether some field's values are in the file.
func (s *source) needsFile() bool { return len(s.mapping.Stored) > 0 }

func (s *source) open(ctx context.Context) error {
	if s.data != nil {
		return nil
	}
	err := s.openAt(ctx, s.file.Path)
	if s.file.OtherPath != "" && errors.Is(err, fs.ErrNotExist) {
		if other := s.openAt(ctx, s.file.OtherPath); !errors.Is(other, fs.ErrNotExist) {
			err = other
		}
	}
	if t := s.split.Table; errors.Is(err, fs.ErrNotExist) && s.file.ExternalPath == "" && t.HasZonedFolders() {
		return fmt.Errorf("a data file is missing: either its partition's directory spells the time in another zone than %v, "+
			"which local_time_zone can name, or the snapshot that was being read has expired: %w", t.FolderZone, err)
	}
	return explain(err)
}

func (s *source) openAt(ctx context.Context, path string) error {
	s.close()
	t := s.split.Table
	s.bytes = s.env.Buffered(path, s.file.Size, fileio.CostOf(path).Waits && s.isLookup())
	data, err := s.opener(ctx, s.env, s.bytes, format.Options{
		Rows: s.file.Rows, Zone: t.GivenZone, TableZone: s.writerZone(ctx),
		LegacyLocalZone: t.Schema.Config.ORCLegacyInstants,
		CodedMembers:    s.coded, StoredText: s.text != repairedByFormat, Naming: s.naming,
		Layout: s.layout, Table: t.Schema.Config,
	})
	if err != nil {
		return err
	}
	s.env.Stats.OpenedFile(path)
	if data.Rows() != s.file.Rows {
		return fault.Corrupt(path, "it has %d rows, but the table's metadata says %d", data.Rows(), s.file.Rows)
	}
	s.path, s.data = path, sharedmap.Wrap(s.env, path, data, s.keys)
	return nil
}

// isLookup reports whether so few rows are wanted that their bytes are worth keeping.
func (s *source) isLookup() bool {
	selected, _ := weigh(s.split.Rows, s.file.Rows)
	return selected <= column.BatchRows && !s.file.IsSidecar()
}

// explain adds the likely reason why a data file is missing.
func explain(err error) error { return fault.Expired("a data file", err) }

// cut is format.File.Cut.
func (s *source) cut(ctx context.Context, row int64) (int64, error) {
	if row == 0 || row == s.file.Rows || !s.needsFile() {
		return row, nil
	}
	if err := s.open(ctx); err != nil {
		return 0, err
	}
	row, err := s.data.Cut(ctx, row)
	return row, explain(err)
}

// prune returns those of rows that might pass a filter, which may test no column that another file overrides.
// It opens no file that would not be opened anyway.
func (s *source) prune(ctx context.Context, filter *predicate.P, rows rowset.Set) (rowset.Set, error) {
	if filter == nil || len(rows) == 0 {
		return rows, nil
	}
	filter, tested := s.mapping.Filter(filter, s.split.Bucket.Partition)
	switch {
	case filter.IsFalse():
		return nil, nil
	case filter == nil || !s.needsFile():
		return rows, nil
	}
	if err := s.open(ctx); err != nil {
		return nil, err
	}
	rows, err := s.data.Prune(ctx, tested, filter, rows)
	return rows, explain(err)
}

// read streams exactly these rows. The stream takes the source over.
func (s *source) read(ctx context.Context, rows rowset.Set) (column.Stream, error) {
	if len(rows) == 0 {
		s.close()
		return column.StreamOf(), nil
	}
	stream := &fileStream{source: s, rest: cursor{ranges: rows}, left: rows.Count()}
	if s.needsFile() || s.file.OtherPath != "" && types.IndexOf(s.fields, types.Filename.ID) >= 0 {
		if err := s.open(ctx); err != nil {
			return nil, err
		}
	}
	if s.needsFile() {
		var err error
		if stream.stored, err = s.readStored(ctx, rows); err != nil {
			return nil, explain(err)
		}
	}
	s.handed = true
	return stream, nil
}

// readStored has a stream of its own read the columns that are wanted twice, since a format gives each only once.
func (s *source) readStored(ctx context.Context, rows rowset.Set) (column.Stream, error) {
	stored, distinct := s.mapping.Stored, s.mapping.Distinct
	first, err := s.data.Read(ctx, stored[:distinct], rows)
	if err != nil || distinct == len(stored) {
		return first, err
	}
	z, places := &zipStream{columns: len(stored)}, make([]int, len(stored))
	for i := range places {
		places[i] = i
	}
	z.add(first, places[:distinct])
	second, err := s.data.Read(ctx, stored[distinct:], rows)
	if err != nil {
		z.Close()
		return nil, err
	}
	z.add(second, places[distinct:])
	return z, nil
}

func (s *source) closeUnlessRead() {
	if !s.handed {
		s.close()
	}
}

func (s *source) close() {
	if s.bytes != nil {
		s.bytes.Close()
	}
	s.bytes, s.data = nil, nil
}
