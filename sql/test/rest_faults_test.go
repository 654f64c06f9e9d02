package test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"duckdb-paimon-go/paimon/catalog/rest/resttest"
)

type answer = func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc)

func status(code int, body string) answer {
	return func(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
		w.WriteHeader(code)
		_, _ = fmt.Fprint(w, body)
	}
}

func hang(_ http.ResponseWriter, r *http.Request, _ http.HandlerFunc) { <-r.Context().Done() }

func hangUp(http.ResponseWriter, *http.Request, http.HandlerFunc) { panic(http.ErrAbortHandler) }

// atFirst spoils so many requests, and then no more.
func atFirst(n int64, spoil answer) answer {
	var seen atomic.Int64
	return func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
		if seen.Add(1) <= n {
			spoil(w, r, next)
		} else {
			next(w, r)
		}
	}
}

func TestNoFailureReadsAsAnEmptyCatalogOrTable(t *testing.T) {
	s := serve(t)
	s.rows("%s", s.attachment("SECRET lake, TIMEOUT 0.3"))
	for want, spoil := range map[string]answer{
		"The token is wrong":          status(http.StatusUnauthorized, ""),
		"administrator":               status(http.StatusForbidden, `{"code": 403}`),
		"Check that URI":              status(http.StatusNotFound, "<html>"),
		"line 1 is not JSON":          status(http.StatusOK, "<html>Log in</html>"),
		"no answer came within 300ms": hang,
		"It asks for a wait of 1h": func(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
		},
	} {
		for endpoint, statement := range map[string]string{
			"config": strings.Replace(s.attachment("SECRET lake, TIMEOUT 0.3"), "AS lake", "AS second", 1), "databases": "SHOW ALL TABLES",
			"orders": "FROM lake.shop.orders", "orders/snapshot": "FROM lake.shop.orders",
		} {
			s.on(endpoint, spoil)
			s.expectFailure(want, "%s", statement)
		}
	}
	s.on("/snapshot", status(http.StatusOK, "{}"))
	s.expectFailure("latest snapshot of shop.orders", "FROM lake.shop.orders")
	s.server.SetHook(nil)
	s.expectFailure("that it has this warehouse", "%s", strings.Replace(s.attachment("SECRET lake"), "'warehouse' AS lake", "'other'", 1))
	s.server.Close()
	s.expectFailure("Check that the server is up", "FROM lake.shop.orders")
}

func TestPassingFailuresAreRetried(t *testing.T) {
	s := serve(t).attach()
	want := s.text("SELECT count(*) FROM 'testdata/demo-orders/expected/latest.parquet'")
	for _, spoil := range []answer{hangUp, status(http.StatusBadGateway, ""), status(http.StatusTooManyRequests, "")} {
		s.on("orders", atFirst(2, spoil))
		s.expectText(want, "SELECT count(*) FROM lake.shop.orders")
	}
	start := time.Now()
	s.on("orders", atFirst(1, func(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	if s.expectText(want, "SELECT count(*) FROM lake.shop.orders"); time.Since(start) < time.Second {
		t.Error("Retry-After was not honoured")
	}
	s.server.Calls()
	s.on("", status(http.StatusServiceUnavailable, ""))
	if s.expectFailure("Try again later", "FROM lake.shop.orders"); len(s.server.Calls()) != 6 {
		t.Error("a request has five retries")
	}
}

func TestEndlessRepliesAreRefused(t *testing.T) {
	s := serve(t).attach()
	var pages atomic.Int64
	paging := func(page func(n int64) ([]string, any)) answer {
		return func(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
			names, token := page(pages.Add(1))
			resttest.Send(w, resttest.Object{"databases": names, "nextPageToken": fmt.Sprint(token)})
		}
	}
	for want, spoil := range map[string]answer{
		"in a circle":                 paging(func(n int64) ([]string, any) { return []string{"a"}, n % 3 }),
		"not end after 100 of them":   paging(func(n int64) ([]string, any) { return nil, n }),
		"not end after 10000 of them": paging(func(n int64) ([]string, any) { return []string{"a"}, n }),
		"limit of 32 MiB": func(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
			for blanks, err := []byte(strings.Repeat(" ", 1<<16)), error(nil); err == nil; {
				_, err = w.Write(blanks)
			}
		},
	} {
		s.on("databases", spoil)
		s.expectFailure(want, "SHOW ALL TABLES")
	}
	s.server.PageSize = 1
	s.on("shop/table-details", func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
		if r.URL.Query().Has("pageToken") {
			resttest.Fail(w, http.StatusNotFound, "DATABASE", "gone")
		} else {
			next(w, r)
		}
	})
	s.expectFailure("gone", "SHOW ALL TABLES")
}

func TestAWaitForTheCatalogCanBeInterrupted(t *testing.T) {
	s := serve(t).attach()
	ctx, cancel := context.WithCancel(t.Context())
	s.on("table-details", func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
		cancel()
		hang(w, r, next)
	})
	if _, err := s.ExecContext(ctx, "SHOW ALL TABLES"); !errors.Is(err, context.Canceled) || strings.Contains(err.Error(), "no answer") {
		t.Errorf("got %v", err)
	}
}
