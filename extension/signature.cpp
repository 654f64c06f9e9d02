#include "signature.hpp"

#include "text_query.hpp"

namespace duckdb::paimon {
namespace {

constexpr auto TEXT_QUERY = "TEXT QUERY";

LogicalType TypeNamed(const string &name) {
	if (name == "FLOAT[]") {
		return LogicalType::LIST(LogicalType::FLOAT);
	}
	if (name == "VARCHAR[]") {
		return LogicalType::LIST(LogicalType::VARCHAR);
	}
	if (name == "MAP(VARCHAR, VARCHAR)") {
		return LogicalType::MAP(LogicalType::VARCHAR, LogicalType::VARCHAR);
	}
	return name == "ANY" || name == TEXT_QUERY ? LogicalType::ANY : LogicalType(TransformStringToLogicalTypeId(name));
}

} // namespace

LogicalType Parameter::Declared() const {
	// The binder's implicit casts would turn down DOUBLE[] for FLOAT[], and put a time into the session's zone.
	auto wanted = TypeNamed(type);
	return wanted.IsNested() || wanted.id() == LogicalTypeId::TIMESTAMP_TZ ? LogicalType::ANY : wanted;
}

bool Parameter::IsVectorOfFloats(const LogicalType &given) const {
	auto element = given.id() == LogicalTypeId::LIST    ? ListType::GetChildType(given).id()
	               : given.id() == LogicalTypeId::ARRAY ? ArrayType::GetChildType(given).id()
	                                                    : LogicalTypeId::INVALID;
	return type == "FLOAT[]" && (element == LogicalTypeId::FLOAT || element == LogicalTypeId::DOUBLE);
}

Value Parameter::Convert(ClientContext &context, const Value &argument) const {
	auto wanted = TypeNamed(type);
	if (wanted.id() == LogicalTypeId::ANY) {
		return type == TEXT_QUERY ? ToTextQuery(name, argument) : argument;
	}
	if (IsVectorOfFloats(argument.type())) { // the core rounds them, in a tenth of the time of a cast
		return argument;
	}
	string problem;
	auto converted = wanted.id() == LogicalTypeId::TIMESTAMP_TZ ? argument.DefaultTryCastAs(wanted, &problem)
	                                                            : argument.TryCastAs(context, wanted, &problem);
	if (!converted || !problem.empty()) {
		throw InvalidInputException("%s must be a %s: %s", name, type, problem);
	}
	return *converted;
}

const std::vector<Signature> &Signature::All() {
	static const std::vector<Signature> all = {
#include "signatures.inc"
	};
	return all;
}

optional_ptr<const Parameter> Signature::FindNamed(const Identifier &parameter) const {
	for (auto &candidate : named) {
		if (parameter == candidate.name) {
			return candidate;
		}
	}
	return nullptr;
}

const Parameters &Signature::Form(idx_t count) const {
	for (auto &form : forms) {
		if (form.size() == count) {
			return form;
		}
	}
	throw BinderException("%s does not take %llu positional arguments. For example: %s", name, count, example);
}

} // namespace duckdb::paimon
