package scan

import (
	"slices"
	"testing"

	"duckdb-paimon-go/index/indextest"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// Java's files with their indexes stand in for those of other kinds of table.
func narrowed(t *testing.T, p *plan.Plan, s plan.Split, filter string) plan.Split {
	one := &plan.Plan{Table: p.Table, Splits: []plan.Split{s}}
	if err := byFileIndexes(t.Context(), paimontest.Env(t), one, indextest.Filter(t, filter, p.Table.Schema.Fields)); err != nil {
		t.Fatal(err)
	}
	return one.Splits[0]
}

func TestMergedFilesAreDroppedOnlyByKey(t *testing.T) {
	p := must(Plan(t.Context(), paimontest.Env(t), open(t, paimontest.Table("file-bloom-filter")), Options{}))
	s := plan.Split{Kind: plan.Merge, Table: p.Table, Rows: rowset.Everything()}
	for _, raw := range p.Splits {
		s.Files, s.Runs = append(s.Files, raw.Files...), append(s.Runs, raw.Files)
	}
	fields := p.Table.Schema.Fields
	p.Table.Schema.PrimaryKeys = []types.Field{fields[types.IndexOfName(fields, "serial")]}
	for filter, want := range map[string]int{"serial = 12": 1, "token = 'none'": len(s.Files), "serial = 12 or token = 'none'": len(s.Files)} {
		if got := narrowed(t, p, s, filter); len(got.Files) != want || len(got.Runs) != want || !slices.Equal(got.Rows, s.Rows) {
			t.Errorf("%s left %d files and the rows %v, want %d files", filter, len(got.Files), got.Rows, want)
		}
	}
	if got := narrowed(t, p, s, "serial = 123456789"); got.Rows != nil {
		t.Errorf("a key that no file has left the rows %v", got.Rows)
	}
}

func TestReplacedColumnsAreNotAskedOfTheOldFile(t *testing.T) {
	p := must(Plan(t.Context(), paimontest.Env(t), open(t, paimontest.Table("file-map-keys")), Options{}))
	raw := p.Splits[0]
	update := *raw.Files[0].DataFile
	update.MaxSequence, update.WriteCols, update.EmbeddedIndex, update.ExtraFiles = update.MaxSequence+1, []string{"level"}, nil, nil
	s := raw
	s.Kind, s.Files = plan.Columns, []*plan.File{raw.Files[0], {DataFile: &update}}

	const colour = "attributes['colour'] = 'c7'"
	byColour := narrowed(t, p, raw, colour).Rows
	for filter, want := range map[string]rowset.Set{
		"level = 12": raw.Rows, "level = 12 or " + colour: raw.Rows, "level = 12 and " + colour: byColour,
	} {
		if got := narrowed(t, p, s, filter).Rows; !slices.Equal(got, want) || byColour.Count() == raw.Rows.Count() {
			t.Errorf("%s left %v, want %v", filter, got, want)
		}
	}
}
