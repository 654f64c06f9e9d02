package wire

import (
	"math"
	"time"

	"duckdb-paimon-go/paimon/network"
	"duckdb-paimon-go/sql/expr"
	"duckdb-paimon-go/sql/functions"
	"duckdb-paimon-go/sql/session"
)

// reader takes the items of a list in turn, and remembers if one is missing or of another type.
type reader struct {
	items  []any
	failed *bool
}

func next[T any](r *reader) (item T) {
	ok := len(r.items) > 0
	if ok {
		item, ok = r.items[0].(T)
		r.items = r.items[1:]
	}
	*r.failed = *r.failed || !ok
	return item
}

func (r *reader) more() bool    { return len(r.items) > 0 }
func (r *reader) int() int      { return int(next[int64](r)) }
func (r *reader) list() *reader { return &reader{next[[]any](r), r.failed} }

// accept takes the next item if it is this word.
func (r *reader) accept(word string) bool {
	found := r.more() && r.items[0] == any(word)
	if found {
		r.items = r.items[1:]
	}
	return found
}

// value takes an item that may be NULL.
func (r *reader) value() any {
	if r.more() && r.items[0] == nil {
		r.items = r.items[1:]
		return nil
	}
	return next[any](r)
}

func each[T any](r *reader, read func(*reader) T) []T {
	var out []T
	for r.more() {
		out = append(out, read(r))
	}
	return out
}

func parse[T any](data []byte, read func(*reader) T) (T, error) {
	v, err := Decode(data)
	failed := err != nil
	request := read((&reader{[]any{v}, &failed}).list())
	if failed {
		return request, errMalformed
	}
	return request, nil
}

// Statement decodes (transaction number use_indexes approximate_order_by cache_bytes threads memory_limit temp_directory
// temp_limit access_rules (external_path ...) time_zone).
func Statement(data []byte) (session.Statement, error) {
	return parse(data, func(r *reader) session.Statement {
		s := session.Statement{Transaction: next[int64](r), Number: next[int64](r)}
		s.UseIndexes, s.ApproximateOrderBy = next[bool](r), next[bool](r)
		s.CacheBytes, s.Threads, s.MemoryLimit = next[int64](r), r.int(), next[int64](r)
		s.TempDirectory, s.TempLimit = next[string](r), next[int64](r)
		s.AccessRules, s.ExternalPaths, s.TimeZone = next[string](r), each(r.list(), next[string]), next[string](r)
		s.IndexDirectory = next[string](r)
		return s
	})
}

// AttachRequest decodes (path read_only is_directory (name value ...)).
func AttachRequest(data []byte) (session.AttachRequest, error) {
	return parse(data, func(r *reader) session.AttachRequest {
		return session.AttachRequest{Path: next[string](r), ReadOnly: next[bool](r), IsDirectory: next[bool](r), Options: arguments(r)}
	})
}

// Access decodes (proxy proxy_user proxy_password ca_file timeout_seconds (key value ...)).
func Access(data []byte) (network.Access, error) {
	return parse(data, func(r *reader) network.Access {
		a := network.Access{Secret: map[string]string{}}
		a.Proxy, a.ProxyUser, a.ProxyPassword, a.CAFile = next[string](r), next[string](r), next[string](r), next[string](r)
		a.Timeout = time.Duration(min(next[int64](r), math.MaxInt32)) * time.Second
		for r = r.list(); r.more(); {
			key := next[string](r)
			a.Secret[key] = next[string](r)
		}
		return a
	})
}

// BindRequest decodes (function lateral (name value ...)).
func BindRequest(data []byte) (session.BindRequest, error) {
	return parse(data, func(r *reader) session.BindRequest {
		return session.BindRequest{Function: next[string](r), Lateral: next[bool](r), Args: arguments(r)}
	})
}

func arguments(r *reader) functions.Args {
	args := functions.Args{}
	for r = r.list(); r.more(); {
		name := next[string](r)
		args[name] = r.value()
	}
	return args
}

// StartRequest decodes (query (projection ...) (condition ...) (exact_column ["clamped"] ...) per_input
// [(key descending nulls_first limit ties) | () counted (key descending) ...]).
func StartRequest(data []byte) (session.StartRequest, error) {
	return parse(data, func(r *reader) session.StartRequest {
		request := session.StartRequest{
			Query:        next[int64](r),
			Columns:      each(r.list(), projection),
			Conditions:   each(r.list(), expression),
			ExactColumns: each(r.list(), exactColumn),
			PerInput:     next[bool](r),
		}
		if !r.more() {
			return request
		}
		if top := r.list(); top.more() {
			request.Top = &functions.Top{
				Key: expression(top), Descending: next[bool](top), NullsFirst: next[bool](top), Limit: next[int64](top),
				Ties: next[bool](top),
			}
		} else {
			request.Extremes = &functions.Extremes{Counted: next[bool](r), Keys: each(r, extreme)}
		}
		return request
	})
}

func exactColumn(r *reader) session.Projection {
	return session.Projection{Index: r.int(), Clamped: r.accept("clamped")}
}

func extreme(r *reader) functions.Top {
	r = r.list()
	return functions.Top{Key: expression(r), Descending: next[bool](r)}
}

// projection decodes (index member ... ["clamped" | "micros"] ["keys" (key ...)]), whose members are projections.
func projection(r *reader) session.Projection {
	r = r.list()
	p := session.Projection{Index: r.int()}
	for r.more() {
		switch {
		case r.accept("clamped"):
			p.Clamped = true
		case r.accept("micros"):
			p.Micros = true
		case r.accept("keys"):
			p.Keys = append([]string{}, each(r.list(), next[string])...)
		default:
			p.Members = append(p.Members, projection(r))
		}
	}
	return p
}

// expression decodes ("column" index), ("constant" value), ("call" name argument ...), ("cast" type scale argument)
// or ("unknown").
func expression(r *reader) expr.Expr {
	r = r.list()
	switch next[string](r) {
	case "column":
		return expr.Column(r.int())
	case "constant":
		return expr.Constant{Value: r.value()}
	case "call":
		return expr.Call{Name: next[string](r), Args: each(r, expression)}
	case "cast":
		return expr.Cast{Type: next[string](r), Scale: r.int(), Arg: expression(r)}
	}
	return nil
}
