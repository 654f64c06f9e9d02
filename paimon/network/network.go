// Package network is what the host lends for reaching a service: its settings, its secrets, and a place for the keys to
// storage that the service hands out.
package network

import "time"

// Host answers for one query. Goroutines may share it.
type Host interface {
	// Access says how to reach a URL now, or fails with fault.ErrPermission. secret names the one to use; if it is empty the
	// host may choose one by the URL.
	Access(url, secret string) (Access, error)
	// Grant has the host's S3 client use these keys for the paths that begin with scope, until the transaction ends. It
	// returns false if no such client serves them. Those of oss:// must otherwise be spelled s3://.
	Grant(scope string, keys S3Keys) (bool, error)
}

// Access is the host's settings for a service.
type Access struct {
	Route
	// Timeout bounds a request, unless it is 0.
	Timeout time.Duration
	// Secret has its keys in lower case, and is empty if there is none.
	Secret map[string]string
}

// Route is the settings on which a connection depends. Any may be empty.
type Route struct {
	Proxy, ProxyUser, ProxyPassword string
	// CAFile has the certificates to trust in place of the system's.
	CAFile string
}

// S3Keys opens a store that speaks S3's protocol. What is empty after the first three is left to the host's settings.
type S3Keys struct {
	KeyID, Secret, SessionToken string
	Region                      string
	Endpoint                    string // host and port
	UseSSL                      string // "true" or "false"
	URLStyle                    string // "path" or "vhost"
}

// Lease is keys that a service has handed out, which are empty if it left them to the host.
type Lease struct {
	Keys S3Keys
	// RenewAt comes well before they expire.
	RenewAt time.Time
}
