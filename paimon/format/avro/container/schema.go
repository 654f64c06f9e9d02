package container

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/codec"
	"duckdb-paimon-go/paimon/fault"
)

// The limits of a schema, with every named type written out. A nullable type takes two levels.
const (
	MaxSchemaDepth = 256
	MaxSchemaTypes = 1 << 18
	// Every name repeats its namespace.
	maxNamespace = 256
	// A field that takes no bytes, such as a null, costs time in each record that no size accounts for.
	maxEmptyFields = 64
)

// Kind is one of Avro's types.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	Boolean
	Int
	Long
	Float
	Double
	Bytes
	String
	Fixed
	Enum
	Array
	Map
	Record
	Union
)

var kindNames = [...]string{
	"null", "boolean", "int", "long", "float", "double", "bytes", "string", "fixed", "enum", "array", "map", "record", "union",
}

func (k Kind) String() string { return kindNames[k] }

// Schema is a writer's type. It is never recursive.
type Schema struct {
	Kind     Kind
	Logical  string    // such as "timestamp-millis"
	Scale    int       // of a decimal
	Size     int       // the bytes of a Boolean, Float, Double or Fixed; otherwise 0
	Items    *Schema   // of an Array; the values of a Map
	Fields   []Field   // of a Record
	Branches []*Schema // of a Union: one or more, none a Union

	depth, types, empty int
	takesBytes          bool
}

// Field is a member of a record.
type Field struct {
	Name   string
	Schema *Schema
}

// ParseSchema parses the schema of the file at path.
func ParseSchema(path, text string) (*Schema, error) {
	var tree any
	if err := json.Unmarshal([]byte(text), &tree); err != nil {
		return nil, fault.Corrupt(path, "its Avro schema: %w", err)
	}
	s, err := namedTypes{}.parse(tree, "")
	if errors.Is(err, fault.ErrUnsupported) {
		return nil, fmt.Errorf("the Avro schema of %s %w", path, err)
	} else if err != nil {
		return nil, fault.Corrupt(path, "its Avro schema %w", err)
	}
	return s, nil
}

// namedTypes holds the types that are complete, by full name.
type namedTypes map[string]*Schema

// parse recurses no deeper than the JSON, which its decoder bounds.
func (named namedTypes) parse(tree any, namespace string) (*Schema, error) {
	switch tree := tree.(type) {
	case string:
		return named.parseObject(map[string]any{"type": tree}, namespace)
	case map[string]any:
		return named.parseObject(tree, namespace)
	case []any:
		s := &Schema{Kind: Union, takesBytes: true}
		for _, item := range tree {
			branch, err := named.parsePart(s, item, namespace)
			if err != nil {
				return nil, err
			}
			if branch.Kind == Union {
				return nil, errors.New("has a union within a union")
			}
			s.Branches = append(s.Branches, branch)
		}
		if len(s.Branches) > 0 {
			return s, nil
		}
	}
	return nil, errors.New("lacks a type")
}

// parsePart parses a type within whole, and adds it to whole's measures.
func (named namedTypes) parsePart(whole *Schema, tree any, namespace string) (*Schema, error) {
	part, err := named.parse(tree, namespace)
	if err != nil {
		return nil, err
	}
	whole.depth, whole.types = max(whole.depth, part.depth+1), whole.types+part.types+1
	whole.takesBytes = whole.takesBytes || part.takesBytes
	if whole.empty += part.empty; whole.Kind == Record && !part.takesBytes {
		whole.empty++
	}
	if whole.empty > maxEmptyFields {
		return nil, fault.Unsupported("exceeds the limit of %d fields that take no bytes", maxEmptyFields)
	}
	if whole.depth > MaxSchemaDepth || whole.types > MaxSchemaTypes {
		return nil, fault.Unsupported("exceeds the limit of %d levels or of %d types", MaxSchemaDepth, MaxSchemaTypes)
	}
	return part, nil
}

func (named namedTypes) parseObject(object map[string]any, namespace string) (s *Schema, err error) {
	typeName, isName := object["type"].(string)
	if !isName {
		return named.parse(object["type"], namespace)
	}
	kind := slices.Index(kindNames[:Union], typeName)
	if kind < 0 {
		for _, name := range []string{namespace + "." + typeName, typeName, "." + typeName} {
			if s := named[name]; s != nil {
				return s, nil
			}
		}
		return nil, fmt.Errorf("refers to the unknown or recursive type %.80q", typeName)
	}
	s = &Schema{Kind: Kind(kind), takesBytes: Kind(kind) != Null && Kind(kind) != Record}
	s.Logical, _ = object["logicalType"].(string)
	if scale, ok := object["scale"].(float64); ok {
		s.Scale = int(scale)
	}
	name, namespace := splitName(object, namespace)
	if len(namespace) > maxNamespace {
		return nil, fault.Unsupported("exceeds the limit of %d bytes for a namespace", maxNamespace)
	}
	switch s.Kind {
	case Boolean:
		s.Size = 1
	case Float:
		s.Size = 4
	case Double:
		s.Size = 8
	case Fixed:
		size, ok := object["size"].(float64)
		if !ok || size < 0 || size > codec.MaxSize {
			return nil, errors.New("has a fixed type without a proper size")
		}
		s.Size, s.takesBytes = int(size), size >= 1
	case Array:
		// Without bytes to run out of, nothing would bound the number of items.
		if s.Items, err = named.parsePart(s, object["items"], namespace); err == nil && !s.Items.takesBytes {
			err = fault.Unsupported("has an array of empty values, which is not supported")
		}
	case Map:
		s.Items, err = named.parsePart(s, object["values"], namespace)
	case Record:
		err = named.parseFields(s, object["fields"], namespace)
	}
	if name != "" {
		named[namespace+"."+name] = s
	}
	return s, err
}

func (named namedTypes) parseFields(s *Schema, tree any, namespace string) error {
	fields, ok := tree.([]any)
	if !ok {
		return errors.New("has a record without fields")
	}
	for _, field := range fields {
		object, _ := field.(map[string]any)
		name, ok := object["name"].(string)
		if !ok {
			return errors.New("has a field without a name")
		}
		member, err := named.parsePart(s, object["type"], namespace)
		if err != nil {
			return err
		}
		s.Fields = append(s.Fields, Field{name, member})
	}
	return nil
}

func splitName(object map[string]any, enclosing string) (name, namespace string) {
	name, _ = object["name"].(string)
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		return name[dot+1:], name[:dot]
	}
	if namespace, ok := object["namespace"].(string); ok {
		return name, namespace
	}
	return name, enclosing
}
