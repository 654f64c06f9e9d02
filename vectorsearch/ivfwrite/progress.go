package ivfwrite

import "sync"

// The stages of a build.
const (
	sampling = iota
	clustering
	assigning
	training
	writing
	stages
)

type progress struct {
	report  func(share float64)
	weights [stages]float64
	mu      sync.Mutex
	done    float64
}

func newProgress(report func(float64), indexType string) *progress {
	if indexType == "ivf-pq" {
		return &progress{report: report, weights: [stages]float64{0.05, 0.25, 0.05, 0.55, 0.1}}
	}
	return &progress{report: report, weights: [stages]float64{0.15, 0.55, 0.15, 0, 0.15}}
}

// add records that a further share of a stage is done.
func (p *progress) add(stage int, share float64) {
	if p.report != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.done = min(p.done+p.weights[stage]*share, 1)
		p.report(p.done)
	}
}
