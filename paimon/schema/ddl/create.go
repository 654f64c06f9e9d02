// Package ddl makes a table's first schema and the ones that follow, under the rules of Java's SchemaManager and
// SchemaValidation. It does no I/O and changes none of its arguments.
package ddl

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/types"
)

// Definition is what CREATE TABLE says.
type Definition struct {
	Columns                    []types.Field     // their ids are ignored, nested ones too
	Defaults                   map[string]string // by column, as schema.Schema.Default returns them
	PrimaryKeys, PartitionKeys []string
	Options                    map[string]string
	Comment                    string
}

// Create returns schema 0 of a table that both Java and we can write.
func Create(d Definition) (*schema.Schema, error) {
	if err := checkNewColumns(d.Columns); err != nil {
		return nil, err
	}
	next := &draft{
		Schema:      &schema.Schema{Version: schema.Version, HighestFieldID: -1, Comment: d.Comment, TimeMillis: time.Now().UnixMilli()},
		primaryKeys: d.PrimaryKeys, partitionKeys: d.PartitionKeys, options: config.Options{},
	}
	for _, column := range d.Columns {
		next.Fields = append(next.Fields, numbered(column, &next.HighestFieldID))
	}
	for _, key := range slices.Sorted(maps.Keys(d.Options)) {
		if err := checkSetting(key, d.Options[key]); err != nil {
			return nil, err
		}
		next.options[key] = config.StoredValue(key, d.Options[key])
	}
	for _, name := range slices.Sorted(maps.Keys(d.Defaults)) {
		at, err := find(next.Fields, name, nil)
		if err == nil {
			err = next.setDefault(next.Fields[at], d.Defaults[name])
		}
		if err != nil {
			return nil, err
		}
	}
	s, err := next.finish()
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(CheckWrite(s), cmp.Or(violations(s)...), s.Config.CheckRead()); err != nil {
		return nil, err
	}
	return s, nil
}

// draft is a schema in the making. Its keys and options are these, until finish puts them into the Schema.
type draft struct {
	*schema.Schema
	primaryKeys, partitionKeys []string
	options                    config.Options
}

func (d *draft) finish() (s *schema.Schema, err error) {
	if err := types.CheckSize(d.Fields); err != nil {
		return nil, err
	}
	primary, err := d.keyColumns("primary key", "primary-key", d.primaryKeys)
	if err != nil {
		return nil, err
	}
	partition, err := d.keyColumns("partition key", "partition", d.partitionKeys)
	if err != nil {
		return nil, err
	}
	s = d.Schema
	s.Config, s.Fields = config.Parse(d.options), slices.Clone(s.Fields)
	s.PrimaryKeys, s.SortKeys, s.PartitionKeys = nil, nil, nil
	for _, at := range primary {
		s.Fields[at].Type = withNotNull(s.Fields[at].Type, !s.Config.NullableKeys)
		if s.PrimaryKeys = append(s.PrimaryKeys, s.Fields[at]); !slices.Contains(partition, at) {
			s.SortKeys = append(s.SortKeys, s.Fields[at])
		}
	}
	for _, at := range partition {
		s.PartitionKeys = append(s.PartitionKeys, s.Fields[at])
	}
	if len(primary) > 0 && len(s.SortKeys) == 0 {
		return nil, fault.Invalid("the primary key needs a column that is not a partition key")
	}
	return s, nil
}

// keyColumns returns the positions of a key's columns. An option may name them instead, and is then not stored.
func (d *draft) keyColumns(role, option string, names []string) (positions []int, err error) {
	if _, isSet := d.options[option]; isSet {
		if len(names) > 0 {
			return nil, fault.Invalid("the table has a %s, so option '%s' cannot give another", role, option)
		}
		names = d.options.List(option)
		delete(d.options, option)
	}
	for _, name := range names {
		at, err := find(d.Fields, name, nil)
		switch {
		case err != nil:
			return nil, fault.Invalid("in the %s: %w", role, err)
		case slices.Contains(positions, at):
			return nil, fault.Invalid("the %s has column %q twice", role, name)
		case !d.Fields[at].Type.Kind.IsScalar():
			return nil, fault.Invalid("column %q of type %v cannot be in a %s", name, d.Fields[at].Type, role)
		}
		positions = append(positions, at)
	}
	return positions, nil
}
