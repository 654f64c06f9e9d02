package session

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"duckdb-paimon-go/paimon/catalog/rest"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/zone"
	"duckdb-paimon-go/sql/functions"
)

// attachOptions is an AttachRequest, parsed.
type attachOptions struct {
	functions.Defaults
	creates   bool
	isService bool
	service   rest.Settings
}

const restExample = "ATTACH 'warehouse' AS lake (TYPE paimon, METASTORE 'rest', URI 'https://catalog.example', SECRET name)"

func refuseCatalog(what string) error {
	return fault.Unsupported("%s is not supported; a catalog is a directory or a REST service. The tables of a Hive or JDBC "+
		"catalog can be read by attaching its warehouse's directory", what)
}

func parseAttachOptions(request AttachRequest) (o attachOptions, err error) {
	o.ReadOnly, o.service = request.ReadOnly, rest.Settings{Warehouse: request.Path, Options: map[string]string{}}
	var metastore, forService string
	for _, key := range slices.Sorted(maps.Keys(request.Options)) {
		value := fmt.Sprint(request.Options[key])
		switch key {
		case "manifest_format", "file_format":
		case "assume_exclusive":
			if o.Exclusive, err = strconv.ParseBool(value); err != nil {
				err = fault.Invalid("ASSUME_EXCLUSIVE must be true or false, not '%s'", value)
			}
		case "create_if_not_exists":
			if o.creates, err = strconv.ParseBool(value); err != nil {
				err = fault.Invalid("CREATE_IF_NOT_EXISTS must be true or false, not '%s'", value)
			}
		case "nanoseconds":
			var nanos bool
			if nanos, err = strconv.ParseBool(value); err != nil {
				err = fault.Invalid("NANOSECONDS must be true or false, not '%s'", value)
			}
			o.Micros = !nanos
		case "local_time_zone":
			if o.Zone, err = zone.Load(value); err != nil {
				err = fmt.Errorf("local_time_zone: %w", err)
			}
		case "options":
			if o.Options, err = request.Options.Options(key); err == nil {
				_, err = config.Parse(nil).Overlay(o.Options)
			}
		case "metastore", "catalog_type":
			if metastore = strings.ToLower(strings.TrimSpace(value)); metastore != "filesystem" && metastore != "rest" {
				err = refuseCatalog(key + " '" + value + "'")
			}
		default:
			forService, err = key, setForService(&o.service, key, value)
		}
		if err != nil {
			return o, err
		}
	}
	o.isService = metastore == "rest" || metastore == "" && o.service.URI != ""
	for _, address := range []string{request.Path, o.service.URI} {
		if scheme, _, found := strings.Cut(address, ":"); found && (scheme == "thrift" || scheme == "jdbc") {
			return o, refuseCatalog("an address that begins with " + scheme + ":")
		}
	}
	switch {
	case o.isService:
	case forService != "":
		err = fault.Invalid("the option %s is for a REST catalog, which is attached as in\n  %s", forService, restExample)
	case strings.HasPrefix(request.Path, "http:") || strings.HasPrefix(request.Path, "https:"):
		err = fault.Invalid("a warehouse cannot be listed over HTTP. A REST catalog is attached as in\n  %s", restExample)
	}
	return o, err
}

// setForService never quotes a value that may be secret.
func setForService(s *rest.Settings, key, value string) error {
	switch key {
	case "uri", "endpoint":
		s.URI = value
	case "secret":
		s.Secret = value
	case "token":
		s.Token = value
	case "token_provider", "token.provider":
		s.Provider = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(value)), "er") // Paimon spells it bear
		if s.Provider != "bear" && s.Provider != "dlf" {
			return fault.Unsupported("TOKEN_PROVIDER may be 'bear' or 'dlf'")
		}
	case "timeout":
		seconds, err := strconv.ParseFloat(value, 64)
		if err != nil || !(seconds >= 0.001 && seconds <= 86400) {
			return fault.Invalid("TIMEOUT must be a number of seconds from 0.001 to 86400, not '%s'", value)
		}
		s.Timeout = time.Duration(seconds * float64(time.Second))
	case "dlf.signing-algorithm":
		s.Algorithm = strings.ToLower(value)
	case "prefix", "data-token.enabled", "dlf.oss-endpoint":
		s.Options[key] = value
	default:
		if strings.HasPrefix(key, "dlf") {
			return fault.Unsupported("the option %s is not supported. DLF's keys go into a secret, as KEY_ID, SECRET, SESSION_TOKEN and "+
				"REGION, or as TOKEN_PATH; no cloud metadata service is ever asked", key)
		} else if !strings.HasPrefix(key, rest.HeaderPrefix) {
			return fault.Invalid("a Paimon warehouse has no option %s; it takes READ_ONLY, CREATE_IF_NOT_EXISTS, ASSUME_EXCLUSIVE, LOCAL_TIME_ZONE, NANOSECONDS and OPTIONS, "+
				"and a REST catalog also METASTORE, URI, SECRET, TOKEN, TOKEN_PROVIDER, PREFIX and TIMEOUT", key)
		}
		s.Options[key] = value
	}
	return nil
}
