package builder

import (
	"context"
	"math"

	"duckdb-paimon-go/index/builder/extsort"
	"duckdb-paimon-go/index/kind"
	"duckdb-paimon-go/paimon/external"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/merge/sortkey"
	"duckdb-paimon-go/paimon/types"
)

// fileWriter turns a job's sorted pairs into its files.
type fileWriter struct {
	*builder
	job *job
	// A file ends at mostRows, or once its writer holds mostHeld bytes.
	mostRows, mostHeld int64

	output fileio.Output
	writer kind.Writer
	entry  manifest.IndexFile
	full   bool

	decoders []sortkey.Decoder
	tuple    []types.Value
	key      []byte
	isNull   bool
	lastRow  int64
}

func (b *builder) writeFiles(ctx context.Context, j *job, sorter *extsort.Sorter, memory int64) error {
	const leastHeld, mostHeld = 1 << 20, 192 << 20
	w := &fileWriter{builder: b, job: j, mostRows: b.fileRows, mostHeld: min(max(memory/8, leastHeld), mostHeld)}
	if b.table.HasPrimaryKey() && !b.IsPrivate || b.Kind.OfElements {
		w.mostRows, w.mostHeld = math.MaxInt64, math.MaxInt64 // these have one file
	}
	for _, t := range b.keyTypes {
		w.decoders = append(w.decoders, sortkey.DecoderOf(t))
	}
	if err := w.open(); err != nil {
		return err
	}
	defer func() { w.output.Abandon() }()

	const step = 1 << 14
	var pairs, reported int64
	err := sorter.Merge(ctx, func(spelling []byte, row int64, isNew bool) error {
		if pairs++; pairs%step == 0 {
			done := int64(float64(j.rows.Len()) * float64(pairs) / float64(sorter.Pairs()))
			b.progress.add(done - reported)
			reported, w.full = done, int64(w.writer.Held()) >= w.mostHeld
		}
		return w.add(spelling, row, isNew)
	})
	if err != nil {
		return err
	}
	b.progress.add(j.rows.Len() - reported)
	return w.finish()
}

func (w *fileWriter) add(spelling []byte, row int64, isNew bool) error {
	if isNew {
		if err := w.setKey(spelling); err != nil {
			return err
		}
	} else if row == w.lastRow {
		return nil // an array repeats an element
	}
	if w.full || w.entry.Rows == w.mostRows {
		if err := w.finish(); err != nil {
			return err
		}
		if err := w.open(); err != nil {
			return err
		}
		isNew = true
	}
	w.lastRow = row
	w.entry.Rows++
	if w.isNull {
		w.writer.AddNull(row)
		return nil
	}
	if isNew {
		if err := w.writer.StartKey(w.key); err != nil {
			return err
		}
	}
	w.writer.AddRow(row)
	return nil
}

// setKey turns the spelling that was sorted into the key that is stored.
func (w *fileWriter) setKey(spelling []byte) error {
	w.tuple = w.tuple[:0]
	for i, decode := range w.decoders {
		var v types.Value
		v, spelling = decode(spelling)
		if w.tuple = append(w.tuple, v); w.keyTypes[i].Kind.IsTimestamp() && isClamped(w.keyTypes[i], v) {
			return fault.Unsupported("%s cannot be built: %s has a timestamp too far from 1970 to be read exactly", w.Name(), w.Columns[i])
		}
	}
	var fits bool
	w.key, fits = w.Codec.Append(w.key[:0], w.tuple)
	if w.isNull = len(w.tuple) == 1 && w.tuple[0].IsNull(); !fits && !w.isNull {
		return fault.Corrupt(w.job.bucket.Dir, "the key %v is finer than the types of %s allow", w.tuple, w.Name())
	}
	return nil
}

// isClamped reports whether a timestamp is what readers give for one that is out of their range.
func isClamped(t *types.Type, v types.Value) bool {
	of := types.TimestampFromMicros
	if t.Precision > 6 {
		of = types.TimestampFromNanos
	}
	return v == of(math.MaxInt64) || v == of(-math.MaxInt64)
}

func (w *fileWriter) open() error {
	entry, path := w.newEntry(w.job, w.Kind.Name)
	output, err := w.create(w.job, path)
	if err != nil {
		return err
	}
	w.full, w.entry, w.output, w.writer = false, entry, output, w.Kind.NewWriter(w, w.format)
	return nil
}

// newEntry names a file of a job, and says where it goes.
func (d *definition) newEntry(j *job, prefix string) (entry manifest.IndexFile, path string) {
	t, b := d.table, j.bucket
	entry = manifest.IndexFile{Partition: b.PartitionRow, Type: d.Kind.Name, Name: layout.NewGlobalIndexName(prefix)}
	dir := layout.IndexDir(t.Path)
	switch {
	case t.HasPrimaryKey():
		entry.Bucket, entry.Name = b.Number, layout.NewName("index")
		if t.Schema.Config.IndexesBesideData {
			dir = b.Dir
		}
	case d.externalDir != "":
		dir, entry.ExternalPath = external.Locate(t.Path, d.externalDir), fileio.Join(d.externalDir, entry.Name)
	}
	return entry, fileio.Join(dir, entry.Name)
}

// Write passes the format's bytes on, and counts them.
func (w *fileWriter) Write(data []byte) (int, error) {
	w.entry.Size += int64(len(data))
	return w.output.Write(data)
}

func (w *fileWriter) finish() error {
	meta, err := w.writer.Finish()
	if err != nil {
		return err
	}
	rows := w.job.rows
	w.entry.Global = &manifest.GlobalIndex{FirstRow: rows.Start, LastRow: rows.End - 1, Fields: w.Fields, Meta: meta}
	if w.Kind.OfElements {
		w.entry.Rows = rows.Len()
	}
	w.job.files = append(w.job.files, w.entry)
	return w.output.Finish()
}
