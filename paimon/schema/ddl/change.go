package ddl

import (
	"encoding/json"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/types"
)

// Action is a kind of change.
type Action uint8

// The actions, with the fields of Change that each takes. An empty Text removes a comment or a default value.
const (
	SetOption        Action = iota + 1 // Key, Text
	RemoveOption                       // Key
	SetComment                         // Text
	AddColumn                          // Path, Type
	DropColumn                         // Path
	RenameColumn                       // Path, Name
	SetType                            // Path, Type, whose nullability is ignored
	SetNullable                        // Path
	SetNotNull                         // Path
	SetColumnComment                   // Path, Text
	SetDefault                         // Path, Text
)

// Change is one step of ALTER TABLE.
type Change struct {
	Action Action
	// Path is a column, then members of ROWs. "element" steps into an ARRAY, and "value" into a MAP.
	Path      []string
	Name      string
	Type      *types.Type
	Key, Text string
}

// ChangesColumns reports whether rows have another shape afterwards: it is false for options, comments and defaults.
func (c Change) ChangesColumns() bool { return c.Action >= AddColumn && c.Action <= SetNotNull }

// MarshalJSON returns the change as a catalog service takes it. The service knows only the spelling that Resolve gives.
func (c Change) MarshalJSON() ([]byte, error) {
	var text any // null removes
	if c.Text != "" {
		text = c.Text
	}
	var object map[string]any
	var err error
	switch c.Action {
	case SetOption:
		object = map[string]any{"action": "setOption", "key": c.Key, "value": c.Text}
	case RemoveOption:
		object = map[string]any{"action": "removeOption", "key": c.Key}
	case SetComment:
		object = map[string]any{"action": "updateComment", "comment": text}
	case AddColumn:
		object = map[string]any{"action": "addColumn"}
		object["dataType"], err = types.EncodeType(numberedType(c.Type, new(-1))) // Java refuses repeated ids
	case DropColumn:
		object = map[string]any{"action": "dropColumn"}
	case RenameColumn:
		object = map[string]any{"action": "renameColumn", "newName": c.Name}
	case SetType:
		object = map[string]any{"action": "updateColumnType", "keepNullability": true}
		object["newDataType"], err = types.EncodeType(c.Type)
	case SetNullable, SetNotNull:
		object = map[string]any{"action": "updateColumnNullability", "newNullability": c.Action == SetNullable}
	case SetColumnComment:
		object = map[string]any{"action": "updateColumnComment", "newComment": text}
	case SetDefault:
		object = map[string]any{"action": "updateColumnDefaultValue", "newDefaultValue": text}
	default:
		err = c.unknown()
	}
	if err != nil {
		return nil, err
	}
	if c.hasPath() {
		object["fieldNames"] = c.Path
	}
	return json.Marshal(object)
}

func (c Change) hasPath() bool { return c.Action >= AddColumn && c.Action <= SetDefault }

func (c Change) unknown() error { return fault.Invalid("%d is not a kind of schema change", c.Action) }
