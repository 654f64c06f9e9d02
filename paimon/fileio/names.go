package fileio

import (
	"net/url"
	"regexp"
	"strings"
)

// Join puts names under dir. Unlike path.Join it leaves the "//" of a URL alone, and keeps its query at the end.
// In a web address it escapes the names, which a server would otherwise decode.
func Join(dir string, names ...string) string {
	dir, query := CutQuery(dir)
	below := strings.Join(names, "/")
	if IsWeb(dir) {
		below = webSpelling.Replace(url.PathEscape(below))
	}
	return strings.TrimSuffix(dir, "/") + "/" + below + query
}

// S3 reads "+" as a space.
var webSpelling = strings.NewReplacer("%2F", "/", "+", "%2B")

// Beside returns the path of name in the directory of file.
func Beside(file, name string) string {
	file, query := CutQuery(file)
	return Join(file[:strings.LastIndexByte(file, '/')+1]+query, name)
}

// parameter matches what httpfs may take for one, such as "?s3_region=".
var parameter = regexp.MustCompile(`(?s)\?(.*&)?[^/&=]*=`)

func hasParameter(path string) bool {
	return strings.Contains(path, "?") && parameter.MatchString(path)
}

// CutQuery splits a URL before its "?". Only in a web address does every "?" start a query. Elsewhere it is part of a
// name, unless a parameter follows.
func CutQuery(path string) (base, query string) {
	at := strings.IndexByte(path, '?')
	if at < 0 || !IsRemote(path[:at]) || !IsWeb(path) && !hasParameter(path) {
		return path, ""
	}
	return path[:at], path[at:]
}

// IsWeb reports whether a normalized path is an http or https address.
func IsWeb(path string) bool {
	return strings.HasPrefix(path, "http://") || strings.HasPrefix(path, "https://")
}

// Normalize turns a file: URI into a plain path, puts any other scheme in lower case and drops trailing slashes.
// Paimon does not percent-encode its URIs, so nothing is decoded.
func Normalize(path string) string {
	scheme, rest, found := strings.Cut(path, ":/")
	switch {
	case !found || strings.Contains(scheme, "/"):
	case !strings.EqualFold(scheme, "file"):
		base, query := CutQuery(strings.ToLower(scheme) + ":/" + rest)
		start := strings.Index(base, ":/") + len(":/")
		return base[:start] + strings.TrimRight(base[start:], "/") + query
	case strings.HasPrefix(rest, "/localhost/"):
		path = strings.TrimPrefix(rest, "/localhost")
	default:
		path = "/" + strings.TrimLeft(rest, "/")
	}
	if trimmed := strings.TrimRight(path, "/"); trimmed != "" || path == "" {
		return trimmed
	}
	return "/"
}

// IsName reports whether name can only mean an entry of any directory that it is joined to.
func IsName(name string) bool { return isLocalName(name) && !hasParameter(name) }

// IsNameIn is IsName for one directory.
func IsNameIn(dir, name string) bool { return IsName(name) || !IsRemote(dir) && isLocalName(name) }

func isLocalName(name string) bool {
	return name != "" && name != "." && name != ".." && !strings.Contains(name, "/") && !Climbs(name)
}

// Climbs reports whether path has a ".." part, or a NUL at which the system would cut it short.
func Climbs(path string) bool {
	if strings.Contains(path, "\x00") {
		return true
	}
	if strings.Contains(path, "..") {
		for part := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' || r == '\\' }) {
			if part == ".." {
				return true
			}
		}
	}
	return false
}

// IsAbsolute reports whether path means the same from every working directory.
func IsAbsolute(path string) bool {
	first, _, found := strings.Cut(path, "/")
	return found && (first == "" || strings.HasSuffix(first, ":"))
}
