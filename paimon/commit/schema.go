package commit

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/table"
)

// SetOptions adds a schema that is the latest one with the options that choose returns, unless it returns none. choose is
// given the table as it is before each attempt. The schema stays, whatever becomes of the transaction.
func (x *Transaction) SetOptions(ctx context.Context, choose func(latest *table.Table) schema.Options) error {
	return x.retry(ctx, func(t *table.Table) error {
		chosen, history := choose(t), t.History(x.env)
		if len(chosen) == 0 {
			return nil
		}
		// The version stays too, since the defaults of some options depend on it.
		fields, err := readObject(x.env, history.SchemaPath(t.Schema.ID))
		if errors.Is(err, fs.ErrNotExist) {
			return errOvertaken // it was rolled back
		} else if err != nil {
			return err
		}
		options, ok := fields["options"].(map[string]any)
		if !ok {
			options = map[string]any{}
		}
		for name, value := range chosen {
			options[name] = value
		}
		fields["id"], fields["options"], fields["timeMillis"] = t.Schema.ID+1, options, max(time.Now().UnixMilli(), t.Schema.TimeMillis)
		data, err := encodeObject(fields)
		if err != nil {
			return err
		}
		p, err := x.stage(history.SchemaPath(t.Schema.ID+1), data)
		if err != nil {
			return err
		}
		defer p.close()
		if err := query.Checkpoint(ctx); err != nil {
			return err
		}
		_, err = p.create()
		return err
	})
}
