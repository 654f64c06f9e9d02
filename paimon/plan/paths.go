package plan

import (
	"fmt"
	"strings"

	"duckdb-paimon-go/paimon/external"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/javatext"
	"duckdb-paimon-go/paimon/layout"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// PartitionName returns the directories of a partition as Java spells them, such as "day=19723/shop=7".
// It is empty for a table without partitions.
func PartitionName(t *table.Table, values []types.Value) string {
	return partitionName(t, values, hasLegacyNames(t))
}

func hasLegacyNames(t *table.Table) bool { return t.Schema.Config.LegacyPartitionNames }

// PartitionSpec returns the values in those names, by column.
func PartitionSpec(t *table.Table, values []types.Value) map[string]string {
	spec := map[string]string{}
	for i, key := range t.Schema.PartitionKeys {
		spec[key.Name] = partitionText(t, key, values[i], hasLegacyNames(t))
	}
	return spec
}

func partitionText(t *table.Table, key types.Field, v types.Value, legacy bool) string {
	var text []byte
	switch {
	case v.IsNull():
	case legacy:
		text = javatext.AppendInternal(text, key.Type, v)
	default:
		text = javatext.Append(text, key.Type, v, t.FolderZone)
	}
	if javatext.IsBlank(string(text)) {
		return t.Schema.Config.DefaultPartition
	}
	return string(text)
}

func partitionName(t *table.Table, values []types.Value, legacy bool) string {
	var name []byte
	for i, key := range t.Schema.PartitionKeys {
		if i > 0 {
			name = append(name, '/')
		}
		name = appendEscaped(append(appendEscaped(name, key.Name), '='), partitionText(t, key, values[i], legacy))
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
	in := func(spelled string) string {
		return layout.BucketDir(t.Path, t.Schema.Config.DataDirectory, spelled, bucket)
	}
	if len(partition) == 0 {
		return directory{usual: in("")}
	}
	usual, other := PartitionName(t, partition), partitionName(t, partition, !hasLegacyNames(t))
	d := directory{usual: in(usual)}
	if other != usual {
		d.other = in(other)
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
