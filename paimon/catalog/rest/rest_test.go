package rest

import (
	"bytes"
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/catalog/rest/resttest"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/network"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/query"
)

type host network.Access

func (h host) Access(string, string) (network.Access, error) { return network.Access(h), nil }
func (host) Grant(string, network.S3Keys) (bool, error)      { return false, nil }

func envWith(t testing.TB, access network.Access) *query.Env {
	env := paimontest.Env(t)
	env.Network = host(access)
	return env
}

func TestCertificatesComeFromTheHostsFile(t *testing.T) {
	server := resttest.New(t, t.TempDir())
	server.StartTLS()
	file := filepath.Join(t.TempDir(), "ca.pem")
	open := func(content []byte) error {
		if err := os.WriteFile(file, content, 0o600); err != nil {
			t.Fatal(err)
		}
		env := envWith(t, network.Access{Route: network.Route{CAFile: file}})
		_, err := Open(t.Context(), env, Settings{URI: server.URL, Warehouse: "warehouse", Token: resttest.Token})
		return err
	}
	if err := open(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})); err != nil {
		t.Error(err)
	}
	if err := open([]byte("text")); err == nil || !strings.Contains(err.Error(), "holds no certificate") {
		t.Errorf("got %v", err)
	}
}

func TestAURIHoldsNoSecret(t *testing.T) {
	for _, uri := range []string{"", "catalog", "ftp://127.0.0.1:1", "http://me:hidden@127.0.0.1:1", "http://127.0.0.1:1?key=hidden"} {
		if _, err := Open(t.Context(), envWith(t, network.Access{}), Settings{URI: uri}); !errors.Is(err, fault.ErrInvalid) || strings.Contains(err.Error(), "hidden") {
			t.Errorf("%s: got %v", uri, err)
		}
	}
}

func TestRegionsAreGuessedFromTheHost(t *testing.T) {
	for host, want := range map[string]string{
		"cn-hangzhou-vpc.dlf.aliyuncs.com": "cn-hangzhou", "pre-ap-southeast-1.dlf.aliyuncs.com": "ap-southeast-1", "localhost:80": "",
	} {
		if got := regionIn(host); got != want {
			t.Errorf("%s: got %q", host, got)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	inAnHour := time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)
	for value, want := range map[string]time.Duration{"120": 2 * time.Minute, inAnHour: time.Hour, "-1": 0, "soon": 0, "": 0} {
		if got := retryAfter(http.Header{"Retry-After": {value}}); got.Round(time.Minute) != want {
			t.Errorf("%s: got %v", value, got)
		}
	}
}

func TestEachSpellingOfStorageKeys(t *testing.T) {
	type options = map[string]string
	for _, c := range []struct {
		scheme         string
		catalog, token options
		want           network.S3Keys
	}{
		{
			"oss", options{"dlf.oss-endpoint": "oss-cn-hangzhou-internal.aliyuncs.com"},
			options{"fs.oss.accessKeyId": "k", "fs.oss.accessKeySecret": "s", "fs.oss.securityToken": "t", "fs.oss.endpoint": "public"},
			network.S3Keys{KeyID: "k", Secret: "s", SessionToken: "t", Region: "cn-hangzhou", Endpoint: "oss-cn-hangzhou-internal.aliyuncs.com", UseSSL: "true", URLStyle: "vhost"},
		},
		{
			"s3", options{"s3.endpoint": "http://127.0.0.1:9/", "s3.access-key": "the catalog's"},
			options{"fs.s3.accessKeyId": "k", "fs.s3.accessKeySecret": "s", "fs.oss.securityToken": "another store's"},
			network.S3Keys{KeyID: "k", Secret: "s", Endpoint: "127.0.0.1:9", UseSSL: "false", URLStyle: "path"},
		},
		{
			"s3a", nil, options{"s3.access-key": "k", "s3.secret-key": "s", "fs.s3a.session.token": "t", "s3.path.style.access": "true", "s3.region": "r"},
			network.S3Keys{KeyID: "k", Secret: "s", SessionToken: "t", Region: "r", URLStyle: "path"},
		},
		{"s3", nil, options{"akId": "unknown"}, network.S3Keys{}},
	} {
		if got := storageKeys(c.scheme, c.catalog, c.token); got != c.want {
			t.Errorf("%v: got %+v", c.token, got)
		}
	}
}

// echo answers every request with the same bytes.
type echo struct {
	status int
	body   []byte
}

func (e echo) RoundTrip(r *http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: e.status, Body: io.NopCloser(bytes.NewReader(e.body)), Request: r}, nil
}

func FuzzReplies(f *testing.F) {
	firstWait = 0
	const schema = `"schema": {"fields": [{"id": 0, "name": "a", "type": "INT"}], "options": {"query-auth.enabled": "true"}, "query": "FROM t"}`
	f.Add(uint8(0), []byte(`{"id": "i", "path": "s3://b/t", "schemaId": 0, `+schema+`, "token": {"s3.endpoint": "http://[::1]"}, "snapshot": {"snapshot":
		{"id": 1, "schemaId": 0, "baseManifestList": "a", "deltaManifestList": "b", "commitKind": "APPEND"}}}`))
	f.Add(uint8(0), []byte(`{"tableDetails": [{"name": "t", "schemaId": 1, `+schema+`}], "viewDetails": [{`+schema+`}], "nextPageToken": "a"}`))
	f.Add(uint8(204), []byte(`{"code": 501, "resourceType": "TABLE", "message": "no"}`))
	f.Fuzz(func(t *testing.T, above200 uint8, body []byte) {
		c := &Catalog{client: client{Settings: Settings{URI: "fuzz://catalog"}, transport: &http.Transport{}}}
		c.transport.RegisterProtocol("fuzz", echo{200 + int(above200), body})
		env := envWith(t, network.Access{})
		_, listErr := c.Tables(t.Context(), env, "db", catalog.Complete)
		_, viewErr := c.View(t.Context(), env, "db", "v")
		found, head, err := c.Table(t.Context(), env, "db", "t")
		if (found == nil) != (head == nil) || head != nil && head.Schema == nil {
			t.Errorf("got %v with %v", found, head)
		} else if found != nil {
			_, err = found.(*table).Lease(t.Context(), env)
		}
		if all := errors.Join(listErr, viewErr, err); errors.Is(all, fault.ErrInternal) {
			t.Error(all)
		}
	})
}
