package main

// #include <string.h>
// #include "glue.h"
import "C"

import (
	"strings"
	"unicode/utf8"
	"unsafe"

	"duckdb-paimon-go/bridge/wire"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/sql/session"
)

// statement is a paimon_statement in Go's terms, for the length of one call.
type statement struct {
	connection
	host     *host
	settings session.Statement
}

// serve runs work for a statement. function names the one that is bound, if any.
func serve(from *C.paimon_statement, function string, work func(statement) error) error {
	conn := value[connection](from.connection)
	settings, err := wire.Statement(borrow(from.settings))
	if err != nil {
		return err
	}
	conn.database.apply(settings)
	host := newHost(from.host, conn.database.ownerOf(function))
	defer host.close()
	return work(statement{conn, host, settings})
}

func splitNames(names C.paimon_names) []string {
	return strings.FieldsFunc(string(borrow(names)), func(r rune) bool { return r == 0 })
}

// exportNames leaves out those that DuckDB cannot hold.
func exportNames(names ...string) C.paimon_names {
	var joined []byte
	for _, name := range names {
		if isName(name) {
			joined = append(append(joined, name...), 0)
		}
	}
	return C.paimon_names{data: (*C.char)(C.CBytes(joined)), size: C.size_t(len(joined))}
}

func isName(name string) bool {
	return name != "" && utf8.ValidString(name) && !strings.ContainsRune(name, 0)
}

//export paimonAttach
func paimonAttach(from *C.paimon_statement, request C.paimon_bytes, failure *C.paimon_error) (attached C.paimon_handle) {
	guard(failure, func() error {
		parsed, err := wire.AttachRequest(borrow(request))
		if err != nil {
			return err
		}
		return serve(from, "", func(s statement) error {
			attachment, err := s.Attach(s.host.lent(), s.settings, parsed)
			if err == nil {
				attached = newHandle(attachment, &s.database.standing)
			}
			return err
		})
	})
	return attached
}

// askCatalog returns the names that a question to an attached catalog gives.
func askCatalog(from *C.paimon_statement, catalog C.paimon_handle, failure *C.paimon_error,
	ask func(statement, *session.Attachment) ([]string, error),
) (answer C.paimon_names) {
	guard(failure, func() error {
		return serve(from, "", func(s statement) error {
			names, err := ask(s, value[*session.Attachment](catalog))
			if err == nil {
				answer = exportNames(names...)
			}
			return err
		})
	})
	return answer
}

//export paimonList
func paimonList(from *C.paimon_statement, catalog C.paimon_handle, database C.paimon_bytes, complete, onlyViews C.bool,
	failure *C.paimon_error,
) C.paimon_names {
	return askCatalog(from, catalog, failure, func(s statement, a *session.Attachment) ([]string, error) {
		return s.List(s.host.lent(), s.settings, a, string(borrow(database)), bool(complete), bool(onlyViews))
	})
}

//export paimonFindDatabase
func paimonFindDatabase(from *C.paimon_statement, catalog C.paimon_handle, name C.paimon_bytes, failure *C.paimon_error) C.paimon_names {
	return askCatalog(from, catalog, failure, func(s statement, a *session.Attachment) ([]string, error) {
		found, err := s.FindDatabase(s.host.lent(), s.settings, a, string(borrow(name)))
		return []string{found}, err
	})
}

//export paimonFindTables
func paimonFindTables(from *C.paimon_statement, catalog C.paimon_handle, database C.paimon_bytes, names C.paimon_names, listed C.bool,
	failure *C.paimon_error,
) C.paimon_names {
	return askCatalog(from, catalog, failure, func(s statement, a *session.Attachment) (pairs []string, _ error) {
		found, err := s.FindTables(s.host.lent(), s.settings, a, string(borrow(database)), splitNames(names), bool(listed))
		for _, t := range found {
			if isName(t.Database) && isName(t.Name) {
				pairs = append(pairs, t.Database, t.Name)
			}
		}
		return pairs, err
	})
}

//export paimonBind
func paimonBind(from *C.paimon_statement, table *C.paimon_table, request C.paimon_bytes, out *C.paimon_binding, failure *C.paimon_error) {
	guard(failure, func() error {
		parsed, err := wire.BindRequest(borrow(request))
		if err != nil {
			return err
		}
		if table != nil {
			parsed.Attachment = value[*session.Attachment](table.catalog)
			parsed.Table = session.TableName{Database: string(borrow(table.database)), Name: string(borrow(table.name)), Listed: bool(table.listed)}
		}
		return serve(from, parsed.Function, func(s statement) error {
			parsed.Resources = s.database.resources
			bound, err := s.Bind(s.host.lent(), s.settings, parsed)
			if err != nil {
				return err
			}
			exportColumns(bound.Columns, &out.columns)
			out.estimated_rows = C.int64_t(bound.EstimatedRows)
			out.description = lines(bound.Facts)
			if bound.Definition != nil {
				exportDefinition(bound.Definition, out)
			}
			if bound.View != nil {
				out.view_query, out.view_is_duckdb = cString(bound.View.Query), C.bool(bound.View.IsDuckDB)
				out.view_is_own = C.bool(bound.View.IsOwn)
			}
			out.call = newHandle(call{bound, s.host.owner}, s.host.handles)
			return nil
		})
	})
}

func exportDefinition(s *schema.Schema, out *C.paimon_binding) {
	out.comment = cComment(s.Comment)
	out.declared = (*C.paimon_column)(C.malloc(C.sizeof_paimon_column * C.size_t(len(s.Fields))))
	declared := unsafe.Slice(out.declared, len(s.Fields))
	// Go's write barrier looks at the pointer that a store replaces.
	C.memset(unsafe.Pointer(out.declared), 0, C.sizeof_paimon_column*C.size_t(len(s.Fields)))
	for i, f := range s.Fields {
		declared[i].comment, declared[i].not_null = cComment(f.Description), C.bool(f.Type.NotNull)
		if text, ok := s.Default(f.ID); ok {
			if len(text) > 1 && text[0] == '\'' && strings.HasSuffix(text, "'") { // as Java reads it
				text = text[1 : len(text)-1]
			}
			declared[i].default_value = cString(text)
		}
		declared[i].key_position = C.int32_t(types.IndexOf(s.PrimaryKeys, f.ID))
	}
}

func cComment(text string) *C.char {
	if text == "" {
		return nil
	}
	return cString(text)
}
