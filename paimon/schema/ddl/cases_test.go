package ddl_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/schema/ddl"
	"duckdb-paimon-go/paimon/types"
)

// testCase is a line of testdata/cases.txt, which explains them.
type testCase struct{ steps, verdict, text string }

func readCases(t testing.TB) (cases []testCase) {
	data, err := os.ReadFile("testdata/cases.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.SplitSeq(string(data), "\n") {
		if steps, outcome, isCase := strings.Cut(line, " => "); isCase && line[0] != '#' {
			verdict, text, _ := strings.Cut(outcome, " ")
			cases = append(cases, testCase{steps, verdict, text})
		}
	}
	return cases
}

var errBadStep = errors.New("the step is malformed")

func parseDefinition(text string) (d ddl.Definition, err error) {
	text, options, _ := strings.Cut(text, " with ")
	text, partition, _ := strings.Cut(text, " by ")
	text, key, _ := strings.Cut(text, " key ")
	row, err := types.Parse("ROW<" + text + ">")
	if err != nil {
		return d, errBadStep
	}
	list := func(text string) []string {
		return append([]string{}, strings.Fields(strings.ReplaceAll(text, ",", " "))...)
	}
	d = ddl.Definition{Columns: row.Fields, PrimaryKeys: list(key), PartitionKeys: list(partition), Options: map[string]string{}}
	for option := range strings.FieldsSeq(options) {
		name, value, _ := strings.Cut(option, "=")
		d.Options[name] = strings.ReplaceAll(value, "~", " ")
	}
	return d, nil
}

// unchecked spells a definition as a catalog service takes it, however wrong it is.
func unchecked(d ddl.Definition) json.RawMessage {
	fields, _ := types.EncodeFields(d.Columns, nil)
	data, _ := json.Marshal(map[string]any{"fields": fields, "primaryKeys": d.PrimaryKeys, "partitionKeys": d.PartitionKeys, "options": d.Options})
	return data
}

func parseChange(verb, rest string) (c ddl.Change, err error) {
	first, second, _ := strings.Cut(rest, " ")
	c = ddl.Change{Path: strings.Split(first, "."), Key: first, Name: second, Text: second, Action: map[string]ddl.Action{
		"set": ddl.SetOption, "reset": ddl.RemoveOption, "comment": ddl.SetComment, "add": ddl.AddColumn, "drop": ddl.DropColumn,
		"rename": ddl.RenameColumn, "type": ddl.SetType, "nullable": ddl.SetNullable, "notnull": ddl.SetNotNull,
		"describe": ddl.SetColumnComment, "default": ddl.SetDefault,
	}[verb]}
	switch c.Action {
	case ddl.SetComment:
		c.Text = rest
	case ddl.AddColumn, ddl.SetType:
		if c.Type, err = types.Parse(second); err != nil {
			return c, errBadStep
		}
	}
	return c, nil
}

// step is what a step took and gave, in the form that Java is asked to repeat.
type step struct {
	Definition  json.RawMessage `json:"definition,omitempty"`
	Old         json.RawMessage `json:"old,omitempty"`
	Change      *ddl.Change     `json:"change,omitempty"`
	HasSnapshot bool            `json:"hasSnapshot"`

	made *schema.Schema
	err  error
}

// run stops at the first step that fails.
func run(t testing.TB, text string) (steps []step) {
	var s *schema.Schema
	var hasSnapshot bool
	for text := range strings.SplitSeq(text, " ; ") {
		var next step
		switch verb, rest, _ := strings.Cut(text, " "); {
		case verb == "written":
			hasSnapshot = true
			continue
		case verb == "create" || verb == "given":
			next = define(t, rest, verb == "create")
		case s == nil:
			next.err = errBadStep
		default:
			next = alter(t, s, hasSnapshot, verb, rest)
		}
		if steps = append(steps, next); next.err != nil {
			break
		}
		var err error
		if s, err = schema.Parse("s", encode(t, next.made)); err != nil || summary(s) != summary(next.made) {
			t.Fatalf("%s: %s does not survive its file: %v", text, summary(next.made), err)
		}
	}
	return steps
}

