package config_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
)

func optionsOf(text string) config.Options {
	options := config.Options{}
	for option := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(option, "=")
		options[key] = value
	}
	return options
}

func TestWritesRefuseOptionsByName(t *testing.T) {
	for _, text := range []string{
		"bucket=-2", "bucket=0", "rowkind.field=k", "sequence.snapshot-ordering=TRUE", "pk-clustering-override=true",
		"primary-key.nullable=true", "upsert-key=k", "chain-table.enabled=true", "metadata.iceberg.storage=hive-catalog",
		"commit.callbacks=a.B", "vector.file.format=lance", "manifest.format=orc", "file.format=lance", "log.system=kafka",
		"data-file.external-paths=/x data-file.external-paths.strategy=round-robin", "fields.m.map.storage-layout=shared-shredding",
		"changelog-producer=lookup deletion-vectors.enabled=true", "changelog-producer=lookup merge-engine=first-row",
		"changelog-file.prefix=../", "target-file-size=big", "fields.a.stats-mode=some", "type=materialized-table",
	} {
		key, _, _ := strings.Cut(text, "=")
		if err := config.Parse(optionsOf(text)).CheckWrite(); !strings.Contains(fmt.Sprint(err), "'"+key+"'") {
			t.Errorf("%s: got %v", text, err)
		}
	}
	const harmless = `owner=me buckets=x write-only=true file.format=ORC sequence.snapshot-ordering=false commit.callbacks=
		metadata.iceberg.storage=disabled data-file.external-paths=/x data-file.thin-mode=true changelog-producer=lookup
		snapshot.time-retained=never metastore.partitioned-table=true file-index.bitmap.columns=a`
	if err := config.Parse(optionsOf(harmless)).CheckWrite(); err != nil {
		t.Error(err)
	}
}

func TestWhatWritesHeed(t *testing.T) {
	for text, want := range map[string]string{
		"": "{0 false <nil>} 8388608 5 truncate(16) truncate(16)",
		"target-file-size=1kb num-sorted-run.compaction-trigger=2 fields.a.stats-mode=FULL": "{1024 true <nil>} 8388608 2 full truncate(16)",
		"manifest.target-file-size=9 num-levels=4 metadata.stats-mode=none":                 "{0 false <nil>} 9 3 none none",
	} {
		c := config.Parse(optionsOf(text))
		if got := fmt.Sprintf("%v %d %d %s %s", c.TargetFileSize, c.ManifestTargetSize.Value, c.TopLevel(), c.StatsMode("a"), c.StatsMode("b")); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestSettings(t *testing.T) {
	const good = `owner=me comment=x patch=1 team.name=x parquet.page.size=1 fields.a.distinct=TRUE fields.v.ivf-pq.nlist=4 btree-index.block-size=1kb
		tag.creation-delay=10MINUTES commit.timeout=5 file.compression.per.level=0:lz4,1:zstd compaction.small-file-ratio=.5 sink.parallelism=2`
	for key, value := range optionsOf(good) {
		if err := config.CheckSetting(key, value); err != nil {
			t.Error(err)
		}
	}
	for text, want := range map[string]string{
		"Bucket=1": "mean 'bucket'", "bukcet=1": "mean 'bucket'", "merge_engine=x": "mean 'merge-engine'", "primary-keys=a": "mean 'primary-key'",
		"deletion-vector.enable=true": "mean 'deletion-vectors.enabled'", "fields.a.agregate-function=sum": "mean 'fields.a.aggregate-function'",
		"compaction.often=1": "no option", "=1": "needs a name", "bucket=3000000000": "32 bits", "commit.timeout=1w": "duration",
		"commit.timeout=5mins": "duration", "page-size=1.5mb": "size", "sort-engine=quick": "min-heap", "fields.a.distinct=1": "true or false",
		"file.format.per.level=0:csv": "parquet", "metadata.stats-mode.per.level=none": "each level", "compaction.small-file-ratio=half": "number",
	} {
		key, value, _ := strings.Cut(text, "=")
		if err := config.CheckSetting(key, value); !errors.Is(err, fault.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzSetting(f *testing.F) {
	f.Add("file.format.per.level", "0:avro")
	f.Add("fields.a.stats-mode", "truncate(3)")
	f.Add("commit.timeout", "1 h")
	f.Fuzz(func(t *testing.T, key, value string) {
		for _, err := range []error{config.CheckSetting(key, value), config.Parse(config.Options{key: value}).CheckWrite()} {
			if err != nil && !errors.Is(err, fault.ErrInvalid) && !errors.Is(err, fault.ErrUnsupported) {
				t.Error(err)
			}
		}
	})
}
