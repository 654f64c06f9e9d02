// The core's functions as SQL sees them. sql/functions/function.go explains the fields.
#pragma once

#include "duckdb.hpp"

namespace duckdb::paimon {

struct Parameter {
	string name, type;

	// What DuckDB's binder accepts for it.
	LogicalType Declared() const;
	// Gives an argument the type that the core expects.
	Value Convert(ClientContext &context, const Value &argument) const;
	// Whether the parameter takes a vector, and the given type is a list or an array of FLOAT or DOUBLE.
	bool IsVectorOfFloats(const LogicalType &given) const;
};
using Parameters = std::vector<Parameter>;

struct Signature {
	string name, description, example;
	std::vector<Parameters> forms;
	Parameters named;
	bool filters;
	std::vector<string> lateral;

	static const std::vector<Signature> &All();
	optional_ptr<const Parameter> FindNamed(const Identifier &parameter) const;
	// The form with so many parameters.
	const Parameters &Form(idx_t count) const;
};

} // namespace duckdb::paimon
