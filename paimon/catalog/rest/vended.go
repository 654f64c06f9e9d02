package rest

import (
	"cmp"
	"context"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/network"
	"duckdb-paimon-go/paimon/query"
)

// storageToken is the keys that a server has vended for a table, under some credentials.
type storageToken struct {
	login credentials
	network.Lease
}

var s3Schemes = []string{"s3", "s3a", "s3n", "oss"}

// isVended reports whether the server hands out keys for the table that an S3 client could use.
func (t *table) isVended() bool {
	scheme, _, _ := strings.Cut(t.Path(), "://")
	return strings.EqualFold(t.catalog.Options["data-token.enabled"], "true") && !t.isExternal && fileio.IsRemote(t.Path()) &&
		slices.Contains(s3Schemes, scheme)
}

// Lease implements query.Vendor. A token serves all connections until half its life is over, or its last hour begins.
func (t *table) Lease(ctx context.Context, env *query.Env) (network.Lease, error) {
	access, err := env.Network.Access(t.catalog.URI, t.catalog.Secret)
	if err != nil {
		return network.Lease{}, err
	}
	login, err := t.catalog.credentials(env, access.Secret)
	if known, ok := t.catalog.tokens.Load(t.ID()); ok && err == nil {
		if token := known.(*storageToken); token.login == login && time.Now().Before(token.RenewAt) {
			return token.Lease, nil
		}
	}
	var answer struct {
		Token           map[string]*string
		ExpiresAtMillis int64
	}
	if _, err := t.catalog.call(ctx, env, t.request("get keys to the storage of the table %s", layout.Main, "token"), &answer); err != nil {
		return network.Lease{}, err
	}
	now := time.Now()
	life := time.UnixMilli(answer.ExpiresAtMillis).Sub(now)
	lease := network.Lease{RenewAt: now.Add(max(life/2, life-time.Hour))}
	if life <= 0 {
		lease.RenewAt = now.Add(time.Second) // the clocks differ
	}
	scheme, _, _ := strings.Cut(t.Path(), "://")
	lease.Keys = storageKeys(scheme, t.catalog.Options, withoutNulls(answer.Token))
	t.catalog.tokens.Range(func(id, token any) bool {
		if now.After(token.(*storageToken).RenewAt) {
			t.catalog.tokens.Delete(id)
		}
		return true
	})
	t.catalog.tokens.Store(t.ID(), &storageToken{login, lease})
	return lease, nil
}

// Forget implements query.Vendor.
func (t *table) Forget() { t.catalog.tokens.Delete(t.ID()) }

// storageKeys reads file system options, which the protocol does not specify: Hadoop, Java and PyPaimon each spell them in
// their own way. A token's go over the catalog's.
func storageKeys(scheme string, catalogOptions, token map[string]string) network.S3Keys {
	prefixes := []string{"fs.s3a.", "fs.s3.", "s3a.", "s3."}
	if scheme == "oss" {
		prefixes = []string{"fs.oss.", "oss."}
	}
	plain := strings.NewReplacer(".", "", "-", "", "_", "")
	get := func(spellings ...string) string {
		for _, options := range []map[string]string{token, catalogOptions} {
			for _, key := range slices.Sorted(maps.Keys(options)) {
				for _, prefix := range prefixes {
					if name, ok := strings.CutPrefix(key, prefix); ok && slices.Contains(spellings, plain.Replace(strings.ToLower(name))) {
						return strings.TrimSpace(options[key])
					}
				}
			}
		}
		return ""
	}
	k := network.S3Keys{
		KeyID: get("accesskeyid", "accesskey"), Secret: get("accesskeysecret", "secretkey", "secretaccesskey"),
		SessionToken: get("securitytoken", "sessiontoken"), Region: get("region", "endpointregion"), Endpoint: get("endpoint"),
	}
	if scheme == "oss" {
		k.Endpoint = cmp.Or(catalogOptions["dlf.oss-endpoint"], k.Endpoint)
	}
	if k.Endpoint != "" {
		k.UseSSL, k.URLStyle = "true", "vhost" // as in Java, whatever the host's settings say of another store
	}
	if protocol, rest, ok := strings.Cut(k.Endpoint, "://"); ok {
		k.Endpoint, k.UseSSL = strings.TrimRight(rest, "/"), strconv.FormatBool(!strings.EqualFold(protocol, "http"))
	}
	host, _, _ := strings.Cut(k.Endpoint, "/")
	host = (&url.URL{Host: host}).Hostname()
	if region, ok := strings.CutPrefix(strings.TrimSuffix(strings.TrimSuffix(host, ".aliyuncs.com"), "-internal"), "oss-"); ok && k.Region == "" {
		k.Region = region
	}
	// No bucket's name can go before an address.
	if strings.EqualFold(get("pathstyleaccess"), "true") || net.ParseIP(host) != nil || host == "localhost" {
		k.URLStyle = "path"
	}
	return k
}
