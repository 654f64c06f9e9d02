#include "condition.hpp"

#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/planner/expression/bound_conjunction_expression.hpp"
#include "duckdb/planner/expression/bound_reference_expression.hpp"
#include "duckdb/planner/expression_iterator.hpp"

namespace duckdb::paimon {
namespace {

// Tests each entry once, and then looks the rows up.
idx_t SelectByEntries(ExpressionExecutor &executor, const BatchReader::Coded &column, idx_t count, int32_t *rows) {
	DataChunk chunk;
	chunk.InitializeEmpty({column.entries.GetType()});
	chunk.data[0].Reference(column.entries);
	chunk.SetCardinalityUnsafe(column.entries.size());
	SelectionVector selected(chunk.size());
	std::array<uint8_t, STANDARD_VECTOR_SIZE> passes{};
	auto passing = executor.SelectExpression(chunk, selected);
	for (idx_t i = 0; i < passing; i++) {
		passes[passing == chunk.size() ? i : selected.get_index(i)] = 1;
	}
	idx_t passed = 0;
	auto indices = column.indices;
	for (idx_t row = 0; passing > 0 && row < count; row++) {
		rows[passed] = static_cast<int32_t>(row);
		passed += passes[indices[row]];
	}
	return passed;
}

} // namespace

Condition::Condition(ClientContext &context, const vector<ResultColumn> &all_columns,
                     const vector<shared_ptr<Expression>> &conditions)
    : context(context) {
	vector<unique_ptr<Expression>> parts;
	for (auto &condition : conditions) {
		parts.push_back(condition->Copy());
	}
	expression = BoundConjunctionExpression::Create(ExpressionType::CONJUNCTION_AND, std::move(parts));
	ExpressionIterator::VisitExpressionMutable<BoundReferenceExpression>(expression, [&](auto &reference, auto &) {
		auto found =
		    NumericCast<idx_t>(std::find(positions.begin(), positions.end(), reference.Index()) - positions.begin());
		if (found == positions.size()) {
			positions.push_back(reference.Index());
			columns.push_back(all_columns[reference.Index()]);
		}
		reference.IndexMutable() = found;
	});
	is_harmless = !expression->IsVolatile() && !expression->CanThrow();
}

idx_t Condition::Select(ArrowArray &batch, int32_t *rows) {
	auto size = NumericCast<idx_t>(batch.length);
	BatchReader reader(context, columns);
	reader.Load(batch);
	try {
		ExpressionExecutor executor(context, *expression);
		if (auto coded = reader.AsDictionary();
		    coded && is_harmless && coded->entries.size() <= MinValue<idx_t>(size, STANDARD_VECTOR_SIZE)) {
			return SelectByEntries(executor, *coded, size, rows);
		}
		DataChunk chunk;
		chunk.Initialize(context, reader.Types());
		SelectionVector selected(STANDARD_VECTOR_SIZE);
		idx_t passed = 0;
		for (idx_t offset = 0; reader.HasRows(); offset += chunk.size()) {
			chunk.Reset();
			reader.Read(chunk);
			auto count = executor.SelectExpression(chunk, selected);
			for (idx_t i = 0; i < count; i++) {
				rows[passed++] = NumericCast<int32_t>(offset + (count == chunk.size() ? i : selected.get_index(i)));
			}
		}
		// OR gives the rows of each branch in turn.
		if (!std::is_sorted(rows, rows + passed)) {
			std::sort(rows, rows + passed);
		}
		return passed;
	} catch (const std::exception &exception) {
		lock_guard<mutex> guard(lock);
		failure = ErrorData(exception);
		throw;
	}
}

void Condition::ThrowIfFailed() {
	lock_guard<mutex> guard(lock);
	if (failure.HasError()) {
		failure.Throw();
	}
}

} // namespace duckdb::paimon
