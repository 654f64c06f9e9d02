#include "on_clause.hpp"

#include "duckdb/function/scalar_macro_function.hpp"
#include "duckdb/function/table_macro_function.hpp"
#include "duckdb/main/relation/query_relation.hpp"
#include "duckdb/parser/expression/conjunction_expression.hpp"
#include "duckdb/parser/expression/constant_expression.hpp"
#include "duckdb/parser/expression/function_expression.hpp"
#include "duckdb/parser/expression/subquery_expression.hpp"
#include "duckdb/parser/parsed_data/create_macro_info.hpp"
#include "duckdb/parser/parsed_data/create_table_info.hpp"
#include "duckdb/parser/parsed_data/create_view_info.hpp"
#include "duckdb/parser/parsed_expression_iterator.hpp"
#include "duckdb/parser/query_node/delete_query_node.hpp"
#include "duckdb/parser/query_node/insert_query_node.hpp"
#include "duckdb/parser/query_node/merge_query_node.hpp"
#include "duckdb/parser/query_node/select_node.hpp"
#include "duckdb/parser/query_node/update_query_node.hpp"
#include "duckdb/parser/statement/list.hpp"
#include "duckdb/parser/tableref/joinref.hpp"
#include "duckdb/parser/tableref/table_function_ref.hpp"
#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/logical_operator.hpp"
#include "nearest_scan.hpp"
#include "signature.hpp"