func define(t testing.TB, text string, isChecked bool) (next step) {
	d, err := parseDefinition(text)
	if err != nil {
		return step{err: err}
	}
	if next.Definition = unchecked(d); !isChecked {
		next.made, next.err = schema.ParseDefinition("given", 0, next.Definition)
	} else if next.made, next.err = ddl.Create(d); next.err == nil {
		if next.Definition, err = next.made.EncodeDefinition(); err != nil {
			t.Fatal(err)
		}
	}
	return next
}

func alter(t testing.TB, s *schema.Schema, hasSnapshot bool, verb, rest string) step {
	c, err := parseChange(verb, rest)
	if err != nil {
		return step{err: err}
	}
	next := step{Old: encode(t, s), Change: &c, HasSnapshot: hasSnapshot}
	next.made, next.err = ddl.Apply(s, hasSnapshot, c)
	if string(encode(t, s)) != string(next.Old) {
		t.Fatalf("%s %s changed the old schema", verb, rest)
	}
	if next.err == nil && (next.made.ID != s.ID+1 || next.made.TimeMillis < s.TimeMillis) {
		t.Fatalf("schema %+v follows %+v", next.made, s)
	}
	if resolved, err := ddl.Resolve(s, c); err == nil {
		next.Change = &resolved
	}
	return next
}

func encode(t testing.TB, s *schema.Schema) []byte {
	data, err := s.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func summary(s *schema.Schema) string {
	return fmt.Sprintf("%s; highest %d; key %v; by %v; %v; %s", spellFields(s, s.Fields), s.HighestFieldID,
		schema.Names(s.PrimaryKeys), schema.Names(s.PartitionKeys), s.Config.Options, s.Comment)
}

func spellFields(s *schema.Schema, fields []types.Field) string {
	spelled := make([]string, len(fields))
	for i, f := range fields {
		if spelled[i] = fmt.Sprintf("%d %s %s", f.ID, f.Name, spellType(s, f.Type)); f.Description != "" {
			spelled[i] += " '" + f.Description + "'"
		}
		if text, ok := s.Default(f.ID); ok {
			spelled[i] += " = " + text
		}
	}
	return strings.Join(spelled, ", ")
}

// spellType shows the ids of members.
func spellType(s *schema.Schema, t *types.Type) (text string) {
	switch t.Kind {
	case types.Row:
		text = "ROW<" + spellFields(s, t.Fields) + ">"
	case types.Array:
		text = "ARRAY<" + spellType(s, t.Elem) + ">"
	case types.Map:
		text = "MAP<" + spellType(s, t.Key) + ", " + spellType(s, t.Elem) + ">"
	default:
		return t.String()
	}
	if t.NotNull {
		text += " NOT NULL"
	}
	return text
}

func TestCases(t *testing.T) {
	for _, c := range readCases(t) {
		steps := run(t, c.steps)
		last := steps[len(steps)-1]
		got := fmt.Sprint(last.err)
		if last.err == nil {
			got = summary(last.made)
		}
		isRefused := errors.Is(last.err, fault.ErrInvalid) || errors.Is(last.err, fault.ErrUnsupported)
		isWhole := len(steps) == strings.Count(c.steps, " ; ")+1-strings.Count(c.steps, " ; written")
		if !isWhole || isRefused != (c.verdict == "no" || c.verdict == "ours") || !isRefused && last.err != nil || !strings.Contains(got, c.text) {
			t.Errorf("%s\ngot %s\nwant %s %s", c.steps, got, c.verdict, c.text)
		}
	}
}

// FuzzSteps checks that whatever is accepted survives its file, and leaves the old schema alone.
func FuzzSteps(f *testing.F) {
	for _, c := range readCases(f) {
		f.Add(c.steps)
	}
	f.Fuzz(func(t *testing.T, steps string) { run(t, strings.ToValidUTF8(steps, "?")) })
}
