package wire

import (
	"cmp"

	"duckdb-paimon-go/paimon/schema/ddl"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/paimon/write"
	"duckdb-paimon-go/sql/session"
)

// typeReader parses the types in a request, which are spelled as in Paimon's SQL, and remembers the first failure.
type typeReader struct{ err error }

func (t *typeReader) next(r *reader) *types.Type {
	text := next[string](r)
	if text == "" {
		return nil
	}
	parsed, err := types.Parse(text)
	t.err = cmp.Or(t.err, err)
	return parsed
}

// definition decodes (((name type [default]) ...) (primary_key ...) (partition_key ...) (key value ...)).
func (t *typeReader) definition(r *reader) ddl.Definition {
	d := ddl.Definition{Defaults: map[string]string{}, Options: map[string]string{}}
	r = r.list()
	d.Columns = each(r.list(), func(r *reader) types.Field {
		r = r.list()
		f := types.Field{Name: next[string](r), Type: t.next(r)}
		if r.more() {
			d.Defaults[f.Name] = next[string](r)
		}
		return f
	})
	d.PrimaryKeys, d.PartitionKeys = each(r.list(), next[string]), each(r.list(), next[string])
	for r = r.list(); r.more(); {
		key := next[string](r)
		d.Options[key] = next[string](r)
	}
	return d
}

var actions = map[string]ddl.Action{
	"set option": ddl.SetOption, "reset option": ddl.RemoveOption, "comment": ddl.SetComment, "column comment": ddl.SetColumnComment,
	"add": ddl.AddColumn, "drop": ddl.DropColumn, "rename": ddl.RenameColumn, "type": ddl.SetType, "default": ddl.SetDefault,
	"drop not null": ddl.SetNullable, "set not null": ddl.SetNotNull,
}

// DefineRequest decodes (verb database name new_name forced ((action (path ...) type key text) ...) [definition]).
// A change's key is also a column's new name.
func DefineRequest(data []byte) (session.DefineRequest, error) {
	var t typeReader
	request, err := parse(data, func(r *reader) (d session.DefineRequest) {
		d.Verb, d.Database, d.Name, d.NewName, d.Forced = session.Verb(next[string](r)), next[string](r), next[string](r), next[string](r), next[bool](r)
		d.Changes = each(r.list(), func(r *reader) ddl.Change {
			r = r.list()
			c := ddl.Change{Action: actions[next[string](r)], Path: each(r.list(), next[string]), Type: t.next(r), Key: next[string](r), Text: next[string](r)}
			if c.Action == ddl.RenameColumn {
				c.Name, c.Key = c.Key, ""
			}
			return c
		})
		if r.more() {
			d.Definition = t.definition(r)
		}
		return d
	})
	return request, cmp.Or(err, t.err)
}

// WriteRequest decodes (is_last truncates merges ((verb (column ...)) ...) [path appends overwrites exclusive definition]).
func WriteRequest(data []byte) (session.WriteRequest, error) {
	var t typeReader
	request, err := parse(data, func(r *reader) session.WriteRequest {
		w := session.WriteRequest{IsLast: next[bool](r), Truncates: next[bool](r), Merges: next[bool](r)}
		w.Actions = each(r.list(), func(r *reader) write.Action {
			r = r.list()
			return write.Action{Verb: write.Verb(r.int()), Columns: each(r.list(), (*reader).int)}
		})
		if r.more() {
			w.Copy = &session.CopyRequest{
				Path: next[string](r), Appends: next[bool](r), Overwrites: next[bool](r), Exclusive: next[bool](r), Definition: t.definition(r),
			}
		}
		return w
	})
	return request, cmp.Or(err, t.err)
}
