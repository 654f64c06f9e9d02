package formattable

import (
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/types"
)

func FuzzPartitionNames(f *testing.F) {
	f.Add("p=a%2Fb", uint8(types.Varchar))
	f.Add("p=2026-01-01T10%3A00", uint8(types.Timestamp))
	f.Add("p=100%", uint8(types.Int))
	f.Fuzz(func(t *testing.T, name string, kind uint8) {
		key := types.Field{Name: "p", Type: &types.Type{Kind: types.Boolean + types.Kind(kind)%types.TimestampLTZ, Precision: 6}}
		table := Table{Schema: &schema.Schema{PartitionKeys: []types.Field{key}, Config: config.Parse(nil)}}
		if value, is, err := table.partitionOf(fileio.Entry{Name: name, IsDir: true}, 0, name); is && (err != nil || value == "" || strings.Count(name, "=") != 1) {
			t.Errorf("%q gave %q, %v", name, value, err)
		}
	})
}
