package manifest

import (
	"fmt"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/types"
)

// maxListLength is far above the columns of any table and the deletion vectors of any index file.
const maxListLength = 1 << 20

var errLongList = fmt.Errorf("a list has more than %d items", maxListLength)

// value is a record, or a part of one, on its way from either format into a struct. The next record overwrites it.
type value struct {
	set    bool // not NULL
	number int64
	text   string
	items  []value // of a list; of a record, one per field of its shape
}

// resize gives v n items, keeping the memory of earlier ones.
func (v *value) resize(n int) {
	if n > cap(v.items) {
		v.items = slices.Grow(v.items[:cap(v.items)], n-cap(v.items))
	}
	v.items = v.items[:n]
}

// checkComplete fails if the record v lacks a field that its shape has as NOT NULL.
func (v *value) checkComplete(shape *types.Type) error {
	for i := range v.items {
		if f := &shape.Fields[i]; !v.items[i].set && f.Type.NotNull {
			return fmt.Errorf("a record has no %s", f.Name)
		}
	}
	return nil
}

// fields hands out a record's values in the order of its shape.
type fields []value

func (f *fields) next() *value {
	v := &(*f)[0]
	*f = (*f)[1:]
	return v
}

func (f *fields) record() fields { return f.next().items }

func (f *fields) int() int { return int(f.int64()) }

func (f *fields) int64() int64 {
	if v := f.next(); v.set {
		return v.number
	}
	return Unknown
}

func (f *fields) text() string {
	if v := f.next(); v.set {
		return v.text
	}
	return ""
}

func (f *fields) bytes() []byte {
	if v := f.next(); v.set {
		return []byte(v.text)
	}
	return nil
}

// arena gives a file's many small strings and lists a few large allocations, and counts the bytes of all.
type arena struct {
	size    int64
	limit   int64 // a string that would take size beyond it is counted, but not made
	chunk   strings.Builder
	numbers []int64
	names   []string // the list made last

	byOthers bool // see DataFile.ListedByOthers
}

// nextChunk grows with what is held, so that a small file wastes little.
func (a *arena) nextChunk() int { return int(min(512+a.size/2, 64<<10)) }

func (a *arena) text(data []byte) string {
	if len(data) > a.chunk.Cap()-a.chunk.Len() {
		if a.size+int64(len(data)) > a.limit {
			a.size += int64(len(data))
			return ""
		}
		a.chunk.Reset()
		a.chunk.Grow(max(len(data), a.nextChunk()))
		a.size += int64(a.chunk.Cap())
	}
	start := a.chunk.Len()
	a.chunk.Write(data)
	return a.chunk.String()[start:]
}

// int64s returns a list of numbers, nil for NULL.
func (a *arena) int64s(list *value) []int64 {
	if !list.set {
		return nil
	}
	n := len(list.items)
	if a.numbers == nil || n > len(a.numbers) {
		a.numbers = make([]int64, max(n, a.nextChunk()/32))
		a.size += 8 * int64(len(a.numbers))
	}
	numbers, items := a.numbers[:n:n], fields(list.items)
	a.numbers = a.numbers[n:]
	for i := range numbers {
		numbers[i] = items.int64()
	}
	return numbers
}

// texts returns a list of strings, nil for NULL. Neighbouring entries mostly list the same columns, and share one list.
func (a *arena) texts(list *value) []string {
	switch {
	case !list.set:
		return nil
	case len(list.items) == 0:
		return []string{}
	case slices.EqualFunc(a.names, list.items, func(name string, v value) bool { return v.set && v.text == name }):
		return a.names
	}
	items := fields(list.items)
	a.names = make([]string, len(items))
	a.size += 16 * int64(len(items))
	for i := range a.names {
		a.names[i] = items.text()
	}
	return a.names
}
