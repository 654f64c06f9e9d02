package datafile

import (
	"strconv"
	"strings"

	"duckdb-paimon-go/paimon/binaryrow"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/types"
)

// Stats returns the bounds of these fields as a manifest holds them. mode gives each field's statistics mode: none,
// counts, full or truncate(n), in any case.
func Stats(fields []types.Field, bounds []Bounds, mode func(types.Field) string) (manifest.Stats, error) {
	lows, highs := make([]types.Value, len(fields)), make([]types.Value, len(fields))
	nulls := make([]int64, len(fields))
	for i, f := range fields {
		b, err := applyMode(mode(f), f, bounds[i])
		if err != nil {
			return manifest.Stats{}, err
		}
		if nulls[i] = b.Nulls; f.Type.Kind.IsScalar() {
			lows[i], highs[i] = b.Min, b.Max
		}
	}
	return manifest.Stats{Min: binaryrow.Encode(lows, fields), Max: binaryrow.Encode(highs, fields), NullCounts: nulls}, nil
}

func applyMode(mode string, f types.Field, b Bounds) (Bounds, error) {
	lower := strings.ToLower(mode)
	switch lower {
	case "none":
		return Bounds{Nulls: manifest.Unknown}, nil
	case "counts":
		return Bounds{Nulls: b.Nulls}, nil
	case "full":
		return b, nil
	}
	digits, opened := strings.CutPrefix(lower, "truncate(")
	digits, closed := strings.CutSuffix(digits, ")")
	n, err := strconv.ParseUint(digits, 10, 31)
	if !opened || !closed || err != nil || n == 0 {
		return Bounds{}, fault.Invalid("the statistics mode %q of column %q must be none, counts, full or truncate(n) with n above 0",
			mode, f.Name)
	}
	text := f.Type.Kind.IsString()
	if !text && !f.Type.Kind.IsBinary() || b.Max.IsNull() {
		return b, nil
	}
	high, ok := truncateMax(b.Max.Bytes(), int(n), text)
	if !ok {
		return Bounds{Nulls: b.Nulls}, nil
	}
	return Bounds{types.BytesValue(truncateMin(b.Min.Bytes(), int(n), text)), types.BytesValue(high), b.Nulls}, nil
}
