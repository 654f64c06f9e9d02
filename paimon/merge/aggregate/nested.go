package aggregate

import (
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/merge/sortkey"
	"duckdb-paimon-go/paimon/types"
)

// nested is the parameters of the functions that treat an ARRAY of ROWs as a table.
type nested struct {
	key, sequence []int  // positions of members
	nullKeys      string // merge, ignore or error
	limit         int
}

func (f *Function) prepareNested() (err error) {
	t := f.field.Type
	if err := f.needs(t.Kind == types.Array && t.Elem.Kind == types.Row, "an ARRAY of ROWs"); err != nil {
		return err
	}
	var n nested
	if n.key, err = f.members("nested-key", f.options.NestedKey); err != nil {
		return err
	}
	if n.sequence, err = f.members("nested-sequence-field", f.options.NestedSequence); err != nil {
		return err
	}
	if err := f.options.CountLimit.Err; err != nil {
		return err
	}
	n.limit, n.nullKeys = int(f.options.CountLimit.Value), string(f.options.NullKeyStrategy)
	f.Whole, f.Unordered = true, len(n.key) > 0
	switch {
	case !slices.Contains([]string{"merge", "ignore", "error"}, n.nullKeys):
		return fmt.Errorf("its nested-key-null-strategy %q is unknown", n.nullKeys)
	case f.name == "nested_partial_update" && len(n.key) == 0:
		return fmt.Errorf("the table option '%s' is missing", f.option("nested-key"))
	case f.name == "nested_partial_update":
		f.run = n.patch
	case len(n.key) == 0:
		f.run = n.append
	default:
		f.run = n.upsert
	}
	return nil
}

func (f *Function) members(parameter string, names []string) ([]int, error) {
	fields := f.field.Type.Elem.Fields
	var positions []int
	for _, name := range names {
		i := types.IndexOfName(fields, name)
		if i < 0 {
			return nil, fmt.Errorf("its %s %q is not a member of %v", parameter, name, f.field.Type.Elem)
		} else if !sortkey.Exact(fields[i].Type) {
			return nil, errInexact
		}
		positions = append(positions, i)
	}
	return positions, nil
}

func membersOf(rows arrow.Array, positions []int) []arrow.Array {
	members := make([]arrow.Array, len(positions))
	for i, position := range positions {
		members[i] = memberOf(rows, position)
	}
	return members
}

// admits returns the test that a row must pass to take part in an update by key.
func (n nested) admits(f *folding, rows arrow.Array) func(row int32) bool {
	key := membersOf(rows, n.key)
	return func(row int32) bool {
		if rows.IsNull(int(row)) {
			return false
		}
		if n.nullKeys == "merge" || !slices.ContainsFunc(key, func(a arrow.Array) bool { return a.IsNull(int(row)) }) {
			return true
		}
		if n.nullKeys == "error" {
			f.fail(fault.ErrInvalid, "met a nested key with a NULL, which its nested-key-null-strategy forbids")
		}
		return false
	}
}

// append is nested_update without a key.
func (n nested) append(f *folding) arrow.Array {
	rows, load := f.collections()
	whole := spelling(rows)
	present := func(row int32) bool { return rows.IsValid(int(row)) }
	return f.buildCollections(rows, fold(f, operations[items]{
		load: load,
		add: func(sum, v items) items {
			if v == nil || sum != nil && len(sum) >= n.limit {
				return sum
			}
			v = v.where(present)
			return append(sum.where(present), v[:min(len(v), max(n.limit-len(sum), 0))]...)
		},
		retract: func(sum, v items) items {
			if sum == nil || v == nil {
				return sum
			}
			gone := newKeyedSet(whole, v...)
			return sum.where(func(row int32) bool {
				_, found := gone.rival(row)
				return present(row) && !found
			})
		},
	}))
}

// upsert is nested_update with a key.
func (n nested) upsert(f *folding) arrow.Array {
	rows, load := f.collections()
	key, admits := spelling(membersOf(rows, n.key)...), n.admits(f, rows)
	sequence := spelling(membersOf(rows, n.sequence)...)
	update := func(set *keyedSet, list items, limit int) {
		for _, row := range list.where(admits) {
			old, found := set.rival(row)
			if found && (len(n.sequence) == 0 || sequence(row) >= sequence(old)) || !found && len(set.slots) < limit {
				set.put(row)
			}
		}
	}
	return f.buildCollections(rows, fold(f, operations[items]{
		load: load,
		add: func(sum, v items) items {
			if v == nil {
				return sum
			}
			set := newKeyedSet(key)
			update(set, sum, math.MaxInt)
			update(set, v, n.limit)
			return set.items()
		},
		retract: func(sum, v items) items {
			if sum == nil || v == nil {
				return sum
			}
			set := newKeyedSet(key, sum.where(admits)...)
			set.remove(v.where(admits)...)
			return set.items()
		},
	}))
}

// patch is nested_partial_update. It numbers the rows that it composes after the stored ones.
func (n nested) patch(f *folding) arrow.Array {
	rows, load := f.collections()
	stored, fields := int32(rows.Len()), f.field.Type.Elem.Fields
	storedKey, admitsStored := spelling(membersOf(rows, n.key)...), n.admits(f, rows)
	origins := make([][]int32, len(fields)) // of each member of each composed row, the stored row that gives it
	origin := func(row int32, member int) int32 {
		if row < stored {
			return row
		}
		return origins[member][row-stored]
	}
	compose := func(old, update int32) int32 {
		for member := range fields {
			from := origin(update, member)
			if memberOf(rows, member).IsNull(int(from)) {
				from = origin(old, member)
			}
			origins[member] = append(origins[member], from)
		}
		return stored + int32(len(origins[0])) - 1
	}
	results := fold(f, operations[items]{
		load: load,
		add: func(sum, v items) items {
			if v == nil {
				return sum
			}
			set := newKeyedSet(func(row int32) string { return storedKey(origin(row, n.key[0])) })
			for _, row := range slices.Concat(sum, v) {
				if row < stored && !admitsStored(row) {
					continue
				}
				if old, found := set.rival(row); found {
					row = compose(old, row)
				}
				set.put(row)
			}
			return set.items()
		},
	})
	members := make([]arrow.ArrayData, len(fields))
	for member := range members {
		members[member] = f.hold(column.Take(f.mem, memberOf(rows, member), origins[member])).Data()
	}
	composed := array.NewData(rows.DataType(), len(origins[0]), []*memory.Buffer{nil}, members, 0, 0)
	defer composed.Release()
	all := column.Concat(f.mem, rows.DataType(), []arrow.Array{rows, f.hold(array.MakeFromData(composed))})
	return f.buildCollections(f.hold(all), results)
}
