package faults

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/sql/expr"
	"duckdb-paimon-go/sql/functions"
	"duckdb-paimon-go/sql/session"
)

type args = functions.Args

// call is a query of one table.
type call struct {
	function string
	args     args
	// attached, unless empty, is a name in the database shop of the warehouse that is queried.
	attached string
	where    []condition
	// first, unless empty, is the column of an ORDER BY ... LIMIT 3.
	first string
	// counts says that no column is wanted.
	counts bool
}

func (c call) String() string { return fmt.Sprint(c.function, c.attached, c.args, c.where, c.first) }

// condition compares a column with an int64 or a string.
type condition struct {
	column, operator string
	value            any
}

func (c condition) holds(values arrow.Array, row int) bool {
	text, wanted := values.ValueStr(row), fmt.Sprint(c.value)
	n, err := strconv.ParseInt(text, 10, 64)
	switch c.operator {
	case "=":
		return text == wanted
	case "<":
		return err == nil && n < c.value.(int64)
	case ">":
		return err == nil && n > c.value.(int64)
	}
	return strings.Contains(text, strconv.Quote(wanted)) // list_contains
}

// answer is what a query returned, in any order.
type answer struct {
	rows   int
	digest uint64
}

// outcome is how a query ended.
type outcome struct {
	answer
	err            error
	indexes, notes []string
}

func (o outcome) String() string {
	if o.err != nil {
		return o.err.Error()
	}
	return fmt.Sprintf("%d rows with digest %x, indexes %v and notes %q", o.rows, o.digest, o.indexes, o.notes)
}

func (o outcome) equals(other outcome) bool {
	return o.err == nil && o.answer == other.answer && slices.Equal(o.indexes, other.indexes) && slices.Equal(o.notes, other.notes)
}

// database stands in for DuckDB, with one connection.
type database struct {
	t          *testing.T
	connection *session.Connection
	queries    int64
	noIndexes  bool
	files      fileio.FS // in front of a query's store, or nil
}

func (d *database) statement() session.Statement {
	d.queries++
	s := session.Statement{Transaction: d.queries, Number: d.queries, CacheBytes: cacheBytes, Threads: 2}
	s.UseIndexes, s.MemoryLimit = !d.noIndexes, 1<<30
	return s
}

func newDatabase(t *testing.T) *database {
	return &database{t: t, connection: session.NewDatabase().Connect()}
}

type countingAllocator struct {
	memory.GoAllocator
	held atomic.Int64
}

func (a *countingAllocator) Allocate(size int) []byte {
	const limit = 256 << 20 // far more than any fixture needs
	if a.held.Load()+int64(size) > limit {
		panic(fault.Mark(fault.ErrMemory, fmt.Errorf("%d bytes were asked for", size)))
	}
	a.held.Add(int64(size))
	return a.GoAllocator.Allocate(size)
}

func (a *countingAllocator) Reallocate(size int, old []byte) []byte {
	block := a.Allocate(size)
	copy(block, old)
	a.Free(old)
	return block
}

func (a *countingAllocator) Free(block []byte) { a.held.Add(-int64(len(block))) }

// query runs a call on the table at path. It fails the test on a panic or a leak.
func (d *database) query(s *store, path string, c call) (o outcome) {
	mem := &countingAllocator{}
	host := session.Host{FS: s, Writer: s, Mem: mem, Interrupted: func() bool { return false }}
	if d.files != nil {
		host.FS = d.files
	}
	func() {
		defer fault.Recover(&o.err)
		o.answer, o.err = d.run(host, path, c)
	}()
	if open := s.open.Swap(0); errors.Is(o.err, fault.ErrInternal) || open != 0 || mem.held.Load() != 0 {
		d.t.Errorf("%v left %d files open and %d bytes allocated: %v", c, open, mem.held.Load(), o.err)
	}
	if o.err == nil {
		o.indexes, o.notes = d.stats(host)
	}
	return o
}

// stats returns two columns of paimon_scan_stats().
func (d *database) stats(host session.Host) (indexes, notes []string) {
	bound, err := d.connection.Bind(host, d.statement(), session.BindRequest{Function: "paimon_scan_stats"})
	if err == nil {
		err = d.each(host, bound, session.StartRequest{Columns: project(bound, "indexes", "notes")}, func(batch column.Batch) {
			for i, list := range []*[]string{&indexes, &notes} {
				if text := batch.Columns[i].ValueStr(0); text != "[]" {
					*list = append(*list, strings.Clone(text))
				}
			}
		})
	}
	if err != nil {
		d.t.Fatal(err)
	}
	return indexes, notes
}

