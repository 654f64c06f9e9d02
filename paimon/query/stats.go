package query

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
)

// Stats counts a query's work, for paimon_scan_stats(). Goroutines may share it.
type Stats struct {
	rows, bytes, requests atomic.Int64

	mu             sync.Mutex
	files          map[string]struct{}
	indexes, notes []string
	suspects       []string
	metric         string
}

// Report is Stats at one moment.
type Report struct {
	FilesRead, RowsRead, BytesRead, Requests int64
	Indexes, Notes                           []string
	Metric                                   string // empty unless vectors were searched
}

// Reset forgets all but the I/O and the suspects, for work that starts again.
func (s *Stats) Reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rows.Store(0)
	s.files, s.indexes, s.notes = nil, nil, nil
}

// OpenedFile records a data file. Opening it again counts for nothing.
func (s *Stats) OpenedFile(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.files == nil {
		s.files = map[string]struct{}{}
	}
	s.files[path] = struct{}{}
}

// ReadRows records physical rows that were selected for decoding.
func (s *Stats) ReadRows(n int64) { s.rows.Add(n) }

// UsedIndex records an index that answered, such as "btree(a, b)".
func (s *Stats) UsedIndex(name string) { s.addOnce(&s.indexes, name) }

// UsedMetric records the metric of a vector search.
func (s *Stats) UsedMetric(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.metric = name
}

// Note records something that the user may want to know, such as why an index was skipped. Repeats are dropped.
// A file that an error among args blames becomes a suspect.
func (s *Stats) Note(format string, args ...any) {
	s.addOnce(&s.notes, fmt.Sprintf(format, args...))
	for _, arg := range args {
		if err, ok := arg.(error); ok {
			s.Blame(err)
		}
	}
}

// Blame makes a suspect of the file whose content caused err, if there is one.
func (s *Stats) Blame(err error) {
	if path, known := fault.Blamed(err); known {
		s.Suspect(path)
	}
}

// Suspect records a file, or a directory, of which the cache may hold damaged bytes.
func (s *Stats) Suspect(path string) { s.addOnce(&s.suspects, path) }

// Suspects returns what should be read afresh by the next query, since it may have been repaired by then.
func (s *Stats) Suspects() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.suspects)
}

func (s *Stats) addOnce(list *[]string, text string) {
	const most = 100 // a note per file of a large table would help nobody
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(*list) < most && !slices.Contains(*list, text) {
		*list = append(*list, text)
	}
}

// Report returns the figures so far. Its lists are sorted, so they do not depend on the timing of threads.
func (s *Stats) Report() Report {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Report{
		FilesRead: int64(len(s.files)), RowsRead: s.rows.Load(), BytesRead: s.bytes.Load(), Requests: s.requests.Load(),
		Indexes: slices.Sorted(slices.Values(s.indexes)), Notes: slices.Sorted(slices.Values(s.notes)), Metric: s.metric,
	}
}

type countingFS struct {
	fileio.FS
	stats *Stats
}

func (c countingFS) Open(path string, size int64) (fileio.File, error) {
	c.stats.requests.Add(1)
	f, err := c.FS.Open(path, size)
	if err != nil {
		return nil, err
	}
	return countingFile{f, c.stats}, nil
}

func (c countingFS) Exists(path string) (bool, error) {
	c.stats.requests.Add(1)
	return c.FS.Exists(path)
}

func (c countingFS) ListSome(dir string) ([]fileio.Entry, bool, error) {
	c.stats.requests.Add(1)
	return fileio.ListSome(c.FS, dir)
}

func (c countingFS) List(dir string) ([]fileio.Entry, error) {
	c.stats.requests.Add(1)
	return c.FS.List(dir)
}

type countingFile struct {
	fileio.File
	stats *Stats
}

func (c countingFile) ReadAt(buf []byte, offset int64) (int, error) {
	n, err := c.File.ReadAt(buf, offset)
	c.stats.requests.Add(1)
	c.stats.bytes.Add(int64(n))
	return n, err
}
