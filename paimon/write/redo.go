package write

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/commit"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// history is what it takes to do a transaction's statements again, as one.
type history struct {
	inputs []*manifest.Entry // the files of their records, in order
	// compacted says that a statement after the first had to free a level.
	compacted bool
	deleted   bool
	// After either of these, one statement would give another result.
	overwrote, revived bool
}

func (h *history) add(s *Statement) {
	does := func(verb Verb) bool {
		return slices.ContainsFunc(s.actions, func(a Action) bool { return a.Verb == verb })
	}
	if s.logs() {
		h.inputs = append(h.inputs, s.change.Changelog...)
	} else {
		h.inputs = append(h.inputs, slices.Concat(slices.Collect(maps.Values(s.fresh))...)...)
	}
	removes := slices.ContainsFunc(s.change.Entries, func(e *manifest.Entry) bool { return e.Deleted })
	h.compacted = h.compacted || looksUp(s.table) && removes
	// A deleted key takes any new row, while in one statement the delete would beat a row of a lower sequence.field.
	revives := h.deleted && does(Insert) && len(s.table.Schema.Config.SequenceFields) > 0
	h.overwrote, h.revived, h.deleted = h.overwrote || s.overwrite != Nothing, h.revived || revives, h.deleted || does(Delete)
}

// keepStreamable undoes a compaction in the middle of a transaction. Streaming readers would skip the snapshot if it
// removes files, and else miss the delete records that were dropped.
func (x *Transaction) keepStreamable(ctx context.Context, host Host) error {
	switch h := x.history; {
	case !h.compacted || x.isBlind && x.change.Kind != snapshot.Overwrite:
	case x.isBlind:
		return x.redo(ctx, host, x.base)
	case !h.overwrote && !h.revived:
		guarded := x.guards // what the statements have read
		defer func() { x.guards = guarded }()
		return x.redo(ctx, host, x.base)
	case len(x.change.Changelog) > 0:
	case h.overwrote: // better none of the change than a part
		x.change.Kind = snapshot.Overwrite
	default:
		return fault.Unsupported("%s: streaming readers would miss this transaction, which has many statements and inserts after it deletes, "+
			"under deletion vectors and 'sequence.field'; commit the deletes first", x.base.Path)
	}
	return nil
}

// redo starts anew from a snapshot, and writes all records again from their files, as one statement.
func (x *Transaction) redo(ctx context.Context, host Host, base *table.Table) error {
	done := x.history
	if x.prelude != nil {
		x.prelude.files.Close()
	}
	x.base, x.view, x.original, x.change, x.prelude, x.guards = base, base, nil, commit.Change{}, nil, guards{}
	err := x.writeAgain(ctx, host, done.inputs)
	x.history = done
	return err
}

func (x *Transaction) writeAgain(ctx context.Context, host Host, input []*manifest.Entry) error {
	s, err := x.Start(ctx, host, []Action{{Verb: Insert}}, Nothing)
	if err != nil {
		return err
	}
	defer s.Close()
	files, err := s.asFiles(input)
	if err != nil {
		return err
	}
	sink, fields := s.NewSink(0), s.table.Schema.Fields
	defer sink.Free()
	add := func(b column.Batch) error { return sink.addRows(ctx, b, kindInsert, nil, 0) }
	if !x.isBlind {
		fields = slices.Concat(fields, []types.Field{types.ValueKind})
		add = func(b column.Batch) error {
			last := len(b.Columns) - 1
			kinds := column.Flatten(s.Env.Mem, b.Columns[last])
			defer kinds.Release()
			return sink.sort(ctx, column.Batch{Rows: b.Rows, Columns: b.Columns[:last]}, kinds, false, 0)
		}
	}
	err = column.Drain(ctx, chain(len(files), func(ctx context.Context, i int) (column.Stream, error) {
		return s.readFile(ctx, s.Env, placeOf(input[i]), files[i], rowset.Everything(), fields)
	}), add)
	if err = cmp.Or(err, sink.Flush()); err == nil {
		_, err = s.Finish(ctx)
	}
	return err
}
