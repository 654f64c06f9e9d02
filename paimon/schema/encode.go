package schema

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/jsonfile"
	"duckdb-paimon-go/paimon/types"
)

// encoded has the keys in Java's order. A definition leaves out those that are pointers.
type encoded struct {
	Version        *int            `json:"version,omitempty"`
	ID             *int64          `json:"id,omitempty"`
	Fields         json.RawMessage `json:"fields"`
	HighestFieldID *int            `json:"highestFieldId,omitempty"`
	PartitionKeys  []string        `json:"partitionKeys"`
	PrimaryKeys    []string        `json:"primaryKeys"`
	Options        config.Options  `json:"options"`
	Comment        string          `json:"comment,omitempty"`
	TimeMillis     *int64          `json:"timeMillis,omitempty"`
}

func (s *Schema) definition() (e encoded, err error) {
	e = encoded{PartitionKeys: Names(s.PartitionKeys), PrimaryKeys: Names(s.PrimaryKeys), Options: config.Options{}, Comment: s.Comment}
	maps.Copy(e.Options, s.Config.Options)
	more := s.rest().fields
	e.Fields, err = types.EncodeFields(s.Fields, func(ids []int) map[string]any { return more[pathOf(ids...)] })
	return e, err
}

// EncodeDefinition returns the schema as a catalog service takes it to create a table.
func (s *Schema) EncodeDefinition() ([]byte, error) {
	e, err := s.definition()
	if err != nil {
		return nil, err
	}
	return jsonfile.Marshal(e)
}

// Encode returns the content of the schema's file, with any keys that were parsed and that we do not know.
func (s *Schema) Encode() ([]byte, error) {
	e, err := s.definition()
	if err != nil {
		return nil, err
	}
	e.Version, e.ID, e.HighestFieldID, e.TimeMillis = new(cmp.Or(s.Version, Version)), &s.ID, &s.HighestFieldID, &s.TimeMillis
	known, err := jsonfile.Marshal(e)
	if err != nil || len(s.rest().table) == 0 {
		return known, err
	}
	unknown, err := jsonfile.Marshal(s.rest().table)
	if err != nil {
		return nil, err
	}
	return slices.Concat(known[:len(known)-len("\n}")], []byte(","), unknown[len("{"):]), nil
}