namespace duckdb::paimon {
namespace {

constexpr auto MARK = "__paimon_on";

bool HasSearch(const TableRef &ref) {
	if (ref.type == TableReferenceType::JOIN) {
		return HasSearch(*ref.Cast<JoinRef>().right) || HasSearch(*ref.Cast<JoinRef>().left);
	}
	if (ref.type != TableReferenceType::TABLE_FUNCTION) {
		return false;
	}
	auto &call = *ref.Cast<TableFunctionRef>().function;
	auto &all = Signature::All();
	return call.GetExpressionClass() == ExpressionClass::FUNCTION &&
	       std::any_of(all.begin(), all.end(), [&](auto &signature) {
		       return !signature.lateral.empty() &&
			          call.Cast<FunctionExpression>().FunctionName() == Identifier(signature.name);
	       });
}

void MarkJoin(TableRef &ref) {
	if (ref.type != TableReferenceType::JOIN) {
		return;
	}
	auto &join = ref.Cast<JoinRef>();
	MarkApproximateJoin(join);
	if (join.type != JoinType::INNER || join.ref_type != JoinRefType::REGULAR || !join.condition || !HasSearch(join)) {
		return;
	}
	bool marked = false;
	ParsedExpressionIterator::VisitExpression<ConstantExpression>(
	    *join.condition, [&](auto &constant) { marked |= constant.GetAlias() == MARK; });
	if (!marked) {
		auto mark = ConstantExpression::Boolean(true);
		mark->SetAlias(MARK);
		join.condition = make_uniq<ConjunctionExpression>(ExpressionType::CONJUNCTION_AND, std::move(join.condition),
		                                                  std::move(mark));
	}
}

void Mark(QueryNode &node);

void MarkSubqueries(unique_ptr<ParsedExpression> &expression) {
	if (expression->GetExpressionClass() == ExpressionClass::SUBQUERY) {
		Mark(*expression->Cast<SubqueryExpression>().Subquery()->node);
	}
	ParsedExpressionIterator::EnumerateChildren(*expression, MarkSubqueries);
}

// An INSERT puts its own projection in the place of a plain SELECT's, whose index tells the WHERE's subqueries from the
// FROM's. OFFSET 0 keeps both.
void KeepProjection(InsertQueryNode &insert) {
	auto select = insert.select_statement ? insert.select_statement->node.get() : nullptr;
	if (select && select->type == QueryNodeType::SELECT_NODE && select->modifiers.empty() &&
	    select->Cast<SelectNode>().from_table && HasSearch(*select->Cast<SelectNode>().from_table)) {
		auto offset = make_uniq<LimitModifier>();
		offset->offset = ConstantExpression::Integer(0);
		select->modifiers.push_back(std::move(offset));
	}
}

void Mark(QueryNode &node) {
	if (node.type == QueryNodeType::INSERT_QUERY_NODE) {
		KeepProjection(node.Cast<InsertQueryNode>());
	}
	for (auto &entry : node.cte_map.map) {
		if (entry.second->query_node && entry.second->query_node->type == QueryNodeType::INSERT_QUERY_NODE) {
			KeepProjection(entry.second->query_node->Cast<InsertQueryNode>());
		}
	}
	ParsedExpressionIterator::EnumerateQueryNodeChildren(node, MarkSubqueries, MarkJoin);
}

void Mark(CreateInfo &info) {
	if (info.type == CatalogType::TABLE_ENTRY && info.Cast<CreateTableInfo>().query) {
		Mark(*info.Cast<CreateTableInfo>().query->node);
	} else if (info.type == CatalogType::VIEW_ENTRY && info.Cast<CreateViewInfo>().query) {
		Mark(*info.Cast<CreateViewInfo>().query->node);
	} else if (info.type == CatalogType::MACRO_ENTRY || info.type == CatalogType::TABLE_MACRO_ENTRY) {
		for (auto &macro : info.Cast<CreateMacroInfo>().macros) {
			if (macro->type == MacroType::TABLE_MACRO) {
				Mark(*macro->Cast<TableMacroFunction>().query_node);
			} else {
				MarkSubqueries(macro->Cast<ScalarMacroFunction>().expression);
			}
		}
	}
}

void Mark(SQLStatement &statement) {
	switch (statement.type) {
	case StatementType::SELECT_STATEMENT:
		return Mark(*statement.Cast<SelectStatement>().node);
	case StatementType::INSERT_STATEMENT:
		return Mark(*statement.Cast<InsertStatement>().node);
	case StatementType::UPDATE_STATEMENT:
		return Mark(*statement.Cast<UpdateStatement>().node);
	case StatementType::DELETE_STATEMENT:
		return Mark(*statement.Cast<DeleteStatement>().node);
	case StatementType::MERGE_INTO_STATEMENT:
		return Mark(*statement.Cast<MergeIntoStatement>().node);
	case StatementType::CREATE_STATEMENT:
		return Mark(*statement.Cast<CreateStatement>().info);
	case StatementType::EXPLAIN_STATEMENT:
		return Mark(*statement.Cast<ExplainStatement>().stmt);
	case StatementType::COPY_STATEMENT:
		if (auto &query = statement.Cast<CopyStatement>().info->select_statement) {
			Mark(*query);
		}
		return;
	case StatementType::SET_STATEMENT:
		if (statement.Cast<SetStatement>().set_type == SetType::SET) {
			MarkSubqueries(statement.Cast<SetVariableStatement>().value);
		}
		return;
	case StatementType::RELATION_STATEMENT:
		for (auto part = statement.Cast<RelationStatement>().relation.get(); part; part = part->ChildRelation()) {
			if (part->type == RelationType::QUERY_RELATION) {
				Mark(*part->Cast<QueryRelation>().select_stmt->node);
			}
		}
		return;
	default:
		return;
	}
}

// Text that is parsed during binding, as by query(), has no mark. But the subquery of an ON was planned as a part of
// the FROM. The planner's references to a subquery have no place in the text and no name of a column.
bool HasSubqueryOfFrom(LogicalOperator &filter, idx_t select) {
	auto left = filter.children[0]->children[0]->GetColumnBindings();
	bool found = false;
	for (auto &condition : filter.expressions) {
		ExpressionIterator::VisitExpression<BoundColumnRefExpression>(*condition, [&](auto &column) {
			auto table = column.Binding().table_index;
			auto &name = column.GetAlias().GetIdentifierName();
			found |= !column.HasQueryLocation() && (name.empty() || name == "SUBQUERY") && column.Depth() == 0 &&
			         table.index < select &&
			         std::none_of(left.begin(), left.end(), [&](auto &other) { return other.table_index == table; });
		});
	}
	return found;
}

} // namespace

void MarkOnClauses(SQLStatement &statement) {
	try {
		Mark(statement);
	} catch (const std::exception &exception) {
		// DuckDB cannot walk some trees that only its own code builds. Their statements must still run.
		if (ErrorData(exception).Type() != ExceptionType::NOT_IMPLEMENTED) {
			throw;
		}
	}
}

bool IsOn(LogicalOperator &filter, optional_idx select) {
	auto &conditions = filter.expressions;
	return std::any_of(conditions.begin(), conditions.end(), [](auto &part) { return part->GetAlias() == MARK; }) ||
	       (select.IsValid() && filter.children[0]->children.size() == 2 &&
	        HasSubqueryOfFrom(filter, select.GetIndex()));
}

} // namespace duckdb::paimon
