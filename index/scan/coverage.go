package scan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"duckdb-paimon-go/index/fulltext/analyzer"
	"duckdb-paimon-go/index/fulltext/tantivy"
	"duckdb-paimon-go/index/inventory"
	"duckdb-paimon-go/index/kind"
	"duckdb-paimon-go/index/posting"
	"duckdb-paimon-go/index/verify"
	"duckdb-paimon-go/paimon/deletion"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/table"
)

// IndexInfo describes one index definition. Rows are those stored and not deleted, so in a primary-key table they
// include the versions that no compaction has merged yet.
type IndexInfo struct {
	Type                   string
	Columns                []string
	Scalar, IsPrivate      bool
	Metric                 string // of a vector index; Coverage leaves it empty
	Files, Bytes           int64
	RowsCovered, RowsTotal int64
	// Problem is the definition's.
	Problem string
	// Reasons say why rows are not covered, and why files of the index are not used.
	Reasons []string
}

// Coverage describes the table's indexes, by type and columns. It opens every index file, so that a
// missing one shows, and checks the footer and index block of scalar ones and the checksums and analyzer of full-text ones.
func Coverage(ctx context.Context, env *query.Env, t *table.Table) ([]IndexInfo, error) {
	if !t.HasPrimaryKey() && !t.EvolvesData() {
		return nil, nil
	}
	loader := inventory.NewLoader(env, t)
	defined, err := loader.Defined(ctx)
	if err != nil {
		return nil, err
	}
	buckets, err := plan.IndexedBuckets(ctx, env, t)
	if err != nil {
		return nil, err
	}
	inventories, definitions := make([]*inventory.Inventory, len(buckets)), slices.Clone(defined.Indexes)
	for i, b := range buckets {
		if inventories[i], err = loader.Load(ctx, b); err != nil {
			return nil, err
		}
		for _, ix := range inventories[i].Indexes {
			if !slices.ContainsFunc(definitions, func(known *inventory.Index) bool { return known.ID == ix.ID }) {
				definitions = append(definitions, ix)
			}
		}
	}
	summaries := make([]*summary, len(definitions))
	for i, d := range definitions {
		summaries[i] = newSummary(env, t, &d.Definition, inventories)
	}
	if err := openFiles(ctx, env, t, buckets, summaries); err != nil {
		return nil, err
	}
	infos := make([]IndexInfo, len(definitions))
	for i, s := range summaries {
		if err := s.run(ctx, buckets, inventories); err != nil {
			return nil, err
		}
		infos[i] = s.IndexInfo
	}
	slices.SortFunc(infos, compareInfos)
	return infos, nil
}

func compareInfos(a, b IndexInfo) int {
	return cmp.Or(cmp.Compare(a.Type, b.Type), slices.Compare(a.Columns, b.Columns))
}

// summary sums one definition up over the buckets.
type summary struct {
	IndexInfo
	env        *query.Env
	table      *table.Table
	definition *inventory.Definition
	problem    string // of the whole index
	groups     []*placedGroup
}

type placedGroup struct {
	*inventory.Group
	bucket   int
	problem  string
	failures []error // by file
}

func newSummary(env *query.Env, t *table.Table, d *inventory.Definition, inventories []*inventory.Inventory) *summary {
	s := &summary{IndexInfo{Type: d.Kind.Name, Columns: d.Columns, Scalar: d.IsScalar(), Problem: d.Problem}, env, t, d, d.Problem, nil}
	if d.IsScalar() && !t.Schema.Config.GlobalIndexes {
		s.problem = cmp.Or(s.problem, "global-index.enabled is false")
	}
	for i, c := range inventories {
		if ix := c.Find(d.ID); ix != nil {
			for _, g := range ix.Groups {
				s.groups = append(s.groups, &placedGroup{g, i, cmp.Or(s.problem, g.Problem), make([]error, len(g.Files))})
			}
		}
	}
	return s
}

// openFiles tries all index files at once, and readies the deletion vectors that count needs.
func openFiles(ctx context.Context, env *query.Env, t *table.Table, buckets []*plan.Bucket, summaries []*summary) error {
	var steps []func(context.Context) error
	for _, s := range summaries {
		for _, g := range s.groups {
			for i := 0; g.problem == "" && i < len(g.Files); i++ {
				steps = append(steps, func(ctx context.Context) error {
					g.failures[i] = s.open(ctx, g.Files[i])
					return g.failures[i]
				})
			}
		}
	}
	for _, b := range buckets {
		for _, f := range b.Files {
			if f.Deletion != nil && len(summaries) > 0 {
				steps = append(steps, func(ctx context.Context) error {
					_, err := deletion.Read(ctx, env, f.Deletion)
					return err
				})
			}
		}
	}
	return env.FetchSmall(ctx, t.Path, len(steps), func(ctx context.Context, i int) error { return fault.IfFatal(steps[i](ctx)) })
}

