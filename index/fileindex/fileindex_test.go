package fileindex

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"pgregory.net/rapid"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/format/avro"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// fixture is the one file of file-index-types, whose field ids are the columns' positions.
type fixture struct {
	env    *query.Env
	table  *table.Table
	file   *plan.File
	index  []byte
	values [][]types.Value // by column, then by row
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func load(t testing.TB, dir string) fixture {
	f := fixture{env: paimontest.Env(t)}
	f.table = must(table.Open(t.Context(), f.env, catalog.At(dir), nil, time.UTC))
	path := must(filepath.Glob(dir + "/bucket-0/*.avro"))[0]
	source := fileio.InMemory(path, must(os.ReadFile(path)))
	data := must(avro.Open(t.Context(), f.env, source, format.Options{Rows: format.UnknownRows}))
	stream := must(data.Read(t.Context(), f.table.Schema.Fields, rowset.Everything()))
	defer stream.Close()
	batch := must(stream.Next(t.Context()))
	defer batch.Release()
	for _, array := range batch.Columns {
		values := make([]types.Value, batch.Rows)
		for i := range values {
			values[i] = column.ValueAt(array, i)
		}
		f.values = append(f.values, values)
	}
	name := filepath.Base(path)
	f.file = &plan.File{Path: path, DataFile: &manifest.DataFile{Name: name, Rows: data.Rows(), ExtraFiles: []string{name + ".index"}}}
	f.index = must(os.ReadFile(path + ".index"))
	return f
}

func typesTable(t testing.TB) fixture { return load(t, paimontest.Table("file-index-types")) }

func (f fixture) embedding(index []byte) *plan.File {
	return &plan.File{DataFile: &manifest.DataFile{Name: f.file.Name, Rows: f.file.Rows, EmbeddedIndex: index}}
}

func (f fixture) matching(p *predicate.P) (rows rowset.Set) {
	for row := range f.file.Rows {
		if p.Matches(func(field int) (types.Value, bool) { return f.values[field][row], true }) {
			rows = rows.Append(row, row+1)
		}
	}
	return rows
}

func (f fixture) field(name string) int { return types.IndexOfName(f.table.Schema.Fields, name) }

// literals returns a column's values, their neighbours, and values that it cannot hold.
func (f fixture) literals(field int) (literals []types.Value) {
	for _, v := range f.values[field] {
		millis, nanos := v.Timestamp()
		switch k := f.table.Schema.Fields[field].Type.Kind; {
		case v.IsNull() || slices.Contains(literals, v):
			continue
		case k.IsFloat():
			literals = append(literals, types.FloatValue(-v.Float()), types.FloatValue(math.Nextafter(v.Float(), 9)), types.FloatValue(1e300))
		case k == types.Decimal:
			literals = append(literals, types.DecimalValue(v.Decimal().Add(decimal128.FromI64(1))), types.DecimalValue(v.Decimal().Add(decimal128.New(1, 0))))
		case k.IsTimestamp():
			literals = append(literals, types.TimestampValue(millis, nanos+1), types.TimestampValue(millis+7, nanos), types.TimestampValue(millis+1<<61, nanos))
		case k.IsString() || k.IsBinary():
			literals = append(literals, types.BytesValue(v.Bytes()+"\x00"), types.BytesValue("c"))
		default:
			literals = append(literals, types.IntValue(v.Int()-1), types.IntValue(v.Int()+1<<32))
		}
		literals = append(literals, v)
	}
	return literals
}

func (f fixture) leaves(field int) []*predicate.P {
	ops := []predicate.Op{predicate.In, predicate.NotIn, predicate.Less, predicate.LessEq, predicate.Greater, predicate.GreaterEq}
	if f.table.Schema.Fields[field].Type.Kind.IsString() {
		ops = append(ops, predicate.StartsWith, predicate.EndsWith, predicate.Contains)
	}
	leaves := []*predicate.P{predicate.Leaf(predicate.IsNull, field), predicate.Leaf(predicate.NotNull, field)}
	literals := f.literals(field)
	for i, v := range literals {
		for _, op := range ops {
			leaves = append(leaves, predicate.Leaf(op, field, v))
		}
		leaves = append(leaves, predicate.Leaf(predicate.In, field, literals[i:]...), predicate.Leaf(predicate.NotIn, field, literals[i:]...))
	}
	return leaves
}

func TestEveryIndexFindsTheMatchingRows(t *testing.T) {
	f := typesTable(t)
	c := must(openContainer(t.Context(), f.env, f.file))
	defer c.close()
	indexes := 0
	for field, column := range f.table.Schema.Fields {
		for kind, place := range c.columns[column.Name] {
			indexes++
			narrowed := false
			for _, leaf := range f.leaves(field) {
				got, err := askIndex(t.Context(), kind, index{section{c.source, place}, keyType{column.Type}, f.file.Rows}, []*predicate.P{leaf})
				if errors.Is(err, errCannotTell) {
					continue
				}
				want, exact := f.matching(leaf), kind != "bloom-filter" && !column.Type.Kind.IsTimestamp()
				if err != nil || len(rowset.Subtract(want, got)) > 0 || exact && !slices.Equal(got, want) {
					t.Fatalf("%s(%s): %v gives %v, %v; want %v", kind, column.Name, leaf, got, err, want)
				}
				narrowed = narrowed || leaf.Op == predicate.In && len(got) == 0
			}
			if !narrowed {
				t.Errorf("%s(%s) never ruled a value out", kind, column.Name)
			}
		}
	}
	if indexes != 12+13+7+9 {
		t.Errorf("found %d indexes", indexes)
	}
}

func TestFiltersNeverLoseRows(t *testing.T) {
	f := typesTable(t)
	var leaves [][]*predicate.P
	for field := range f.values {
		leaves = append(leaves, f.leaves(field))
	}
	var draw func(r *rapid.T, depth int) *predicate.P
	draw = func(r *rapid.T, depth int) *predicate.P {
		leaf := rapid.SampledFrom(rapid.SampledFrom(leaves).Draw(r, "column"))
		switch rapid.IntRange(0, depth).Draw(r, "shape") {
		case 0:
			return predicate.And(leaf.Draw(r, "a"), leaf.Draw(r, "b"))
		case 1:
			return leaf.Draw(r, "leaf")
		case 2:
			return predicate.And(draw(r, depth-1), draw(r, depth-1))
		}
		return predicate.Or(draw(r, depth-1), draw(r, depth-1))
	}
	rapid.Check(t, func(r *rapid.T) {
		for _, file := range []*plan.File{f.file, f.embedding(f.index)} {
			filter := draw(r, 5)
			got, answered, err := Select(t.Context(), f.env, f.table, file, filter)
			if lost := rowset.Subtract(f.matching(filter), got); err != nil || answered && len(lost) > 0 {
				r.Fatalf("%v loses %v: %v", filter, lost, err)
			}
		}
	})
	if notes := f.env.Stats.Report().Notes; len(notes) > 0 {
		t.Error(notes)
	}
}

func TestWhichIndexAnswers(t *testing.T) {
	f := typesTable(t)
	i64, raw := f.field("i64"), f.field("raw")
	is := predicate.Leaf(predicate.In, i64, types.IntValue(2))
	unserved := predicate.Leaf(predicate.Less, raw, types.BytesValue("b"))
	between := predicate.And(predicate.Leaf(predicate.Greater, i64, types.IntValue(-3)), predicate.Leaf(predicate.Less, i64, types.IntValue(2)))
	absent := predicate.Leaf(predicate.In, raw, types.BytesValue("absent"))
	for _, c := range []struct {
		filter, served *predicate.P
		want           string
	}{
		{is, is, "file:bitmap(i64)"},
		{between, between, "file:range-bitmap(i64)"},
		{predicate.And(unserved, is), is, "file:bitmap(i64)"},
		{predicate.Or(absent, is), is, "file:bitmap(i64) file:bloom-filter(raw)"},
		{predicate.Or(is, unserved), nil, ""},
		{predicate.Leaf(predicate.In, types.RowID.ID, types.IntValue(1)), nil, ""},
	} {
		env := paimontest.Env(t)
		rows, answered, err := Select(t.Context(), env, f.table, f.file, c.filter)
		used := strings.Join(env.Stats.Report().Indexes, " ")
		if err != nil || used != c.want || answered != (c.served != nil) || answered && !slices.Equal(rows, f.matching(c.served)) {
			t.Errorf("%v: %v by %q, %v, %v", c.filter, rows, used, answered, err)
		}
	}
}

func TestColumnsAreFoundByTheirOldNamesAndTypes(t *testing.T) {
	dir := paimontest.CopyTable(t, "file-index-types")
	f := load(t, dir)
	i8, i16, f32 := f.field("i8"), f.field("i16"), f.field("f32")
	altered := strings.NewReplacer(`"id" : 0,`+"\n  \"fields\"", `"id" : 1, "fields"`, `"i8"`, `"i16"`, `"i16"`, `"i8"`,
		`"TINYINT"`, `"BIGINT"`, `"FLOAT"`, `"INT"`).Replace(string(must(os.ReadFile(dir + "/schema/schema-0"))))
	if err := os.WriteFile(dir+"/schema/schema-1", []byte(altered), 0o600); err != nil {
		t.Fatal(err)
	}
	now := must(table.Open(t.Context(), f.env, catalog.At(dir), nil, time.UTC))
	if name := now.Schema.Fields[i8].Name; name != "i16" {
		t.Fatalf("the column is named %s", name)
	}
	for _, filter := range []*predicate.P{
		predicate.Leaf(predicate.In, i8, types.IntValue(5), types.IntValue(256)),
		predicate.Leaf(predicate.Less, i8, types.IntValue(1<<40)),
		predicate.Leaf(predicate.In, i16, types.IntValue(300)),
	} {
		if rows, answered, err := Select(t.Context(), f.env, now, f.file, filter); !answered || !slices.Equal(rows, f.matching(filter)) {
			t.Errorf("%v gives %v, %v, %v", filter, rows, answered, err)
		}
	}
	if _, answered, _ := Select(t.Context(), f.env, now, f.file, predicate.Leaf(predicate.In, f32, types.IntValue(0))); answered {
		t.Error("an index of floats answered for integers")
	}
}

func TestIndexesCanBeTurnedOff(t *testing.T) {
	f := typesTable(t)
	off := must(table.Open(t.Context(), f.env, catalog.At(f.table.Path), map[string]string{"file-index.read.enabled": "false"}, time.UTC))
	if _, answered, err := Select(t.Context(), f.env, off, f.file, predicate.Leaf(predicate.IsNull, 0)); answered || err != nil {
		t.Errorf("answered: %v, %v", answered, err)
	}
}

func TestOnlyNeededPartsAreReadAndOnlyOnce(t *testing.T) {
	f := typesTable(t)
	// The head and at least one index lie in the first page.
	c := must(openContainer(t.Context(), f.env, f.file))
	defer c.close()
	field := slices.IndexFunc(f.table.Schema.Fields, func(field types.Field) bool {
		place, found := c.columns[field.Name]["bitmap"]
		return found && place.end() < leastPage
	})
	env := paimontest.Env(t)
	read := func() query.Report {
		if _, answered, err := Select(t.Context(), env, f.table, f.file, predicate.Leaf(predicate.IsNull, field)); !answered {
			t.Fatal(err)
		}
		return env.Stats.Report()
	}
	if first, second := read(), read(); first.BytesRead >= int64(len(f.index)) || second.Requests != first.Requests {
		t.Errorf("of %d bytes: %+v, then %+v", len(f.index), first, second)
	}
}

func TestDamageLeavesANote(t *testing.T) {
	f := load(t, paimontest.CopyTable(t, "file-index-types"))
	filter, path := predicate.Leaf(predicate.IsNull, 0), f.file.Path+".index"
	check := func(what string, file *plan.File, want string) {
		env := paimontest.Env(t)
		_, answered, err := Select(t.Context(), env, f.table, file, filter)
		if notes := fmt.Sprint(env.Stats.Report().Notes); answered || err != nil || !strings.Contains(notes, want) || !strings.Contains(notes, f.file.Name) {
			t.Errorf("%s: answered %v, %v, notes %s", what, answered, err, notes)
		}
	}
	shorter, climbing := f.embedding(f.index), f.embedding(nil)
	shorter.Rows--
	climbing.ExtraFiles = []string{"../other.index"}
	check("another row count", shorter, "80 rows of a file of 79")
	check("a name that climbs", climbing, "not beside")
	check("a newer version", f.embedding(slices.Concat(f.index[:11], []byte{2}, f.index[12:])), "version 2")
	for _, size := range []int{0, 7, 100, len(f.index) / 2, len(f.index) - 1} {
		if err := os.WriteFile(path, f.index[:size], 0o600); err != nil {
			t.Fatal(err)
		}
		check(fmt.Sprint("cut to ", size), f.file, "corrupt")
	}
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	check("missing", f.file, "no such file")
}

func TestIndexIsFoundInTheOtherSpellingOfItsFolder(t *testing.T) {
	f := typesTable(t)
	moved := &plan.File{DataFile: f.file.DataFile, Path: fileio.Join(t.TempDir(), f.file.Name), OtherPath: f.file.Path}
	if _, answered, err := Select(t.Context(), f.env, f.table, moved, predicate.Leaf(predicate.IsNull, 0)); !answered {
		t.Error(err, f.env.Stats.Report().Notes)
	}
}

func TestCancellingIsAnError(t *testing.T) {
	f := typesTable(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := Select(ctx, f.env, f.table, f.file, predicate.Leaf(predicate.IsNull, 0)); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestValuesThatORCChangesAreNotLookedUp(t *testing.T) {
	fields := must(types.Parse("ROW<c CHAR(3), v VARCHAR(3), s STRING, t TIMESTAMP(3) WITH LOCAL TIME ZONE>")).Fields
	is := func(column int, v types.Value) *predicate.P {
		return predicate.Leaf(predicate.In, fields[column].ID, v)
	}
	kept := predicate.And(is(1, types.BytesValue("éé")), is(2, types.BytesValue("abc")), predicate.Leaf(predicate.IsNull, fields[0].ID))
	dropped := predicate.And(is(0, types.BytesValue("a")), is(1, types.BytesValue("abc")), is(3, types.TimestampValue(1, 0)))
	if got := survivingORC(predicate.And(dropped, kept), fields, true); got.String() != kept.String() {
		t.Errorf("got %v, want %v", got, kept)
	}
}

func TestNamesAreSpelledAsJavaWritesThem(t *testing.T) {
	if got := javaUTF("a\x00é€🦆"); got != "a\xc0\x80é€\xed\xa0\xbe\xed\xb6\x86" {
		t.Errorf("got %q", got)
	}
}

// FuzzIndex changes one index at a time, since the container would refuse most changes to the whole.
func FuzzIndex(f *testing.F) {
	fix := typesTable(f)
	c := must(openContainer(f.Context(), fix.env, fix.embedding(fix.index)))
	var leaves [][]*predicate.P
	for field, column := range fix.table.Schema.Fields {
		leaves = append(leaves, fix.leaves(field)[:10])
		for kind, place := range c.columns[column.Name] {
			f.Add(kind, uint8(field), fix.index[place.start:place.end()])
		}
	}
	f.Fuzz(func(t *testing.T, kind string, field uint8, data []byte) {
		field %= uint8(len(leaves))
		whole := section{&source{embedded: data}, extent{0, int64(len(data))}}
		for _, leaf := range leaves[field] {
			ix := index{whole, keyType{fix.table.Schema.Fields[field].Type}, fix.file.Rows}
			if rows, err := askIndex(t.Context(), kind, ix, []*predicate.P{leaf}); err == nil && rows.Bounds().End > ix.rows {
				t.Fatalf("%v gives %v", leaf, rows)
			}
		}
	})
}

func FuzzContainer(f *testing.F) {
	fix := typesTable(f)
	f.Add(fix.index)
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, _, err := Select(t.Context(), fix.env, fix.table, fix.embedding(data), predicate.Leaf(predicate.IsNull, 0)); err != nil {
			t.Fatal(err)
		}
	})
}
