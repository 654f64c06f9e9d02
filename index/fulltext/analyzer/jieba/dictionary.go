package jieba

import (
	"math"
	"math/bits"

	"duckdb-paimon-go/index/fulltext/analyzer/lexicon"
)

// dictionary is a trie whose edges lie in one open hash table. A node is the slot of the edge that leads to it.
type dictionary struct {
	slots   []uint64  // from the top: the parent (21 bits), the character (21) and an index into weights (16); 0 is free
	weights []float64 // the logarithm of a word's share of all text; index 0 stands for no word
}

const (
	slotBits   = 20 // the trie has about half as many nodes
	weightBits = 16 // and about 5,000 distinct frequencies
	weightMask = 1<<weightBits - 1
	root       = 1 << slotBits
)

func loadDictionary() (dictionary, error) {
	d := dictionary{slots: make([]uint64, 1<<slotBits)}
	frequencies, indexes, total := []int{1}, map[int]uint64{}, 0
	err := lexicon.JiebaWords(func(word string, frequency int) {
		node := root
		for _, r := range word {
			slot, _ := d.child(node, r)
			d.slots[slot] |= edge(node, r) << weightBits
			node = slot
		}
		index, seen := indexes[frequency]
		if !seen {
			index = uint64(len(frequencies))
			indexes[frequency], frequencies = index, append(frequencies, frequency)
		}
		d.slots[node] |= index
		total += frequency
	})
	if err != nil {
		return dictionary{}, err
	}
	logTotal := logarithm(total)
	for _, frequency := range frequencies {
		d.weights = append(d.weights, logarithm(frequency)-logTotal)
	}
	return d, nil
}

// logarithm is the natural one, rounded as C's is. Ties between readings hang on the last bit, where math.Log errs.
// It sums k ln 2 + 2 atanh(z), for z = (n - 2^k) / (n + 2^k), in fixed point, with 64 bits of fraction.
func logarithm(n int) float64 {
	const ln2 = 0xB17217F7D1CF79AC
	k := uint64(bits.Len(uint(n)) - 1)
	z, _ := bits.Div64(uint64(n)-1<<k, 0, uint64(n)+1<<k)
	square, _ := bits.Mul64(z, z)
	var series uint64 // z^2/3 + z^4/5 + ...
	for odd := uint64(41); odd > 1; odd -= 2 {
		series, _ = bits.Mul64(series+math.MaxUint64/odd, square)
	}
	tail, _ := bits.Mul64(z, series)
	whole, fraction := bits.Mul64(k, ln2)
	fraction, carry := bits.Add64(fraction, 2*(z+tail), 0)
	inexact := min(fraction, 1) // keeps the bits that are cut off from looking like a tie
	return float64((whole+carry)<<59|fraction>>5|inexact) / (1 << 59)
}

func edge(parent int, r rune) uint64 { return uint64(parent)<<21 | uint64(r) }

// child returns the node below parent, or else the free slot where it would go.
func (d *dictionary) child(parent int, r rune) (node int, found bool) {
	key := edge(parent, r)
	node = int(key * 0x9E3779B97F4A7C15 >> (64 - slotBits))
	for ; d.slots[node] != 0; node = (node + 1) % (1 << slotBits) {
		if d.slots[node]>>weightBits == key {
			return node, true
		}
	}
	return node, false
}

func (d *dictionary) has(word []rune) bool {
	node := root
	for _, r := range word {
		var found bool
		if node, found = d.child(node, r); !found {
			return false
		}
	}
	return d.slots[node]&weightMask != 0
}

// firstWord returns the length of the first word in the likeliest reading of text, and that reading's score, given
// the score of each shorter suffix. Of equals the longer word wins. A character that starts no word stands alone.
func (d *dictionary) firstWord(text []rune, scores []float64) (length uint8, score float64) {
	node := root
	for i, r := range text {
		var found bool
		if node, found = d.child(node, r); !found {
			break
		}
		if index := d.slots[node] & weightMask; index != 0 {
			if s := d.weights[index] + scores[i+1]; length == 0 || s >= score {
				length, score = uint8(i+1), s
			}
		}
	}
	if length == 0 {
		return 1, d.weights[0] + scores[1]
	}
	return length, score
}
