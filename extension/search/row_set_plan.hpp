// Has DuckDB test a search's rows, where a condition needs more than the row: a subquery, or another table's columns.
//
// The search becomes a lateral call with one more argument, as if the query had said
//
//     search(..., (SELECT row_set(number) FROM eligible_rows WHERE conditions))
//
// DuckDB evaluates that once for each distinct value of the outer columns in it. sql/functions/prefilter.go has the
// other side.
#pragma once

#include "from_clause.hpp"

namespace duckdb::paimon {

// A source that conditions name. It is taken out of the query if nothing there needs it any more, and otherwise copied.
struct NamedSource {
	const Source &source;
	bool take;
};

// Adds the set of rows that pass the conditions to the search's input, and returns its column there. It is invalid if
// a source cannot be copied. The sources are in the search's order. Of a COMMA, any one row may make a row pass.
optional_idx AddRowSet(Binder &binder, Search &search, vector<unique_ptr<Expression>> conditions,
                       const vector<NamedSource> &sources);

} // namespace duckdb::paimon
