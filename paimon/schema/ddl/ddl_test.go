package ddl_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/schema/ddl"
	"duckdb-paimon-go/paimon/types"
)

func TestCreateStoresDefaultsAndComments(t *testing.T) {
	d := ddl.Definition{
		Columns:  []types.Field{{ID: 7, Name: "a", Type: types.Of(types.Int), Description: "first"}, {ID: 7, Name: "b", Type: types.Of(types.Varchar)}},
		Defaults: map[string]string{"B": "'x'"}, PrimaryKeys: []string{"a"}, Comment: "table",
	}
	s, err := ddl.Create(d)
	if want := "0 a INT NOT NULL 'first', 1 b STRING = 'x'; highest 1; key [a]; by []; map[]; table"; err != nil || summary(s) != want {
		t.Fatalf("got %+v, %v", s, err)
	}
	if d.Columns[0].Type.NotNull || d.Columns[0].ID != 7 {
		t.Error("the definition was changed")
	}
	d.Defaults["a"] = "now()"
	if _, err := ddl.Create(d); !errors.Is(err, fault.ErrInvalid) {
		t.Errorf("got %v", err)
	}
}

func TestChangesSeeEachOtherAndAreJudgedTogether(t *testing.T) {
	s := run(t, "create a INT")[0].made
	next, err := ddl.Apply(s, false,
		ddl.Change{Action: ddl.SetOption, Key: "data-evolution.enabled", Text: "true"},
		ddl.Change{Action: ddl.SetOption, Key: "row-tracking.enabled", Text: "true"},
		ddl.Change{Action: ddl.AddColumn, Path: []string{"b"}, Type: types.Of(types.Int)},
		ddl.Change{Action: ddl.SetDefault, Path: []string{"B"}, Text: "1"})
	if err != nil || next.ID != 1 || !strings.Contains(summary(next), "1 b INT = 1") {
		t.Errorf("got %+v, %v", next, err)
	}
}

func TestAnOldTableKeepsWhatItsVersionImplied(t *testing.T) {
	for key, version := range map[string]int{`["a"]`: schema.Version, `[]`: 1} {
		s, err := schema.Parse("s", []byte(`{"id": 0, "fields": [{"id": 0, "name": "a", "type": "INT NOT NULL"}], "partitionKeys": [],
			"primaryKeys": `+key+`, "options": {}, "timeMillis": 99999999999999}`))
		if err == nil {
			s, err = ddl.Apply(s, true, ddl.Change{Action: ddl.SetComment, Text: "x"})
		}
		if err != nil || s.Version != version || s.TimeMillis != 99999999999999 || !strings.Contains(summary(s), "map[bucket:1 file.format:orc]") {
			t.Errorf("got %+v, %v", s, err)
		}
	}
}

// Java made these, so a refusal must be for a feature that we lack and never for a rule that we got wrong.
func TestJavasTablesAreValid(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(paimontest.Table("*"), "schema", "schema-*"))
	if len(files) == 0 {
		t.Fatal("no schemas were found")
	}
	for _, file := range files {
		data, _ := os.ReadFile(file)
		s, err := schema.Parse(file, data)
		if err != nil {
			continue
		}
		if err := ddl.CheckWrite(s); err != nil && !errors.Is(err, fault.ErrUnsupported) {
			t.Errorf("%s: %v", file, err)
		}
		_, err = ddl.Create(ddl.Definition{
			Columns: s.Fields, PrimaryKeys: schema.Names(s.PrimaryKeys), PartitionKeys: schema.Names(s.PartitionKeys), Options: s.Config.Options,
		})
		if err != nil && !errors.Is(err, fault.ErrUnsupported) && !strings.Contains(err.Error(), "given twice") {
			t.Errorf("%s: %v", file, err)
		}
	}
}
