package functions

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"duckdb-paimon-go/paimon/javatext"
	"duckdb-paimon-go/paimon/types"
)

// timeUnlessUnknown gives the zero time where old writers recorded none.
func timeUnlessUnknown(millis int64) time.Time {
	if millis <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis)
}

// onWallClock returns when the clocks of zone showed what t shows in UTC. Java records some times that way.
// Without a zone the time is unknown.
func onWallClock(t time.Time, zone *time.Location) time.Time {
	if t = t.UTC(); t.IsZero() || zone == nil {
		return time.Time{}
	}
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone)
}

// isoDuration spells a positive duration as Java does, such as PT36H30M, and any other as nothing.
func isoDuration(d time.Duration) string {
	if d <= 0 {
		return ""
	}
	text := "PT"
	if hours := d / time.Hour; hours > 0 {
		text += fmt.Sprintf("%dH", hours)
	}
	if minutes := d % time.Hour / time.Minute; minutes > 0 {
		text += fmt.Sprintf("%dM", minutes)
	}
	if rest := d % time.Minute; rest > 0 {
		text += strconv.FormatFloat(float64(rest)/float64(time.Second), 'f', -1, 64) + "S"
	}
	return text
}

// castableText spells a scalar so that DuckDB can cast it back to its type.
func castableText(t *types.Type, v types.Value) types.Value {
	var text []byte
	switch {
	case v.IsNull():
		return v
	case t.Kind.IsBinary():
		for _, b := range []byte(v.Bytes()) {
			text = fmt.Appendf(text, `\x%02X`, b)
		}
	case t.Kind == types.TimestampLTZ:
		text = append(javatext.Append(nil, t, v, time.UTC), "+00"...)
	default:
		text = javatext.Append(nil, t, v, time.UTC)
	}
	return textValue(string(text))
}

// partitionRow spells a partition as Java's $files does: {north, 2024-01-31}.
func partitionRow(t contents, values []types.Value) string {
	return "{" + strings.Join(partitionTexts(t, values, "null"), ", ") + "}"
}

// partitionSpec spells a partition as Java's $partitions does: region=north/day=2024-01-31.
func partitionSpec(t contents, values []types.Value) string {
	parts := partitionTexts(t, values, t.Schema.Config.DefaultPartition)
	for i, key := range t.Schema.PartitionKeys {
		parts[i] = key.Name + "=" + parts[i]
	}
	return strings.Join(parts, "/")
}

func partitionTexts(t contents, values []types.Value, null string) []string {
	parts := make([]string, len(values))
	for i, v := range values {
		if parts[i] = null; !v.IsNull() {
			parts[i] = string(javatext.Append(nil, t.Schema.PartitionKeys[i].Type, v, cmp.Or(t.clock, time.UTC)))
		}
	}
	return parts
}
