package rest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
)

// credentials are a bearer token, DLF's keys, or nothing.
type credentials struct {
	token string
	keys
	region string
	// headers has the values of the user's own, one to a line, since they may be keys too.
	headers string
}

// keys are spelled as in DLF's token file.
type keys struct {
	ID            string `json:"AccessKeyId"`
	Secret        string `json:"AccessKeySecret"`
	SecurityToken string
}

// credentials reads a token file each time, since whoever renews it tells nobody.
func (c *client) credentials(env *query.Env, secret map[string]string) (credentials, error) {
	if c.Token != "" {
		secret = map[string]string{"token": c.Token}
	}
	get := func(key string) string { return strings.TrimSpace(secret[key]) }
	login := credentials{get("token"), keys{get("key_id"), get("secret"), get("session_token")}, get("region"), c.ownHeaders}
	if path := secret["token_path"]; path != "" {
		const mostBytes = 1 << 20
		data, err := fileio.ReadAll(env.FS, fileio.Normalize(path), fileio.UnknownSize, mostBytes)
		if err != nil {
			return login, fault.Invalid("the secret's TOKEN_PATH cannot be read: %s", err.Error())
		}
		// The decoder's error could quote a key. The file may be half written.
		if json.Unmarshal(data, &login.keys) != nil || login.ID == "" || login.Secret == "" {
			return login, &failure{unsent: true, mayPass: true, text: path + " must be JSON with AccessKeyId, AccessKeySecret and perhaps SecurityToken"}
		}
	}
	switch {
	case c.Provider == "dlf" && login.ID == "":
		return login, fault.Invalid("TOKEN_PROVIDER 'dlf' needs a secret with KEY_ID and SECRET, or with TOKEN_PATH")
	case c.Provider == "bear" && login.token == "":
		return login, fault.Invalid("TOKEN_PROVIDER 'bear' needs a TOKEN, or a secret that has one")
	case strings.ContainsFunc(login.token+login.ID+login.SecurityToken+login.region, func(r rune) bool { return r < ' ' || r == 0x7f }):
		return login, fault.Invalid("the credentials for %s hold a line break or another control character", c.URI)
	}
	return login, nil
}

func (c *client) authenticate(header http.Header, login credentials, r signed, now time.Time) error {
	switch algorithm := c.signingAlgorithm(); {
	case login.token != "":
		header.Set("Authorization", "Bearer "+login.token)
	case login.ID == "":
	case algorithm == "openapi":
		signOpenAPI(header, login.keys, r, now)
	case algorithm != "default":
		return fault.Unsupported("dlf.signing-algorithm '%s' is not supported; it may be default or openapi", algorithm)
	default:
		region := cmp.Or(login.region, regionIn(c.base.Host))
		if region == "" {
			return fault.Invalid("%s names no region, so its secret needs a REGION, such as 'cn-hangzhou'", c.URI)
		}
		signDLF(header, login.keys, region, r, now)
	}
	return nil
}

// redact is for a server's words, which may quote a request.
func (c credentials) redact(text string) string {
	for _, hidden := range append([]string{c.token, c.Secret, c.SecurityToken}, strings.Split(c.headers, "\n")...) {
		const shortest = 4 // anything less is no secret, and would garble the text
		if len(hidden) >= shortest {
			text = strings.NewReplacer(hidden, "[redacted]", escape(hidden), "[redacted]").Replace(text)
		}
	}
	return text
}

func (c credentials) advice() string {
	switch {
	case c.token != "":
		return "The token is wrong or has expired; give a new one with CREATE OR REPLACE SECRET, or attach again"
	case c.ID != "":
		return fmt.Sprintf("Check the secret's keys and REGION, and this machine's clock, which says %s", time.Now().UTC().Format(time.DateTime+" MST"))
	}
	return "No credentials were sent: run CREATE SECRET name (TYPE paimon, TOKEN '...'), and attach with SECRET name"
}
