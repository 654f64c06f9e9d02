package rest

import (
	"crypto/hmac"
	"crypto/md5"  //nolint:gosec // The protocol's choice.
	"crypto/sha1" //nolint:gosec // Likewise.
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"hash"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

// signed is the parts of a request that Alibaba's Data Lake Formation wants signed.
type signed struct {
	method, path string
	params       map[string]string
	body         []byte
}

// signingAlgorithm is the user's choice, or else Java's.
func (c *client) signingAlgorithm() string {
	switch {
	case c.Algorithm != "":
		return c.Algorithm
	case strings.Contains(strings.ToLower(c.URI), "dlfnext"):
		return "openapi"
	}
	return "default"
}

var regionPattern = regexp.MustCompile(`(?:pre-)?([a-z]+-[a-z]+(?:-\d+)?)`)

func regionIn(host string) string {
	if found := regionPattern.FindStringSubmatch(host); found != nil {
		return found[1]
	}
	return ""
}

func mac(algorithm func() hash.Hash, key []byte, text string) []byte {
	h := hmac.New(algorithm, key)
	h.Write([]byte(text))
	return h.Sum(nil)
}

func (r signed) checksum() string {
	if len(r.body) == 0 {
		return ""
	}
	sum := md5.Sum(r.body) //nolint:gosec // See the import.
	return base64.StdEncoding.EncodeToString(sum[:])
}

// setAll sets the headers that have values, and returns their lines for a signature.
func setAll(header http.Header, values map[string]string) (lines string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if values[name] != "" {
			header.Set(name, values[name])
			lines += name + ":" + values[name] + "\n"
		}
	}
	return lines
}

// signDLF signs with DLF4-HMAC-SHA256.
func signDLF(header http.Header, k keys, region string, r signed, now time.Time) {
	const algorithm, payload = "DLF4-HMAC-SHA256", "UNSIGNED-PAYLOAD"
	stamp := now.UTC().Format("20060102T150405Z")
	values := map[string]string{
		"x-dlf-date": stamp, "x-dlf-content-sha256": payload, "x-dlf-version": "v1", "x-dlf-security-token": k.SecurityToken,
	}
	if len(r.body) > 0 {
		values["content-md5"], values["content-type"] = r.checksum(), header.Get("Content-Type")
	}
	canonical := r.method + "\n" + r.path + "\n" + joinParams(r.params, escape) + "\n" + setAll(header, values) + payload
	steps := []string{stamp[:8], region, "DlfNext", "aliyun_v4_request"}
	key, scope := []byte("aliyun_v4"+k.Secret), strings.Join(steps, "/")
	for _, step := range steps {
		key = mac(sha256.New, key, step)
	}
	signature := mac(sha256.New, key, fmt.Sprintf("%s\n%s\n%s\n%x", algorithm, stamp, scope, sha256.Sum256([]byte(canonical))))
	header.Set("Authorization", fmt.Sprintf("%s Credential=%s/%s,Signature=%x", algorithm, k.ID, scope, signature))
}

// signOpenAPI signs as Alibaba Cloud's OpenAPI gateway wants it, over the decoded path and parameters.
func signOpenAPI(header http.Header, k keys, r signed, now time.Time) {
	setAll(header, map[string]string{"Accept": "application/json", "Content-MD5": r.checksum(), "Date": now.UTC().Format(http.TimeFormat)})
	text := r.method + "\n"
	for _, name := range []string{"Accept", "Content-MD5", "Content-Type", "Date"} {
		text += header.Get(name) + "\n"
	}
	text += setAll(header, map[string]string{
		"x-acs-signature-method": "HMAC-SHA1", "x-acs-signature-nonce": uuid.NewString(), "x-acs-signature-version": "1.0",
		"x-acs-version": "2026-01-18", "x-acs-security-token": k.SecurityToken,
	})
	path, _ := url.QueryUnescape(r.path) // we encoded it
	if text += path; len(r.params) > 0 {
		text += "?" + joinParams(r.params, func(value string) string { return value })
	}
	header.Set("Authorization", "acs "+k.ID+":"+base64.StdEncoding.EncodeToString(mac(sha1.New, []byte(k.Secret), text)))
}
