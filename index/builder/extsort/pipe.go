package extsort

import "context"

// pipe passes pairs in batches from a goroutine that merges them to one that visits them.
type pipe struct{ full, empty chan *batch }

type batch struct {
	keys  []byte // the new ones
	pairs []pipeBatch
}

type pipeBatch struct {
	row     int64
	keySize int // 0 if the key is the last one
}

const (
	batches    = 4
	batchPairs = 8 << 10
	batchBytes = 256 << 10
)

func newPipe() pipe {
	r := pipe{make(chan *batch, batches), make(chan *batch, batches)}
	for range batches {
		r.empty <- &batch{}
	}
	return r
}

// send passes on what merge visits. Only a merge that succeeds ends the pipe; otherwise the receiver's context does.
func (r pipe) send(ctx context.Context, merge func(Visitor) error) error {
	b := <-r.empty
	err := merge(func(key []byte, row int64, isNew bool) error {
		if !isNew {
			key = nil
		}
		b.keys, b.pairs = append(b.keys, key...), append(b.pairs, pipeBatch{row, len(key)})
		if len(b.pairs) < batchPairs && len(b.keys) < batchBytes {
			return nil
		}
		r.full <- b
		select {
		case b = <-r.empty:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	if err == nil {
		r.full <- b
		close(r.full)
	}
	return err
}

func (r pipe) receive(ctx context.Context, visit Visitor) error {
	var key, carried []byte
	for {
		var b *batch
		select {
		case b = <-r.full:
		case <-ctx.Done():
			return ctx.Err()
		}
		if b == nil {
			return nil
		}
		keys := b.keys
		for _, p := range b.pairs {
			if p.keySize > 0 {
				key, keys = keys[:p.keySize], keys[p.keySize:]
			}
			if err := visit(key, p.row, p.keySize > 0); err != nil {
				return err
			}
		}
		carried = append(carried[:0], key...)
		key, b.keys, b.pairs = carried, b.keys[:0], b.pairs[:0]
		r.empty <- b
	}
}
