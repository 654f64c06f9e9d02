package cast

import (
	"slices"

	"duckdb-paimon-go/paimon/types"
)

// DependsOnZone reports whether the zone that New takes makes a difference to a cast.
func DependsOnZone(from, to *types.Type) bool {
	switch {
	case to.Kind == types.TimestampLTZ:
		return from.Kind != types.TimestampLTZ && from.Kind != types.Time
	case to.Kind.IsString():
		return holdsInstants(from)
	}
	return from.Kind == types.TimestampLTZ && isTemporal(to.Kind)
}

func holdsInstants(t *types.Type) bool {
	return t != nil && (t.Kind == types.TimestampLTZ || holdsInstants(t.Key) || holdsInstants(t.Elem) ||
		slices.ContainsFunc(t.Fields, func(f types.Field) bool { return holdsInstants(f.Type) }))
}
