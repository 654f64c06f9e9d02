package session

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"duckdb-paimon-go/paimon/commit"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
)

// keyedStorage is the host's file system and writer, which get vended keys before the first call that needs them, and new
// ones before those expire. So a query may outlast its keys, and one that opens no file asks for none.
type keyedStorage struct {
	ctx    context.Context
	host   Host
	keys   *query.Keyring
	grants sync.Map // of *grant by scope
}

// grant is the keys that the host has for a directory.
type grant struct {
	scope  string
	vendor query.Vendor

	mu      sync.Mutex
	renewAt atomic.Int64 // in milliseconds since 1970
	isTaken atomic.Bool  // by the host's S3 client
}

// unlock returns the host's name for a path, and its grant or nil.
func (s *keyedStorage) unlock(path string) (string, *grant, error) {
	if !fileio.IsRemote(path) {
		return path, nil, nil
	}
	scope, vendor := s.keys.Find(path)
	if vendor == nil {
		return path, nil, nil
	}
	known, _ := s.grants.LoadOrStore(scope, &grant{scope: scope, vendor: vendor})
	g := known.(*grant)
	err := s.renew(g)
	if g.isTaken.Load() {
		path = asS3(path)
	}
	return path, g, err
}

func (s *keyedStorage) hostPath(path string) (string, error) {
	path, _, err := s.unlock(path)
	return path, err
}

// asS3 spells a path for httpfs, which knows oss:// only by a setting that is the user's.
func asS3(path string) string {
	if rest, ok := strings.CutPrefix(path, "oss://"); ok {
		return "s3://" + rest
	}
	return path
}

func (s *keyedStorage) renew(g *grant) error {
	isDue := func() bool { return time.Now().UnixMilli() >= g.renewAt.Load() }
	if !isDue() {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if !isDue() {
		return nil
	}
	lease, err := g.vendor.Lease(s.ctx, &query.Env{FS: s.host.FS, Network: s.host.Network})
	var isTaken bool
	if err == nil && lease.Keys.KeyID != "" {
		isTaken, err = s.host.Network.Grant(g.scope, lease.Keys)
	}
	if err == nil {
		g.isTaken.Store(isTaken)
		g.renewAt.Store(lease.RenewAt.UnixMilli())
	}
	return err
}

// retrying makes a call, and again if it fails and the vendor has other keys, since those may have been withdrawn.
func retrying[T any](s *keyedStorage, g *grant, call func() (T, error)) (T, error) {
	result, err := call()
	if g == nil || !g.isTaken.Load() || err == nil || errors.Is(err, io.EOF) || errors.Is(err, fs.ErrNotExist) || fault.Fatal(err) {
		return result, err
	}
	g.vendor.Forget()
	if g.renewAt.Store(0); s.renew(g) != nil {
		return result, err
	}
	return call()
}

// unlocked makes one call of the host.
func unlocked[T any](s *keyedStorage, path string, call func(path string) (T, error)) (none T, _ error) {
	path, g, err := s.unlock(path)
	if err != nil {
		return none, err
	}
	return retrying(s, g, func() (T, error) { return call(path) })
}

func (s *keyedStorage) Open(path string, size int64) (fileio.File, error) {
	hostPath, g, err := s.unlock(path)
	if err != nil {
		return nil, err
	}
	f, err := retrying(s, g, func() (fileio.File, error) { return s.host.FS.Open(hostPath, size) })
	if g == nil || err != nil {
		return f, err
	}
	return keyedFile{f, path, s, g}, nil
}

func (s *keyedStorage) Exists(path string) (bool, error) { return unlocked(s, path, s.host.FS.Exists) }

func (s *keyedStorage) List(dir string) ([]fileio.Entry, error) {
	return unlocked(s, dir, s.host.FS.List)
}

func (s *keyedStorage) ListSome(dir string) (entries []fileio.Entry, isComplete bool, err error) {
	entries, err = unlocked(s, dir, func(dir string) (entries []fileio.Entry, err error) {
		entries, isComplete, err = fileio.ListSome(s.host.FS, dir)
		return entries, err
	})
	return entries, isComplete, err
}

func (s *keyedStorage) Create(path string) (fileio.Output, error) {
	return unlocked(s, path, s.host.Writer.Create)
}

// Remove does with the keys that the host has, since it cleans up after an interruption too.
func (s *keyedStorage) Remove(path string) error {
	path, _, _ = s.unlock(path)
	return s.host.Writer.Remove(path)
}

func (s *keyedStorage) Resolve(path string) (string, error) { return s.host.Writer.Resolve(path) }

// Shield implements commit.Shielder.
func (s *keyedStorage) Shield(on bool) bool {
	host, ok := s.host.Writer.(commit.Shielder)
	return !ok || host.Shield(on)
}

// keyedFile may stay open while keys change. The host opens it again if a read with the old ones fails.
type keyedFile struct {
	fileio.File
	path    string
	storage *keyedStorage
	grant   *grant
}

func (f keyedFile) Path() string { return f.path }

func (f keyedFile) ReadAt(buf []byte, offset int64) (int, error) {
	if err := f.storage.renew(f.grant); err != nil {
		return 0, err
	}
	return retrying(f.storage, f.grant, func() (int, error) { return f.File.ReadAt(buf, offset) })
}
