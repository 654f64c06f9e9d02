package text

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"time"

	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/schema/cast"
	"duckdb-paimon-go/paimon/types"
)

// Scalars parses the values of one file.
type Scalars struct {
	zone *time.Location // in which its writer spelled instants
}

// In returns the parser of a writer in this zone.
func In(zone *time.Location) Scalars { return Scalars{zone} }

// scalarsFor asks for the writer's zone only if a field depends on it.
func scalarsFor(fields []types.Field, options format.Options) (s Scalars, err error) {
	s.zone = options.Zone
	for _, f := range fields {
		if s.zone == nil && cast.DependsOnZone(f.Type, types.Of(types.Varchar)) {
			if s.zone, err = options.TableZone(); err != nil {
				return s, fmt.Errorf("column %q: %w", f.Name, err)
			}
		}
	}
	return s, nil
}

// Parse returns NULL and false for text that is no value of the scalar type t. A string shares the memory of text.
func (s Scalars) Parse(text string, t *types.Type) (v types.Value, ok bool) {
	switch kind := t.Kind; {
	case kind.IsString():
		return types.BytesValue(text), true
	case kind.IsInteger():
		n, err := strconv.ParseInt(text, 10, 8<<(kind-types.TinyInt))
		v, ok = types.IntValue(n), err == nil
	case kind.IsFloat():
		var f float64
		f, ok = cast.ParseFloat(text, 32<<(kind-types.Float))
		v = types.FloatValue(f)
	case kind == types.Boolean:
		isTrue := strings.EqualFold(text, "true")
		v, ok = types.BoolValue(isTrue), isTrue || strings.EqualFold(text, "false")
	case kind.IsBinary():
		encoding := base64.StdEncoding
		if !strings.HasSuffix(text, "=") {
			encoding = base64.RawStdEncoding
		}
		data, err := encoding.DecodeString(text)
		v, ok = types.BytesValue(string(data)), err == nil && !strings.ContainsAny(text, "\r\n")
	case kind == types.Decimal, kind == types.Date, kind == types.Time, kind.IsTimestamp():
		v, ok = cast.ParseValue(text, t, s.zone)
	}
	if !ok {
		return types.Value{}, false
	}
	return v, true
}

// Holds reports whether t is a scalar that text files can hold.
func Holds(t *types.Type) bool { return types.Boolean <= t.Kind && t.Kind <= types.TimestampLTZ }

// Malformed is the error for text that is no value of t.
func Malformed(text string, t *types.Type) error {
	return fmt.Errorf("%.100q is not a value of %v", text, t)
}
