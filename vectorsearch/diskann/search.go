package diskann

import (
	"context"
	"slices"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/vectorsearch/ann"
	"duckdb-paimon-go/vectorsearch/pq"
	"duckdb-paimon-go/vectorsearch/topk"
)

const (
	defaultWidth = 128
	// beam is how many nodes are expanded together, their pages being read at once. It is the same on every file
	// system, so that the answer is too.
	beam = 8
	// maxWalk is the widest walk. Beyond it, scanning the codes costs less than keeping the frontier sorted.
	maxWalk = 8192
	// batchNodes is how many nodes are scanned or re-ranked at a time.
	batchNodes = 1024
)

// Begin implements ann.Index.
func (ix *Index) Begin(r ann.Request, _ int) ann.Search {
	return ann.Once(func(ctx context.Context, env *query.Env, f fileio.File) ([]topk.Hit, error) {
		return ix.search(ctx, env, f, r)
	})
}

// search walks the graph. A walk passes through masked nodes, and is wider in proportion. Where that would compute more distances than there
// are allowed nodes, or finds too few of them, the codes of all allowed nodes are scanned instead.
func (ix *Index) search(ctx context.Context, env *query.Env, f fileio.File, r ann.Request) ([]topk.Hit, error) {
	if int64(ix.highest) >= r.Mask.Ordinals {
		return nil, fault.Corrupt(f.Path(), "it holds id %d, but covers only %d rows", ix.highest, r.Mask.Ordinals)
	}
	width := max(r.LSearch, r.K)
	if r.LSearch == 0 {
		width = max(defaultWidth, 2*r.K)
	}
	walk := r.Mask.Widen(width, int(ix.nodes))
	s := &search{
		reader: reader{ix, env, f, min(f.Size(), 2*int64(walk)*pageSize) <= r.Budget},
		table:  ix.quantiser.Table(nil, ix.metric, r.Query.Indexed()),
		mask:   r.Mask,
	}
	narrow := r.Mask.Allowed < r.Mask.Ordinals/2 && r.Mask.Allowed <= int64(walk)*ix.degree
	var found []topk.Hit
	var err error
	if !narrow && walk < int(ix.nodes) && walk <= maxWalk {
		found, err = s.walk(ctx, walk, width)
	}
	if err == nil && len(found) < width {
		found, err = s.scan(ctx, width)
	}
	if err != nil {
		return nil, err
	}
	return s.rerank(ctx, found, r)
}

// search is the state of one search. Until they are re-ranked, its hits have nodes for rows.
type search struct {
	reader
	table pq.Table
	mask  *ann.Mask
}

func (s *search) estimate(node uint32) float32 {
	return pq.Scale(s.metric) * s.table.Sum(s.nodeCodes[int(node)*len(s.table):], 1)
}

// step is a node in the frontier: its distance's key, its number, and in the lowest bit whether it was expanded.
type step uint64

func (s step) node() uint32 { return uint32(s) >> 1 }

// walk expands the nearest unexpanded nodes until the width nearest are all expanded, and returns the k nearest of the
// allowed nodes that it met.
func (s *search) walk(ctx context.Context, width, k int) ([]topk.Hit, error) {
	nearest, seen := topk.New(k), newNodeSet()
	frontier := make([]step, 0, width+1)
	var expand, allowed []uint32
	var distances []float32
	for met := []uint32{uint32(s.entry)}; ; {
		allowed, distances = allowed[:0], distances[:0]
		for _, node := range met {
			if !seen.add(node) {
				continue
			}
			distance := s.estimate(node)
			if s.mask.Allows(s.ordinals[node]) {
				allowed, distances = append(allowed, node), append(distances, distance)
			}
			if next := step(topk.Key(distance))<<32 | step(node)<<1; len(frontier) < width || next < frontier[width-1] {
				at, _ := slices.BinarySearch(frontier, next)
				frontier = slices.Insert(frontier, at, next)
				frontier = frontier[:min(len(frontier), width)]
			}
		}
		nearest.Offer(distances, func(i int) topk.Hit { return topk.Hit{Row: int64(allowed[i])} })

		expand = expand[:0]
		for i := 0; i < len(frontier) && len(expand) < beam; i++ {
			if frontier[i]&1 == 0 {
				frontier[i] |= 1
				expand = append(expand, frontier[i].node())
			}
		}
		if len(expand) == 0 {
			return nearest.Sorted(ctx)
		}
		var err error
		if met, err = s.neighbours(ctx, expand, met[:0]); err != nil {
			return nil, err
		}
	}
}

// scan returns the k nearest of all allowed nodes, by their codes.
func (s *search) scan(ctx context.Context, k int) ([]topk.Hit, error) {
	nearest := topk.New(k)
	err := s.env.Parallel(ctx, (len(s.ordinals)+batchNodes-1)/batchNodes, func(_ context.Context, batch int) error {
		nodes, distances := make([]uint32, 0, batchNodes), make([]float32, 0, batchNodes)
		for node := batch * batchNodes; node < min((batch+1)*batchNodes, len(s.ordinals)); node++ {
			if s.mask.Allows(s.ordinals[node]) {
				nodes, distances = append(nodes, uint32(node)), append(distances, s.estimate(uint32(node)))
			}
		}
		nearest.Offer(distances, func(i int) topk.Hit { return topk.Hit{Row: int64(nodes[i])} })
		return nil
	})
	if err != nil {
		return nil, err
	}
	return nearest.Sorted(ctx)
}

// rerank returns the r.K nearest of found by the index's vectors.
func (s *search) rerank(ctx context.Context, found []topk.Hit, r ann.Request) ([]topk.Hit, error) {
	nearest, d := topk.New(r.K), int(s.dimension)
	for batch := range slices.Chunk(found, batchNodes) {
		nodes, buffer := make([]uint32, len(batch)), make([]float32, 2*len(batch))
		for i, hit := range batch {
			nodes[i] = uint32(hit.Row)
		}
		vectors, err := s.vectorsOf(ctx, nodes)
		if err != nil {
			return nil, err
		}
		distances := buffer[:len(batch)]
		r.Query.Distances(vectors, distances, buffer[len(batch):])
		nearest.Offer(distances, func(i int) topk.Hit {
			hit := topk.Hit{Row: int64(s.ordinals[nodes[i]])}
			if s.exact() {
				hit.Vector = slices.Clone(vectors[i*d:][:d])
			}
			return hit
		})
	}
	return nearest.Sorted(ctx)
}

// nodeSet is a bitmap whose empty words take no room, since a walk meets few of a large graph's nodes.
type nodeSet map[uint32]uint64

func newNodeSet() nodeSet { return make(nodeSet, 1024) }

// add reports whether the node is new.
func (s nodeSet) add(node uint32) bool {
	word, bit := s[node/64], uint64(1)<<(node%64)
	if word&bit == 0 {
		s[node/64] = word | bit
	}
	return word&bit == 0
}
