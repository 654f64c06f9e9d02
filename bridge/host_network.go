package main

// #include "glue.h"
import "C"

import (
	"strings"
	"unsafe"

	"duckdb-paimon-go/bridge/wire"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/network"
)

// Access implements network.Host.
func (h *host) Access(url, secret string) (network.Access, error) {
	var failure C.paimon_error
	encoded := C.host_access(h.callbacks, lend(url), lend(secret), &failure)
	defer C.free(unsafe.Pointer(encoded.data))
	if err := hostError(&failure, "", ""); err != nil {
		return network.Access{}, err
	}
	return wire.Access(borrow(encoded))
}

// Grant implements network.Host.
func (h *host) Grant(scope string, k network.S3Keys) (bool, error) {
	pairs := []string{"key_id", k.KeyID, "secret", k.Secret, "session_token", k.SessionToken}
	for name, value := range map[string]string{"region": k.Region, "endpoint": k.Endpoint, "use_ssl": k.UseSSL, "url_style": k.URLStyle} {
		if value != "" {
			pairs = append(pairs, name, value)
		}
	}
	if strings.ContainsFunc(strings.Join(pairs, ""), func(r rune) bool { return r < ' ' }) {
		return false, fault.Invalid("the keys that the catalog gave for %s hold a control character", scope)
	}
	var failure C.paimon_error
	isTaken := C.host_grant(h.callbacks, lend(scope), lend(strings.Join(pairs, "\x00")+"\x00"), &failure)
	return bool(isTaken), hostError(&failure, "", "")
}
