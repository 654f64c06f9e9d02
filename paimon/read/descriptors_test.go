package read

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/format/blob"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// following returns the stream that follows the descriptors of a column, given as JSON with a %q for each.
func following(t *testing.T, sql, rows string, descriptors ...blob.Descriptor) column.Stream {
	encoded := make([]any, len(descriptors))
	for i, d := range descriptors {
		encoded[i] = base64.StdEncoding.EncodeToString(d.Append(nil))
	}
	env, field := paimontest.Env(t), types.Field{Name: "doc", Type: must(types.Parse(sql))}
	values, _, err := array.FromJSON(env.Mem, field.Type.Arrow(), strings.NewReader(fmt.Sprintf(rows, encoded...)))
	stored := column.StreamOf(column.Batch{Rows: must(values, err).Len(), Columns: []arrow.Array{values}})
	split := &plan.Split{Table: &table.Table{Path: filepath.Dir(t.TempDir()), Schema: &schema.Schema{Config: config.Parse(nil)}}}
	return followDescriptors(env, split, "data.parquet", []types.Field{field}, stored)
}

func tempFile(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "content")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestDescriptorsAreFollowed(t *testing.T) {
	path := tempFile(t, []byte("...abcxyz"))
	abc, xyz := blob.Descriptor{URI: path, Offset: 3, Length: 3}, blob.Descriptor{URI: "file:" + path, Offset: 6, Length: blob.ToEnd}
	for _, c := range []struct{ sql, rows, want string }{ // abc is YWJj in Base64, and xyz is eHl6
		{"BLOB", `[%q, null, %q]`, `[[YWJj] [(null)] [eHl6]]`},
		{"ARRAY<BLOB>", `[[%q, null], null, [%q]]`, `[[["YWJj",null]] [(null)] [["eHl6"]]]`},
		{"MAP<INT, BLOB>", `[[{"key": 1, "value": %q}, {"key": 2, "value": %q}]]`, `[[[{"key":1,"value":"YWJj"},{"key":2,"value":"eHl6"}]]]`},
	} {
		if got := fmt.Sprint(must(paimontest.Rows(t, following(t, c.sql, c.rows, abc, xyz)))); got != c.want {
			t.Errorf("%s: got %s, want %s", c.sql, got, c.want)
		}
	}
}

func TestLargeBlobsMakeShortBatches(t *testing.T) {
	d := blob.Descriptor{URI: tempFile(t, make([]byte, column.BatchBytes/2)), Length: column.BatchBytes / 2}
	stream := following(t, "BLOB", `[%q, %q, %q]`, slices.Repeat([]blob.Descriptor{d}, 3)...)
	defer stream.Close()
	for _, want := range []int{2, 1} {
		batch := must(stream.Next(t.Context()))
		if batch.Release(); batch.Rows != want {
			t.Errorf("a batch has %d rows, want %d", batch.Rows, want)
		}
	}
}

func TestBadDescriptorsNameTheFile(t *testing.T) {
	path := tempFile(t, []byte("short"))
	for _, c := range []struct {
		d     blob.Descriptor
		kind  error
		names string
	}{
		{blob.Descriptor{URI: path, Length: 1 << 60}, fault.ErrCorrupt, path},
		{blob.Descriptor{URI: path, Offset: 6, Length: blob.ToEnd}, fault.ErrCorrupt, path},
		{blob.Descriptor{URI: path, Length: -7}, fault.ErrCorrupt, "data.parquet"},
		{blob.Descriptor{URI: path + "-gone"}, os.ErrNotExist, path + "-gone"},
	} {
		if _, err := paimontest.Rows(t, following(t, "BLOB", `[%q]`, c.d)); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.names) {
			t.Errorf("%+v: got %v", c.d, err)
		}
	}
}
