package aggregate

import (
	"cmp"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/merge/aggregate/roaring64"
)

// sketches returns the function that unites serialized sketches two at a time, as Java does: an HLL sketch's estimate
// depends on that order.
func sketches(unite func(a, b []byte) ([]byte, error)) func(*folding) arrow.Array {
	return func(f *folding) arrow.Array {
		values, _ := f.values().(*array.Binary)
		return build(f, fold(f, operations[optional[[]byte]]{
			load: func(version int) optional[[]byte] {
				return optional[[]byte]{values.Value(version), values.IsValid(version)}
			},
			add: skipNulls(func(a, b []byte) optional[[]byte] {
				union, err := unite(a, b)
				if err != nil {
					f.fail(fault.ErrInvalid, "met a value that is not such a sketch: %v", err)
				}
				return some(union)
			}),
		}))
	}
}

// bitmap64 is a lone value as it is stored, or the union of several, which stays decoded until its key is done.
type bitmap64 struct {
	stored []byte
	union  *roaring64.Bitmap
}

func (b *bitmap64) decode() (err error) {
	if b.union == nil {
		b.union, err = roaring64.Decode(b.stored)
	}
	return err
}

func rbm64(f *folding) arrow.Array {
	values, _ := f.values().(*array.Binary)
	var open *bitmap64
	encode := func() {
		if open != nil {
			*open = bitmap64{stored: open.union.Encode()}
			open = nil
		}
	}
	folded := fold(f, operations[optional[*bitmap64]]{
		start: encode,
		load: func(version int) optional[*bitmap64] {
			return optional[*bitmap64]{&bitmap64{stored: values.Value(version)}, values.IsValid(version)}
		},
		add: skipNulls(func(a, b *bitmap64) optional[*bitmap64] {
			if a == b { // a version that is both loaded and added
				b = &bitmap64{stored: a.stored}
			}
			if err := cmp.Or(a.decode(), b.decode()); err != nil {
				f.fail(fault.ErrInvalid, "met a value that is not a 64-bit Roaring bitmap: %v", err)
				return some(a)
			}
			a.union.Add(b.union)
			open = a
			return some(a)
		}),
	})
	encode()
	results := make([]optional[[]byte], len(folded))
	for key, b := range folded {
		if b.valid {
			results[key] = some(b.value.stored)
		}
	}
	return build(f, results)
}
