package rest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"duckdb-paimon-go/paimon/fault"
)

// failure is a request that did not succeed. It is never fs.ErrNotExist, which readers take for an expired file.
type failure struct {
	text string
	// code is 0 without a reply. resource is the kind of thing that the server blames, if it says.
	code     int
	resource string
	// status is the reply's own, where the body may have given another code.
	status int
	// unsent says that the server cannot have seen the request.
	unsent     bool
	mayPass    bool
	retryAfter time.Duration
}

func (f *failure) Error() string { return f.text }

func (f *failure) Unwrap() error {
	switch f.code {
	case http.StatusUnauthorized, http.StatusForbidden:
		return fault.ErrPermission
	case http.StatusNotImplemented:
		return fault.ErrUnsupported
	case http.StatusBadRequest, http.StatusConflict:
		return fault.ErrInvalid
	}
	return fault.ErrIO
}

func codeOf(err error) int {
	if f, ok := errors.AsType[*failure](err); ok {
		return f.code
	}
	return 0
}

// isMissing reports whether the server says that a thing of one of these kinds does not exist. A bare 404 may be a proxy's.
func isMissing(err error, resources ...string) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.code == http.StatusNotFound && slices.Contains(resources, f.resource)
}

// isNotOffered is for an endpoint that a server may lack, and whose absence hides no rows.
func isNotOffered(err error) bool {
	return codeOf(err) == http.StatusNotImplemented || isMissing(err, "")
}

// refusal explains a reply that is no success.
func refusal(got reply, login credentials) *failure {
	var body struct {
		Code         int
		Message      string
		ResourceType string
	}
	_ = json.Unmarshal(got.body, &body) // there may be none
	f := &failure{code: got.status, status: got.status, resource: body.ResourceType, retryAfter: retryAfter(got.header)}
	if body.Code >= http.StatusBadRequest {
		f.code = body.Code // Paimon's own server sends 501 inside a 404
	}
	if f.text = fmt.Sprintf("it answered %d %s", f.code, http.StatusText(f.code)); body.Message != "" {
		f.text += fmt.Sprintf(" (%.500s)", login.redact(body.Message))
	}
	switch f.code {
	case http.StatusUnauthorized:
		f.text += ". " + login.advice()
	case http.StatusForbidden:
		f.text += ". Ask the catalog's administrator for access"
	case http.StatusProxyAuthRequired:
		f.text += ". Check the settings http_proxy_username and http_proxy_password"
	case http.StatusNotFound:
		if f.resource == "" {
			f.text += ". Check that URI is a Paimon REST catalog's, without /v1, and that it has this warehouse, and any PREFIX"
		}
	case http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		f.text, f.mayPass = f.text+". Try again later", true
	}
	if to, err := url.Parse(got.header.Get("Location")); err == nil && got.status/100 == 3 {
		f.text += fmt.Sprintf(". Credentials follow no redirect to another address; if you trust %s://%s, attach it by its own URI", to.Scheme, to.Host)
		if to.Host == "" {
			f.text = fmt.Sprintf("it answered %d %s, with a redirect that cannot be followed. Check its URI", f.code, http.StatusText(f.code))
		}
	}
	return f
}

// malformed blames a reply that claims success.
func (c *client) malformed(r request, cause error) error {
	return &failure{text: fmt.Sprintf("cannot %s at the catalog %s: its reply is not what a Paimon REST catalog sends: %v", r.about, c.URI, cause)}
}
