package aggregate

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/merge/sortkey"
)

// pick is one more than the number of the version whose value is the result, or 0 for NULL.
type pick int32

// choose runs a function whose result is always one of its inputs.
func (f *folding) choose(ops operations[pick]) arrow.Array {
	type bitmap struct {
		bits   []byte
		offset int
	}
	valid := make([]bitmap, len(f.Sources))
	for i, source := range f.Sources {
		if source != nil && source.NullN() > 0 {
			valid[i] = bitmap{source.NullBitmapBytes(), source.Data().Offset()}
		}
	}
	ops.load = func(version int) pick {
		ref := f.Versions[version]
		if b := &valid[ref.Source]; b.bits != nil && !bitutil.BitIsSet(b.bits, b.offset+int(ref.Row)) {
			return 0
		}
		return pick(version + 1)
	}
	refs := make([]column.Ref, len(f.Ends))
	for key, p := range fold(f, ops) {
		refs[key] = column.NullRef
		if p > 0 {
			refs[key] = f.Versions[p-1]
		}
	}
	return f.hold(column.GatherCompact(f.mem, f.field.Type.Arrow(), f.Sources, refs))
}

func positional(f *folding) arrow.Array {
	take := func(_, v pick) pick { return v }
	switch f.name {
	case "primary-key":
		return f.choose(operations[pick]{add: take, retract: take})
	case "last_value":
		return f.choose(operations[pick]{add: take, retract: func(_, _ pick) pick { return 0 }})
	case Default:
		return f.choose(operations[pick]{
			add: func(sum, v pick) pick {
				if v == 0 {
					return sum
				}
				return v
			},
			retract: func(sum, v pick) pick {
				if v == 0 {
					return sum
				}
				return 0
			},
		})
	}
	// As in Java, "first" is remembered apart from the result, and so outlasts a deletion of the row.
	takesNull, taken := f.name == "first_value", false
	return f.choose(operations[pick]{
		start: func() { taken = false },
		add: func(sum, v pick) pick {
			if taken || v == 0 && !takesNull {
				return sum
			}
			taken = true
			return v
		},
	})
}

func extreme(f *folding) arrow.Array {
	var keys sortkey.Rows
	keys.Encode(sortkey.Of(f.values()), len(f.Versions))
	greatest := f.name == "max" || f.name == "bool_or"
	return f.choose(operations[pick]{add: func(sum, v pick) pick {
		if sum == 0 || v != 0 && (keys.At(int32(sum-1)) < keys.At(int32(v-1))) == greatest {
			return v
		}
		return sum
	}})
}
