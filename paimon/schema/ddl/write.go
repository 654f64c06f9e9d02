package ddl

import (
	"cmp"
	"slices"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/types"
)

// CheckWrite refuses by name what keeps us from writing rows to a table.
func CheckWrite(s *schema.Schema) error {
	if err := cmp.Or(writeRefusals(s)...); err != nil {
		return err
	}
	for _, f := range s.Fields {
		if t := f.Type.Find(isReadOnly); t != nil {
			return refuseType(f.Name, t)
		}
	}
	return nil
}

func isReadOnly(t *types.Type) bool {
	return slices.Contains([]types.Kind{types.Blob, types.Variant, types.Geometry, types.Geography, types.Unknown}, t.Kind)
}

func refuseType(column string, t *types.Type) error {
	return fault.Unsupported("writing a table with a column of Paimon's type %v, as %q has, is not supported", t, column)
}

// writeRefusals returns those that depend on options.
func writeRefusals(s *schema.Schema) []error {
	v := &validation{Schema: s, found: s.Config.WriteRefusals()}
	for _, key := range s.PartitionKeys {
		if v.hasKey() && types.IndexOf(s.PrimaryKeys, key.ID) < 0 {
			v.refuse("cross-partition upserts are not supported: the primary key must include the partition key %q", key.Name)
		}
		if key.Type.Kind.IsBinary() && s.Config.LegacyPartitionNames {
			v.refuse("partitioning by the binary column %q is not supported under 'partition.legacy-name' = 'true', "+
				"since Java would not find the directories", key.Name)
		}
	}
	v.checkHashedKey()
	if v.hasKey() {
		c := s.Config
		v.need(c.TopLevel() > 0, "options 'num-levels' and 'num-sorted-run.compaction-trigger' must leave at least 2 levels")
		v.need(c.DynamicBucketRows.Value > 0, "option 'dynamic-bucket.target-row-num' must be at least 1")
		most := c.DynamicMaxBuckets.Value
		v.need(most == -1 || most > 0 && most <= 1<<15, "option 'dynamic-bucket.max-buckets' must be -1, or from 1 to 32768")
		v.checkAggregates()
	}
	return v.found
}

// checkHashedKey looks at the columns that decide a row's bucket.
func (v *validation) checkHashedKey() {
	c, key := v.Config, v.SortKeys
	isFixed := c.Buckets.Value > 0
	if isFixed && len(c.BucketKey) > 0 {
		key = v.columns("bucket-key", c.BucketKey)
	}
	if isFixed && !v.hasKey() && len(c.BucketKey) == 0 {
		v.refuse(noBucketKey)
	}
	for _, f := range key {
		switch kind := f.Type.Kind; {
		case kind.IsFloat():
			v.refuse("choosing buckets by the %v column %q is not supported, since equal values such as 0.0 and -0.0 hash differently; use DECIMAL", kind, f.Name)
		case !kind.IsScalar():
			v.refuse("choosing buckets by the %v column %q is not supported", kind, f.Name)
		case isFixed && c.BucketFunction == "hive":
			v.need(!kind.IsTimestamp(), "option 'bucket-function.type' = 'hive' cannot hash the timestamp column %q", f.Name)
		case isFixed && c.BucketFunction == "mod":
			v.need(len(key) == 1 && slices.Contains([]types.Kind{types.Int, types.BigInt}, kind),
				"option 'bucket-function.type' = 'mod' needs a bucket key of one INT or BIGINT column")
		}
	}
}
