package network

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
)

// Transport returns one that follows the route and no environment variable, and always verifies certificates.
func (r Route) Transport(fsys fileio.FS) (*http.Transport, error) {
	const idleConnections, mostCertificateBytes, mostHeaderBytes = 32, 16 << 20, 1 << 20
	t := &http.Transport{
		DialContext: dial, TLSClientConfig: &tls.Config{MinVersion: tls.VersionTLS12},
		MaxIdleConnsPerHost: idleConnections, IdleConnTimeout: 30 * time.Second, MaxResponseHeaderBytes: mostHeaderBytes,
	}
	if r.Proxy != "" {
		address := r.Proxy
		if !strings.Contains(address, "://") {
			address = "http://" + address
		}
		proxy, err := url.Parse(address)
		if err != nil || proxy.Host == "" {
			return nil, fault.Invalid("the setting http_proxy must be a host and a port, such as 'proxy.example:3128'")
		}
		if r.ProxyUser != "" {
			proxy.User = url.UserPassword(r.ProxyUser, r.ProxyPassword)
		}
		t.Proxy = http.ProxyURL(proxy)
	}
	if r.CAFile != "" {
		certificates, err := fileio.ReadAll(fsys, r.CAFile, fileio.UnknownSize, mostCertificateBytes)
		if err != nil {
			return nil, err
		}
		if t.TLSClientConfig.RootCAs = x509.NewCertPool(); !t.TLSClientConfig.RootCAs.AppendCertsFromPEM(certificates) {
			return nil, fault.Invalid("%s, which ca_cert_file names, holds no certificate in PEM format", r.CAFile)
		}
	}
	return t, nil
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: time.Minute}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	raw, err := conn.(*net.TCPConn).SyscallConn()
	return quietConn{conn, raw}, err
}

// quietConn raises no SIGPIPE if its peer has gone. That signal is the host's, which may die of it.
type quietConn struct {
	net.Conn
	raw syscall.RawConn
}

func (c quietConn) Write(data []byte) (sent int, err error) {
	waitErr := c.raw.Write(func(fd uintptr) bool {
		for sent < len(data) {
			switch n, sendErr := unix.SendmsgN(int(fd), data[sent:], nil, nil, unix.MSG_NOSIGNAL); sendErr { //nolint:errorlint // It is an errno.
			case nil:
				sent += n
			case unix.EINTR:
			case unix.EAGAIN:
				return false
			default:
				err = &net.OpError{Op: "write", Net: "tcp", Addr: c.RemoteAddr(), Err: sendErr}
				return true
			}
		}
		return true
	})
	if waitErr != nil {
		return sent, waitErr
	}
	return sent, err
}
