package external

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/fileio"
)

// location is a URL, or an absolute local path, in a form that can be compared.
type location struct {
	// store is "scheme://authority" in one spelling of several, or empty for the local disk.
	store string
	// path starts with a slash and ends with none, or is empty for the root.
	path string
	// settings is the parameters that tell an object store's client where to connect and as whom.
	settings string
}

var (
	urlPattern = regexp.MustCompile(`(?s)^([a-z][a-z0-9+._-]*)://([^/]*)(.*)$`)
	// Clients disagree about any other authority, so it equals only itself.
	webAuthority = regexp.MustCompile(`^(?:[\w.~%:!$&'()*+,;=-]*@)?([\w.-]+|\[[\da-fA-F:.]+\])(?::(\d*))?$`)

	sameScheme  = map[string]string{"s3a": "s3", "s3n": "s3", "gcs": "gs"}
	defaultPort = map[string]string{"http": "80", "https": "443"}
)

// parseURL takes a normalized path. It also returns the URL without "." and "..", which is the one to open.
func parseURL(path string) (at location, plain string, isURL bool) {
	base, query := fileio.CutQuery(path)
	parts := urlPattern.FindStringSubmatch(base)
	if parts == nil || parts[1] == "local" { // fsspec's other name for file:
		return location{}, path, false
	}
	scheme, authority := parts[1], parts[2]
	at.path = withoutDots(parts[3])
	plain = scheme + "://" + authority + at.path + query
	if usual, isWeb := defaultPort[scheme]; !isWeb {
		at.settings = settingsOf(query)
	} else if host := webAuthority.FindStringSubmatch(authority); host != nil {
		if authority = strings.ToLower(host[1]); host[2] != "" && host[2] != usual {
			authority += ":" + host[2]
		}
	}
	if same, ok := sameScheme[scheme]; ok {
		scheme = same
	}
	if at.store = scheme + "://" + authority; mayClimb(at.path) {
		at.path = "" // it may be anywhere in its store
	}
	return at, plain, true
}

// withoutDots keeps empty segments, which count in an object's key.
func withoutDots(path string) string {
	var kept []string
	for _, segment := range strings.Split(path, "/")[1:] {
		switch segment {
		case ".":
		case "..":
			kept = kept[:max(len(kept)-1, 0)]
		default:
			kept = append(kept, segment)
		}
	}
	return strings.TrimRight("/"+strings.Join(kept, "/"), "/")
}

// mayClimb reports whether a client or a server may yet find a ".." in path, by decoding it or by cutting it short.
func mayClimb(path string) bool {
	const mostDecodings = 3
	decoder := strings.NewReplacer("%25", "%", "%2e", ".", "%2f", "/", "%5c", "/", "%3b", ";", "%00", "\x00")
	path = strings.ToLower(path)
	for range mostDecodings {
		path = decoder.Replace(path)
	}
	isBreak := func(r rune) bool { return r <= ' ' || strings.ContainsRune(`/\;#?`, r) }
	return slices.Contains(strings.FieldsFunc(path, isBreak), "..")
}

// settingsOf sorts a query's parameters, and drops those that cannot lead to another server.
func settingsOf(query string) string {
	parameters := slices.DeleteFunc(strings.Split(strings.TrimPrefix(query, "?"), "&"), func(parameter string) bool {
		key, value, _ := strings.Cut(parameter, "=")
		// The region is a part of the host's name.
		return parameter == "" || key == "s3_region" && url.QueryEscape(value) == value && !strings.Contains(value, ".")
	})
	slices.Sort(parameters)
	return strings.Join(parameters, "&")
}

func (l location) isWeb() bool {
	return strings.HasPrefix(l.store, "http://") || strings.HasPrefix(l.store, "https://")
}

// holds reports whether other is l or lies below it.
func (l location) holds(other location) bool {
	rest, found := strings.CutPrefix(other.path, l.path)
	return found && (rest == "" || rest[0] == '/') && l.store == other.store && l.settings == other.settings
}

func (l location) parent() location {
	l.path = l.path[:max(strings.LastIndexByte(l.path, '/'), 0)]
	return l
}

// asPrefix spells a directory for the setting.
func (l location) asPrefix() string {
	if l.settings != "" {
		return l.store + l.path + "/?" + l.settings
	}
	return l.store + l.path + "/"
}
