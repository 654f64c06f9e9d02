package merge_test

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/types"
)

// This file is the model: Java's merge functions, a row at a time, over INT values.

const (
	insert int8 = iota
	updateBefore
	updateAfter
	remove
)

type version struct {
	values []types.Value // by the schema's fields
	number int64
	kind   int8
	level  int
}

func (v version) retracts() bool { return v.kind == updateBefore || v.kind == remove }

var errRetraction = errors.New("a retraction is not accepted")

type model struct {
	*schema.Schema
	taken map[int]bool // by first_value and first_non_null_value
}

func (m *model) columns(names []string) []int {
	var positions []int
	for _, name := range names {
		positions = append(positions, types.IndexOfName(m.Fields, name))
	}
	return positions
}

func compareAt(a, b []types.Value, columns []int, descending bool) int {
	for _, c := range columns {
		order := types.CompareTotal(a[c], b[c])
		if descending && !a[c].IsNull() && !b[c].IsNull() {
			order = -order
		}
		if order != 0 {
			return order
		}
	}
	return 0
}

func (m *model) compareKeys(a, b version) int {
	return slices.CompareFunc(a.values[:len(m.SortKeys)], b.values[:len(m.SortKeys)], types.CompareTotal)
}

// merge returns each key's result, retractions included.
func (m *model) merge(all []version) ([]version, error) {
	all = slices.Clone(all)
	sequence, descending := m.columns(m.Config.Options.List("sequence.field")), m.Config.Options["sequence.field.sort-order"] == "descending"
	slices.SortFunc(all, func(a, b version) int {
		return cmp.Or(m.compareKeys(a, b), compareAt(a.values, b.values, sequence, descending), cmp.Compare(a.number, b.number))
	})
	var results []version
	for len(all) > 0 {
		n := 1
		for n < len(all) && m.compareKeys(all[0], all[n]) == 0 {
			n++
		}
		result, err := m.mergeKey(all[:n])
		if err != nil {
			return nil, err
		}
		if all = all[n:]; result.values != nil {
			results = append(results, result)
		}
	}
	return results, nil
}

func (m *model) mergeKey(versions []version) (result version, err error) {
	if len(versions) == 1 {
		return versions[0], nil
	}
	engine := m.Config.Options["merge-engine"]
	if m.isOn("force-lookup") && engine != "first-row" {
		lowest := 100
		for _, v := range versions {
			if v.level > 0 {
				lowest = min(lowest, v.level)
			}
		}
		versions = slices.DeleteFunc(slices.Clone(versions), func(v version) bool { return v.level > lowest })
	}
	m.taken = map[int]bool{}
	switch engine {
	case "aggregation":
		return m.aggregation(versions), nil
	case "partial-update":
		return m.partialUpdate(versions)
	}
	for _, v := range versions {
		switch {
		case v.retracts() && m.ignoresDeletes():
		case v.retracts() && engine == "first-row":
			return result, errRetraction
		case result.values == nil || engine == "deduplicate":
			result = v
		}
	}
	return result, nil
}

func (m *model) ignoresDeletes() bool {
	return m.isOn("ignore-delete") || m.isOn("first-row.ignore-delete")
}

func (m *model) function(c int) string {
	return m.Config.Options["fields."+m.Fields[c].Name+".aggregate-function"]
}

func (m *model) add(name string, c int, sum, v types.Value) types.Value {
	switch {
	case name == "last_value":
		return v
	case name == "first_value" || name == "first_non_null_value":
		if m.taken[c] || v.IsNull() && name != "first_value" {
			return sum
		}
		m.taken[c] = true
		return v
	case v.IsNull():
		return sum
	case sum.IsNull() || name == "last_non_null_value":
		return v
	case name == "sum":
		return types.IntValue(sum.Int() + v.Int())
	case name == "max":
		return types.IntValue(max(sum.Int(), v.Int()))
	}
	return types.IntValue(min(sum.Int(), v.Int()))
}

func (m *model) retract(name string, c int, sum, v types.Value) types.Value {
	switch {
	case m.isOn("fields." + m.Fields[c].Name + ".ignore-retract"), v.IsNull() && name != "last_value":
		return sum
	case name == "sum":
		return types.IntValue(sum.Int() - v.Int())
	}
	return types.Value{}
}

