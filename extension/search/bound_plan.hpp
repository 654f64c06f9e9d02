// Reads, copies and joins plans as the binder leaves them, before their subqueries are decorrelated.
#pragma once

#include "duckdb/planner/operator/logical_dependent_join.hpp"

namespace duckdb::paimon {

using Plan = unique_ptr<LogicalOperator>;
using Tables = unordered_set<TableIndex>;
// The tables that take the place of others, with the same columns.
using TableMap = unordered_map<TableIndex, TableIndex>;

// Visits a plan's operators, children first, and those of subqueries that are still inside expressions.
void VisitOperators(LogicalOperator &op, const std::function<void(LogicalOperator &)> &visit);
// Visits the plans of such subqueries in one operator.
void VisitSubqueries(LogicalOperator &op, const std::function<void(LogicalOperator &)> &visit);

// The tables whose columns an expression names.
Tables TablesIn(const Expression &expression);
// The tables that come into being within a plan.
Tables TablesOf(LogicalOperator &plan);
// The columns that a plan takes from outside.
CorrelatedColumns OuterColumns(LogicalOperator &plan);
// How often a plan names a column, in expressions and in lists of correlated columns.
idx_t CountMentions(LogicalOperator &plan, ColumnBinding binding);

// Whether a second evaluation may differ, or depends on a parameter that has no value yet.
bool MayVary(const Expression &expression);
bool MayVary(LogicalOperator &plan);

// These copy an operator without its children, or with them, and add the copy's tables to the map. The copy still
// refers to the old tables until it is rebound. They return null for what cannot run twice with the same result.
Plan CopyOperator(Binder &binder, Plan &op, TableMap &tables);
Plan CopyPlan(Binder &binder, Plan &plan, TableMap &tables);
void Rebind(LogicalOperator &plan, const TableMap &tables);

// Joins each row of left with what right gives for it, as SQL's subqueries do. Right may name any column around it.
unique_ptr<LogicalDependentJoin> Correlate(JoinType type, Plan left, Plan right);

} // namespace duckdb::paimon
