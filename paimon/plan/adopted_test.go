package plan

import (
	"testing"

	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/schema"
)

func TestAdoptedFilesAreToldByTheirEntries(t *testing.T) {
	const uuid = "0b0f5a5e-7f0c-4c53-9d0b-2f6f4f3c8a11"
	const own = "data-" + uuid + "-0.parquet"
	written := &schema.Schema{Config: config.Parse(config.Options{"data-file.prefix": "mine_"})}
	for _, c := range []struct {
		what    string
		file    manifest.DataFile
		buckets int
		want    bool
	}{
		{"from Hive", manifest.DataFile{Name: "000000_0.orc"}, -1, true},
		{"cloned", manifest.DataFile{Name: own}, -1, true},
		{"from Hive, in a manifest that PyPaimon merged", manifest.DataFile{Name: "000000_0.orc", ListedByOthers: true}, -1, true},
		{"from Iceberg, with row tracking", manifest.DataFile{Name: "00000-1-" + uuid + "-00001.parquet", MinSequence: 1, MaxSequence: 1}, -1, true},
		{"from pyarrow, with row tracking", manifest.DataFile{Name: uuid + "-0.parquet", MinSequence: 1, MaxSequence: 1}, -1, true},
		{"named nearly as Paimon does", manifest.DataFile{Name: "data-" + uuid + "-c000.parquet", MinSequence: 1, MaxSequence: 1}, -1, true},
		{"by Java", manifest.DataFile{Name: own, MaxSequence: 9}, -1, false},
		{"by Java, under a prefix of the moment", manifest.DataFile{Name: "x" + own, MaxSequence: 9}, -1, false},
		{"by Java, with row tracking", manifest.DataFile{Name: "mine_" + uuid + "-12.zstd.orc", MinSequence: 3, MaxSequence: 3}, -1, false},
		{"by Java, in a fixed bucket", manifest.DataFile{Name: own}, 4, false},
		{"compacted", manifest.DataFile{Name: own, Source: manifest.SourceCompaction}, -1, false},
		{"by PyPaimon", manifest.DataFile{Name: own, ListedByOthers: true}, -1, false},
	} {
		if got := mayBeAdopted(&File{DataFile: &c.file, TotalBuckets: c.buckets}, written); got != c.want {
			t.Errorf("a file %s: got %v", c.what, got)
		}
	}
}
