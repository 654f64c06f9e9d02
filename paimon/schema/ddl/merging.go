package ddl

import (
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/merge/aggregate"
	"duckdb-paimon-go/paimon/types"
)

// checkMerging looks at the options that say how the versions of a key merge.
func (v *validation) checkMerging() {
	c := v.Config
	for _, f := range v.listed("sequence.field") {
		v.need(c.Column(f.Name).AggregateFunction == nil, "column %q is in option 'sequence.field', so it cannot have an aggregate function", f.Name)
		v.need(c.MergeEngine != "first-row", "option 'sequence.field' cannot be used with the first-row merge engine")
	}
	v.need(c.MergeEngine != "first-row" || !c.DeletionVectors || c.ClusteringKeys, "the first-row merge engine takes no deletion vectors")
	if !v.hasKey() {
		return
	}
	v.checkAggregates()
	if c.MergeEngine == "partial-update" {
		v.checkSequenceGroups()
	}
}

// aggregateOf returns the function that the options give a column, or nothing.
func aggregateOf(c *config.Config, column string) string {
	if name := c.Column(column).AggregateFunction; name != nil {
		return *name
	}
	return c.DefaultAggregateFunction
}

// isAggregated is false for the columns that identify or order versions.
func (v *validation) isAggregated(f types.Field) bool {
	c := v.Config
	switch {
	case types.IndexOf(v.PrimaryKeys, f.ID) >= 0:
		return false
	case c.MergeEngine == "partial-update":
		return !slices.ContainsFunc(c.SequenceGroups(), func(g config.SequenceGroup) bool { return slices.Contains(g.Order, f.Name) })
	}
	return c.MergeEngine == "aggregation" && !slices.Contains(c.SequenceFields, f.Name)
}

// checkAggregates refuses now what Java would fail on at the first write.
func (v *validation) checkAggregates() {
	for _, f := range v.Fields {
		name := aggregateOf(v.Config, f.Name)
		if name == "" && v.Config.Column(f.Name).AggregateFunction == nil || !v.isAggregated(f) {
			continue
		}
		if _, err := aggregate.New(name, f, v.Config); err != nil {
			v.found = append(v.found, err)
		}
		switch name {
		case "listagg":
			v.need(f.Type.Same(types.Of(types.Varchar)), "aggregate function %q of column %q takes STRING", name, f.Name)
		case "rbm32", "rbm64", "hll_sketch", "theta_sketch":
			v.need(f.Type.Kind == types.Varbinary, "aggregate function %q of column %q takes BYTES", name, f.Name)
		}
	}
}

func (v *validation) checkSequenceGroups() {
	const onDelete, onGroup = "partial-update.remove-record-on-delete", "partial-update.remove-record-on-sequence-group"
	c := v.Config
	var ordering, ordered []types.Field
	for _, group := range c.SequenceGroups() {
		key := "fields." + strings.Join(group.Order, ",") + ".sequence-group"
		order, values := v.columns(key, group.Order), v.listedExactly(key)
		for _, f := range slices.Concat(order, values) {
			v.need(types.IndexOf(v.PrimaryKeys, f.ID) < 0, "option '%s' cannot name %q, which is in the primary key", key, f.Name)
		}
		for _, f := range values {
			v.need(types.IndexOf(ordered, f.ID) < 0 && types.IndexOf(ordering, f.ID) < 0, "column %q is in several sequence groups", f.Name)
		}
		ordering, ordered = append(ordering, order...), append(ordered, values...)
	}
	for _, f := range v.Fields {
		name := aggregateOf(c, f.Name)
		v.need(name == "" || name == aggregate.Default || !v.isAggregated(f) || types.IndexOf(ordered, f.ID) >= 0,
			"under partial-update, aggregate function %q needs column %q to be in a sequence group", name, f.Name)
	}
	v.need(!c.IgnoreDelete || !c.PartialUpdateRemoves, "option '%s' cannot be used with 'ignore-delete'", onDelete)
	v.need(!c.IgnoreDelete || !v.has(onGroup), "option '%s' cannot be used with 'ignore-delete'", onGroup)
	v.need(!c.PartialUpdateRemoves || len(ordering) == 0, "option '%s' cannot be used with sequence groups", onDelete)
	for _, f := range v.listedExactly(onGroup) {
		v.need(types.IndexOf(ordering, f.ID) >= 0, "option '%s' names %q, which orders no sequence group", onGroup, f.Name)
	}
}
