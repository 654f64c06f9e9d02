// A search's place among the tables and subqueries that the WHERE of its SELECT can name.
#pragma once

#include "bound_plan.hpp"
#include "duckdb/planner/operator/logical_get.hpp"

namespace duckdb::paimon {

// A table or a subquery, as one search sees it.
struct Source {
	enum class Role {
		SUBQUERY,     // of the WHERE
		OUTER,        // on the left of a lateral join, so the search runs for each of its rows
		COMMA,        // joined by nothing but the WHERE
		ON,           // joined after the search
		OTHER_SEARCH, // a COMMA with a search in it, whose rows depend on the WHERE too
		LATER_SEARCH, // a search for each row of this one
	};

	Role role;
	Plan &plan;
	// The operator that joins it. Null for a comma that is not lateral.
	Plan *join;
	Tables tables;
};

struct Search {
	LogicalGet &get;
	// From the search upwards, so that each can depend only on those before it.
	vector<Source> sources;
	// The window of WITH ORDINALITY, which a call that is not lateral has.
	optional_ptr<LogicalOperator> ordinality;
	// An outer join makes up a row of NULLs where the search has none.
	bool may_be_padded = false;
};

// Returns a search below a WHERE that has yet to see it. Select is the table index of the SELECT's projection, which is
// drawn after those of the FROM and before those of the WHERE. UPDATE and DELETE have none.
optional<Search> NextSearch(LogicalOperator &where, optional_idx select);

} // namespace duckdb::paimon
