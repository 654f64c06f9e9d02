package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/layout"
)

// Consumer is the position of a streaming reader, which keeps snapshots from expiring.
type Consumer struct {
	ID           string
	NextSnapshot int64
}

func parseConsumer(path string, data []byte) (*Consumer, error) {
	var doc struct {
		NextSnapshot *int64 `json:"nextSnapshot"`
	}
	if err := unmarshal(path, data, &doc); err != nil {
		return nil, err
	}
	if doc.NextSnapshot == nil {
		return nil, fault.Corrupt(path, "a consumer needs nextSnapshot")
	}
	return &Consumer{NextSnapshot: *doc.NextSnapshot}, nil
}

// Consumers returns every consumer, in the order of their ids.
func (h History) Consumers(ctx context.Context) ([]*Consumer, error) {
	ids, err := listPrefixed(h.Env.FS, h.Dir, layout.Consumers, false)
	if err != nil {
		return nil, err
	}
	consumers := make([]*Consumer, len(ids))
	err = h.Env.Fetch(ctx, h.Dir, len(ids), func(ctx context.Context, i int) error {
		shared, err := readParsed(ctx, h.Env, layout.Consumers.Named(h.Dir, ids[i]), parseConsumer)
		if err == nil {
			consumers[i] = &Consumer{ids[i], shared.NextSnapshot}
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
	return slices.DeleteFunc(consumers, func(c *Consumer) bool { return c == nil }), err
}
