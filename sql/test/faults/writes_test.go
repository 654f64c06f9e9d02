package faults

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/schema/ddl"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/paimon/write"
	"duckdb-paimon-go/sql/functions"
	"duckdb-paimon-go/sql/session"
)

// transaction changes shop.t, whose columns are the integers id, day and v, as the shell would.
type transaction struct {
	*database
	host       session.Host
	attachment *session.Attachment
	path       string
	number     int64
}

var shopT = session.TableName{Database: "shop", Name: "t"}

func (x transaction) statement() session.Statement {
	s := x.database.statement()
	s.Transaction = x.number
	return s
}

func (x transaction) define(r session.DefineRequest) error {
	r.TableName = shopT
	return x.connection.Define(x.host, x.statement(), x.attachment, r)
}

func (x transaction) create(d ddl.Definition, replaces bool) error {
	integer, err := types.Parse("INT")
	d.Columns = []types.Field{{Name: "id", Type: integer}, {Name: "day", Type: integer}, {Name: "v", Type: integer}}
	return cmp.Or(err, x.define(session.DefineRequest{Verb: session.CreateTable, Definition: d, Forced: replaces}))
}

func (x transaction) write(verb write.Verb, fill func(*session.Sink) error) error {
	request := session.WriteRequest{Attachment: x.attachment, Table: shopT, Actions: []write.Action{{Verb: verb}}}
	w, err := x.connection.Write(x.host, x.statement(), request)
	if err != nil {
		return err
	}
	defer w.Close()
	sink := w.Sink(0)
	if err = fill(sink); err == nil {
		err = sink.Flush()
	}
	for isDone := err != nil; !isDone; isDone = !errors.Is(err, session.ErrBusy) {
		_, err = w.Finish()
	}
	return err
}

// insert adds ten ids.
func (x transaction) insert(first, v int32) error {
	return x.write(write.Insert, func(sink *session.Sink) error {
		b := column.Batch{Rows: 10}
		defer func() { b.Release() }()
		for c := range 3 {
			b.Columns = append(b.Columns, column.Fill(x.host.Mem, arrow.PrimitiveTypes.Int32, b.Rows, nil, func(out []int32) {
				for row := range out {
					id := first + int32(row)
					out[row] = []int32{id, id % 2, v}[c]
				}
			}))
		}
		return sink.Add(b, 0)
	})
}

// deleteSome deletes the first row of each batch of a scan.
func (x transaction) deleteSome() error {
	found, err := x.connection.FindTables(x.host, x.statement(), x.attachment, shopT.Database, []string{shopT.Name}, false)
	if err != nil {
		return err
	}
	bound, err := x.connection.Bind(x.host, x.statement(), session.BindRequest{Attachment: x.attachment, Table: found[0]})
	if err != nil {
		return err
	}
	return x.write(write.Delete, func(sink *session.Sink) (err error) {
		request := session.StartRequest{Query: x.queries}
		for _, f := range sink.Fields {
			at := slices.IndexFunc(bound.Columns, func(c functions.Column) bool { return c.ID == f.ID })
			request.Columns = append(request.Columns, session.Projection{Index: at})
		}
		scanErr := x.each(x.host, bound, request, func(b column.Batch) {
			first := b.Slice(0, 1)
			defer first.Release()
			err = cmp.Or(err, sink.Add(first, 0))
		})
		return cmp.Or(scanErr, err)
	})
}

func (x transaction) compact() error {
	_, err := x.run(x.host, x.path+"/shop.db/t", call{function: "paimon_compact", args: args{"assume_exclusive": true}})
	return err
}

// transact runs some statements on a warehouse, and commits unless one fails. It fails the test on a panic or a leak.
func transact(t *testing.T, s *store, path string, statements func(transaction) error) (err error) {
	d, mem := newDatabase(t), &countingAllocator{}
	x := transaction{d, session.Host{FS: s, Writer: s, Mem: mem, Interrupted: func() bool { return false }}, nil, path, -1}
	func() {
		defer fault.Recover(&err)
		if x.attachment, err = d.connection.Attach(x.host, x.statement(), session.AttachRequest{Path: path, Options: args{"assume_exclusive": true}}); err == nil {
			err = statements(x)
			err = cmp.Or(err, d.connection.End(x.host, x.statement(), err == nil))
		}
	}()
	if open := s.open.Swap(0); errors.Is(err, fault.ErrInternal) || open != 0 || mem.held.Load() != 0 {
		t.Errorf("%d files are open and %d bytes allocated: %v", open, mem.held.Load(), err)
	}
	return err
}

// contents is what another process finds in shop.t.
type contents struct {
	answer
	failure string
}

