// Command signatures prints the SQL functions as C++ initialisers for extension/signature.cpp.
//
// With them compiled in, LOAD registers the functions without starting Go, which could not survive a later fork.
package main

import (
	"fmt"
	"strings"

	"duckdb-paimon-go/sql/functions"
)

func main() {
	for _, f := range functions.All() {
		forms := make([]string, len(f.Forms))
		for i, form := range f.Forms {
			forms[i] = "Parameters" + params(form)
		}
		lateral := make([]string, len(f.Lateral))
		for i, name := range f.Lateral {
			lateral[i] = fmt.Sprintf("string(%q)", name)
		}
		fmt.Printf("{%q, %q, %q, {%s}, %s, %t, {%s}},\n",
			f.Name, f.Description, f.Example, strings.Join(forms, ", "), params(f.Named), f.Filters, strings.Join(lateral, ", "))
	}
}

func params(list []functions.Param) string {
	items := make([]string, len(list))
	for i, p := range list {
		items[i] = fmt.Sprintf("Parameter{%q, %q}", p.Name, p.Type)
	}
	return "{" + strings.Join(items, ", ") + "}"
}
