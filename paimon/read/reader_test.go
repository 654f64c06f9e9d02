package read

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format/blob"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// fixture is the splits of a table. Those of a primary-key table are not merged.
type fixture struct {
	testing.TB
	env    *query.Env
	table  *table.Table
	splits []plan.Split
}

func load(t testing.TB, dir string, options map[string]string) *fixture {
	f := &fixture{TB: t, env: paimontest.Env(t)}
	f.table = must(table.Open(t.Context(), f.env, catalog.At(dir), options, time.UTC))
	f.splits = must(plan.Scan(t.Context(), f.env, f.table, plan.Options{Unmerged: f.table.HasPrimaryKey()})).Splits
	return f
}

func loadCase(t testing.TB, name string) *fixture { return load(t, paimontest.Table(name), nil) }

// fields returns the columns that are named, with spaces between them.
func (f *fixture) fields(names string) (fields []types.Field) {
	all := append(slices.Clone(f.table.Schema.Fields), types.RowID, types.SequenceNumber, types.ValueKind, types.RowKind,
		types.Level, types.Filename, types.SnapshotID, types.Position)
	for name := range strings.FieldsSeq(names) {
		fields = append(fields, all[types.IndexOfName(all, name)])
	}
	return fields
}

// drain returns each row as its values with spaces between them.
func (f *fixture) drain(r *Reader, units []Unit) (lines []string, err error) {
	for _, u := range units {
		stream, err := r.Open(f.Context(), u)
		if err != nil {
			return nil, err
		}
		rows, err := paimontest.Rows(f, stream)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			lines = append(lines, strings.Join(row, " "))
		}
	}
	return lines, nil
}

func (f *fixture) read(names string, filter *predicate.P) ([]string, error) {
	r := New(f.env, f.fields(names), filter)
	if err := r.Check(f.Context(), f.splits); err != nil {
		return nil, err
	}
	return f.drain(r, r.Units(f.splits))
}

func (f *fixture) expect(names string, want ...string) {
	f.Helper()
	if got, err := f.read(names, nil); err != nil || !slices.Equal(got, want) {
		f.Errorf("%s: got %q, %v; want %q", names, got, err, want)
	}
}

func (f *fixture) expectError(names string, kind error, part string) {
	f.Helper()
	if _, err := f.read(names, nil); !errors.Is(err, kind) || !strings.Contains(err.Error(), part) {
		f.Errorf("%s: got %v, want %v about %q", names, err, kind, part)
	}
}

// alter changes a copy of a file of the first split.
func (f *fixture) alter(i int, change func(*plan.File)) {
	file, entry := *f.splits[0].Files[i], *f.splits[0].Files[i].DataFile
	file.DataFile = &entry
	change(&file)
	f.splits[0].Files = slices.Clone(f.splits[0].Files)
	f.splits[0].Files[i] = &file
}

func TestDeletedRowsKeepTheirPositions(t *testing.T) {
	f := loadCase(t, "dv-append-32")
	f.splits[0].Rows = rowset.Of(0, 1, 2, 97, 98, 99, 100)
	f.expect("id _POSITION v rowkind _VALUE_KIND", "1 0 v1 +I 0", "3 2 v3 +I 0", "99 98 v99 +I 0")
	if live := must(Live(t.Context(), f.env, &f.splits[0])); !slices.Equal(live, rowset.Of(0, 2, 98)) {
		t.Errorf("live rows are %v", live)
	}
}

