package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"
)

const columnPrefix = "fields."

// Spec is a row of the table of options. The package's comment explains its fields.
type Spec struct {
	Keys, OneOf, Write []string
	Default            string
	Read, Commit, Call string
	IsSwitch           bool

	field int // or -1 if it is not kept
}

func specsOf[T any]() (specs []Spec) {
	for f := range reflect.TypeFor[T]().Fields() {
		s := Spec{
			Keys: split(f.Tag.Get("key")), OneOf: split(f.Tag.Get("oneof")), Default: f.Tag.Get("default"),
			Read: f.Tag.Get("read"), Commit: f.Tag.Get("commit"), Call: f.Tag.Get("call"), Write: split(f.Tag.Get("write")),
			IsSwitch: f.Type.Kind() == reflect.Bool, field: f.Index[0],
		}
		if !f.IsExported() {
			s.field = -1
		}
		if len(s.Keys) > 0 {
			specs = append(specs, s)
		}
	}
	return specs
}

// Specs and ColumnSpecs return the table, which must not be changed.
var (
	Specs       = sync.OnceValue(specsOf[Config])
	ColumnSpecs = sync.OnceValue(specsOf[Column])
)

var specsByKey = sync.OnceValue(func() map[string]Spec {
	byKey := map[string]Spec{}
	for _, s := range Specs() {
		for _, key := range s.Keys {
			byKey[key] = s
		}
	}
	return byKey
})

// specOf returns the zero Spec for an option that we do not know.
func specOf(key string) Spec {
	s, known := specsByKey()[key]
	if !known && strings.HasPrefix(key, columnPrefix) {
		if at := slices.IndexFunc(ColumnSpecs(), func(s Spec) bool { return strings.HasSuffix(key, "."+s.Keys[0]) }); at >= 0 {
			s = ColumnSpecs()[at]
		}
	}
	return s
}

func (s Spec) chooses() bool { return s.Call == "snapshot" || s.Call == "range" }

// find returns the first of the option's names that is set, and its value, or else the default. To choose nothing is not
// to choose.
func (s Spec) find(o Options, prefix string) (key, value string, isSet bool) {
	for _, name := range s.Keys {
		if value, ok := o[prefix+name]; ok && (value != "" || !s.chooses()) {
			return prefix + name, value, true
		}
	}
	return s.Keys[0], s.Default, false
}

func fill[T any](into *T, specs []Spec, o Options, prefix string) {
	fields := reflect.ValueOf(into).Elem()
	for _, s := range specs {
		key, value, isSet := s.find(o, prefix)
		if s.field < 0 || !isSet && value == "" {
			continue
		}
		switch field := fields.Field(s.field).Addr().Interface().(type) {
		case *bool:
			*field = word(value) == "true"
		case **bool:
			*field = new(word(value) == "true")
		case *string:
			*field = value
		case **string:
			*field = new(value)
		case *Word:
			*field = Word(word(value))
		case *[]string:
			*field = split(value)
		case *Int:
			field.Value, field.Err = parseInt(key, value)
			field.IsSet = isSet
		case *Bytes:
			field.Value, field.Err = parseBytes(key, value)
			field.IsSet = isSet
		}
	}
}

// Parse takes over some options. What is wrong with them is left for the checks to say.
func Parse(o Options) *Config {
	c := &Config{Options: o}
	fill(c, Specs(), o, "")
	for key, value := range o {
		if !specOf(key).chooses() {
			c.Digest += xxhash.Sum64String(key + "\x00" + value)
		}
	}
	return c
}

// Column returns the options of the column that has this name.
func (c *Config) Column(name string) (column Column) {
	fill(&column, ColumnSpecs(), c.Options, columnPrefix+name+".")
	return column
}

// SequenceGroup is columns whose versions are ordered by some others.
type SequenceGroup struct{ Order, Values []string }

// SequenceGroups returns them in the order of their keys.
func (c *Config) SequenceGroups() (groups []SequenceGroup) {
	for _, key := range slices.Sorted(maps.Keys(c.Options)) {
		rest, isColumn := strings.CutPrefix(key, columnPrefix)
		if order, isGroup := strings.CutSuffix(rest, ".sequence-group"); isColumn && isGroup {
			groups = append(groups, SequenceGroup{strings.Split(order, ","), c.Column(order).SequenceGroup})
		}
	}
	return groups
}
