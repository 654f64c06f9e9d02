package fileio

import "sync"

// Lazy returns a file of known size that is opened by its first read, so that a reader whose every block is cached
// costs no request at all.
func Lazy(fsys FS, path string, size int64) File {
	return &lazyFile{fsys: fsys, path: path, size: size}
}

type lazyFile struct {
	fsys FS
	path string
	size int64

	mu   sync.Mutex
	file File
}

func (l *lazyFile) Path() string { return l.path }
func (l *lazyFile) Size() int64  { return l.size }

func (l *lazyFile) Cost() Cost { return CostOf(l.path) }

func (l *lazyFile) ReadAt(buf []byte, offset int64) (int, error) {
	f, err := l.open()
	if err != nil {
		return 0, err
	}
	return f.ReadAt(buf, offset)
}

func (l *lazyFile) open() (f File, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file == nil {
		l.file, err = OpenSized(l.fsys, l.path, l.size)
	}
	return l.file, err
}

func (l *lazyFile) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	f := l.file
	if l.file = nil; f == nil {
		return nil
	}
	return f.Close()
}
