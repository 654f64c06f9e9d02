package bucket_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"duckdb-paimon-go/paimon/binaryrow"
	"duckdb-paimon-go/paimon/bucket"
	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

func keyed(sql, function string) *schema.Schema {
	t, err := types.Parse(sql)
	if err != nil {
		panic(err)
	}
	return &schema.Schema{Fields: []types.Field{{Name: "k", Type: t}}, Config: config.Parse(config.Options{"bucket-key": "k", "bucket-function.type": function})}
}

func selected(s *bucket.Selection, total int) string {
	var numbers []int
	for n := range total {
		if s.Has(n, total) {
			numbers = append(numbers, n)
		}
	}
	return fmt.Sprint(numbers)
}

func TestHashes(t *testing.T) {
	decimal := func(n int64) types.Value { return types.DecimalValue(decimal128.FromI64(n)) }
	for _, c := range []struct {
		sql, function string
		value         types.Value
		want          int // of math.MaxInt32 buckets
	}{
		{"INT", "default", types.IntValue(0), 300363099},
		{"INT", "default", types.IntValue(1), 1465514398},
		{"BIGINT", "mod", types.IntValue(-1), math.MaxInt32 - 1},
		{"STRING", "hive", types.BytesValue("ab"), 97*31 + 98},
		{"STRING", "hive", types.BytesValue("a\xff"), 97*31 - 1},
		{"BIGINT", "hive", types.IntValue(3<<32 | 1), 2},
		{"DECIMAL(9, 3)", "hive", decimal(1500), 15*31 + 1},
		{"DECIMAL(9, 1)", "hive", decimal(-1000), -100 * 31 & math.MaxInt32},
		{"DECIMAL(9, 3)", "hive", decimal(0), 0},
	} {
		s := bucket.Select(keyed(c.sql, c.function), predicate.Leaf(predicate.In, 0, c.value))
		if !s.Has(c.want, math.MaxInt32) || s.Has(c.want+1, math.MaxInt32) {
			t.Errorf("%s of %v is not in bucket %d alone", c.function, c.value, c.want)
		}
	}
}

func TestOnlyPinnedKeysSelect(t *testing.T) {
	is := func(field int, n int64) *predicate.P { return predicate.Leaf(predicate.In, field, types.IntValue(n)) }
	const all = "[0 1 2 3]"
	for _, c := range []struct {
		s      *schema.Schema
		filter *predicate.P
		want   string
	}{
		{keyed("INT", "mod"), predicate.And(is(0, 5), is(1, 2)), "[1]"},
		{keyed("INT", "mod"), predicate.Or(predicate.And(is(0, 5), is(1, 2)), is(0, -1)), "[1 3]"},
		{keyed("INT", "mod"), predicate.Or(is(0, 5), is(1, 2)), all},
		{keyed("INT", "mod"), predicate.Leaf(predicate.IsNull, 0), all},
		{keyed("INT", "mod"), nil, all},
		{keyed("INT", "future"), is(0, 5), all},
		{keyed("DOUBLE", "default"), predicate.Leaf(predicate.In, 0, types.FloatValue(0)), all},
		{keyed("TIMESTAMP_LTZ(9)", "default"), predicate.Leaf(predicate.In, 0, types.TimestampValue(0, 0)), all},
		{&schema.Schema{Config: config.Parse(nil)}, is(0, 5), all},
	} {
		if got := selected(bucket.Select(c.s, c.filter), 4); got != c.want {
			t.Errorf("%v under %v: got %s, want %s", c.filter, c.s.Config.Options, got, c.want)
		}
	}
}

// The lowest key of each file that Java wrote must select that file's bucket.
func TestJavasBuckets(t *testing.T) {
	for _, name := range []string{"bucket-key-types", "bucket-function-hive"} {
		env := paimontest.Env(t)
		opened, err := table.Open(t.Context(), env, catalog.At(paimontest.Table(name)), nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		buckets, err := plan.Buckets(t.Context(), env, opened)
		if err != nil || len(buckets) != 5 {
			t.Fatalf("%s: got %d buckets, %v", name, len(buckets), err)
		}
		for _, b := range buckets {
			row, fields := b.Files[0].MinKey, opened.Schema.SortKeys
			if !opened.HasPrimaryKey() {
				row, fields = b.Files[0].ValueStats.Min, opened.Schema.Fields
			}
			values, err := binaryrow.Decode(row, fields)
			if err != nil {
				t.Fatal(err)
			}
			var filter *predicate.P
			for i, f := range fields {
				filter = predicate.And(filter, predicate.Leaf(predicate.In, f.ID, values[i]))
			}
			if got := selected(bucket.Select(opened.Schema, filter), 5); got != fmt.Sprint([]int{b.Number}) {
				t.Errorf("%s: %v selects %s, but is in bucket %d", name, filter, got, b.Number)
			}
		}
	}
}