const cacheBytes = 64 << 20

func position(bound *session.Call, name string) int {
	return slices.IndexFunc(bound.Columns, func(c functions.Column) bool { return c.Name == name })
}

func project(bound *session.Call, names ...string) (columns []session.Projection) {
	for _, name := range names {
		columns = append(columns, session.Projection{Index: position(bound, name)})
	}
	return columns
}

var seed = maphash.MakeSeed()

// errNoColumn is DuckDB's complaint when damage has renamed a column that the query names.
var errNoColumn = errors.New("the query names a column that the table lacks")

var errNotListed = errors.New("a listing or a look-up lacks the table")

func (d *database) bind(host session.Host, path string, c call) (*session.Call, error) {
	s, request := d.statement(), session.BindRequest{Function: c.function, Args: args{"table": path}}
	if maps.Copy(request.Args, c.args); c.attached == "" {
		return d.connection.Bind(host, s, request)
	}
	var err error
	if request.Attachment, err = d.connection.Attach(host, s, session.AttachRequest{Path: path}); err != nil {
		return nil, err
	}
	for _, database := range []string{"", "shop"} {
		if names, err := d.connection.List(host, s, request.Attachment, database, true, false); len(names) == 0 {
			return nil, cmp.Or(err, errNotListed)
		}
	}
	found, err := d.connection.FindTables(host, s, request.Attachment, "shop", []string{c.attached}, false)
	if err != nil || found[0].Name == "" {
		return nil, cmp.Or(err, errNotListed)
	}
	request.Table = found[0]
	return d.connection.Bind(host, s, request)
}

func (d *database) run(host session.Host, path string, c call) (a answer, err error) {
	bound, err := d.bind(host, path, c)
	if err != nil {
		return a, err
	}
	request, err := c.request(bound)
	if err != nil {
		return a, err
	}
	request.Query = d.queries
	type row struct{ key, digest uint64 }
	var rows []row
	err = d.each(host, bound, request, func(batch column.Batch) {
		for i := range batch.Rows {
			if slices.ContainsFunc(c.where, func(w condition) bool { return !w.holds(batch.Columns[position(bound, w.column)], i) }) {
				continue
			}
			var r row
			for j, values := range batch.Columns {
				r.digest = 31*r.digest + hash(bound.Columns[j].Type, values, i)
			}
			if c.first != "" {
				r.key = orderOf(column.ValueAt(batch.Columns[position(bound, c.first)], i))
			}
			rows = append(rows, r)
		}
	})
	if c.first != "" {
		slices.SortFunc(rows, func(a, b row) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.digest, b.digest)) })
		rows = rows[:min(len(rows), firstRows)]
	}
	for _, r := range rows {
		a.rows, a.digest = a.rows+1, a.digest+maphash.Comparable(seed, r.digest)
	}
	return a, err
}

const firstRows = 3

// orderOf maps integers to ascending numbers, with NULL last.
func orderOf(v types.Value) uint64 {
	if v.IsNull() {
		return 1<<64 - 1
	}
	return uint64(v.Int()) + 1<<63
}

func hash(t *types.Type, values arrow.Array, row int) uint64 {
	if t.Kind.IsScalar() {
		return maphash.Comparable(seed, column.ValueAt(values, row))
	}
	return maphash.String(seed, values.ValueStr(row))
}

func (c call) request(bound *session.Call) (r session.StartRequest, err error) {
	for i, col := range bound.Columns {
		if !col.Virtual && !c.counts {
			r.Columns = append(r.Columns, session.Projection{Index: i})
		}
	}
	named := func(name string) expr.Column {
		if position(bound, name) < 0 {
			err = errNoColumn
		}
		return expr.Column(position(bound, name))
	}
	for _, w := range c.where {
		r.Conditions = append(r.Conditions, expr.Call{Name: w.operator, Args: []expr.Expr{named(w.column), expr.Constant{Value: w.value}}})
	}
	if c.first != "" {
		r.Top = &functions.Top{Key: named(c.first), Limit: firstRows, Ties: true}
	}
	return r, err
}

func (d *database) each(host session.Host, bound *session.Call, request session.StartRequest, use func(column.Batch)) error {
	run := bound.Start(host, request)
	defer run.Close()
	for cursor := run.Cursor(); ; {
		switch batch, err := cursor.Next(); {
		case err == io.EOF: //nolint:errorlint // As in the bridge, an error that wraps io.EOF is not the end.
			return nil
		case err == nil:
			use(batch)
			batch.Release()
		case !errors.Is(err, session.ErrBusy):
			return err
		}
	}
}
