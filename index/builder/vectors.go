package builder

import (
	"context"
	"io"
	"slices"

	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// VectorWriter makes the files of one vector index, whose formats lie above this package. Goroutines may share it.
type VectorWriter interface {
	Metric() string
	// Options names those of a request's options that it takes.
	Options() []string
	// Check refuses a table that cannot have the index beside what it has now.
	Check(ctx context.Context, env *query.Env, t *table.Table) error
	// TableOptions returns those that a data-evolution table lacks for Paimon to search the index rightly.
	TableOptions(t *table.Table) config.Options
	// Memory returns the budget beyond which a file over so many ids gains nothing.
	Memory(ids int64) int64
	// Write makes one file, and returns the number of its vectors. If there are none it writes nothing.
	Write(ctx context.Context, env *query.Env, room fileio.Room, rows Rows, out io.Writer, progress func(share float64)) (int64, error)
}

// Rows are those of one index file.
type Rows struct {
	// Splits need no merge. Starts, which ascend, have for each the id within the index of its position 0.
	Splits []plan.Split
	Starts []int64
	// IDs is above every id.
	IDs int64
}

// withDeletions gives stored splits their deletion vectors back. A vector index leaves deleted rows out, as Java's does.
func withDeletions(splits []plan.Split, whole *plan.Bucket) []plan.Split {
	thinned := map[string]*plan.File{}
	for _, f := range whole.Files {
		if f.Deletion != nil {
			thinned[f.Name] = f
		}
	}
	splits = slices.Clone(splits)
	for i, s := range splits {
		if f := thinned[s.Files[0].Name]; f != nil {
			splits[i].Files = append([]*plan.File{f}, s.Files[1:]...)
		}
	}
	return splits
}

func (d *definition) vectorOptions(ctx context.Context, env *query.Env, latest *table.Table) (config.Options, error) {
	if at := types.IndexOfName(latest.Schema.Fields, d.Columns[0]); at < 0 || latest.Schema.Fields[at].ID != d.Fields[0] {
		return nil, errChanged // the options name the column
	}
	return d.vectors.TableOptions(latest), d.vectors.Check(ctx, env, latest)
}

// runVectors runs as many jobs side by side as have all the memory that they can use, so that their files do not depend on
// the threads. Those that are left over help within the jobs.
func (b *builder) runVectors(ctx context.Context, env *query.Env, room fileio.Room, jobs []*job) error {
	each := *env
	each.Threads = int(max(min(int64(env.Threads), room.Memory/leastPerThread), 1))
	width := int64(max(min(each.Threads, len(jobs)), 1))
	for _, j := range jobs {
		width = max(min(width, room.Memory/max(b.vectors.Memory(j.rows.Len()), 1)), 1)
	}
	some := each
	some.Threads, room.Memory = int(width), room.Memory/width
	return some.Parallel(ctx, len(jobs), func(ctx context.Context, i int) error { return b.writeVectors(ctx, &each, room, jobs[i]) })
}

func (b *builder) writeVectors(ctx context.Context, env *query.Env, room fileio.Room, j *job) error {
	entry, path := b.newEntry(j, "vector-"+b.Kind.Name)
	file := &lazyFile{create: func() (fileio.Output, error) { return b.create(j, path) }}
	defer file.abandon()
	var reported int64
	report := func(share float64) {
		done := int64(2 * share * float64(j.rows.Len()))
		b.progress.add(done - reported)
		reported = done
	}
	vectors, err := b.vectors.Write(ctx, env, room, Rows{j.splits, j.starts, j.rows.Len()}, file, report)
	if err != nil {
		return err
	}
	report(1)
	switch entry.Rows = j.rows.Len(); {
	case b.table.HasPrimaryKey() || b.IsPrivate:
		entry.Rows = vectors
	case vectors == 0:
		return nil
	}
	if err := file.open(); err != nil { // a level without vectors has an empty file
		return err
	}
	return b.addFile(j, entry, file, []byte("{}"))
}

// addFile finishes the one file of a job.
func (b *builder) addFile(j *job, entry manifest.IndexFile, file *lazyFile, meta []byte) error {
	entry.Size = file.size
	entry.Global = &manifest.GlobalIndex{FirstRow: j.rows.Start, LastRow: j.rows.End - 1, Fields: b.Fields, Meta: meta}
	j.files = append(j.files, entry)
	return file.output.Finish()
}

// lazyFile is created by its first bytes, and counts them.
type lazyFile struct {
	create func() (fileio.Output, error)
	output fileio.Output
	size   int64
}

func (f *lazyFile) open() error {
	if f.output != nil {
		return nil
	}
	output, err := f.create()
	if err == nil {
		f.output = output
	}
	return err
}

func (f *lazyFile) Write(data []byte) (int, error) {
	if err := f.open(); err != nil {
		return 0, err
	}
	f.size += int64(len(data))
	return f.output.Write(data)
}

func (f *lazyFile) abandon() {
	if f.output != nil {
		f.output.Abandon()
	}
}
