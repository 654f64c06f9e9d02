package table

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/types"
)

// Chain is the two branches from which a chain table takes the partitions that it lacks itself.
type Chain struct {
	// Full is the snapshot branch, which holds some partitions whole. Its options say how partitions follow each other.
	Full *Table
	// Delta holds what has changed since the partition before. Its options say how versions merge, and it also reads the
	// files of Full: see FullSchemaID.
	Delta *Table
	// GroupKeys is how many partition keys, from the first, tell one chain from another. The rest order a chain.
	GroupKeys int
}

// FullSchemaID returns the id under which a chain's Delta knows a schema of its Full. Each branch numbers its own.
func FullSchemaID(id int64) int64 { return ^id }

// Branches returns all branches that have a part in a scan's rows, in the order in which they are asked for a partition.
func (t *Table) Branches() []*Table {
	if t.Chain != nil {
		return []*Table{t, t.Chain.Full, t.Chain.Delta}
	}
	return t.Sources()
}

// isChained reports whether a read of a branch goes on to the chain. The chain's own two are read as they are,
// if a read names them: one may be the main branch.
func isChained(c *config.Config, branch string) bool {
	names := []string{c.SnapshotBranch, c.DeltaBranch}
	isLink := slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, branch) })
	return c.Chain && !slices.Contains(names, "") && (!isLink || c.Branch == "")
}

func (r request) openChain(ctx context.Context, env *query.Env, t *Table) (err error) {
	c, chain := t.Schema.Config, &Chain{}
	if chain.Full, err = r.openLink(ctx, env, t, t, c.SnapshotBranch); err != nil {
		return fmt.Errorf("branch '%s', named by scan.fallback-snapshot-branch: %w", c.SnapshotBranch, err)
	}
	// Java carries a snapshot id to the snapshot branch, and from there to the delta branch.
	from := chain.Full
	if from.Snapshot == nil {
		from = t
	}
	if chain.Delta, err = r.openLink(ctx, env, t, from, c.DeltaBranch); err != nil {
		return fmt.Errorf("branch '%s', named by scan.fallback-delta-branch: %w", c.DeltaBranch, err)
	}
	if err := agreeOnColumns(t, chain.Full, chain.Delta); err != nil {
		return err
	}
	keys, ordering := t.Schema.PartitionKeys, chain.Full.Schema.Config.ChainKeys
	if ordering != nil {
		chain.GroupKeys = max(len(keys)-len(ordering), 0)
	}
	isNamed := func(f types.Field, name string) bool { return f.Name == name }
	switch {
	case !t.HasPrimaryKey() || len(keys) == 0:
		return fault.Invalid("%s: option 'chain-table.enabled' needs a primary key and partitions", t.Path)
	case ordering != nil && !slices.EqualFunc(chain.Full.Schema.PartitionKeys[chain.GroupKeys:], ordering, isNamed):
		return fault.Invalid("%s: option 'chain-table.chain-partition-keys' must name the last partition keys, not %s", t.Path, strings.Join(ordering, ", "))
	case cmp.Or(t.Snapshot, chain.Full.Snapshot, chain.Delta.Snapshot) == nil:
		// No branch has what was asked for, so let one say what there is.
		if _, err := chain.Delta.selectSnapshot(ctx, env, chain.Delta.Schema.Config); err != nil {
			return err
		}
	}
	t.Chain, chain.Delta.full = chain, chain.Full
	return nil
}

// openLink opens a branch of t's chain. A snapshot id counts as one of the branch from.
func (r request) openLink(ctx context.Context, env *query.Env, t, from *Table, branch string) (*Table, error) {
	r.branch, r.isLink = branch, true
	head, err := r.head(ctx, env)
	if err != nil {
		return nil, err
	}
	if r.options, err = r.optionsForOther(ctx, env, head, t, from.Snapshot); err != nil {
		return nil, err
	}
	link, err := r.open(ctx, env)
	if err != nil {
		return nil, err
	}
	if !slices.EqualFunc(t.Schema.SortKeys, link.Schema.SortKeys, func(a, b types.Field) bool { return a.ID == b.ID }) {
		return nil, fault.Unsupported("its primary key must be that of branch '%s'", t.Branch)
	}
	return link, checkScan(link.Schema.Config)
}

// agreeOnColumns gives all branches their latest columns if an ALTER TABLE lies between the commits that were chosen of them.
func agreeOnColumns(t *Table, links ...*Table) error {
	if slices.ContainsFunc(links, func(link *Table) bool { return checkSameColumns(t, link) != nil }) {
		for _, branch := range append(links, t) {
			latest := *branch.head.Schema
			latest.Config = branch.Schema.Config
			branch.Schema = &latest
		}
	}
	for _, link := range links {
		if err := checkSameColumns(t, link); err != nil {
			return fmt.Errorf("branch '%s' of the chain table %s: %w", link.Branch, t.Path, err)
		}
	}
	return nil
}

// wasEmpty reports whether the options choose a tag or a time of a branch that had no commit by then. Most chain tables never
// have one on their main branch.
func (t *Table) wasEmpty(ctx context.Context, env *query.Env, c *config.Config) (bool, error) {
	if hasHead := t.head.SnapshotErr == nil; !hasHead || len(c.Options.Selectors()) != 1 || c.SnapshotID.IsSet {
		return false, nil
	}
	if t.Snapshot == nil {
		return c.Version == "" || !isSnapshotID(c.Version), nil
	}
	millis, isTime, err := chosenTime(c, t.GivenZone)
	if !isTime || err != nil {
		return false, err
	}
	first, err := t.History(env).Earliest(ctx)
	return first != nil && first.ID == 1 && first.TimeMillis > millis, err
}
