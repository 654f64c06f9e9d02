package session

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// interruptPoll is how often work in progress asks the host whether it is still wanted.
const interruptPoll = 20 * time.Millisecond

// watcher is some work in progress.
type watcher struct {
	mu          sync.Mutex
	interrupted func() bool // nil once it has stopped
	cancel      func()
}

// All watchers share a timer. To set one wakes another thread, which is a tenth of a look-up's time.
var watchers = struct {
	sync.Mutex
	all     map[*watcher]struct{}
	ticking bool
}{all: map[*watcher]struct{}{}}

// watch returns a context that ends when the host is interrupted. Once stop returns, the host is not asked again.
func (h Host) watch() (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	w := &watcher{interrupted: h.Interrupted, cancel: cancel}
	watchers.Lock()
	defer watchers.Unlock()
	if watchers.all[w] = struct{}{}; !watchers.ticking {
		watchers.ticking = true
		time.AfterFunc(interruptPoll, tick)
	}
	return ctx, w.stop
}

func (w *watcher) stop() {
	watchers.Lock()
	delete(watchers.all, w)
	watchers.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.interrupted = nil
	w.cancel()
}

func (w *watcher) poll() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.interrupted != nil && w.interrupted() {
		w.interrupted = nil
		w.cancel()
	}
}

func tick() {
	watchers.Lock()
	all := slices.Collect(maps.Keys(watchers.all))
	if watchers.ticking = len(all) > 0; watchers.ticking {
		time.AfterFunc(interruptPoll, tick)
	}
	watchers.Unlock()
	for _, w := range all {
		w.poll()
	}
}
