package fst

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// builder writes a trie whose nodes all have the general form. The library's files in package tantivy have the others.
type builder struct{ data []byte }

func newBuilder() *builder { return &builder{[]byte{version, 15: 0}} }

func (b *builder) node(labels []byte, targets []int, final bool, value int) int {
	start, form := len(b.data), byte(0)
	if final {
		b.data, form = binary.LittleEndian.AppendUint16(b.data, uint16(value)), 64
	}
	b.data = append(b.data, make([]byte, 2*len(labels))...)
	for _, target := range slices.Backward(targets) {
		b.data = binary.LittleEndian.AppendUint32(b.data, uint32(start-target))
	}
	for _, label := range slices.Backward(labels) {
		b.data = append(b.data, label)
	}
	if len(labels) > tableAbove {
		b.data = append(b.data, make([]byte, 256)...)
	}
	switch b.data = append(b.data, 0x42); {
	case len(labels) == 256:
		b.data = append(b.data, 1, form)
	case len(labels) == 0 || len(labels) > 63:
		b.data = append(b.data, byte(len(labels)), form)
	default:
		b.data = append(b.data, form|byte(len(labels)))
	}
	return len(b.data) - 1
}

func (b *builder) trie(keys []string, depth, rank int) int {
	var labels []byte
	var targets []int
	at, final := 0, len(keys[0]) == depth
	if final {
		at++
	}
	for at < len(keys) {
		first, label := at, keys[at][depth]
		for at < len(keys) && keys[at][depth] == label {
			at++
		}
		labels, targets = append(labels, label), append(targets, b.trie(keys[first:at], depth+1, rank+first))
	}
	return b.node(labels, targets, final, rank)
}

func (b *builder) finish(keys, root int) []byte {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(b.data, uint64(keys)), uint64(root))
}

func encode(sorted []string) []byte {
	b := newBuilder()
	return b.finish(len(sorted), b.trie(sorted, 0, 0))
}

func editDistance(a, b []rune) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			if d[i][j] = max(i, j); i == 0 || j == 0 {
				continue
			}
			d[i][j] = min(d[i-1][j], d[i][j-1], d[i-1][j-1]) + 1
			if a[i-1] == b[j-1] {
				d[i][j] = d[i-1][j-1]
			} else if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-2][j-2]+1)
			}
		}
	}
	return d[len(a)][len(b)]
}

func noPoll() error { return nil }

func TestNearIsEditDistance(t *testing.T) {
	words := rapid.StringOfN(rapid.SampledFrom([]rune("abéè中𠀀")), 0, 7, -1)
	rapid.Check(t, func(t *rapid.T) {
		keys := rapid.SliceOfNDistinct(words, 40, 200, rapid.ID).Draw(t, "keys")
		slices.Sort(keys)
		m, err := Open(encode(keys))
		if err != nil {
			t.Fatal(err)
		}
		word := []rune(words.Draw(t, "word"))
		prefix := string(word[:rapid.IntRange(0, len(word)).Draw(t, "prefix")/2])
		p := Pattern{string(word), len(prefix), rapid.IntRange(0, MaxEdits).Draw(t, "edits")}
		var got []string
		err = m.Near(p, noPoll, func(key []byte, rank uint64) bool {
			got = append(got, string(key))
			return keys[rank] == string(key)
		})
		want := slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
			return !strings.HasPrefix(key, prefix) || editDistance(word, []rune(key)) > p.Edits
		})
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
		rank, found, err := m.Get(p.Word)
		if at, there := slices.BinarySearch(keys, p.Word); err != nil || found != there || found && rank != uint64(at) {
			t.Fatalf("Get gave %d, %v, %v", rank, found, err)
		}
	})
}

func TestWideNodes(t *testing.T) {
	for _, width := range []int{32, 33, 63, 64, 255, 256} {
		var keys []string
		for label := range width {
			keys = append(keys, string([]byte{byte(label)}))
		}
		m, _ := Open(encode(keys))
		for want, key := range keys {
			if got, found, err := m.Get(key); got != uint64(want) || !found || err != nil {
				t.Fatalf("%d edges: %q gave %d, %v, %v", width, key, got, found, err)
			}
		}
	}
}

// Shared nodes let a few bytes spell more paths than can be walked.
func TestEndlessPaths(t *testing.T) {
	b, labels := newBuilder(), make([]byte, 256)
	for i := range labels {
		labels[i] = byte(i)
	}
	root := b.node(nil, nil, false, 0)
	for range 40 {
		root = b.node(labels, slices.Repeat([]int{root}, len(labels)), false, 0)
	}
	m, _ := Open(b.finish(1, root))
	p, visit := Pattern{Word: "warehouse", Edits: 2}, func([]byte, uint64) bool { return true }
	if err := m.Near(p, noPoll, visit); err == nil || !strings.Contains(err.Error(), "more terms than it says") {
		t.Errorf("got %v", err)
	}
	stop := errors.New("stop")
	if err := m.Near(p, func() error { return stop }, visit); !errors.Is(err, stop) {
		t.Errorf("got %v", err)
	}
}

func FuzzMap(f *testing.F) {
	f.Add(encode([]string{"", "lake", "lakes", "late", "湖"}), "lake")
	f.Fuzz(func(_ *testing.T, data []byte, word string) {
		m, err := Open(data)
		if err != nil {
			return
		}
		m.keys = min(m.keys, 1000) // as a dictionary's size bounds it
		_, _, _ = m.Get(word)
		_ = m.Near(Pattern{Word: word, Edits: MaxEdits}, noPoll, func([]byte, uint64) bool { return true })
	})
}
