package formattable

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format/text"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/types"
)

// Java takes each escape for a character, and DuckDB for a byte.
var agreedEscapes = regexp.MustCompile(`^([^%]|%[0-7][[:xdigit:]])*$`)

func unescape(name string) (text string, ok bool) {
	text, err := url.PathUnescape(name)
	return text, err == nil && agreedEscapes.MatchString(name)
}

// partitionOf returns the value that an entry's name gives a partition key, if the entry is a partition's directory.
func (t Table) partitionOf(e fileio.Entry, key int, path string) (value string, is bool, _ error) {
	c, field, name := t.Schema.Config, t.Schema.PartitionKeys[key], e.Name
	if c.OnlyValuesInPaths {
		if isHidden(name) && name != c.DefaultPartition {
			return "", false, nil
		} else if !e.IsDir {
			return "", false, fault.Unsupported("%s is a file, where a format table has the directories of the partition key %q", path, field.Name)
		}
	} else {
		named, rest, _ := strings.Cut(name, "=")
		if named, _ = unescape(named); !e.IsDir || named != field.Name || rest == "" || strings.Contains(rest, "=") {
			return "", false, nil
		}
		name = rest
	}
	value, ok := unescape(name)
	switch {
	case field.Type.Kind == types.TimestampLTZ && t.Zone == nil:
		return "", false, fault.Unsupported("%s: the partition key %q %s", path, field.Name, needsZone)
	case !ok || value != c.DefaultPartition && !isValue(value, field.Type):
		return "", false, fault.Unsupported("%s: the directory's name is no value of the partition key %q, %v, in a spelling that is supported", path, field.Name, field.Type)
	}
	return value, true, nil
}

// isValue reports whether Table.cast gives Java's value of a partition's text.
func isValue(name string, t *types.Type) bool {
	if t.Kind.IsString() {
		return true
	}
	_, parses := text.In(time.UTC).Parse(name, t)
	return parses && !t.Kind.IsBinary() && agreed(t).MatchString(name)
}

var compiled sync.Map // of *regexp.Regexp by kind

func agreed(t *types.Type) *regexp.Regexp {
	known, ok := compiled.Load(t.Kind)
	if !ok {
		known, _ = compiled.LoadOrStore(t.Kind, regexp.MustCompile(`^(`+spellingOf(t).agreed+`)$`))
	}
	return known.(*regexp.Regexp)
}

// partitionValue depends on nothing but the file's path, so DuckDB opens no file whose partition a filter excludes.
func (t Table) partitionValue(root string, key int) string {
	c, to := t.Schema.Config, t.Schema.PartitionKeys[key].Type
	text := fmt.Sprintf("string_split(%s, '/')[%d]", pathBelow(root), key+1)
	if !c.OnlyValuesInPaths {
		text = fmt.Sprintf("string_split(%s, '=')[2]", text)
	}
	if text = fmt.Sprintf("nullif(url_decode(%s), %s)", text, literal(c.DefaultPartition)); to.Kind.IsString() {
		return text
	} else if !to.Kind.IsScalar() {
		return "NULL" // the listing lets no other value pass
	}
	return t.cast(text, to)
}

// pathBelow is a file's path within the table. A file system may spell the scheme anew. If it changes more, a cast fails:
// error() would keep filters from the reader.
func pathBelow(root string) string {
	if _, rest, hasScheme := strings.Cut(root, "://"); hasScheme {
		root = rest
	}
	root = strings.TrimLeft(root, "/") + "/"
	return fmt.Sprintf("substr(%[1]s, length(%[2]s) + coalesce(nullif(strpos(%[1]s, %[2]s), 0), CAST(%[1]s || ' is outside its table' AS BIGINT)))",
		fileColumn, literal(root))
}

// registered returns a test of whether a partition's directory counts. A service may keep a list of those that do.
func (t Table) registered(ctx context.Context, env *query.Env) (func(values []string) bool, error) {
	service, isServed := t.Source.(catalog.PartitionLister)
	if !isServed || !t.Schema.Config.CatalogTracksPartitions || len(t.Schema.PartitionKeys) == 0 {
		return func([]string) bool { return true }, nil
	}
	partitions, err := service.Partitions(ctx, env)
	if err != nil {
		return nil, err
	}
	known := map[string]bool{}
	for _, p := range partitions {
		values := make([]string, len(t.Schema.PartitionKeys))
		for i, key := range t.Schema.PartitionKeys {
			if values[i] = p.Spec[key.Name]; values[i] == "" {
				return nil, fault.Corrupt("the catalog's partitions of "+t.Source.Path(), "%v has no value of %q", p.Spec, key.Name)
			}
		}
		if path, isMoved := p.Options["path"]; isMoved {
			return nil, fault.Unsupported("%s: the partition %v has a location of its own, %s, which is not supported", t.Source.Path(), p.Spec, path)
		}
		known[fmt.Sprintf("%q", values)] = true
	}
	return func(values []string) bool { return known[fmt.Sprintf("%q", values)] }, nil
}
