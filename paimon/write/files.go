package write

import (
	"bufio"
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/binaryrow"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/datafile"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/types"
)

// The ids under which files store system fields. That of a key's copy is added to keyID.
const keyID = math.MaxInt32 / 2

var storedIDs = map[int]int{types.SequenceNumber.ID: math.MaxInt32 - 1, types.ValueKind.ID: math.MaxInt32 - 2, types.RowID.ID: math.MaxInt32 - 5}

// series writes the rows of one bucket into files, for one goroutine. It ends with finish or abandon.
type series struct {
	*work
	at place
	// fields are those of the batches: versionFields under a primary key.
	fields []types.Field
	// like has what all the files share, such as their level.
	like   manifest.DataFile
	prefix string
	// isWhole forbids a second file.
	isWhole bool

	entries []*manifest.Entry
	stored  []types.Field
	sources []int // of stored, in fields
	file    *manifest.DataFile
	out     fileio.Output
	pipe    *bufio.Writer
	parquet *datafile.Writer
}

func (w *work) newSeries(at place, fields []types.Field) *series {
	s := &series{work: w, at: at, fields: fields, prefix: w.table.Schema.Config.DataFilePrefix}
	s.like = manifest.DataFile{SchemaID: w.table.Schema.ID, Source: manifest.SourceAppend, FirstRowID: manifest.Unknown}
	wanted := fields
	if keys := w.table.Schema.SortKeys; len(keys) > 0 {
		wanted = slices.Concat(keys, []types.Field{types.SequenceNumber, types.ValueKind}, w.table.Schema.Fields)
	} else if !slices.EqualFunc(fields, w.table.Schema.Fields, func(a, b types.Field) bool { return a.ID == b.ID }) {
		s.like.WriteCols = namesOf(fields)
	}
	s.stored, s.sources = slices.Clone(wanted), positionsOf(wanted, fields)
	for i, f := range wanted {
		if i < len(w.table.Schema.SortKeys) {
			s.stored[i].Name, s.stored[i].ID = "_KEY_"+f.Name, keyID+f.ID
		} else if f.IsSystem() {
			kind := *f.Type
			kind.NotNull = w.table.HasPrimaryKey()
			s.stored[i].ID, s.stored[i].Type = storedIDs[f.ID], &kind
		}
	}
	return s
}

func namesOf(fields []types.Field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}

func (s *series) open() error {
	b, err := s.bucketAt(s.at)
	if err != nil {
		return err
	}
	s.file = new(s.like)
	s.file.Name = layout.NewDataName(s.prefix)
	if s.out, err = s.create(fileio.Join(b.Dir, s.file.Name)); err != nil {
		return err
	}
	c := s.table.Schema.Config
	settings := datafile.Settings{Compression: string(c.FileCompression), Level: int(c.ZstdLevel.Value)}
	if c.DataEvolution {
		// Such a table is made to be indexed. Fetching a row takes a third of the time, and a scan a tenth more.
		settings.PageBytes = 16 << 10
	}
	if !slices.Contains([]string{"snappy", "gzip", "lz4", "none", "uncompressed"}, settings.Compression) {
		settings.Compression = "zstd" // also in the place of ORC's and Avro's codecs
	}
	// Each thread holds a row group, and may write a changelog too.
	settings.RowGroupBytes = min(cmp.Or(c.FileBlockSize.Value, 16<<20), max(s.Room.Memory/int64(8*s.Env.Threads), 1<<20))
	s.pipe = bufio.NewWriterSize(s.out, 64<<10)
	s.parquet, err = datafile.NewWriter(s.pipe, s.Env.Mem, s.stored, settings)
	return err
}

func (s *series) write(b column.Batch) error {
	if b.Rows == 0 {
		return nil
	}
	isFirst := s.file == nil
	if isFirst {
		if err := s.open(); err != nil {
			return err
		}
	}
	stored, target := column.Batch{Rows: b.Rows, Columns: pick(b.Columns, s.sources)}, int64(256<<20)
	if s.table.HasPrimaryKey() {
		s.noteVersions(stored, isFirst)
		target /= 2
	}
	err := s.parquet.Write(stored)
	if err == nil && !s.isWhole && s.parquet.Size() >= cmp.Or(s.table.Schema.Config.TargetFileSize.Value, target) {
		return s.roll()
	}
	return err
}

