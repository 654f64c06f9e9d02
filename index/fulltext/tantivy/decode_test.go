package tantivy

import (
	"bytes"
	"os"
	"slices"
	"testing"
)

// The library chooses between the other two codecs, so this column is made by hand: id = 10 + 2.5 i + (0, 1, 0, 3).
func TestLinearRowIDs(t *testing.T) {
	body := []byte{0, codecLinear, 0x80 | 10, 0x81, 0x80 | 10, 0x84, 0, 0, 0, 0, 0x80 | 40, 0x80 | 10, 2, 0b11_00_01_00}
	body = append(body, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 4, 0, 0, 0, 2, 0, 0, 0, 0x02, 0x71, 0x77, 0x42)
	if got, err := decodeRows(body, 4); err != nil || !slices.Equal(got, []int64{10, 13, 15, 20}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestEveryWidth(t *testing.T) {
	for width := range 33 {
		var want, got [BlockSize]uint32
		block := make([]byte, width*bytesPerWidth)
		for i := range want {
			want[i] = uint32(uint64(uint32(i+1)*2654435761) >> (32 - width))
			for bit := range width {
				inLane := i/4*width + bit
				block[inLane/32*16+i%4*4+inLane%32/8] |= byte(want[i]>>bit&1) << (inLane % 8)
			}
		}
		if unpack(block, &got); got != want {
			t.Errorf("width %d: got %v", width, got)
		}
		for i := range want {
			if one := unpackOne(block, uint(i)); one != want[i] {
				t.Fatalf("width %d: value %d is %d", width, i, one)
			}
		}
	}
}

// The lists of a large remote file have no checksum, but the sums in the skip entries cover the full blocks.
func TestDamagedBlockIsNoticedWithoutChecksum(t *testing.T) {
	data, err := os.ReadFile("testdata/blockwise.index")
	if err != nil {
		t.Fatal(err)
	}
	x, err := FromBytes("file.index", data)
	if err != nil {
		t.Fatal(err)
	}
	s := x.Segments()[0]
	term, _ := s.Lookup("even")
	list := bytes.Clone(data[term.postings.start:term.postings.end])
	const blocks, leftOver = 1000 / BlockSize, 1000 % BlockSize
	for at := range len(list) - 2*leftOver {
		if isBestDocument := at >= 1 && at <= 12*blocks && (at-1)%12 >= 10; isBestDocument {
			continue
		}
		for bit := range 8 {
			list[at] ^= 1 << bit
			if _, err := decodePostings(list, 1000, s.norms, true); err == nil {
				t.Fatalf("bit %d of byte %d went unnoticed", bit, at)
			}
			list[at] ^= 1 << bit
		}
	}
	if _, err := decodePostings(list, 1000, s.norms, true); err != nil {
		t.Error(err)
	}
}

func FuzzLists(f *testing.F) {
	f.Add([]byte{0x81, 0x82, 0x81, 0x82}, uint16(2), []byte{0x80, 0x80, 0x81, 0x82})
	f.Add([]byte{0x8c, 127, 0, 0, 0, 64, 0, 128, 0, 0, 0, 1, 1}, uint16(128), []byte{0x81, 0})
	norms := bytes.Repeat([]byte{40}, 1000)
	f.Fuzz(func(t *testing.T, postings []byte, docs uint16, positions []byte) {
		var l List
		var err error
		if l.Postings, err = decodePostings(postings, int(docs), norms, true); err != nil {
			return
		}
		if l.positions, err = decodePositions(positions); err != nil || l.positions.count() != int64(l.starts[docs]) {
			return
		}
		for i, doc := range l.Docs {
			if i > 0 && doc <= l.Docs[i-1] || len(l.AppendPositions(nil, i, 0)) == 0 {
				t.Fatalf("accepted %v", l.Docs)
			}
		}
	})
}
