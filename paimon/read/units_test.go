package read

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

func TestPartsAreDisjointAndComplete(t *testing.T) {
	for name, fields := range map[string]string{
		"parquet-pages-v2": "id", "orc-stripes": "id", "evolution-column-updates": "id b", "blob-sidecars": "thumb", "dv-append-64": "level",
	} {
		t.Run(name, func(t *testing.T) {
			f := loadCase(t, name)
			r, split := New(f.env, f.fields(fields+" _POSITION"), nil), f.splits[0]
			all, live := must(f.drain(r, []Unit{{Split: &split, Parts: 1}})), must(Live(t.Context(), f.env, &split))
			positions := slices.Collect(live.Rows())
			rapid.Check(t, func(t *rapid.T) {
				edges := rapid.SliceOfN(rapid.Int64Range(0, split.Files[0].Rows+5), 0, 12).Draw(t, "edges")
				slices.Sort(edges)
				split.Rows = nil
				for i := 1; i < len(edges); i += 2 {
					split.Rows = split.Rows.Append(edges[i-1], edges[i])
				}
				units := make([]Unit, rapid.IntRange(1, 7).Draw(t, "parts"))
				for i := range units {
					units[i] = Unit{Split: &split, Part: i, Parts: len(units)}
				}
				var want []string
				for i, position := range positions {
					if split.Rows.Contains(position) {
						want = append(want, all[i])
					}
				}
				if got := must(f.drain(r, units)); !slices.Equal(got, want) {
					t.Fatalf("got %d rows, want %d", len(got), len(want))
				}
			})
		})
	}
}

func TestUnitsKeepEveryThreadBusy(t *testing.T) {
	var scattered rowset.Set
	for row := int64(0); row < 6e6; row += 60_000 {
		scattered = scattered.Append(row, row+1)
	}
	for name, c := range map[string]struct {
		files, rows, rowSize int64
		selected             rowset.Set
		threads, want        int
	}{
		"one large file":     {1, 6e6, 30, rowset.Everything(), 2, 16},
		"many threads":       {1, 6e6, 30, rowset.Everything(), 16, 32},
		"one small file":     {1, 50_000, 30, rowset.Everything(), 2, 1},
		"many small files":   {5000, 100, 30, rowset.Everything(), 2, 5000},
		"few but large rows": {1, 1000, 1 << 20, rowset.Everything(), 2, 22},
		"one look-up":        {1, 6e6, 30, rowset.Of(5e6), 2, 1},
		"one huge row":       {1, 10, 1 << 30, rowset.Of(5), 2, 1},
		"a short range":      {1, 6e6, 30, rowset.Span(1000, 9000), 2, 1},
		"100 look-ups":       {1, 6e6, 30, scattered, 2, 4},
	} {
		file := &plan.File{DataFile: &manifest.DataFile{Rows: c.rows, Size: c.rows * c.rowSize}}
		splits := slices.Repeat([]plan.Split{{Files: []*plan.File{file}, Rows: c.selected}}, int(c.files))
		if got := len(New(query.NewEnv(nil, cache.New(0), nil, c.threads), []types.Field{{Type: types.Of(types.Varchar)}}, nil).Units(splits)); got != c.want {
			t.Errorf("%s: %d units, want %d", name, got, c.want)
		}
	}
	for part := range 4 {
		if n := scattered.Clip(boundary(scattered, 6e6, part, 4), boundary(scattered, 6e6, part+1, 4)).Count(); n != 25 {
			t.Errorf("part %d has %d of 100 look-ups", part, n)
		}
	}
}
