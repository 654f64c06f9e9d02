package session

import (
	"errors"
	"io"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/network"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/sql/expr"
	"duckdb-paimon-go/sql/functions"
)

// client stands in for the shell.
type client struct {
	*Connection
	fsys       fileio.FS
	network    network.Host
	cacheBytes int64
	statements atomic.Int64
}

func newClient() *client {
	return &client{Connection: NewDatabase().Connect(), fsys: fileio.Local{}, cacheBytes: 256 << 20}
}

func (c *client) host() Host {
	return Host{FS: c.fsys, Network: c.network, Mem: memory.DefaultAllocator, Interrupted: new(atomic.Bool).Load}
}

// statement begins one in a transaction of its own.
func (c *client) statement() Statement {
	n := c.statements.Add(1)
	return Statement{Transaction: n, Number: n, CacheBytes: c.cacheBytes, Threads: 2, Settings: functions.Settings{UseIndexes: true}}
}

func (c *client) bind(function string, args functions.Args) (*Call, error) {
	return c.Bind(c.host(), c.statement(), BindRequest{Function: function, Args: args})
}

// read shows visit all columns of the rows that the conditions do not rule out.
func (c *client) read(call *Call, visit func(column.Batch), conditions ...expr.Expr) error {
	request := StartRequest{Conditions: conditions}
	for i, col := range call.Columns {
		if !col.Virtual {
			request.Columns = append(request.Columns, Projection{Index: i})
		}
	}
	run := call.Start(c.host(), request)
	defer run.Close()
	for cursor := run.Cursor(); ; {
		batch, err := next(cursor)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		visit(batch)
		batch.Release()
	}
}

func (c *client) run(function string, args functions.Args, conditions ...expr.Expr) error {
	call, err := c.bind(function, args)
	if err != nil {
		return err
	}
	return c.read(call, func(column.Batch) {}, conditions...)
}

func equals(position int, value any) expr.Expr {
	return expr.Call{Name: "=", Args: []expr.Expr{expr.Column(position), expr.Constant{Value: value}}}
}

func searchArgs(table string, field types.Field, dimension int, useIndex bool) functions.Args {
	vector := make([]any, dimension)
	for i := range vector {
		vector[i] = float64(i%3 + 1)
	}
	return functions.Args{"table": table, "column": field.Name, "query": vector, "use_index": useIndex}
}
