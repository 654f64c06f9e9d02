package rowset

import (
	"errors"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"pgregory.net/rapid"
)

func serialize(s Set, optimize bool) []byte {
	bitmap := roaring64.New()
	for _, r := range s {
		bitmap.AddRange(uint64(r.Start), uint64(r.End))
	}
	if optimize {
		bitmap.RunOptimize()
	}
	data, err := bitmap.ToBytes()
	if err != nil {
		panic(err)
	}
	return data
}

func TestFromRoaring64ReadsWhatTheLibraryWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var want Set
		var at int64
		for range rapid.IntRange(0, 6).Draw(t, "stretches") {
			at += rapid.SampledFrom([]int64{0, 1, 65000, 1 << 32}).Draw(t, "gap")
			length := rapid.SampledFrom([]int64{1, 2, 64, 200}).Draw(t, "length")
			for range rapid.SampledFrom([]int{1, 30, 5000}).Draw(t, "runs") / int(length/10+1) {
				want, at = want.Append(at, at+length), at+length+1
			}
		}
		data := serialize(want, rapid.Bool().Draw(t, "optimize"))
		got, rest, err := FromRoaring64(append(data, 7))
		if err != nil || !slices.Equal(got, want) || len(rest) != 1 {
			t.Fatalf("got %d ranges and %d more bytes, %v; want %d ranges", len(got), len(rest), err, len(want))
		}
		var rows Set
		for start := int64(0); len(rows) < 20 && start <= at; {
			start += rapid.SampledFrom([]int64{0, 1, 63, 3000, 65000, 1<<32 - 70000}).Draw(t, "skip")
			end := start + rapid.SampledFrom([]int64{1, 5, 64, 1000, 140000}).Draw(t, "take")
			rows, start = rows.Append(start, end), end
		}
		checkDirectory(t, data, want, rows)
		if _, _, err := FromRoaring64(data[:rapid.IntRange(0, len(data)-1).Draw(t, "cut")]); err == nil {
			t.Fatal("a truncated bitmap was accepted")
		}
	})
}

func checkDirectory(t rapid.TB, data []byte, held, rows Set) {
	d, _, err := IndexRoaring(data, true)
	if err != nil || d.Count != held.Count() || d.End != held.Bounds().End {
		t.Fatalf("got %d rows up to %d, %v", d.Count, d.End, err)
	}
	ranges, meeting := 0, d.Meeting(rows)
	for _, c := range d.Containers {
		ranges += int(c.Ranges)
	}
	var stored [][]byte
	for _, at := range meeting {
		stored = append(stored, data[d.Containers[at].Start:d.Containers[at].End])
	}
	if got := d.Subtract(rows, meeting, stored); ranges != len(held) || !slices.Equal(got, Subtract(rows, held)) {
		t.Fatalf("counted %d of %d ranges, and left %d rows of %v", ranges, len(held), got.Count(), rows)
	}
}

func FuzzFromRoaring64(f *testing.F) {
	f.Add(serialize(Of(1, 5, 70000, 1<<40), false))
	f.Add(serialize(Span(10, 300000), true))
	f.Fuzz(func(t *testing.T, data []byte) {
		s, _, _ := FromRoaring64(data)
		if _, _, err := IndexRoaring(data, true); err == nil {
			checkDirectory(t, data, s, Everything())
		}
		for i, r := range s {
			if r.Start < 0 || r.Len() <= 0 || i > 0 && r.Start <= s[i-1].End {
				t.Fatalf("%v is no set", s)
			}
		}
	})
}

// BenchmarkRoaring gives the reason for a decoder of our own: from bytes to ranges, beside the library.
func BenchmarkRoaring(b *testing.B) {
	const rows = 1 << 22
	for name, length := range map[string]int64{"scattered": 1, "short runs": 10, "long runs": 1000} {
		var s Set
		for start := int64(0); start < rows; start += length + 50 {
			s = append(s, Range{start, start + length})
		}
		data := serialize(s, true)[12:] // the one 32-bit bitmap in it
		b.Run(name+"/ours", func(b *testing.B) {
			for b.Loop() {
				if got, _, err := FromRoaring(data); err != nil || len(got) != len(s) {
					b.Fatal(err)
				}
			}
		})
		b.Run(name+"/library", func(b *testing.B) {
			for b.Loop() {
				bitmap, got := roaring.New(), Set{}
				if err := errors.Join(bitmap.UnmarshalBinary(data), bitmap.Validate()); err != nil {
					b.Fatal(err)
				}
				for start, end := range bitmap.Ranges() {
					got = append(got, Range{int64(start), int64(end)})
				}
				if len(got) != len(s) {
					b.Fatal(len(got))
				}
			}
		})
	}
}
