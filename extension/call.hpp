// A call of one of the core's functions in a query plan.
#pragma once

#include "batch_reader.hpp"
#include "catalog/attachment.hpp"
#include "duckdb/planner/operator/logical_get.hpp"
#include "signature.hpp"

namespace duckdb::paimon {

class ConnectionState;

// Arguments by parameter name, of the types that the core expects.
using Arguments = vector<std::pair<string, Value>>;

// What binding gave. It never changes, and copies of a plan share it.
struct BoundCall {
	// An attached table takes the place of the argument that names it.
	BoundCall(ClientContext &context, const Signature &signature, const Arguments &arguments, bool lateral,
	          optional_ptr<const TableName> table);

	// Binds the same table, at the same snapshot, with further arguments that take the place of any of their names.
	shared_ptr<BoundCall> With(ClientContext &context, const Signature &signature, const Arguments &further,
	                           bool lateral) const;

	// What a table declares of a column.
	struct Declared {
		Value comment, default_value;
		bool not_null;
		optional_idx key_position;
	};

	const Signature &signature;
	const Arguments arguments;
	const bool lateral;
	const optional<TableName> table;
	weak_ptr<ConnectionState> connection;
	Handle handle;
	vector<ResultColumn> columns;
	idx_t visible_columns = 0;
	optional_idx estimated_rows;
	InsertionOrderPreservingMap<string> facts;
	// These two are set only where an attached table's own columns are read.
	Value comment;
	vector<Declared> declared;
	// Unless it is NULL, the call stands for a view and cannot be started.
	Value view_query;
	bool view_is_duckdb = false, view_is_own = false;

	// The position in columns of one of DuckDB's column ids. The placeholder that count(*) reads has none.
	optional_idx PositionOf(column_t id) const;
	virtual_column_map_t VirtualColumns() const;

	bool IsSearch() const {
		return !signature.lateral.empty();
	}
	// Whether the call's own WHERE comes before its top k: at all, or where it names this column.
	bool Prefilters() const;
	bool IsPrefiltered(column_t id) const;
	// A search's last column numbers the table's rows. Asking for it gives all that are eligible, so SQL cannot name
	// it.
	column_t RowNumberId() const {
		return VIRTUAL_COLUMN_START + columns.size() - 1;
	}
	// Stands for a TIMESTAMP_NS column as a TIMESTAMP. Only the optimizer names it.
	column_t MicrosId(idx_t position) const {
		return VIRTUAL_COLUMN_START + columns.size() + position;
	}
};

// The ORDER BY ... LIMIT above a call.
struct Top {
	shared_ptr<Expression> key;
	bool descending, nulls_first;
	idx_t limit;
	bool has_further_keys;
};

// The aggregates above a call, if they are only min, max and count(*), without groups.
struct Extremes {
	struct Key {
		shared_ptr<Expression> argument;
		bool is_max;
	};
	vector<Key> keys;
	bool counted = false;
};

// The call with what planning has learnt about it. Expressions here refer to the call's columns by position.
struct CallData : FunctionData {
	// The data of an operator that is one of our calls, or null.
	static optional_ptr<CallData> Of(LogicalOperator &op);

	// Rewrites an expression over the operator's output to refer to positions. Null if it uses anything else.
	unique_ptr<Expression> Localize(const LogicalGet &get, const Expression &expression) const;

	virtual_column_map_t VirtualColumns() const;
	// Whether the call answers once for each row of an input.
	bool HasInput() const {
		return !lateral_inputs.empty() || only_input.IsValid() || !except_inputs.empty();
	}

	unique_ptr<FunctionData> Copy() const override;
	bool Equals(const FunctionData &other) const override;
	// Each execution of a prepared statement must see the latest commit.
	bool SupportStatementCache() const override {
		return false;
	}

	shared_ptr<const BoundCall> call;
	// In a lateral call, the input columns that hold the varying arguments.
	vector<idx_t> lateral_inputs;
	// The one of them that is a BLOB for a vector. See search/packed_query.hpp.
	optional_idx packed_input;
	// The input columns with the rows that a search may return, and those that it may not. See search/row_set_plan.hpp.
	optional_idx only_input;
	vector<idx_t> except_inputs;
	// The conditions that those stand for, for EXPLAIN.
	vector<string> planned;
	// Whether this is the scan of eligible rows that they are computed from.
	bool lists_rows = false;
	// Conditions that DuckDB applies to the call's rows.
	vector<shared_ptr<Expression>> hints;
	// Conditions that the core must apply before it keeps only the nearest or first rows.
	vector<shared_ptr<Expression>> exact;
	optional<Top> top;
	// EXPLAIN and EXECUTE bind around a finished plan, in which a filter may no longer be the call's own WHERE.
	bool where_was_seen = false;
	// See Host and InterruptPoller.
	bool is_whole_query = false, has_result_buffer = false;
	optional<Extremes> extremes;
	// By position. See columns/map_keys.hpp and columns/far_times.hpp.
	map<idx_t, set<string>> map_keys;
	set<idx_t> clamped;
};

// Tells DuckDB which signature a table function has, and that it is ours.
struct FunctionInfo : TableFunctionInfo {
	explicit FunctionInfo(const Signature &signature) : signature(signature) {}
	const Signature &signature;
};

unique_ptr<FunctionData> BindCall(ClientContext &context, TableFunctionBindInput &input, vector<LogicalType> &types,
                                  vector<Identifier> &names);

} // namespace duckdb::paimon
