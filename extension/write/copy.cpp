#include "copy.hpp"

#include "catalog/catalog.hpp"
#include "definition.hpp"
#include "duckdb/execution/physical_plan_generator.hpp"
#include "duckdb/function/copy_function.hpp"
#include "duckdb/parser/statement/copy_statement.hpp"
#include "duckdb/planner/binder.hpp"
#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "duckdb/planner/operator/logical_extension_operator.hpp"
#include "physical_write.hpp"
#include "signature.hpp"

namespace duckdb::paimon {
namespace {

struct LogicalCopy : LogicalExtensionOperator {
	PhysicalOperator &CreatePlan(ClientContext &context, PhysicalPlanGenerator &planner) override {
		return PlanWrite(context, planner, plan, {WritePlan::Verb::INSERT, {}}, planner.CreatePlan(*children[0]));
	}
	vector<ColumnBinding> GetColumnBindings() override {
		return {ColumnBinding(table_index, ProjectionIndex(0))};
	}
	void ResolveTypes() override {
		types = {LogicalType::BIGINT};
	}
	bool SupportSerialization() const override {
		return false;
	}
	string GetName() const override {
		return "PAIMON_COPY";
	}

	TableIndex table_index;
	shared_ptr<WritePlan> plan = make_shared_ptr<WritePlan>();
};

vector<string> ColumnNames(const vector<Value> &values, const vector<Identifier> &columns) {
	vector<string> names;
	for (auto &value : values) {
		auto is_list = value.type().id() == LogicalTypeId::LIST && !value.IsNull();
		for (auto &item : is_list ? ListValue::GetChildren(value) : vector<Value>{value}) {
			auto found = std::find(columns.begin(), columns.end(), Identifier(item.ToString()));
			names.push_back(found == columns.end() ? item.ToString() : found->GetIdentifierName());
		}
	}
	return names;
}

// DuckDB's own planning of a COPY would take OVERWRITE for leave to empty the directory.
BoundStatement Plan(Binder &binder, CopyStatement &statement) {
	auto &info = *statement.info;
	auto query = info.select_statement->Copy();
	auto rows = binder.Bind(*query);
	QueryResult::DeduplicateColumns(rows.names);
	Definition definition;
	for (idx_t i = 0; i < rows.names.size(); i++) {
		definition.AddColumn(rows.names[i].GetIdentifierName(), rows.types[i]);
	}
	map<string, bool> flags = {{"append", false}, {"overwrite", false}, {"assume_exclusive", false}};
	for (auto &[spelled, values] : info.options) {
		auto name = StringUtil::Lower(spelled.GetIdentifierName());
		if (flags.count(name) && values.size() < 2) {
			flags[name] = values.empty() || values[0].GetValue<bool>();
		} else if (name == "partition_by" || name == "primary_key") {
			(name == "primary_key" ? definition.primary_key : definition.partition_key) =
			    ColumnNames(values, rows.names);
		} else if (name == "options" && values.size() == 1 && !values[0].IsNull()) {
			auto options =
			    values[0].CastAs(binder.context, LogicalType::MAP(LogicalType::VARCHAR, LogicalType::VARCHAR));
			for (auto &entry : MapValue::GetChildren(options)) {
				auto &pair = StructValue::GetChildren(entry);
				definition.options.emplace_back(pair[0].ToString(), pair[1].ToString());
			}
		} else {
			throw BinderException("FORMAT paimon has no such option %s; it takes APPEND, OVERWRITE, PARTITION_BY, "
			                      "PRIMARY_KEY, OPTIONS and ASSUME_EXCLUSIVE",
			                      spelled);
		}
	}
	if (flags["append"] && flags["overwrite"]) {
		throw BinderException("Give APPEND or OVERWRITE, not both");
	}
	Wire request;
	request.Text(info.file_path).Bool(flags["append"]).Bool(flags["overwrite"]).Bool(flags["assume_exclusive"]);
	definition.Encode(request);

	auto copy = make_uniq<LogicalCopy>();
	copy->table_index = binder.GenerateTableIndex();
	copy->plan->copy_request = std::move(request.bytes);
	copy->plan->names = rows.names;
	// These keep the optimizer from dropping columns that nothing seems to use.
	auto bindings = rows.plan->GetColumnBindings();
	for (idx_t i = 0; i < rows.types.size(); i++) {
		copy->expressions.push_back(make_uniq<BoundColumnRefExpression>(rows.types[i], bindings[i]));
	}
	copy->children.push_back(std::move(rows.plan));
	binder.GetStatementProperties().return_type = StatementReturnType::CHANGED_ROWS;
	binder.SetAlwaysRequireRebind();
	BoundStatement result;
	result.names = {"Count"};
	result.types = {LogicalType::BIGINT};
	result.plan = std::move(copy);
	return result;
}

} // namespace

void RegisterCopy(ExtensionLoader &loader) {
	CopyFunction function(CATALOG_TYPE);
	function.plan = Plan;
	loader.RegisterFunction(function);
}

} // namespace duckdb::paimon
