package read

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/format/avro"
	"duckdb-paimon-go/paimon/format/blob"
	"duckdb-paimon-go/paimon/format/csv"
	"duckdb-paimon-go/paimon/format/json"
	"duckdb-paimon-go/paimon/format/orc"
	"duckdb-paimon-go/paimon/format/parquet"
	"duckdb-paimon-go/paimon/format/row"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

const blobFormat = "blob"

// formatOf returns the format of a data file: the last suffix of its name, unless that names a codec.
func formatOf(name string) string {
	switch suffix := path.Ext(name); suffix {
	case ".gz", ".bz2", ".deflate", ".snappy", ".lz4", ".zst":
		name = strings.TrimSuffix(name, suffix)
	}
	return strings.ToLower(strings.TrimPrefix(path.Ext(name), "."))
}

// isStreamed reports whether a data file is read from its start.
func isStreamed(name string) bool {
	return slices.Contains([]string{"avro", "csv", "json"}, formatOf(name))
}

// isRowWise reports whether a data file must be decoded row by row, whichever columns are wanted, and has no statistics.
func isRowWise(name string) bool { return isStreamed(name) || formatOf(name) == "row" }

func openerOf(f *plan.File, options *config.Config) (format.Opener, error) {
	switch name := formatOf(f.Name); name {
	case "parquet":
		return parquet.Open, nil
	case "orc":
		return orc.Open, nil
	case "avro":
		return avro.Open, nil
	case "csv":
		return csv.Open, nil
	case "json":
		return json.Open, nil
	case "row":
		return row.Open, nil
	case blobFormat:
		if options.BlobAsDescriptor {
			return blob.OpenDescriptors, nil
		}
		return blob.Open, nil
	default:
		return nil, fault.Unsupported("the file format %q of %s is not supported; parquet, orc, avro, csv, json, row and blob are", name, f.Path)
	}
}

// namingOf returns how the table's options find the columns of a file.
func namingOf(t *table.Table, f *plan.File, written *schema.Schema) (naming format.Naming, err error) {
	options, isORC := t.Schema.Config, formatOf(f.Name) == "orc"
	naming.IgnoreCase = !*cmp.Or(options.CaseSensitive, new(!isORC || options.ORCCaseSensitive))
	if !isORC || t.HasPrimaryKey() || f.WriteCols != nil {
		return naming, nil
	}
	naming.Columns, naming.PartitionKeys = f.HeldFields(written), written.PartitionKeys
	if options.ORCPositional {
		naming.PositionalLevels, err = int(options.ORCPositionalLevels.Value), options.ORCPositionalLevels.Err
	}
	return naming, err
}

// checkStorage refuses a column that is stored in another way than its type says.
func checkStorage(stored types.Field, written *schema.Schema) error {
	if holdsBlobs(stored) && slices.Contains(written.Config.BlobViews, stored.Name) {
		return fault.Unsupported("column %q cannot be read: blob-view-field, which points into other tables, is not supported", stored.Name)
	}
	return nil
}
