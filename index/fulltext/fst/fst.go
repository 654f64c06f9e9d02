// Package fst reads the finite-state transducer in which Tantivy maps each term to its rank (tantivy-fst, version 2).
//
//	u64le 2, u64le 0, nodes, u64le number of keys, u64le address of the root
//
// A node's address is that of its last byte, and it is read backwards from there. Address 0 is a final node without edges.
// A key's value is the sum of the outputs along its path. The top two bits of a node's last byte give its form:
//
//	11  label; one edge without output, to the node that ends just before
//	10  label, sizes, delta, output
//	0f  edge count, sizes, [256 bytes if over 32 edges], labels, deltas, outputs, [final output if f]
//
// The low six bits are the count or pick a common label; if they are 0, the next byte has it. The high half of sizes is the
// bytes of a delta, and the low half those of an output. An edge leads to the node's first byte less its delta.
//
// Errors name no file; the caller knows which it is.
package fst

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
)

const (
	version    = 2
	headerSize = 16
	footerSize = 16
	// A node with more edges has a table from label to edge, which a search of its labels does as well without.
	tableAbove   = 32
	commonLabels = "te/oasripcnw.hlm-du012g=:bf3y5&_4v9678k%?xCDASFIBEjPTzRNM+LOqHG"
)

var errNode = errors.New("a node of the term dictionary is malformed")

// Map is an immutable map from keys to numbers. The zero Map is empty.
type Map struct {
	data       []byte
	keys, root uint64
}

// Open returns the map in data, which it keeps. Nodes are checked as they are met.
func Open(data []byte) (Map, error) {
	if len(data) < headerSize+footerSize {
		return Map{}, errors.New("the term dictionary is cut short")
	}
	if v := binary.LittleEndian.Uint64(data); v != version {
		return Map{}, fmt.Errorf("the term dictionary has version %d, not %d", v, version)
	}
	end := len(data) - footerSize
	return Map{data[:end], binary.LittleEndian.Uint64(data[end:]), binary.LittleEndian.Uint64(data[end+8:])}, nil
}

// Len returns the number of keys that the map claims to have.
func (m *Map) Len() uint64 { return m.keys }

// Get returns the value of a key.
func (m *Map) Get(key string) (value uint64, found bool, err error) {
	if m.keys == 0 {
		return 0, false, nil
	}
	var n node
	for address, i := m.root, 0; ; i++ {
		if !n.read(m.data, address) {
			return 0, false, errNode
		}
		if i == len(key) {
			return value + n.finalOutput, n.final, nil
		}
		edge := bytes.IndexByte(n.labels, key[i])
		if edge < 0 {
			return 0, false, nil
		}
		address = n.target(edge)
		value += n.output(edge)
	}
}

// node has its edges in the order of the file, which is by descending label.
type node struct {
	labels, deltas, outputs []byte
	deltaSize, outputSize   int
	start                   uint64
	final                   bool
	finalOutput             uint64
}

var (
	commonLabelBytes = []byte(commonLabels)
	deltaOfNext      = []byte{1}
)

// backwards reads towards the start, and remembers if it went past.
type backwards struct {
	rest  []byte
	short bool
}

func (b *backwards) take(n int) []byte {
	at := len(b.rest) - n
	if at < 0 {
		b.short = true
		return nil
	}
	taken := b.rest[at:]
	b.rest = b.rest[:at]
	return taken
}

func (b *backwards) byte() int { return int(number(b.take(1))) }

func (n *node) read(data []byte, address uint64) bool {
	*n = node{}
	if address == 0 {
		n.final = true
		return true
	}
	if address < headerSize || address >= uint64(len(data)) {
		return false
	}
	in := backwards{rest: data[headerSize:address]}
	form, low := data[address]>>6, int(data[address]&63)
	edges := 1
	switch {
	case form >= 2 && low == 0:
		n.labels = in.take(1)
	case form >= 2:
		n.labels = commonLabelBytes[low-1 : low]
	case low != 0:
		edges = low
	default:
		if edges = in.byte(); edges == 1 {
			edges = 256
		}
	}
	if form == 3 {
		n.deltas, n.deltaSize = deltaOfNext, 1
	} else {
		sizes := in.byte()
		n.deltaSize, n.outputSize = sizes>>4, sizes&15
		if edges > tableAbove {
			in.take(256)
		}
		if form < 2 {
			n.labels = in.take(edges)
		}
		n.deltas, n.outputs = in.take(edges*n.deltaSize), in.take(edges*n.outputSize)
	}
	if n.final = form == 1; n.final {
		n.finalOutput = number(in.take(n.outputSize))
	}
	n.start = uint64(headerSize + len(in.rest))
	return !in.short && n.deltaSize <= 8 && n.outputSize <= 8
}

func (n *node) target(edge int) uint64 {
	delta := number(n.deltas[edge*n.deltaSize:][:n.deltaSize])
	if delta == 0 {
		return 0
	}
	return n.start - delta
}

func (n *node) output(edge int) uint64 { return number(n.outputs[edge*n.outputSize:][:n.outputSize]) }

func number(littleEndian []byte) (v uint64) {
	for i, b := range littleEndian {
		v |= uint64(b) << (8 * i)
	}
	return v
}
