package roaring64

import (
	"bytes"
	"cmp"
	"slices"

	"duckdb-paimon-go/paimon/binio"
)

// The tree is an adaptive radix tree over the six bytes of a key, with each node before its children.
//
//	node:    u8 kind | u16 children | u8 size | the key bytes that all below it share | body
//	node4:   the children's bytes, as one big-endian word that is stored little-endian
//	node16:  likewise, in two words of eight bytes
//	node48:  for each byte its child's place in an array, or 0xFF, likewise in 32 words
//	node256: a bit for each byte
//	leaf:    the key, big-endian | i64 slot
const (
	node4 = iota
	node16
	node48
	node256
	leafNode

	keySize = 6
)

type leaf struct {
	key  uint64
	slot int
}

func (l leaf) byteAt(depth int) byte { return byte(l.key >> (8 * (keySize - 1 - depth))) }

// readTree appends the leaves under a node. They have their whole keys, so the bodies of the others are skipped.
func readTree(c *binio.Cursor, leaves []leaf, depth int) []leaf {
	kind, children := c.Byte(), int(c.LittleEndian(2))
	c.Take(int64(c.Byte()))
	switch {
	case kind == leafNode:
		key := uint64(c.BigEndian(keySize)) & (1<<(8*keySize) - 1)
		return append(leaves, leaf{key, int(c.LittleEndian(8))})
	case kind > leafNode || depth == keySize:
		c.Fail(errDamaged)
		return leaves
	}
	c.Take([...]int64{node4: 4, node16: 16, node48: 256, node256: 32}[kind])
	for ; children > 0 && c.Err == nil; children-- {
		leaves = readTree(c, leaves, depth+1)
	}
	return leaves
}

// child is the leaves that have the same byte at some depth.
type child struct {
	label   byte
	leaves  []leaf
	arrival int // their first slot
}

// appendTree appends the node over ascending leaves whose keys agree before depth.
func appendTree(out []byte, leaves []leaf, depth int) []byte {
	first, last := leaves[0], leaves[len(leaves)-1]
	if len(leaves) == 1 {
		out = append(out, leafNode, 0, 0, 0)
		for i := range keySize {
			out = append(out, first.byteAt(i))
		}
		return le.AppendUint64(out, uint64(first.slot))
	}
	var prefix []byte
	for ; first.byteAt(depth) == last.byteAt(depth); depth++ {
		prefix = append(prefix, first.byteAt(depth))
	}
	var children []child
	for len(leaves) > 0 {
		next, n := child{label: leaves[0].byteAt(depth), arrival: leaves[0].slot}, 0
		for ; n < len(leaves) && leaves[n].byteAt(depth) == next.label; n++ {
			next.arrival = min(next.arrival, leaves[n].slot)
		}
		next.leaves, leaves = leaves[:n], leaves[n:]
		children = append(children, next)
	}
	kind, body := bodyOf(children)
	out = append(le.AppendUint16(append(out, kind), uint16(len(children))), byte(len(prefix)))
	out = append(append(out, prefix...), body...)
	for _, next := range children {
		out = appendTree(out, next.leaves, depth+1)
	}
	return out
}

func bodyOf(children []child) (kind byte, body []byte) {
	switch n := len(children); {
	case n <= 4:
		kind, body = node4, make([]byte, 4)
		for i, next := range children {
			body[i^3] = next.label
		}
	case n <= 16:
		kind, body = node16, make([]byte, 16)
		for i, next := range children {
			body[i^7] = next.label
		}
	case n <= 48:
		// The node grew out of a sorted one of 16, and took the others as they came.
		placed := slices.SortedFunc(slices.Values(children), func(a, b child) int { return cmp.Compare(a.arrival, b.arrival) })
		slices.SortFunc(placed[:16], func(a, b child) int { return cmp.Compare(a.label, b.label) })
		kind, body = node48, bytes.Repeat([]byte{0xFF}, 256)
		for i, next := range placed {
			body[next.label^7] = byte(i)
		}
	default:
		kind, body = node256, make([]byte, 32)
		for _, next := range children {
			body[next.label/8] |= 1 << (next.label % 8)
		}
	}
	return kind, body
}