func contentsOf(t *testing.T, path string) contents {
	o := newDatabase(t).query(&store{}, path, call{attached: shopT.Name})
	if o.err != nil {
		return contents{failure: o.err.Error()}
	}
	return contents{answer: o.answer}
}

func TestEachRequestOfAWriteFailsOrIsTheLast(t *testing.T) {
	keyed := func(options map[string]string) ddl.Definition {
		return ddl.Definition{PrimaryKeys: []string{"id"}, Options: options}
	}
	partitioned := ddl.Definition{PartitionKeys: []string{"day"}}
	insert := func(x transaction) error { return x.insert(15, 3) }
	replace := func(x transaction) error {
		if err := x.create(keyed(nil), true); err != nil {
			return err
		}
		return insert(x)
	}
	n := newTally(t)
	for i, c := range []struct {
		name       string
		definition ddl.Definition
		statements func(transaction) error
		rows       int // afterwards, of 20
	}{
		{"append", partitioned, insert, 30},
		{"rewrite", ddl.Definition{}, transaction.deleteSome, 18},
		{"deletion vectors", ddl.Definition{Options: map[string]string{"deletion-vectors.enabled": "true"}}, transaction.deleteSome, 18},
		{"dynamic buckets and a changelog", keyed(map[string]string{"changelog-producer": "input"}), insert, 25},
		{"look-up", keyed(map[string]string{"bucket": "1", "deletion-vectors.enabled": "true"}), insert, 25},
		{"overwrite", keyed(nil), replace, 10},
		{"compaction", keyed(map[string]string{"bucket": "1"}), transaction.compact, 20},
		{"replacement", partitioned, replace, 10},
		{"drop", partitioned, func(x transaction) error { return x.define(session.DefineRequest{Verb: session.DropTable}) }, 0},
	} {
		for j, place := range places {
			if movesFolders := c.name == "replacement" || c.name == "drop"; movesFolders && place == remote || !movesFolders && !*long && (i+j)%2 == 0 {
				continue
			}
			t.Run(c.name, func(t *testing.T) {
				t.Parallel()
				original := t.TempDir()
				err := os.Mkdir(filepath.Join(original, "shop.db"), 0o750)
				for _, statement := range []func(transaction) error{
					func(x transaction) error { return x.create(c.definition, false) },
					func(x transaction) error { return x.insert(0, 1) },
					func(x transaction) error { return x.insert(10, 2) },
				} {
					err = cmp.Or(err, transact(t, &store{}, original, statement))
				}
				if err != nil {
					t.Fatal(err)
				}
				failEachOfAWrite(t, n, place, original, c.statements, c.rows)
			})
		}
	}
}

// failEachOfAWrite checks that the table is as it was or has the whole change, after each failure and before each request.
// The latter is what a kill would leave.
func failEachOfAWrite(t *testing.T, n *tally, place, original string, statements func(transaction) error, rows int) {
	dir := filepath.Join(t.TempDir(), "warehouse")
	path := place + dir
	undo := func() {
		if err := cmp.Or(os.RemoveAll(dir), os.CopyFS(dir, os.DirFS(original))); err != nil {
			t.Fatal(err)
		}
	}
	undo()
	files, before := filesUnder(t, dir), contentsOf(t, path)
	rename := func(path string) string {
		if slices.Contains(files, path) {
			return path
		}
		return uuid.ReplaceAllString(path, "*")
	}
	var passed []contents
	err := transact(t, &store{before: func(request) error { passed = append(passed, contentsOf(t, path)); return nil }}, path, statements)
	after := contentsOf(t, path)
	if passed = slices.Compact(append(passed, after)); err != nil || before.rows != 20 || after.rows != rows || !slices.Equal(passed, slices.Compact([]contents{before, after})) {
		t.Fatalf("%v: the table went through %+v", err, passed)
	}
	undo()
	for _, m := range mishapsOf(rename, func(s *store) { _ = transact(t, s, path, statements) }) {
		undo()
		err := transact(t, m.strike(rename), path, statements)
		n.add(outcome{err: err})
		switch now := contentsOf(t, path); {
		case now != after && (err == nil || now != before):
			t.Errorf("when %v: got %v, and the table is %+v", m, err, now)
		case err != nil && !errors.Is(err, fault.ErrIO):
			t.Errorf("when %v: the error hides its cause: %v", m, err)
		case now != before && err != nil && !strings.Contains(err.Error(), "not known whether") && !strings.Contains(err.Error(), "was dropped"):
			t.Errorf("when %v: it was committed, but says: %v", m, err)
		case now != after:
			if err := transact(t, &store{}, path, statements); err != nil || contentsOf(t, path) != after {
				t.Errorf("after %v: got %v, and the table is %+v", m, err, contentsOf(t, path))
			}
		}
	}
}
