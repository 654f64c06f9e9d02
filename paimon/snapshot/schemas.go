package snapshot

import (
	"context"
	"errors"
	"io/fs"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/schema"
)

// SchemaPath returns the file of the schema with this id.
func (h History) SchemaPath(id int64) string { return layout.Schemas.Numbered(h.Dir, id) }

// Schema returns the schema with this id.
func (h History) Schema(ctx context.Context, id int64) (*schema.Schema, error) {
	s, err := readParsed(ctx, h.Env, h.SchemaPath(id), schema.Parse)
	if h.Served != nil && id == h.Served.ID && errors.Is(err, fs.ErrNotExist) {
		return h.Served, nil // a file would have its time too
	}
	if err == nil && s.ID != id {
		return nil, fault.Corrupt(h.SchemaPath(id), "it holds schema %d", s.ID)
	}
	return s, err
}

// Schemas returns every schema, oldest first.
func (h History) Schemas(ctx context.Context) ([]*schema.Schema, error) {
	ids, err := h.SchemaIDs()
	if err != nil {
		return nil, err
	}
	schemas := make([]*schema.Schema, len(ids))
	return schemas, h.Env.Fetch(ctx, h.Dir, len(ids), func(ctx context.Context, i int) (err error) {
		schemas[i], err = h.Schema(ctx, ids[i])
		return err
	})
}

// LatestSchema returns the highest-numbered schema, or nil if there is none. likely is the id that it probably has;
// if so, no listing is needed.
func (h History) LatestSchema(ctx context.Context, likely int64) (*schema.Schema, error) {
	var newer bool
	var s *schema.Schema
	var readErr error // of no account if there is a newer one
	err := h.Env.Overlap(ctx, h.Dir, func(context.Context) (err error) {
		newer, err = h.Env.FS.Exists(h.SchemaPath(likely + 1))
		return err
	}, func(ctx context.Context) error {
		s, readErr = h.Schema(ctx, likely)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if !newer && !errors.Is(readErr, fs.ErrNotExist) {
		return s, readErr
	}
	ids, err := h.SchemaIDs()
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	return h.Schema(ctx, ids[len(ids)-1])
}
