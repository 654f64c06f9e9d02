package aggregate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unicode/utf16"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/merge/sortkey"
	"duckdb-paimon-go/paimon/types"
)

// items is an array or a map, as the numbers of its elements or entries among those of all versions. Only NULL is nil.
// Operations may append to their operands but not change them.
type items []int32

var errInexact = errors.New("it compares values of TIMESTAMP WITH LOCAL TIME ZONE finer than microseconds")

// collections returns the elements of all versions, and the operation that loads a version.
func (f *folding) collections() (elements arrow.Array, load func(version int) items) {
	lists, _ := f.values().(array.ListLike)
	elements = lists.ListValues()
	numbers := make(items, elements.Len())
	for i := range numbers {
		numbers[i] = int32(i)
	}
	return elements, func(version int) items {
		if lists.IsNull(version) {
			return nil
		}
		start, end := lists.ValueOffsets(version)
		return numbers[start:end:end]
	}
}

// buildCollections returns results as an array of the column's type.
func (f *folding) buildCollections(elements arrow.Array, results []items) arrow.Array {
	offsetBuffer, validBuffer := memory.NewResizableBuffer(f.mem), memory.NewResizableBuffer(f.mem)
	defer offsetBuffer.Release()
	defer validBuffer.Release()
	offsetBuffer.Resize((len(results) + 1) * arrow.Int32SizeBytes)
	validBuffer.Resize(len(results)/8 + 1)
	offsets, valid := arrow.Int32Traits.CastFromBytes(offsetBuffer.Bytes()), validBuffer.Bytes()
	clear(valid)
	offsets[0] = 0
	var all []int32
	nulls := 0
	for key, result := range results {
		all = append(all, result...)
		offsets[key+1] = int32(len(all))
		if result == nil {
			nulls++
		} else {
			bitutil.SetBit(valid, key)
		}
	}
	child := f.hold(column.Take(f.mem, elements, all))
	data := array.NewData(f.field.Type.Arrow(), len(results), []*memory.Buffer{validBuffer, offsetBuffer},
		[]arrow.ArrayData{child.Data()}, nulls, 0)
	defer data.Release()
	return f.hold(array.MakeFromData(data))
}

// spelling returns a function that gives an element's sort key by these columns. It does nothing until it is needed.
func spelling(columns ...arrow.Array) func(element int32) string {
	var keys *sortkey.Rows
	return func(element int32) string {
		if keys == nil {
			keys = &sortkey.Rows{}
			keys.Encode(sortkey.Of(columns...), columns[0].Len())
		}
		return keys.At(element)
	}
}

// keyedSet holds at most one element for each key, in the order in which the keys came.
type keyedSet struct {
	key    func(element int32) string
	slots  map[string]int
	holder items // -1 where the key was removed
}

func newKeyedSet(key func(int32) string, elements ...int32) *keyedSet {
	s := &keyedSet{key: key, slots: make(map[string]int, len(elements)), holder: make(items, 0, len(elements))}
	s.put(elements...)
	return s
}

// rival returns the element that has the same key as this one.
func (s *keyedSet) rival(element int32) (int32, bool) {
	if slot, ok := s.slots[s.key(element)]; ok {
		return s.holder[slot], true
	}
	return 0, false
}

func (s *keyedSet) put(elements ...int32) {
	for _, element := range elements {
		if slot, ok := s.slots[s.key(element)]; ok {
			s.holder[slot] = element
		} else {
			s.slots[s.key(element)] = len(s.holder)
			s.holder = append(s.holder, element)
		}
	}
}

func (s *keyedSet) remove(elements ...int32) {
	for _, element := range elements {
		if slot, ok := s.slots[s.key(element)]; ok {
			s.holder[slot] = -1
			delete(s.slots, s.key(element))
		}
	}
}

func (s *keyedSet) items() items {
	return slices.DeleteFunc(s.holder, func(element int32) bool { return element < 0 })
}

// where returns the elements that pass. The result is never nil.
func (list items) where(pass func(element int32) bool) items {
	out := make(items, 0, len(list))
	for _, element := range list {
		if pass(element) {
			out = append(out, element)
		}
	}
	return out
}

