package session

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"duckdb-paimon-go/paimon/catalog/rest/resttest"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/network"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/sql/functions"
)

// lockedStore is a host whose S3 client reaches testdata/warehouse as s3://bucket, with the newest keys only.
type lockedStore struct {
	fileio.Local
	mu     sync.Mutex
	vended int
	// Keys up to withdrawn open nothing.
	withdrawn int
	life      time.Duration
	granted   map[string]network.S3Keys
}

// count takes the lock, since the server may still be answering a request that was given up.
func (s *lockedStore) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.vended
}

func (s *lockedStore) Access(string, string) (network.Access, error) { return network.Access{}, nil }

func (s *lockedStore) Grant(scope string, keys network.S3Keys) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.granted[scope] = keys
	return true, nil
}

func (s *lockedStore) vend(w http.ResponseWriter, r *http.Request, call string, next http.HandlerFunc) {
	if !strings.HasSuffix(call, "/token") {
		next(w, r)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.vended++
	resttest.Send(w, resttest.Object{
		"token":           resttest.Object{"fs.oss.accessKeyId": strconv.Itoa(s.vended), "fs.oss.accessKeySecret": "secret"},
		"expiresAtMillis": time.Now().Add(s.life).UnixMilli(),
	})
}

func (s *lockedStore) Open(path string, size int64) (fileio.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name, ok := strings.CutPrefix(path, "s3://bucket/")
	if key, _ := strconv.Atoi(s.granted["oss://bucket/shop.db/orders/"].KeyID); !ok || key <= s.withdrawn {
		return nil, fault.Mark(fault.ErrIO, fmt.Errorf("403 for %s", path))
	}
	return s.Local.Open(filepath.Join(paimontest.Root(), "testdata", "warehouse", name), size)
}

func TestVendedKeysAreFetchedWhenNeededAndRenewed(t *testing.T) {
	store := &lockedStore{life: time.Hour}
	server := resttest.New(t, filepath.Join(paimontest.Root(), "testdata", "warehouse"))
	server.Location, server.Overrides = "oss://bucket", map[string]string{"data-token.enabled": "true"}
	server.SetHook(store.vend)
	server.Start()
	c := newClient()
	c.fsys, c.network, c.cacheBytes = store, store, 0
	a, err := c.Attach(c.host(), c.statement(), AttachRequest{Path: "warehouse", Options: functions.Args{"uri": server.URL, "token": resttest.Token}})
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	read := func() error {
		store.granted = map[string]network.S3Keys{} // they last for a transaction
		call, err := c.Bind(c.host(), c.statement(), BindRequest{Attachment: a, Table: TableName{Database: "shop", Name: "orders"}})
		if err != nil {
			return err
		}
		return c.read(call, func(column.Batch) {})
	}
	if _, err := c.List(c.host(), c.statement(), a, "shop", true, false); err != nil || store.count() != 0 {
		t.Fatalf("a listing took %d tokens: %v", store.count(), err)
	}
	for range 2 {
		if err := read(); err != nil || store.count() != 1 {
			t.Fatalf("%d tokens: %v", store.count(), err)
		}
	}

	store.mu.Lock()
	store.withdrawn, store.life = 1, 100*time.Millisecond
	store.mu.Unlock()
	if err := read(); err != nil || store.count() < 2 {
		t.Fatalf("%d tokens: %v", store.count(), err)
	}
	v := c.viewOf(c.statement())
	env, _ := c.statement().env(t.Context(), c.host(), c.database.cacheUnder("", 0), &v.statement.keys)
	if _, err := (resolver{a, env, v}).lookUp(t.Context(), "shop", "orders"); err != nil {
		t.Fatal(err)
	}
	f, err := env.FS.Open("oss://bucket/shop.db/orders/schema/schema-0", fileio.UnknownSize)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	before := store.count()
	time.Sleep(store.life / 2)
	if _, err := f.ReadAt(make([]byte, 1), 0); err != nil || store.count() == before || !strings.HasPrefix(f.Path(), "oss://") {
		t.Errorf("%d more tokens for %s: %v", store.count()-before, f.Path(), err)
	}
}
