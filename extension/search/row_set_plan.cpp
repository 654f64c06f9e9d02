#include "row_set_plan.hpp"

#include "call.hpp"
#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "duckdb/planner/expression/bound_constant_expression.hpp"
#include "duckdb/planner/expression/bound_window_expression.hpp"
#include "duckdb/planner/operator/logical_aggregate.hpp"
#include "duckdb/planner/operator/logical_cross_product.hpp"
#include "duckdb/planner/operator/logical_dummy_scan.hpp"
#include "duckdb/planner/operator/logical_filter.hpp"
#include "duckdb/planner/operator/logical_projection.hpp"
#include "row_set.hpp"

namespace duckdb::paimon {
namespace {

using Expressions = vector<unique_ptr<Expression>>;

Expressions ListOf(unique_ptr<Expression> expression) {
	Expressions list;
	list.push_back(std::move(expression));
	return list;
}

unique_ptr<Expression> Column(const LogicalType &type, TableIndex table, idx_t column = 0) {
	return make_uniq<BoundColumnRefExpression>(type, ColumnBinding(table, ProjectionIndex(column)));
}

Plan Over(Plan op, Plan child) {
	op->AddChild(std::move(child));
	return op;
}

Plan Filter(Expressions conditions, Plan child) {
	auto filter = make_uniq<LogicalFilter>();
	filter->expressions = std::move(conditions);
	return Over(std::move(filter), std::move(child));
}

// The scan has the table's columns where the search has them, and then the row number.
unique_ptr<LogicalGet> ScanEligibleRows(Binder &binder, LogicalGet &search) {
	auto &original = *CallData::Of(search);
	auto data = make_uniq<CallData>();
	data->call = original.call;
	data->exact = original.exact;
	data->lists_rows = data->where_was_seen = true;
	auto virtual_columns = data->VirtualColumns();
	auto scan = make_uniq<LogicalGet>(binder.GenerateTableIndex(), search.function, std::move(data),
	                                  search.returned_types, search.names, std::move(virtual_columns));
	for (auto &column : search.GetColumnIds()) {
		auto id = column.GetPrimaryIndex();
		scan->AddColumnId(original.call->IsPrefiltered(id) ? id : COLUMN_IDENTIFIER_EMPTY);
	}
	scan->AddColumnId(original.call->RowNumberId());
	return scan;
}

Plan Join(Binder &binder, Plan left, const NamedSource &named, TableMap &tables) {
	auto &source = named.source;
	if (named.take) {
		auto join = std::move(*source.join);
		*source.join = std::move(join->children[0]);
		join->children[0] = std::move(left);
		return join;
	}
	auto right = CopyPlan(binder, source.plan, tables);
	if (!right) {
		return nullptr;
	}
	if (!source.join || (*source.join)->type == LogicalOperatorType::LOGICAL_CROSS_PRODUCT) {
		return LogicalCrossProduct::Create(std::move(left), std::move(right));
	}
	auto join = CopyOperator(binder, *source.join, tables);
	return join ? Over(Over(std::move(join), std::move(left)), std::move(right)) : nullptr;
}

// Keeps the rows for which a subquery has any.
Plan WhereExists(Binder &binder, Plan rows, Plan subquery) {
	auto select = make_uniq<LogicalProjection>(binder.GenerateTableIndex(),
	                                           ListOf(make_uniq<BoundConstantExpression>(Value::BOOLEAN(true))));
	auto join = Correlate(JoinType::MARK, std::move(rows), Over(std::move(select), std::move(subquery)));
	join->any_join = true;
	join->mark_index = binder.GenerateTableIndex();
	auto exists = Column(LogicalType::BOOLEAN, join->mark_index);
	return Filter(ListOf(std::move(exists)), std::move(join));
}

// Returns a plan of one row and one column, or null.
Plan PlanRowSet(Binder &binder, LogicalGet &search, Expressions conditions, const vector<NamedSource> &sources) {
	auto scan = ScanEligibleRows(binder, search);
	auto number = Column(LogicalType::BIGINT, scan->table_index, scan->GetColumnIds().size() - 1);
	TableMap tables{{search.table_index, scan->table_index}};
	// A subquery has one result for each row, but a table may have many.
	auto has_table = std::any_of(sources.begin(), sources.end(),
	                             [](auto &named) { return named.source.role == Source::Role::COMMA; });
	Plan plan = has_table ? Plan(make_uniq<LogicalDummyScan>(binder.GenerateTableIndex())) : Plan(std::move(scan));
	for (auto &source : sources) {
		if (!(plan = Join(binder, std::move(plan), source, tables))) {
			return nullptr;
		}
	}
	plan = Filter(std::move(conditions), std::move(plan));
	Rebind(*plan, tables);
	if (has_table) {
		plan = WhereExists(binder, std::move(scan), std::move(plan));
	}
	auto groups = binder.GenerateTableIndex(), aggregates = binder.GenerateTableIndex();
	plan = Over(make_uniq<LogicalAggregate>(groups, aggregates, ListOf(BindRowSet(binder.context, std::move(number)))),
	            std::move(plan));
	return Over(
	    make_uniq<LogicalProjection>(binder.GenerateTableIndex(), ListOf(Column(LogicalType::BLOB, aggregates))),
	    std::move(plan));
}

// A window over several searches' rows is partitioned, and no longer numbers them as they come. The call itself does.
void OrderOrdinality(Search &search) {
	auto &get = search.get;
	auto &row_number = search.ordinality->expressions[0]->Cast<BoundWindowExpression>();
	get.ordinality_idx = get.returned_types.size();
	get.returned_types.push_back(LogicalType::BIGINT);
	get.names.emplace_back("ordinality");
	auto column = get.AddColumnId(get.ordinality_idx.GetIndex());
	row_number.OrderByMutable().emplace_back(OrderType::ASCENDING, OrderByNullType::NULLS_LAST,
	                                         Column(LogicalType::BIGINT, get.table_index, column));
}

vector<reference<LogicalDependentJoin>> LateralJoinsAround(const Search &search) {
	vector<reference<LogicalDependentJoin>> joins;
	for (auto &source : search.sources) {
		if (source.role == Source::Role::OUTER) {
			joins.push_back((*source.join)->Cast<LogicalDependentJoin>());
		}
	}
	return joins;
}

// Makes a lateral join pass on the columns that the search now takes from it.
void Widen(LogicalDependentJoin &join) {
	auto &known = join.correlated_columns;
	for (auto &column : OuterColumns(*join.children[1])) {
		if (std::find(known.begin(), known.end(), column) == known.end()) {
			known.AddColumnToBack(column);
		}
	}
}

} // namespace

optional_idx AddRowSet(Binder &binder, Search &search, Expressions conditions, const vector<NamedSource> &sources) {
	auto &get = search.get;
	auto lateral_joins = LateralJoinsAround(search); // first, since taking a source moves the joins below it
	auto set = PlanRowSet(binder, get, std::move(conditions), sources);
	if (!set) {
		return optional_idx();
	}
	if (get.children.empty()) {
		get.input_table_types.clear();
		get.input_table_names.clear();
		get.AddChild(Over(make_uniq<LogicalProjection>(binder.GenerateTableIndex(), Expressions()),
		                  make_uniq<LogicalDummyScan>(binder.GenerateTableIndex())));
	}
	auto &input = *get.children[0];
	auto &below = input.children[0];
	input.expressions.push_back(Column(LogicalType::BLOB, set->GetColumnBindings()[0].table_index));
	if (OuterColumns(*set).empty()) {
		below = LogicalCrossProduct::Create(std::move(below), std::move(set));
	} else {
		below = Correlate(JoinType::SINGLE, std::move(below), std::move(set));
		std::for_each(lateral_joins.begin(), lateral_joins.end(), Widen);
		if (search.ordinality && !get.ordinality_idx.IsValid()) {
			OrderOrdinality(search);
		}
	}
	return input.expressions.size() - 1;
}

} // namespace duckdb::paimon
