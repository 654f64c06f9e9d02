// Package resttest is a REST catalog on loopback whose every answer a test can spoil. It serves a local warehouse.
package resttest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// Token is the one that the server accepts.
const Token = "test-token-7f3a"

// Object is JSON.
type Object = map[string]any

// Hook may answer a request itself, before or after it has called next. call is as in Server.Calls.
type Hook func(w http.ResponseWriter, r *http.Request, call string, next http.HandlerFunc)

// Server keeps commits in memory, so its directories lag behind. Set its fields before the requests that they concern.
type Server struct {
	*httptest.Server
	Warehouse string
	// Location, unless empty, takes the place of Warehouse in the paths that tables are said to have.
	Location  string
	Overrides map[string]string
	PageSize  int
	// By DATABASE.NAME: a view's schema, what goes over a table's options, and what the server says of access.
	Views   map[string]Object
	Options map[string]Object
	Rules   map[string]Object

	mu      sync.Mutex
	hook    Hook
	calls   []string
	commits map[string][]Object
}

// New returns a server that has yet to be started.
func New(t testing.TB, warehouse string) *Server {
	s := &Server{
		Warehouse: warehouse, PageSize: 100,
		Views: map[string]Object{}, Options: map[string]Object{}, Rules: map[string]Object{}, commits: map[string][]Object{},
	}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	t.Cleanup(func() { s.CloseClientConnections(); s.Close() })
	return s
}

// SetHook replaces the hook, which may be nil.
func (s *Server) SetHook(hook Hook) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hook = hook
}

// Calls returns the requests since it was last called, as in "GET databases/shop/tables/orders".
func (s *Server) Calls() (calls []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	calls, s.calls = s.calls, nil
	return calls
}

// Commits returns the snapshots that were committed to DATABASE.NAME.
func (s *Server) Commits(table string) []Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.commits[table])
}

// Fail sends an error as Paimon's server does.
func Fail(w http.ResponseWriter, code int, resource, message string) {
	w.WriteHeader(code)
	Send(w, Object{"code": code, "resourceType": resource, "message": message})
}

// Send sends JSON.
func Send(w http.ResponseWriter, body any) { _ = json.NewEncoder(w).Encode(body) }

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	path := strings.TrimPrefix(strings.TrimPrefix(r.URL.EscapedPath(), "/v1/"), "the+prefix/")
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	call, hook := r.Method+" "+path, s.hook
	s.calls = append(s.calls, call)
	s.mu.Unlock()
	next := func(w http.ResponseWriter, r *http.Request) {
		var request Object
		_ = decode(body, &request) // there may be none
		s.mu.Lock()
		defer s.mu.Unlock()
		s.route(w, r, strings.Split(path, "/"), request)
	}
	if hook == nil {
		next(w, r)
	} else {
		hook(w, r, call, next)
	}
}

func decode(data []byte, into any) error {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	return d.Decode(into)
}

func (s *Server) route(w http.ResponseWriter, r *http.Request, steps []string, request Object) {
	for i := range steps {
		steps[i], _ = url.QueryUnescape(steps[i])
	}
	switch {
	case r.Header.Get("Authorization") != "Bearer "+Token:
		w.WriteHeader(http.StatusUnauthorized)
	case r.URL.Path == "/v1/config" && r.URL.Query().Get("warehouse") == "warehouse":
		overrides := map[string]string{"prefix": "the prefix"}
		maps.Copy(overrides, s.Overrides)
		Send(w, Object{"defaults": Object{"prefix": "overridden", "unset": nil}, "overrides": overrides})
	case !strings.HasPrefix(r.URL.EscapedPath(), "/v1/the+prefix/databases"):
		w.WriteHeader(http.StatusNotFound)
	case len(steps) == 1:
		s.page(w, r, "databases", s.databases(), nil)
	case !slices.Contains(s.databases(), steps[1]):
		Fail(w, http.StatusNotFound, "DATABASE", "no such database")
	case len(steps) == 2:
		Send(w, Object{"name": steps[1]})
	case len(steps) == 3:
		s.list(w, r, steps[1], steps[2])
	case steps[2] == "tables":
		s.table(w, steps[1], steps[3], strings.Join(steps[4:], "/"), request)
	case s.Views[steps[1]+"."+steps[3]] == nil:
		Fail(w, http.StatusNotFound, "VIEW", "no such view")
	default:
		Send(w, Object{"name": steps[3], "schema": s.Views[steps[1]+"."+steps[3]]})
	}
}

func namesIn(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		names = append(names, strings.TrimSuffix(e.Name(), ".db"))
	}
	return names
}

func (s *Server) databases() []string { return namesIn(s.Warehouse) }

