// Package formattable reads a format table, which is a catalog's name and columns for a directory of plain files. It lists
// the files as Java Paimon 2.1 does, and writes the query by which DuckDB's own readers give Java's rows.
//
// All that comes from the catalog or from a file's name enters the query as a quoted string or name. Where DuckDB would take a
// value otherwise than Java, the query fails as it meets that value.
package formattable

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/types"
)

// Table is a format table as one statement sees it.
type Table struct {
	Source catalog.Table
	Schema *schema.Schema
	// Zone, unless nil, is the one in which instants are spelled.
	Zone *time.Location
}

// A format says how to get some fields from a list of files.
type format func(t Table, env *query.Env, files string, fields []types.Field) reading

// reading is the parts of a query.
type reading struct {
	reader    string // a call that has the column fileColumn
	derived   string // one more column with its name, or empty
	condition string // on the rows that get that column, or empty
	values    []string
}

// fileColumn has the path of a row's file.
const fileColumn = "paimon_file"

// Check refuses a table that DuckDB's readers cannot read, whatever its files.
func Check(s *schema.Schema) error {
	_, err := formatOf(s)
	return err
}

func formatOf(s *schema.Schema) (format, error) {
	switch c := s.Config; c.FileFormat {
	case "parquet":
		return parquetRows, nil
	case "csv":
		return csvRows, checkCSV(c)
	case "json":
		return jsonRows, checkLines("json.line-delimiter", c.JSONLineDelimiter)
	case "text":
		if stored := storedFields(s); len(stored) != 1 || !stored[0].Type.Kind.IsString() {
			return nil, fault.Invalid("a format table of text files must have one STRING column beside its partition keys")
		}
		return textRows, checkLines("text.line-delimiter", c.TextLineDelimiter)
	default:
		return nil, fault.Unsupported("a format table with 'file.format' = '%s' is not supported, since DuckDB has no reader for it; "+
			"parquet, csv, json and text are", c.FileFormat)
	}
}

func storedFields(s *schema.Schema) []types.Field {
	return slices.DeleteFunc(slices.Clone(s.Fields), func(f types.Field) bool { return types.IndexOf(s.PartitionKeys, f.ID) >= 0 })
}

// Query returns a SELECT of the table's columns from the files that it has now. The caller casts them to their types.
func (t Table) Query(ctx context.Context, env *query.Env) (string, error) {
	rows, err := formatOf(t.Schema)
	if err != nil {
		return "", fmt.Errorf("%s: %w", t.Source.Path(), err)
	}
	root, files, err := t.list(ctx, env)
	if err != nil {
		return "", err
	} else if len(files) == 0 {
		return "SELECT NULL" + strings.Repeat(", NULL", max(len(t.Schema.Fields)-1, 0)) + " WHERE false", nil
	}
	r := rows(t, env, listOf(files, pattern), storedFields(t.Schema))
	// The partitions' values come first, since a filter on them reaches the reader through no other expression.
	values, stored, from := make([]string, len(t.Schema.Fields)), r.values, "SELECT *"
	for i, f := range t.Schema.Fields {
		if key := types.IndexOf(t.Schema.PartitionKeys, f.ID); key >= 0 {
			values[i] = fmt.Sprint("partition", key)
			from += ", " + t.partitionValue(root, key) + " AS " + values[i]
		} else {
			values[i], stored = stored[0], stored[1:]
		}
	}
	from = fmt.Sprintf("(%s FROM %s)", from, r.reader)
	if r.derived != "" {
		from = fmt.Sprintf("(SELECT *, %s FROM %s WHERE %s)", r.derived, from, cmp.Or(r.condition, "true"))
	}
	return "SELECT " + strings.Join(values, ", ") + " FROM " + from, nil
}
