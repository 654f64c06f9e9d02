package extsort

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/query"
)

func TestSortsUnderAnyBudget(t *testing.T) {
	type pair struct {
		key string
		row int64
	}
	env, dir := paimontest.Env(t), t.TempDir()
	pieces := rapid.SampledFrom([]string{"\x00", "a", "b", "\xff", "\xff\xff\xff\xff\xff\xff\xff\xff", "category-", strings.Repeat("long", 20)})
	rapid.Check(t, func(t *rapid.T) {
		keys := rapid.SliceOfN(rapid.SliceOfN(pieces, 0, 5), 1, 200).Draw(t, "keys")
		s := New(env, fileio.Room{
			Memory: rapid.SampledFrom([]int64{0, 8 << 10, 1 << 20}).Draw(t, "memory"), Disk: 1 << 30,
			Scratch: func() (*os.File, error) { return os.CreateTemp(dir, "") },
		})
		defer s.Close()
		chunks := []*Chunk{s.NewChunk(1000), s.NewChunk(10)}
		var got, want []pair
		for row := range rapid.Int64Range(0, 1500).Draw(t, "rows") {
			key := strings.Join(keys[int(row*row%7919)%len(keys)], "") + "." // the dot keeps any from being a prefix
			if row == 1400 {
				key = strings.Repeat("x", 2*pageSize) + key
			}
			want = append(want, pair{key, row << 20})
			if err := chunks[row/100%2].Add([]byte(key), row<<20); err != nil {
				t.Fatal(err)
			}
		}
		for _, c := range chunks {
			if err := c.Flush(); err != nil {
				t.Fatal(err)
			}
			c.Free()
		}
		err := s.Merge(t.Context(), func(key []byte, row int64, isNew bool) error {
			if isNew != (len(got) == 0 || got[len(got)-1].key != string(key)) {
				t.Errorf("pair %d: isNew is %v", len(got), isNew)
			}
			got = append(got, pair{string(key), row})
			return nil
		})
		slices.SortStableFunc(want, func(a, b pair) int { return cmp.Compare(a.key, b.key) })
		if err != nil || !slices.Equal(got, want) || s.Pairs() != int64(len(want)) {
			t.Fatalf("got %d pairs, want %d in order: %v", len(got), len(want), err)
		}
	})
}

// sortNumbers sorts n scattered numbers, each three times, and checks their order.
func sortNumbers(tb testing.TB, env *query.Env, n int) {
	dir := tb.TempDir()
	s := New(env, fileio.Room{Memory: int64(8 * n), Disk: 1 << 40, Scratch: func() (*os.File, error) { return os.CreateTemp(dir, "") }})
	defer s.Close()
	keyOf := func(dst []byte, row int64) []byte {
		return binary.BigEndian.AppendUint64(dst[:0], uint64(row/3)*0x9e3779b97f4a7c15)
	}
	c := s.NewChunk(int64(n))
	defer c.Free()
	var last, want []byte
	var err error
	for row := int64(0); row < int64(n) && err == nil; row++ {
		want = keyOf(want, row)
		err = c.Add(want, row)
	}
	err = cmp.Or(err, c.Flush(), s.Merge(tb.Context(), func(key []byte, row int64, isNew bool) error {
		if want = keyOf(want, row); !bytes.Equal(key, want) || bytes.Compare(key, last) < 0 || isNew != (row%3 == 0) {
			return fmt.Errorf("row %d has the key %x after %x", row, key, last)
		}
		last, n = append(last[:0], key...), n-1
		return nil
	}))
	if err != nil || n != 0 {
		tb.Errorf("%d pairs are missing: %v", n, err)
	}
}

func TestSortsManyPagesAndBatches(t *testing.T) { sortNumbers(t, paimontest.Env(t), 100_000) }

func BenchmarkSort(b *testing.B) {
	for b.Loop() {
		sortNumbers(b, paimontest.Env(b), 5_000_000)
	}
}
