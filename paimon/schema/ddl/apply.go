package ddl

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/types"
)

// Apply returns the schema that follows s. What is already wrong with s is no reason to refuse, so it can be put right.
func Apply(s *schema.Schema, hasSnapshot bool, changes ...Change) (*schema.Schema, error) {
	for _, f := range s.Fields {
		if t := f.Type.FindKind(types.Unknown); t != nil { // its rules are not known either
			return nil, refuseType(f.Name, t)
		}
	}
	d := &draft{
		Schema: new(*s), options: config.Options{},
		primaryKeys: schema.Names(s.PrimaryKeys), partitionKeys: schema.Names(s.PartitionKeys),
	}
	maps.Copy(d.options, s.Config.Options)
	d.ID, d.TimeMillis = s.ID+1, max(time.Now().UnixMilli(), s.TimeMillis)
	if !hasOneKeylessBucket(s) {
		d.Version = max(s.Version, schema.Version) // what the old version implied is among the options
	}
	for _, c := range changes {
		c, err := Resolve(d.Schema, c)
		if err == nil {
			err = d.apply(c, hasSnapshot)
		}
		if err != nil {
			return nil, err
		}
	}
	next, err := d.finish()
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(changes, func(c Change) bool { return c.Action == SetOption }) {
		err = firstNew(s, next, func(s *schema.Schema) []error { return append(writeRefusals(s), s.Config.CheckRead()) })
	}
	if err == nil && hasSnapshot {
		err = checkFilesKeepMeaning(s, next)
	}
	if err := cmp.Or(err, firstNew(s, next, violations)); err != nil {
		return nil, err
	}
	return next, nil
}

// firstNew returns a problem of next that old does not have.
func firstNew(old, next *schema.Schema, problems func(*schema.Schema) []error) error {
	had := problems(old)
	for _, err := range problems(next) {
		if err != nil && !slices.ContainsFunc(had, func(e error) bool { return e != nil && e.Error() == err.Error() }) {
			return err
		}
	}
	return nil
}

// apply makes a resolved change. As in Java, the options that permit it are those from before the statement: d.Config.
func (d *draft) apply(c Change, hasSnapshot bool) error {
	switch {
	case c.Action == SetOption:
		return d.setOption(c.Key, c.Text, hasSnapshot)
	case c.Action == RemoveOption:
		return d.removeOption(c.Key, hasSnapshot)
	case c.Action == SetComment:
		d.Comment = c.Text
		return nil
	case !c.hasPath():
		return c.unknown()
	}
	if err := d.checkRole(c); err != nil {
		return err
	}
	// Types are shared, so those on the way to the change are copied.
	root := &types.Type{Kind: types.Row, Fields: slices.Clone(d.Fields)}
	parent := root
	for _, name := range c.Path[:len(c.Path)-1] {
		part := partOf(parent, name)
		parent = new(**part)
		parent.Fields, *part = slices.Clone(parent.Fields), parent
	}
	err := d.changeWithin(parent, c)
	d.Fields = root.Fields
	return err
}

func partOf(t *types.Type, name string) **types.Type {
	if t.Kind == types.Row {
		return &t.Fields[types.IndexOfName(t.Fields, name)].Type
	}
	return &t.Elem
}