func (s *Server) list(w http.ResponseWriter, r *http.Request, database, endpoint string) {
	tables := namesIn(filepath.Join(s.Warehouse, database+".db"))
	var views []string
	for _, full := range slices.Sorted(maps.Keys(s.Views)) {
		if name, ok := strings.CutPrefix(full, database+"."); ok {
			views = append(views, name)
		}
	}
	switch endpoint {
	case "tables":
		s.page(w, r, endpoint, tables, nil)
	case "views":
		s.page(w, r, endpoint, views, nil)
	case "table-details":
		s.page(w, r, "tableDetails", tables, func(name string) Object { return s.describe(database, name) })
	default:
		s.page(w, r, "viewDetails", views, func(name string) Object { return Object{"name": name, "schema": s.Views[database+"."+name]} })
	}
}

func (s *Server) page(w http.ResponseWriter, r *http.Request, key string, names []string, details func(string) Object) {
	start, _ := strconv.Atoi(strings.TrimPrefix(r.URL.Query().Get("pageToken"), "from ~*&"))
	end := min(start+s.PageSize, len(names))
	items := []any{}
	for _, name := range names[start:end] {
		if details == nil {
			items = append(items, name)
		} else {
			items = append(items, details(name))
		}
	}
	reply := Object{key: items}
	if end < len(names) {
		reply["nextPageToken"] = fmt.Sprint("from ~*&", end)
	}
	Send(w, reply)
}

// newest returns the highest-numbered file of a kind, or nil.
func (s *Server) newest(database, name, kind string) (found Object) {
	base, branch, _ := strings.Cut(name, "$branch_")
	dir := filepath.Join(s.Warehouse, database+".db", base)
	if branch != "" {
		dir = filepath.Join(dir, "branch", "branch-"+branch)
	}
	highest := -1
	for _, file := range namesIn(filepath.Join(dir, kind)) {
		if id, err := strconv.Atoi(strings.TrimPrefix(file, kind+"-")); err == nil {
			highest = max(highest, id)
		}
	}
	data, _ := os.ReadFile(filepath.Join(dir, kind, fmt.Sprint(kind, "-", highest)))
	_ = decode(data, &found)
	return found
}

func (s *Server) describe(database, name string) Object {
	schema := s.newest(database, name, "schema")
	if schema == nil {
		return nil
	}
	id := schema["id"]
	for _, key := range []string{"id", "version", "highestFieldId", "timeMillis"} {
		delete(schema, key)
	}
	options := schema["options"].(Object)
	maps.Copy(options, s.Options[database+"."+name])
	base, _, _ := strings.Cut(name, "$")
	location := s.Location
	if location == "" {
		location = "file://" + s.Warehouse
	}
	return Object{
		"id": "id of " + base, "name": name, "path": location + "/" + database + ".db/" + base, "isExternal": options["path"] != nil,
		"schemaId": id, "schema": schema,
	}
}

func (s *Server) table(w http.ResponseWriter, database, name, endpoint string, request Object) {
	full, description := database+"."+name, s.describe(database, name)
	latest := s.newest(database, name, "snapshot")
	if commits := s.commits[full]; len(commits) > 0 {
		latest = commits[len(commits)-1]
	}
	switch {
	case description == nil:
		Fail(w, http.StatusNotFound, "TABLE", "no such table")
	case endpoint == "" && request == nil:
		Send(w, description)
	case endpoint == "":
		if s.Options[full] == nil {
			s.Options[full] = Object{}
		}
		for _, change := range request["changes"].([]any) {
			s.Options[full][change.(Object)["key"].(string)] = change.(Object)["value"]
		}
	case endpoint == "auth" || endpoint == "token":
		rules := Object{}
		maps.Copy(rules, s.Rules[full])
		Send(w, rules)
	case description["isExternal"] == true:
		w.WriteHeader(http.StatusNotFound)
		Send(w, Object{"code": http.StatusNotImplemented, "resourceType": "TABLE"})
	case endpoint == "commit":
		wins := request["baseSnapshotUuid"] == latest["uuid"] && request["tableId"] == description["id"]
		if wins {
			s.commits[full] = append(s.commits[full], request["snapshot"].(Object))
		}
		Send(w, Object{"success": wins})
	case endpoint == "snapshot" && latest != nil:
		Send(w, Object{"snapshot": Object{"snapshot": latest}})
	default:
		for _, commit := range s.commits[full] {
			if endpoint == fmt.Sprint("snapshots/", commit["id"]) {
				Send(w, Object{"snapshot": commit})
				return
			}
		}
		Fail(w, http.StatusNotFound, "SNAPSHOT", "no such snapshot")
	}
}
