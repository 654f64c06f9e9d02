package fileio

import "strings"

// Normalize turns a file: URI into a plain path, puts any other scheme in lower case and drops trailing slashes.
// Paimon does not percent-encode its URIs, so nothing is decoded.
func Normalize(path string) string {
	scheme, rest, found := strings.Cut(path, ":/")
	switch {
	case !found || strings.Contains(scheme, "/"):
	case !strings.EqualFold(scheme, "file"):
		return strings.ToLower(scheme) + ":/" + strings.TrimRight(rest, "/")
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

// IsName reports whether name can only mean an entry of the directory that it is joined to.
func IsName(name string) bool {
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

// CutQuery splits a URL before its "?". Only in a web address does every "?" start a query. Elsewhere it may be part of
// a name, unless httpfs's parameters follow.
func CutQuery(path string) (base, query string) {
	at := strings.IndexByte(path, '?')
	if at < 0 || !IsRemote(path[:at]) || !IsWeb(path) && !strings.Contains(path[at:], "s3_") {
		return path, ""
	}
	return path[:at], path[at:]
}

// IsWeb reports whether a normalized path is an http or https address.
func IsWeb(path string) bool {
	return strings.HasPrefix(path, "http://") || strings.HasPrefix(path, "https://")
}
