#include "row_set.hpp"

#include "duckdb/function/aggregate_function.hpp"
#include "duckdb/function/builtin_function_lookup.hpp"
#include "duckdb/function/function_binder.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/planner/expression/bound_aggregate_expression.hpp"

namespace duckdb::paimon {
namespace {

constexpr auto NAME = "__internal_paimon_row_set";
constexpr idx_t MAX_VARINT_SIZE = 10;

// All zeros are the empty set.
struct RowSet {
	void Add(ArenaAllocator &arena, uint64_t row) {
		if (row != end) {
			Flush(arena);
			start = row;
		}
		end = row + 1;
	}

	void Add(ArenaAllocator &arena, const RowSet &other) {
		Flush(arena);
		if (other.size > 0) {
			Write(arena, 0, 0); // the other's first gap is from 0
			Reserve(arena, other.size);
			memcpy(data + size, other.data, other.size);
			size += other.size;
			written_end = other.written_end;
		}
		start = other.start;
		end = other.end;
	}

	void Flush(ArenaAllocator &arena) {
		if (start != end) {
			Write(arena, start, end - start);
			start = end;
		}
	}

	void Write(ArenaAllocator &arena, uint64_t first, uint64_t length) {
		Reserve(arena, 2 * MAX_VARINT_SIZE);
		auto gap = first - written_end;
		for (auto number : {gap >> 63 ? ~(gap << 1) : gap << 1, length}) {
			for (; number >= 0x80; number >>= 7) {
				data[size++] = static_cast<data_t>(number | 0x80);
			}
			data[size++] = static_cast<data_t>(number);
		}
		written_end = first + length;
	}

	void Reserve(ArenaAllocator &arena, idx_t more) {
		if (size + more > capacity) {
			capacity = NextPowerOfTwo(size + more);
			auto grown = arena.Allocate(capacity);
			std::copy_n(data, size, grown);
			data = grown;
		}
	}

	data_ptr_t data;
	idx_t size, capacity;
	// Where the last range in data ends, and the range that is still growing.
	uint64_t written_end, start, end;
};

struct RowSetOperation {
	static bool IgnoreNull() {
		return true;
	}

	template <class INPUT, class STATE, class OP>
	static void Operation(STATE &set, const INPUT &row, AggregateUnaryInput &input) {
		set.Add(input.input.allocator, static_cast<uint64_t>(row));
	}

	template <class INPUT, class STATE, class OP>
	static void ConstantOperation(STATE &set, const INPUT &row, AggregateUnaryInput &input, idx_t) {
		Operation<INPUT, STATE, OP>(set, row, input);
	}

	template <class STATE, class OP>
	static void Combine(const STATE &source, STATE &target, AggregateInputData &input) {
		target.Add(input.allocator, source);
	}

	template <class RESULT, class STATE> static void Finalize(STATE &set, RESULT &result, AggregateFinalizeData &data) {
		set.Flush(data.input.allocator);
		if (set.size == 0) {
			data.ReturnNull();
		} else {
			result = StringVector::AddStringOrBlob(data.result, const_char_ptr_cast(set.data), set.size);
		}
	}
};

} // namespace

void RegisterRowSet(ExtensionLoader &loader) {
	AggregateFunctionSet overloads{Identifier(NAME)};
	overloads.AddFunction(AggregateFunction::UnaryAggregate<RowSet, int64_t, string_t, RowSetOperation>(
	    LogicalType::BIGINT, LogicalType::BLOB));
	loader.RegisterFunction(std::move(overloads));
}

unique_ptr<Expression> BindRowSet(ClientContext &context, unique_ptr<Expression> number) {
	vector<unique_ptr<Expression>> arguments;
	arguments.push_back(std::move(number));
	return FunctionBinder(context).BindAggregateFunction(
	    GetBuiltinAggregateFunction(context, NAME, {LogicalType::BIGINT}), std::move(arguments));
}

} // namespace duckdb::paimon