func TestRowsThatArePrunedNeedNoDeletionVector(t *testing.T) {
	f := loadCase(t, "dv-append-32")
	f.alter(0, func(file *plan.File) { file.Deletion = &plan.Deletion{Path: file.Path + ".missing"} })
	if got, err := f.read("id", predicate.Leaf(predicate.Less, f.fields("id")[0].ID, types.IntValue(-1))); err != nil || got != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestNoStoredColumnOpensNoFile(t *testing.T) {
	for name, c := range map[string]struct {
		fields string
		rows   int
	}{
		"dv-append-32": {"", 50}, "append-partitioned": {"region level", 1500}, "evolution-column-updates": {"_ROW_ID _SEQUENCE_NUMBER", 3013},
	} {
		f := loadCase(t, name)
		if rows := must(f.read(c.fields, nil)); len(rows) != c.rows || f.env.Stats.Report().FilesRead != 0 {
			t.Errorf("%s: %d rows by %+v", name, len(rows), f.env.Stats.Report())
		}
	}
}

func TestUnmergedVersions(t *testing.T) {
	f := loadCase(t, "pk-upsert")
	f.expect("id v _SEQUENCE_NUMBER rowkind level", "1 old 0 +I 0", "2 two 1 +I 0", "1 new 2 +I 0")
	f.splits = f.splits[1:]
	f.splits[0].SnapshotID = 7
	f.expect("filename snapshot_id", f.splits[0].Files[0].Path+" 7")

	got := must(loadCase(t, "changes-producer-input").read("rowkind _VALUE_KIND pt id", nil))
	if !slices.Contains(got, "+U 2 p 1") || !slices.Contains(got, "-D 3 q 9") {
		t.Errorf("got %q", got)
	}
}

func TestRowIDsSurviveCompaction(t *testing.T) {
	got := must(loadCase(t, "row-tracking").read("id _SEQUENCE_NUMBER _ROW_ID", nil))
	ids := map[string]bool{}
	for _, line := range got {
		var id, commit, rowID int
		must(fmt.Sscan(line, &id, &commit, &rowID))
		ids[strconv.Itoa(rowID)] = true
		// Each commit numbers its rows after the previous one's, in an order that is not promised.
		if id < 8 != (rowID < 8) || id < 12 != (rowID < 12) || id < 8 != (commit == 1) || id < 12 != (commit <= 2) {
			t.Errorf("row %s", line)
		}
	}
	if len(ids) != 14 {
		t.Errorf("got %q", got)
	}
}

func TestColumnsComeFromTheirNewestFiles(t *testing.T) {
	f := loadCase(t, "evolution-column-updates")
	f.splits[0].Rows, f.splits[1].Rows, f.splits[2].Rows = rowset.Of(4, 5, 2999), nil, rowset.Of(0)
	f.expect("b id a _ROW_ID _SEQUENCE_NUMBER",
		"100004 4 new 4 4", "(null) 5 new 5 4", "102999 2999 new 2999 4", "(null) 4000 partial 3010 5")
	if report := f.env.Stats.Report(); report.FilesRead != 4 || report.RowsRead != 4 {
		t.Errorf("work: %+v", report)
	}
}

func TestOnlyTheWinningFilePrunes(t *testing.T) {
	f := loadCase(t, "evolution-column-updates")
	f.splits = f.splits[:1]
	id, b := f.fields("id")[0].ID, f.fields("b")[0].ID
	got := must(f.read("id b", predicate.And(
		predicate.Leaf(predicate.In, id, types.IntValue(2999)), predicate.Leaf(predicate.Greater, b, types.IntValue(100000)))))
	if !slices.Contains(got, "2999 102999") || len(got) > 1500 {
		t.Errorf("got %d rows", len(got))
	}
}

func TestSidecarsFallBackToOlderFiles(t *testing.T) {
	f := loadCase(t, "evolution-blob-and-vector-files")
	f.splits[0].Rows = rowset.Span(1, 6)
	const doc1, doc2, doc5, edited = "ZG9jIDE=", "ZG9jIDI=", "ZG9jIDU=", "ZWRpdGVk" // in Base64
	f.expect("doc v id",
		doc1+" [0.5,1] 1", doc2+" [0.5,2] 2", "(null) [3,-3] 3", edited+" [4,-4] 4", doc5+" [5,-5] 5",
		"(null) [6,-6] 6", edited+" [7,-7] 7", "(null) [8,-8] 8")
}

func TestBlobsAsDescriptors(t *testing.T) {
	f := load(t, paimontest.Table("evolution-blob-and-vector-files"), map[string]string{"blob-as-descriptor": "true"})
	stream := must(New(f.env, f.fields("doc"), nil).Open(t.Context(), Unit{Split: &f.splits[0], Parts: 1}))
	defer stream.Close()
	batch := must(stream.Next(t.Context()))
	defer batch.Release()
	d := must(blob.ParseDescriptor([]byte(column.ValueAt(batch.Columns[0], 0).Bytes())))
	if got := must(os.ReadFile(d.URI))[d.Offset:][:d.Length]; string(got) != "doc 0" {
		t.Errorf("%+v points to %q", d, got)
	}
}

func TestTheOtherSpellingOfAPathIsTried(t *testing.T) {
	f := loadCase(t, "pk-upsert")
	f.splits = f.splits[1:]
	path := f.splits[0].Files[0].Path
	f.alter(0, func(file *plan.File) { file.Path, file.OtherPath = path+"-not", path })
	f.expect("v", "new")
	f.expect("filename", path)
	f.alter(0, func(file *plan.File) { file.OtherPath = path + "-neither" })
	f.expectError("v", os.ErrNotExist, path+"-not")
}

func TestAPartitionValueBeyondNanosecondsIsRefused(t *testing.T) {
	const year9999 = 253402214400000
	f := loadCase(t, "append-partitioned")
	key := f.table.Schema.PartitionKeys[0]
	key.Type = must(types.Parse("TIMESTAMP(9)"))
	f.splits[0].Bucket.Partition[0] = types.TimestampValue(year9999, 0)
	r := New(f.env, []types.Field{key}, nil)
	if rows, err := f.drain(r, r.Units(f.splits[:1])); !errors.Is(err, fault.ErrUnsupported) || !strings.Contains(err.Error(), "9999-12-31") {
		t.Errorf("got %v, %v", rows, err)
	}
}

func TestFilesThatCannotBeRead(t *testing.T) {
	for about, c := range map[string]struct {
		change func(*plan.File)
		kind   error
	}{
		`"lance"`:       {func(f *plan.File) { f.Name = "data.lance" }, fault.ErrUnsupported},
		`"text"`:        {func(f *plan.File) { f.Name = "data.text.gz" }, fault.ErrUnsupported},
		`"v.x"`:         {func(f *plan.File) { f.WriteCols = []string{"v.x"} }, fault.ErrCorrupt},
		`"w"`:           {func(f *plan.File) { f.WriteCols = []string{"w"} }, fault.ErrCorrupt},
		"bytes":         {func(f *plan.File) { f.Size++ }, fault.ErrCorrupt},
		"rows":          {func(f *plan.File) { f.Rows++ }, fault.ErrCorrupt},
		"deletes row 9": {func(f *plan.File) { f.Rows = 50 }, fault.ErrCorrupt},
	} {
		f := loadCase(t, "dv-append-32")
		f.alter(0, c.change)
		f.expectError("v", c.kind, about)
	}
}

func TestAnUnreadableSidecarSparesTheOtherColumns(t *testing.T) {
	f := loadCase(t, "evolution-blob-and-vector-files")
	f.splits = f.splits[:1]
	f.alter(slices.IndexFunc(f.splits[0].Files, func(f *plan.File) bool { return strings.Contains(f.Name, ".vector.") }),
		func(f *plan.File) { f.Name = "data.vector.vortex" })
	f.expectError("v", fault.ErrUnsupported, `"vortex"`)
	f.expect("id", "0", "1", "2", "3", "4", "5")
}

func TestSpecialStorageIsRefusedByName(t *testing.T) {
	written := &schema.Schema{Config: config.Parse(config.Options{"blob-view-field": "a, b"})}
	err := checkStorage(types.Field{Name: "b", Type: types.Of(types.Blob)}, written)
	if !errors.Is(err, fault.ErrUnsupported) || !strings.Contains(err.Error(), "blob-view-field") {
		t.Errorf("got %v", err)
	}
}

// The environment's checks for leaks are the other half of this test.
func TestStoppingEarlyFreesEverything(t *testing.T) {
	f := loadCase(t, "evolution-blob-and-vector-files")
	ctx, cancel := context.WithCancel(t.Context())
	stream := must(New(f.env, f.fields("id v doc filename"), nil).Open(ctx, Unit{Split: &f.splits[0], Parts: 1}))
	defer stream.Close()
	must(stream.Next(ctx)).Release()
	cancel()
	for range 6 {
		batch, err := stream.Next(ctx)
		if batch.Release(); errors.Is(err, context.Canceled) {
			return
		}
	}
	t.Error("the stream outlived its query")
}

func BenchmarkLookUp(b *testing.B) {
	f := loadCase(b, "evolution-column-updates")
	f.env = query.NewEnv(fileio.Local{}, f.env.Cache, memory.DefaultAllocator, 2)
	splits, fields := f.splits[1:2], f.fields("id a _ROW_ID")
	splits[0].Rows = rowset.Of(3)
	filter := predicate.Leaf(predicate.In, fields[0].ID, types.IntValue(3003))
	for b.Loop() {
		r := New(f.env, fields, filter)
		if err := r.Check(b.Context(), splits); err != nil {
			b.Fatal(err)
		}
		stream := must(r.Open(b.Context(), r.Units(splits)[0]))
		must(stream.Next(b.Context())).Release()
		stream.Close()
	}
}