func (f *Function) prepareCollect() error {
	if err := f.needs(f.field.Type.Kind == types.Array, "an ARRAY"); err != nil {
		return err
	}
	f.run, f.Whole, f.Unordered = collect, true, f.options.Distinct
	if f.Unordered && !sortkey.Exact(f.field.Type) {
		return errInexact
	}
	return nil
}

func collect(f *folding) arrow.Array {
	elements, load := f.collections()
	key := spelling(elements)
	// Where Java compares elements with generated code, it takes the result so far to be free of repeats.
	kind := f.field.Type.Elem.Kind
	trustsSum := !kind.IsScalar() || kind.IsBinary()
	return f.buildCollections(elements, fold(f, operations[items]{
		load:         load,
		keepOperands: !f.options.IgnoreRetract, // Java's wrapper for that option swaps them again
		add: func(sum, v items) items {
			switch {
			case sum == nil && (v == nil || !f.Unordered):
				return v
			case !f.Unordered:
				return append(sum, v...)
			}
			set := newKeyedSet(key, sum...)
			known := len(set.holder)
			set.put(v...)
			if trustsSum && sum != nil {
				return append(sum, set.holder[known:]...)
			}
			return set.holder
		},
		retract: func(sum, v items) items {
			if sum == nil {
				return nil
			}
			owed := map[string]int{}
			for _, element := range v {
				owed[key(element)]++
			}
			return sum.where(func(element int32) bool {
				owed[key(element)]--
				return owed[key(element)] < 0
			})
		},
	}))
}

func (f *Function) prepareMap() error {
	t := f.field.Type
	if err := f.needs(t.Kind == types.Map, "a MAP"); err != nil {
		return err
	} else if !sortkey.Exact(t.Key) {
		return errInexact
	}
	f.run, f.Whole = mergeMap, true
	if f.name == "merge_map" {
		return nil
	}
	members := t.Elem.Fields
	if err := f.needs(len(members) >= 2, "a MAP of ROWs with two members or more"); err != nil {
		return err
	}
	name := *cmp.Or(f.options.TimeMember, &members[len(members)-1].Name)
	member := types.IndexOfName(members, name)
	if member < 0 || !members[member].Type.Kind.IsString() {
		return fmt.Errorf("its ROW has no string member %q to hold the time", name)
	}
	f.run = func(f *folding) arrow.Array { return mergeMapByTime(f, member) }
	return nil
}

func mergeMap(f *folding) arrow.Array {
	entries, load := f.collections()
	key := spelling(memberOf(entries, 0))
	return f.buildCollections(entries, fold(f, operations[items]{
		load: load,
		add:  mergeEntries(key, func(set *keyedSet, entry int32) { set.put(entry) }),
		retract: func(sum, v items) items {
			if sum == nil {
				return nil
			}
			set := newKeyedSet(key, sum...)
			set.remove(v...)
			return set.items()
		},
	}))
}

func mergeMapByTime(f *folding, member int) arrow.Array {
	entries, load := f.collections()
	rows := memberOf(entries, 1)
	times, _ := memberOf(rows, member).(*array.String)
	timed := func(entry int32) bool { return rows.IsValid(int(entry)) && times.IsValid(int(entry)) }
	return f.buildCollections(entries, fold(f, operations[items]{
		load: load,
		add: mergeEntries(spelling(memberOf(entries, 0)), func(set *keyedSet, entry int32) {
			switch old, found := set.rival(entry); {
			case rows.IsNull(int(entry)):
				set.remove(entry)
			case !timed(entry):
			case !found || !timed(old) || compareUTF16(times.Value(int(entry)), times.Value(int(old))) > 0:
				set.put(entry)
			}
		}),
	}))
}

func mergeEntries(key func(int32) string, apply func(set *keyedSet, entry int32)) func(sum, v items) items {
	return func(sum, v items) items {
		switch {
		case sum == nil:
			return v
		case v == nil:
			return sum
		}
		set := newKeyedSet(key, sum...)
		for _, entry := range v {
			apply(set, entry)
		}
		return set.items()
	}
}

func memberOf(rows arrow.Array, member int) arrow.Array {
	structs, _ := rows.(*array.Struct)
	return structs.Field(member)
}

// compareUTF16 is Java's String.compareTo.
func compareUTF16(a, b string) int {
	return slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b)))
}
