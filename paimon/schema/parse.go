package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/jsonfile"
	"duckdb-paimon-go/paimon/types"
)

type document struct {
	Version        int                        `json:"version"`
	ID             *int64                     `json:"id"`
	Fields         []types.Field              `json:"fields"`
	HighestFieldID int                        `json:"highestFieldId"`
	PartitionKeys  *[]string                  `json:"partitionKeys"`
	PrimaryKeys    *[]string                  `json:"primaryKeys"`
	Options        map[string]json.RawMessage `json:"options"`
	Comment        string                     `json:"comment"`
	TimeMillis     int64                      `json:"timeMillis"`
}

// Parse decodes the schema file at path. The defaults that old versions imply are written into its Options.
func Parse(path string, data []byte) (*Schema, error) {
	return parseOver(document{Version: 1}, path, data)
}

// ParseDefinition decodes a schema as a catalog service sends it, without an id or a version. Errors call it by name.
func ParseDefinition(name string, id int64, data []byte) (*Schema, error) {
	return parseOver(document{Version: Version, ID: &id, PartitionKeys: &[]string{}, PrimaryKeys: &[]string{}}, name, data)
}

func parseOver(defaults document, path string, data []byte) (*Schema, error) {
	s, err := parse(defaults, data)
	switch {
	case errors.Is(err, fault.ErrUnsupported):
		return nil, fmt.Errorf("%s: %w", path, err)
	case err != nil:
		return nil, fault.Corrupt(path, "%w", err)
	}
	return s, nil
}

func parse(doc document, data []byte) (s *Schema, err error) {
	if err := jsonfile.Unmarshal(data, &doc); err != nil {
		return nil, err
	}
	if doc.ID == nil || len(doc.Fields) == 0 || doc.PartitionKeys == nil || doc.PrimaryKeys == nil || doc.Options == nil {
		return nil, errors.New("a schema needs id, fields, partitionKeys, primaryKeys and options")
	}
	if err := types.CheckSize(doc.Fields); err != nil {
		return nil, err
	}
	if err := types.CheckDistinct(doc.Fields); err != nil {
		return nil, err
	}
	if !utf8.Valid(data) {
		if err := doc.checkText(); err != nil {
			return nil, err
		}
	}
	s = &Schema{
		Version: doc.Version, ID: *doc.ID, Fields: doc.Fields,
		HighestFieldID: max(doc.HighestFieldID, highestID(&types.Type{Fields: doc.Fields})),
		Config:         config.Parse(doc.options()), Comment: doc.Comment, TimeMillis: doc.TimeMillis,
		unparsed: unparsedIn(data),
	}
	if s.PartitionKeys, err = doc.keys("partition key", *doc.PartitionKeys); err != nil {
		return nil, err
	}
	if s.PrimaryKeys, err = doc.keys("primary key", *doc.PrimaryKeys); err != nil {
		return nil, err
	}
	for _, key := range s.PrimaryKeys {
		if types.IndexOf(s.PartitionKeys, key.ID) < 0 {
			s.SortKeys = append(s.SortKeys, key)
		}
	}
	if len(s.PrimaryKeys) > 0 && len(s.SortKeys) == 0 {
		return nil, errors.New("the primary key has only partition columns")
	}
	return s, nil
}

func highestID(t *types.Type) int {
	if t == nil {
		return 0
	}
	highest := max(highestID(t.Key), highestID(t.Elem))
	for _, f := range t.Fields {
		highest = max(highest, f.ID, highestID(f.Type))
	}
	return highest
}

// checkText refuses bad bytes in names and options, where they would lose a column or a setting. Comments may have them.
func (d *document) checkText() error {
	texts := []string{(&types.Type{Kind: types.Row, Fields: d.Fields}).String()}
	for key, value := range d.options() {
		texts = append(texts, key+"="+value)
	}
	for _, text := range texts {
		if at := strings.IndexRune(text, utf8.RuneError); at >= 0 {
			return fmt.Errorf("it is not UTF-8 at %q", text[max(at-30, 0):min(at+30, len(text))])
		}
	}
	return nil
}

func (d *document) options() config.Options {
	options := make(config.Options, len(d.Options)+2)
	if d.Version <= 1 {
		options["bucket"] = "1"
	}
	if d.Version <= 2 {
		options["file.format"] = "orc"
	}
	for key, raw := range d.Options {
		var text string
		if json.Unmarshal(raw, &text) != nil {
			text = string(raw) // Java takes a bare number or boolean as its text
		}
		options[key] = text
	}
	return options
}

func (d *document) keys(role string, names []string) ([]types.Field, error) {
	if len(names) > len(d.Fields) {
		return nil, fmt.Errorf("the %s has more columns than the table", role)
	}
	var keys []types.Field
	for _, name := range names {
		i := types.IndexOfName(d.Fields, name)
		if i < 0 {
			return nil, fmt.Errorf("the %s %q is not a column", role, name)
		}
		if t := d.Fields[i].Type; !t.Kind.IsScalar() {
			return nil, fault.Unsupported("the %s %q of type %v is not supported", role, name, t)
		}
		keys = append(keys, d.Fields[i])
	}
	return keys, types.CheckDistinct(keys)
}