// checkRole refuses what cannot happen to a column that places rows or is indexed.
func (d *draft) checkRole(c Change) error {
	var role string
	name := c.Path[0]
	is := func(actions ...Action) bool { return len(c.Path) == 1 && slices.Contains(actions, c.Action) }
	switch {
	case is(DropColumn, RenameColumn, SetType) && slices.Contains(d.partitionKeys, name):
		role = "is a partition key"
	case is(DropColumn, SetType, SetNullable) && slices.Contains(d.primaryKeys, name):
		role = "is in the primary key"
	case is(DropColumn, SetType) && slices.Contains(d.options.List("bucket-key"), name):
		role = "is in the bucket key" // Java lets its type change, and then looks for old rows in the wrong bucket
	case is(DropColumn, RenameColumn, SetType) && keyIndexOn(d.Config, name) != "":
		role = "is indexed by option '" + keyIndexOn(d.Config, name) + "'"
	case is(RenameColumn, SetType) && d.Fields[types.IndexOfName(d.Fields, name)].Type.Find(isBlob) != nil:
		role = "holds BLOBs"
	default:
		return nil
	}
	verbs := map[Action]string{DropColumn: "be dropped", RenameColumn: "be renamed", SetType: "change its type", SetNullable: "take NULLs"}
	return fault.Invalid("column %q %s, so it cannot %s", name, role, verbs[c.Action])
}

func isBlob(t *types.Type) bool { return t.Kind == types.Blob }

// changeWithin changes the part of parent that the path ends with.
func (d *draft) changeWithin(parent *types.Type, c Change) error {
	name, isColumn := c.Path[len(c.Path)-1], len(c.Path) == 1
	at := types.IndexOfName(parent.Fields, name)
	switch c.Action {
	case AddColumn:
		return d.add(parent, c)
	case DropColumn:
		if len(parent.Fields) == 1 {
			return fault.Invalid("column %q cannot be dropped, since no other would be left", dotted(c.Path))
		}
		if isColumn {
			d.dropFromOptions(parent.Fields[at])
		}
		parent.Fields = slices.Delete(parent.Fields, at, at+1)
	case RenameColumn:
		others := slices.Delete(slices.Clone(parent.Fields), at, at+1)
		if err := cmp.Or(checkName(c.Name), checkUnused(others, c.Name)); err != nil {
			return err
		}
		if parent.Fields[at].Name = c.Name; isColumn {
			d.renameInOptions(name, c.Name)
		}
	case SetType:
		return d.retype(partOf(parent, name), c)
	case SetNullable, SetNotNull:
		const option = "alter-column-null-to-not-null.disabled"
		part := partOf(parent, name)
		if c.Action == SetNotNull && !(*part).NotNull && d.Config.Options.Word(option, "true") == "true" {
			return fault.Invalid("column %q cannot become NOT NULL, since Paimon does not check the stored rows; "+
				"if it has no NULLs, set option '%s' = 'false' first", dotted(c.Path), option)
		}
		*part = withNotNull(*part, c.Action == SetNotNull)
	case SetColumnComment:
		parent.Fields[at].Description = c.Text
		return checkComment(c.Text)
	case SetDefault:
		if !isColumn {
			return fault.Unsupported("a default value for %q is not supported: only whole columns have one", dotted(c.Path))
		}
		return d.setDefault(parent.Fields[at], c.Text)
	}
	return nil
}

func (d *draft) add(parent *types.Type, c Change) error {
	f := types.Field{Name: c.Path[len(c.Path)-1], Type: c.Type}
	if err := cmp.Or(checkNewColumns([]types.Field{f}), checkUnused(parent.Fields, f.Name)); err != nil {
		return err
	}
	if f.Type.NotNull {
		return fault.Invalid("the new column %q cannot be NOT NULL, since stored rows lack it", dotted(c.Path))
	}
	at := -1
	if len(c.Path) == 1 && d.Config.Options.Word("add-column-before-partition", "") == "true" {
		at = slices.IndexFunc(parent.Fields, func(f types.Field) bool { return slices.Contains(d.partitionKeys, f.Name) })
	}
	if at < 0 {
		at = len(parent.Fields)
	}
	parent.Fields = slices.Insert(parent.Fields, at, numbered(f, &d.HighestFieldID))
	return nil
}

func checkUnused(fields []types.Field, name string) error {
	if at := slices.IndexFunc(fields, func(f types.Field) bool { return strings.EqualFold(f.Name, name) }); at >= 0 {
		return fault.Invalid("column %q already exists", fields[at].Name)
	}
	return nil
}
