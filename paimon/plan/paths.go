package plan

import (
	"fmt"
	"strconv"
	"strings"

	"duckdb-paimon-go/paimon/external"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/javatext"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// postponed is the bucket of rows that only compaction will put into a real one.
const postponed = -2

// PartitionName returns the directories of a partition as Java spells them, such as "day=19723/shop=7".
// It is empty for a table without partitions.
func PartitionName(t *table.Table, values []types.Value) string {
	return partitionName(t, values, hasLegacyNames(t))
}

func hasLegacyNames(t *table.Table) bool { return t.Schema.Options.Bool("partition.legacy-name", true) }

func partitionName(t *table.Table, values []types.Value, legacy bool) string {
	var name, text []byte
	for i, key := range t.Schema.PartitionKeys {
		switch text = text[:0]; {
		case values[i].IsNull():
		case legacy:
			text = javatext.AppendInternal(text, key.Type, values[i])
		default:
			text = javatext.Append(text, key.Type, values[i], t.FolderZone)
		}
		value := string(text)
		if javatext.IsBlank(value) {
			value = t.Schema.Options.Get("partition.default-name", "__DEFAULT_PARTITION__")
		}
		if i > 0 {
			name = append(name, '/')
		}
		name = appendEscaped(append(appendEscaped(name, key.Name), '='), value)
	}
	return string(name)
}

func appendEscaped(name []byte, text string) []byte {
	for _, b := range []byte(text) {
		if b < ' ' || strings.IndexByte("\"#%'*/:=?\\{}[]^\x7f", b) >= 0 {
			name = fmt.Appendf(name, "%%%02X", b)
		} else {
			name = append(name, b)
		}
	}
	return name
}

// directory is where a bucket's files are, and where they are if the writer spelled the partition the other way.
type directory struct{ usual, other string }

func bucketDirectory(t *table.Table, partition []types.Value, bucket int) directory {
	root := t.Path
	if sub := strings.Trim(t.Schema.Options["data-file.path-directory"], "/"); sub != "" {
		root = fileio.Join(root, sub)
	}
	name := "bucket-" + strconv.Itoa(bucket)
	if bucket == postponed {
		name = "bucket-postpone"
	}
	if len(partition) == 0 {
		return directory{usual: fileio.Join(root, name)}
	}
	usual, other := PartitionName(t, partition), partitionName(t, partition, !hasLegacyNames(t))
	d := directory{usual: fileio.Join(root, usual, name)}
	if other != usual {
		d.other = fileio.Join(root, other, name)
	}
	return d
}

// locate returns the path of a file, and another to try or nothing.
func (d directory) locate(t *table.Table, name, externalPath string) (path, otherPath string) {
	switch {
	case externalPath != "":
		return external.Locate(t.Path, externalPath), ""
	case d.other != "":
		otherPath = fileio.Join(d.other, name)
	}
	return fileio.Join(d.usual, name), otherPath
}
