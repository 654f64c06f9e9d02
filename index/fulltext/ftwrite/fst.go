package ftwrite

import (
	"bytes"
	"math/bits"
	"slices"
	"strings"
)

// An FST of tantivy-fst's version 2 maps each term to its rank: u64 2, u64 0, the nodes, u64 terms, u64 root. A node's address
// is that of its last byte, from which it is read backwards, and 0 is the final node without edges. Ours share no suffixes.
const (
	fstVersion = 2
	// The top bits of a node's last byte. The others name the label of its only edge, or count its edges.
	edgeToPrevious, oneEdge, isFinal = 0xc0, 0x80, 0x40
	mostInState                      = 0x3f
	// mostUnindexed is the most edges of a node without a table from labels to edges.
	mostUnindexed = 32
	commonLabels  = "te/oasripcnw.hlm-du012g=:bf3y5&_4v9678k%?xCDASFIBEjPTzRNM+LOqHG"
)

type edge struct {
	label          byte
	output, target uint64
}

type fstWriter struct {
	*encoder
	inverter *inverter
	edges    []edge // a stack, of the nodes on the way from the root
}

// writeFST starts an empty file with the FST of the terms, which are sorted.
func writeFST(out *encoder, v *inverter) {
	out.u64(fstVersion)
	out.u64(0)
	w := fstWriter{encoder: out, inverter: v}
	root := w.node(v.terms.items, 0)
	out.u64(uint64(len(v.terms.items)))
	out.u64(root)
}

// node writes the node of terms that agree in their first bytes, after all below it, and returns its address.
func (w *fstWriter) node(terms []term, depth int) uint64 {
	if len(terms) == 1 {
		return w.path(w.inverter.textOf(&terms[0])[depth:], 0)
	}
	var state byte
	start, fork, prefix := 0, depth, []byte(nil)
	if len(terms) > 0 {
		first, last := w.inverter.textOf(&terms[0]), w.inverter.textOf(&terms[len(terms)-1])
		for fork < len(first) && first[fork] == last[fork] {
			fork++
		}
		if prefix = first[depth:fork]; fork == len(first) {
			state, start = isFinal, 1
		}
	}
	below := len(w.edges)
	for start < len(terms) {
		label, end := w.inverter.textOf(&terms[start])[fork], start+1
		for end < len(terms) && w.inverter.textOf(&terms[end])[fork] == label {
			end++
		}
		target := w.node(terms[start:end], fork+1)
		w.edges, start = append(w.edges, edge{label, uint64(start), target}), end
	}
	w.branch(state, w.edges[below:])
	w.edges = w.edges[:below]
	return w.path(prefix, w.size()-1)
}

// path writes a node for each label, which lead to the last one written, or else to 0.
func (w *fstWriter) path(labels []byte, target uint64) uint64 {
	for _, label := range slices.Backward(labels) {
		state := byte(edgeToPrevious)
		if target == 0 {
			w.add(0, 1<<4) // a delta of one byte, and no output
			state = oneEdge
		}
		common := byte(strings.IndexByte(commonLabels, label) + 1)
		if common == 0 {
			w.add(label)
		}
		w.add(state | common)
		target = w.size() - 1
	}
	return target
}

// branch writes a node with any number of edges.
func (w *fstWriter) branch(state byte, edges []edge) {
	var outputs, deltas uint64
	for i := range edges {
		e := &edges[i]
		if e.target != 0 {
			e.target = w.size() - e.target
		}
		outputs, deltas = outputs|e.output, deltas|e.target|1
	}
	outputSize, deltaSize := (bits.Len64(outputs)+7)/8, (bits.Len64(deltas)+7)/8
	if state == isFinal {
		w.uint(0, outputSize)
	}
	for _, e := range slices.Backward(edges) {
		w.uint(e.output, outputSize)
	}
	for _, e := range slices.Backward(edges) {
		w.uint(e.target, deltaSize)
	}
	for _, e := range slices.Backward(edges) {
		w.add(e.label)
	}
	if len(edges) > mostUnindexed {
		table := bytes.Repeat([]byte{0xff}, 256)
		for i, e := range edges {
			table[e.label] = byte(i)
		}
		w.add(table...)
	}
	w.add(byte(deltaSize<<4 | outputSize))
	switch n := len(edges); {
	case n == 256:
		w.add(1, state)
	case n == 0 || n > mostInState:
		w.add(byte(n), state)
	default:
		w.add(state | byte(n))
	}
}
