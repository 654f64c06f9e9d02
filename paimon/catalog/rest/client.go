package rest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/jsonfile"
	"duckdb-paimon-go/paimon/network"
	"duckdb-paimon-go/paimon/query"
)

// docs/rest-catalog.md states these limits.
const (
	defaultTimeout = 30 * time.Second
	mostRetries    = 5
	longestWaiting = time.Minute // between the attempts of one request, in all
	mostReplyBytes = 32 << 20
	mostRedirects  = 5
)

// firstWait doubles with each retry. Tests shorten it.
var firstWait = 100 * time.Millisecond

// client makes authenticated requests. Goroutines may share it.
type client struct {
	Settings
	base       *url.URL
	ownHeaders string // see credentials

	mu        sync.Mutex
	route     network.Route
	transport *http.Transport
}

// request is a call of the API.
type request struct {
	// about says what it is for, as in "load the table shop.orders".
	about  string
	path   string // encoded, from /v1 on
	params map[string]string
	body   any // makes it a POST
	delete bool
	// once forbids retries.
	once bool
}

// escape encodes as Java's URLEncoder does. A server that checks a signature encodes the parameters again.
func escape(text string) string {
	return strings.NewReplacer("~", "%7E", "%2A", "*").Replace(url.QueryEscape(text))
}

// joinParams returns a query in the order of its keys, as signatures need it.
func joinParams(params map[string]string, encode func(string) string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(params)) {
		pairs = append(pairs, key+"="+encode(params[key]))
	}
	return strings.Join(pairs, "&")
}

// call decodes the reply into answer, unless that is nil, and returns its size.
func (c *client) call(ctx context.Context, env *query.Env, r request, answer any) (size int, err error) {
	var waited time.Duration
	for attempt := 0; ; attempt++ {
		data, err := c.send(ctx, env, r)
		if err == nil && answer != nil {
			if err = jsonfile.Unmarshal(data, answer); err != nil {
				err = c.malformed(r, err)
			}
		}
		f, ok := errors.AsType[*failure](err)
		if !ok || !f.mayPass || r.once || attempt == mostRetries {
			return len(data), err
		}
		wait := max(f.retryAfter, firstWait<<attempt)
		if waited += wait; waited > longestWaiting {
			return 0, fmt.Errorf("%w. It asks for a wait of %v", err, f.retryAfter)
		}
		if err := sleep(ctx, wait); err != nil {
			return 0, err
		}
	}
}

func sleep(ctx context.Context, wait time.Duration) error {
	_, err := query.Await(ctx, time.After(wait))
	return err
}

// send makes one attempt. It asks the host each time, whose settings and secrets may change.
func (c *client) send(ctx context.Context, env *query.Env, r request) ([]byte, error) {
	access, err := env.Network.Access(c.URI, c.Secret)
	if err != nil {
		return nil, err
	}
	transport, err := c.transportFor(env, access.Route)
	if err != nil {
		return nil, err
	}
	login, err := c.credentials(env, access.Secret)
	if err != nil {
		return nil, err
	}
	timeout := cmp.Or(c.Timeout, access.Timeout, defaultTimeout)
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	out, err := c.prepare(limited, r, login)
	if err != nil {
		return nil, err
	}
	done := make(chan reply, 1)
	go func() {
		var got reply
		defer func() { done <- got }()
		defer fault.Recover(&got.err)
		got = exchange(transport, out)
	}()
	got, err := query.Await(ctx, done)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	var f *failure
	switch {
	case got.err != nil && limited.Err() != nil:
		f = &failure{text: fmt.Sprintf("no answer came within %v. Try again, or attach it with a longer TIMEOUT", timeout)}
	case got.err != nil:
		f = unanswered(got.err)
		f.text = login.redact(f.text) // it may quote a malformed reply
	case got.status/100 == 2:
		return got.body, nil
	default:
		f = refusal(got, login)
	}
	f.text = fmt.Sprintf("cannot %s at the catalog %s: %s", r.about, c.URI, f.text)
	return nil, f
}

func (c *client) prepare(ctx context.Context, r request, login credentials) (*http.Request, error) {
	method, body := http.MethodGet, []byte(nil)
	if r.body != nil {
		var err error
		if body, err = json.Marshal(r.body); err != nil {
			return nil, err
		}
		method = http.MethodPost
	} else if r.delete {
		method = http.MethodDelete
	}
	address := c.URI + r.path
	if len(r.params) > 0 {
		address += "?" + joinParams(r.params, escape)
	}
	out, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, fault.Invalid("cannot %s: %w", r.about, err)
	}
	out.Header.Set("User-Agent", "duckdb-paimon-go")
	for key, value := range c.Options {
		if name, ok := strings.CutPrefix(key, HeaderPrefix); ok {
			out.Header.Set(name, value)
		}
	}
	if body != nil {
		out.Header.Set("Content-Type", "application/json")
	}
	return out, c.authenticate(out.Header, login, signed{method, r.path, r.params, body}, time.Now())
}

func (c *client) transportFor(env *query.Env, route network.Route) (*http.Transport, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.transport == nil || c.route != route {
		transport, err := route.Transport(env.FS)
		if err != nil {
			return nil, err
		}
		if c.transport != nil {
			c.transport.CloseIdleConnections()
		}
		c.transport, c.route = transport, route
	}
	return c.transport, nil
}

// Close ends the connections that are not in use.
func (c *client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.transport != nil {
		c.transport.CloseIdleConnections()
	}
}

type reply struct {
	status int
	header http.Header
	body   []byte
	err    error
}

var errTooLarge = fmt.Errorf("its reply is larger than the limit of %d MiB", mostReplyBytes>>20)

func exchange(transport *http.Transport, out *http.Request) reply {
	sameOrigin := func(next *http.Request, via []*http.Request) error {
		if next.URL.Scheme != out.URL.Scheme || next.URL.Host != out.URL.Host || next.Method != out.Method || len(via) > mostRedirects {
			return http.ErrUseLastResponse
		}
		return nil
	}
	in, err := (&http.Client{Transport: transport, CheckRedirect: sameOrigin}).Do(out)
	if err != nil {
		return reply{err: cmp.Or(errors.Unwrap(err), err)} // without the URL
	}
	defer in.Body.Close()
	body, err := io.ReadAll(io.LimitReader(in.Body, mostReplyBytes+1))
	if len(body) > mostReplyBytes {
		err = errTooLarge
	}
	return reply{in.StatusCode, in.Header, body, err}
}

// unanswered explains a request that got no whole reply.
func unanswered(err error) *failure {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &failure{unsent: true, text: err.Error() + ". To trust its issuer, SET ca_cert_file, or SSL_CERT_FILE in the environment"}
	}
	if errors.Is(err, errTooLarge) {
		return &failure{text: err.Error()}
	}
	step, ok := errors.AsType[*net.OpError](err)
	return &failure{
		mayPass: ok || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || strings.Contains(err.Error(), "closed idle connection"),
		unsent:  ok && (step.Op == "dial" || step.Op == "proxyconnect"),
		text:    err.Error() + ". Check that the server is up, and its URI and the setting http_proxy",
	}
}

// retryAfter reads that header, which holds seconds or a date.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(value); err == nil {
		return min(max(time.Until(date), 0), 1<<31*time.Second)
	}
	return 0
}
