// Encodes values and expressions for the core. bridge/wire/wire.go has the layout.
#pragma once

#include "duckdb.hpp"

namespace duckdb::paimon {

class Wire {
public:
	Wire &Open();
	Wire &Close();
	Wire &Bool(bool value);
	Wire &Int(int64_t value);
	Wire &Count(idx_t value);
	Wire &Text(const string &value);
	Wire &Add(const Value &value);
	// Describes what the core might understand of an expression over a call's columns, which it refers to by position.
	Wire &Add(ClientContext &context, const Expression &expression);

	string bytes;

private:
	Wire &Tagged(char tag, int64_t number);
	Wire &Number(int64_t number);
	Wire &Decimal(hugeint_t unscaled, uint8_t scale);
	Wire &Items(const vector<Value> &items);
};

} // namespace duckdb::paimon