func (m *model) aggregation(versions []version) version {
	row := version{values: make([]types.Value, len(m.Fields))}
	for _, v := range versions {
		if v.kind == remove && m.isOn("aggregation.remove-record-on-delete") {
			row = version{values: slices.Clone(v.values), kind: remove}
			continue
		}
		row.kind = insert
		for c, value := range v.values {
			name := cmp.Or(m.function(c), "last_non_null_value")
			if slices.Contains(m.Config.Options.List("sequence.field"), m.Fields[c].Name) {
				name = "last_value"
			}
			switch {
			case c < len(m.SortKeys):
				row.values[c] = value
			case v.retracts():
				row.values[c] = m.retract(name, c, row.values[c], value)
			default:
				row.values[c] = m.add(name, c, row.values[c], value)
			}
		}
	}
	return row
}

// groups returns for each column of a sequence group the columns that order it.
func (m *model) groups() map[int][]int {
	groups := map[int][]int{}
	for key := range m.Config.Options {
		if names, ok := strings.CutSuffix(key, ".sequence-group"); ok {
			order := m.columns(strings.Split(strings.TrimPrefix(names, "fields."), ","))
			for _, c := range slices.Concat(order, m.columns(m.Config.Options.List(key))) {
				groups[c] = order
			}
		}
	}
	return groups
}

func (m *model) partialUpdate(versions []version) (version, error) {
	row, groups := make([]types.Value, len(m.Fields)), m.groups()
	added, deleted := false, false
	for i, v := range versions {
		if v.retracts() && i == 0 {
			copy(row, v.values)
		}
		decides := true // whether the row exists
		switch {
		case v.retracts() && m.ignoresDeletes():
			continue
		case !v.retracts() || len(groups) > 0:
			decides = m.updateColumns(row, v, groups) || len(groups) == 0
		case !m.isOn("partial-update.remove-record-on-delete"):
			return version{}, errRetraction
		}
		if added = added || !v.retracts(); decides && v.kind != updateBefore {
			if deleted = v.kind == remove; deleted {
				copy(row, v.values)
			}
		}
	}
	if deleted || !added {
		return version{values: row, kind: remove}, nil
	}
	return version{values: row}, nil
}

func (m *model) updateColumns(row []types.Value, v version, groups map[int][]int) (decides bool) {
	for c, value := range v.values {
		order, grouped := groups[c]
		if !grouped {
			if !v.retracts() && !value.IsNull() {
				row[c] = value
			}
			continue
		}
		if compareAt(v.values, make([]types.Value, len(row)), order, false) == 0 {
			continue
		}
		switch ahead, name := compareAt(v.values, row, order, false) >= 0, m.function(c); {
		case slices.Contains(order, c) && ahead:
			if m.Config.Options["partial-update.remove-record-on-sequence-group"] == m.Fields[c].Name {
				if decides = true; v.kind == remove {
					return true
				}
			}
			for _, o := range order {
				row[o] = v.values[o]
			}
		case slices.Contains(order, c), name == "" && !ahead:
		case name == "" && v.retracts():
			row[c] = types.Value{}
		case name == "":
			row[c] = value
		case v.retracts():
			row[c] = m.retract(name, c, row[c], value)
		case ahead:
			row[c] = m.add(name, c, row[c], value)
		default:
			row[c] = m.add(name, c, value, row[c])
		}
	}
	return decides
}

// diff compares two results of merge.
func (m *model) diff(before, after []version) []version {
	before = slices.DeleteFunc(slices.Clone(before), version.retracts)
	var changes []version
	for _, old := range before {
		if _, found := slices.BinarySearchFunc(after, old, m.compareKeys); !found {
			changes = append(changes, version{values: old.values, kind: remove})
		}
	}
	for _, v := range after {
		switch i, found := slices.BinarySearchFunc(before, v, m.compareKeys); {
		case found && v.retracts():
			changes = append(changes, version{values: v.values, kind: remove})
		case !v.retracts() && (!found || !slices.Equal(before[i].values, v.values)):
			changes = append(changes, v)
		}
	}
	slices.SortFunc(changes, m.compareKeys)
	return changes
}

func (m *model) isOn(option string) bool { return m.Config.Options[option] == "true" }