func (s *series) noteVersions(stored column.Batch, isFirst bool) {
	keys := s.table.Schema.SortKeys
	keyAt := func(row int) string { return binaryrow.Encode(valuesAt(nil, stored.Columns[:len(keys)], row), keys) }
	if s.file.MaxKey = keyAt(stored.Rows - 1); isFirst {
		s.file.MinKey = keyAt(0)
	}
	kinds := column.Flatten(s.Env.Mem, stored.Columns[len(keys)+1])
	defer kinds.Release()
	for _, kind := range column.Raw[int8](kinds.Data()) {
		if kind == kindBefore || kind == kindDelete {
			s.file.DeleteRows++
		}
	}
}

func valuesAt(values []types.Value, columns []arrow.Array, row int) []types.Value {
	for _, c := range columns {
		values = append(values, column.ValueAt(c, row))
	}
	return values
}

// roll ends the file, if one is open.
func (s *series) roll() error {
	if s.file == nil {
		return nil
	}
	defer s.abandon()
	summary, err := s.parquet.Close()
	if err == nil {
		err = s.pipe.Flush()
	}
	if err == nil {
		err = s.out.Finish()
	}
	if err == nil {
		err = s.describe(s.file, summary)
	}
	total := totalBuckets(s.table)
	if hashedInto, ok := s.before.totals[s.at.partition]; ok && total > 0 {
		total = hashedInto // rewritten rows stay in their bucket, whatever the option says now
	}
	s.entries = append(s.entries, &manifest.Entry{Partition: s.at.partition, Bucket: s.at.bucket, TotalBuckets: total, File: *s.file})
	if s.like.FirstRowID != manifest.Unknown {
		s.like.FirstRowID += summary.Rows
	}
	return err
}

func (s *series) describe(f *manifest.DataFile, summary datafile.Summary) (err error) {
	f.Size, f.Rows, f.CreationMillis = summary.Size, summary.Rows, time.Now().Add(s.clockOffset).UnixMilli()
	keys := s.table.Schema.SortKeys
	if f.KeyStats, err = datafile.Stats(keys, summary.Bounds[:len(keys)], func(types.Field) string { return "truncate(128)" }); err != nil {
		return err
	}
	if len(keys) == 0 {
		f.MinKey, f.MaxKey = f.KeyStats.Min, f.KeyStats.Min // rows of no fields
	} else {
		f.MinSequence, f.MaxSequence = summary.Bounds[len(keys)].Min.Int(), summary.Bounds[len(keys)].Max.Int()
	}
	var values []types.Field
	var bounds []datafile.Bounds
	for i, at := range s.sources {
		if i >= len(keys) && !s.fields[at].IsSystem() {
			values, bounds = append(values, s.fields[at]), append(bounds, summary.Bounds[i])
		}
	}
	if f.WriteCols != nil && len(values) < len(f.WriteCols) {
		f.ValueStatsCols = namesOf(values)
	}
	f.ValueStats, err = datafile.Stats(values, bounds, func(f types.Field) string { return s.table.Schema.Config.StatsMode(f.Name) })
	return err
}

// finish returns the entries that would add the files.
func (s *series) finish() ([]*manifest.Entry, error) {
	err := s.roll()
	return s.entries, err
}

// copy writes all of a stream, and finishes.
func (s *series) copy(ctx context.Context, rows column.Stream) ([]*manifest.Entry, error) {
	defer s.abandon()
	if err := column.Drain(ctx, rows, s.write); err != nil {
		return nil, err
	}
	return s.finish()
}

func (s *series) abandon() {
	if s.parquet != nil {
		s.parquet.Abandon()
	}
	if s.out != nil {
		s.out.Abandon()
	}
	s.file, s.out, s.pipe, s.parquet = nil, nil, nil, nil
}

// asFiles returns the files that some entries of one bucket add, for reading them again.
func (w *work) asFiles(entries []*manifest.Entry) (files []*plan.File, _ error) {
	for _, e := range entries {
		b, err := w.bucketAt(placeOf(e))
		if err != nil {
			return nil, err
		}
		files = append(files, &plan.File{DataFile: &e.File, Path: fileio.Join(b.Dir, e.File.Name), TotalBuckets: e.TotalBuckets})
	}
	return files, nil
}