func (s *summary) explain(reason string) {
	const most = 20
	if reason != "" && len(s.Reasons) < most && !slices.Contains(s.Reasons, reason) {
		s.Reasons = append(s.Reasons, reason)
	}
}

func (s *summary) run(ctx context.Context, buckets []*plan.Bucket, inventories []*inventory.Inventory) error {
	s.explain(s.problem)
	covered, listed := make([][]rowset.Range, len(buckets)), make([][]rowset.Range, len(buckets))
	for _, g := range s.groups {
		if err := cmp.Or(g.failures...); err != nil {
			g.problem = err.Error()
			s.env.Stats.Blame(err)
		}
		if g.problem == "" {
			if err := verify.Group(ctx, s.env, s.table, buckets[g.bucket], s.definition, g.Group); fault.Fatal(err) {
				return err
			} else if err != nil {
				g.problem = err.Error()
			}
		}
		for _, file := range g.Files {
			s.Files, s.Bytes = s.Files+1, s.Bytes+file.Size
		}
		listed[g.bucket] = append(listed[g.bucket], g.Covers...)
		if s.explain(g.problem); g.problem == "" {
			covered[g.bucket] = append(covered[g.bucket], g.Covers...)
		}
	}
	for i, b := range buckets {
		if err := s.count(ctx, b, inventories[i], posting.Normalize(covered[i]), posting.Normalize(listed[i])); err != nil {
			return err
		}
	}
	return nil
}

func (s *summary) open(ctx context.Context, file inventory.File) error {
	if s.definition.IsScalar() {
		data := file.Lazy(s.env)
		_, err := s.definition.Open(ctx, s.env, file, data)
		if err := cmp.Or(err, data.Close()); err != nil {
			return err
		}
	}
	if s.definition.Kind.Family == kind.Text {
		text, err := tantivy.Open(ctx, s.env, file.Path, file.Size)
		if err == nil {
			_, err = analyzer.New(text.Config())
		}
		if err != nil {
			return err
		}
	}
	if file.Size == 0 {
		return nil // a vector index of no vectors
	}
	// What is cached proves nothing about the file.
	f, err := fileio.OpenSized(s.env.FS, file.Path, file.Size)
	if err != nil {
		return err
	}
	return f.Close()
}

// count adds up a bucket's rows, and explains those that no group was built over.
func (s *summary) count(ctx context.Context, b *plan.Bucket, c *inventory.Inventory, covered, listed rowset.Set) error {
	// Under data evolution several files hold the same rows, and one of them has the deletion vector.
	counted := map[int64]bool{}
	for _, f := range b.Files {
		span, numbered := c.RowsOf(f)
		if f.IsSidecar() {
			continue
		}
		if !numbered {
			s.RowsTotal += f.Rows
			s.explain("some rows have no row id")
			continue
		}
		mine := covered.Clip(span.Start, span.End).Shift(-span.Start)
		if !counted[span.Start] && f.Rows > 0 {
			counted[span.Start] = true
			s.RowsTotal, s.RowsCovered = s.RowsTotal+f.Rows, s.RowsCovered+mine.Count()
		}
		deleted, err := deletion.Read(ctx, s.env, f.Deletion)
		if err != nil {
			return err
		}
		s.RowsTotal, s.RowsCovered = s.RowsTotal-deleted.Count(), s.RowsCovered-rowset.Intersect(mine, deleted).Count()
		if s.problem == "" && !listed.Covers(span.Start, span.End) {
			s.explain(s.whyUnlisted(f))
		}
	}
	return nil
}

func (s *summary) whyUnlisted(f *plan.File) string {
	switch {
	case !s.table.HasPrimaryKey():
		return "some rows were written after it was built, or lie in partitions that it was not built for"
	case f.Level == 0:
		return "files at level 0 are indexed only once they are compacted"
	case f.Source != manifest.SourceCompaction:
		return "files that moved up a level without being rewritten are not indexed"
	}
	return fmt.Sprintf("some files of level %d are in no index file yet", f.Level)
}
