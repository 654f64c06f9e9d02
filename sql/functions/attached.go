package functions

import (
	"cmp"
	"strings"
	"time"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/sql/formattable"
)

// Attached is what a name in an attached catalog stands for. It takes the place of a call's path.
type Attached struct {
	Table               catalog.Table
	Branch, SystemTable string // or empty
	// IsPending says that the transaction has changed the table.
	IsPending bool
	Defaults
}

// Defaults is what ATTACH says of every table of a catalog. A call's own arguments win.
type Defaults struct {
	Options  map[string]string
	Zone     *time.Location // or nil
	ReadOnly bool
	// Micros stands for nanoseconds := false.
	Micros bool
	// Exclusive vouches that nobody else is committing.
	Exclusive bool
}

// branchPrefix begins the part of a name that chooses a branch, as in orders$branch_dev$files.
const branchPrefix = "branch_"

// SplitName takes apart TABLE[$branch_BRANCH][$SYSTEM_TABLE].
func SplitName(name string) (base, branch, systemTable string) {
	base, systemTable, _ = strings.Cut(name, "$")
	if rest := systemTable; len(rest) > len(branchPrefix) && strings.EqualFold(rest[:len(branchPrefix)], branchPrefix) {
		branch, systemTable, _ = strings.Cut(rest[len(branchPrefix):], "$")
	}
	return base, branch, systemTable
}

// complete adds to a call's target what its attached name and ATTACH say.
func (a *Attached) complete(t *target) error {
	if a.SystemTable != "" {
		return fault.Invalid("$%s is a system table, which is read with FROM alone", a.SystemTable)
	}
	if given, ok := t.given["branch"]; ok && a.Branch != "" && given != a.Branch {
		return fault.Invalid("$%s%s and branch := '%s' contradict each other", branchPrefix, a.Branch, given)
	} else if a.Branch != "" {
		t.given["branch"] = a.Branch
	}
	t.live, t.defaults, t.zone = a.Table, a.Options, cmp.Or(t.zone, a.Zone)
	return nil
}

// BindOutline returns the columns of a view, or of a table as a listing has shown it. The call cannot be started.
func BindOutline(o catalog.Outline, defaults Defaults) (*Call, error) {
	switch {
	case o.Err != nil:
		return nil, o.Err
	case o.View != nil:
		definition := &schema.Schema{Fields: o.View.Fields, Comment: o.View.Comment}
		return &Call{Columns: visible(o.View.Fields...), EstimatedRows: unknownRows, Definition: definition, View: o.View}, nil
	}
	call := &Call{Columns: visible(o.Schema.Fields...), EstimatedRows: unknownRows, Definition: o.Schema}
	if o.Schema.Config.IsFormatTable() {
		return call, formattable.Check(o.Schema)
	}
	call.Columns = visible(Input{Attached: &Attached{Defaults: defaults}}.shown(o.Schema.Fields)...)
	return call, o.Schema.Config.CheckRead()
}
