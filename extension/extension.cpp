// The entry point. Loading registers everything and does not start the core.
#include "catalog/catalog.hpp"
#include "duckdb/main/config.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/parser/parsed_data/create_table_function_info.hpp"
#include "network.hpp"
#include "optimizer.hpp"
#include "search/prefilter.hpp"
#include "settings.hpp"
#include "table_function.hpp"
#include "write/copy.hpp"

namespace duckdb::paimon {
namespace {

void RegisterFunction(ExtensionLoader &loader, const Signature &signature) {
	TableFunctionSet overloads{Identifier(signature.name)};
	for (auto &form : signature.forms) {
		overloads.AddFunction(MakeTableFunction(signature, form));
		if (!signature.lateral.empty()) {
			break; // its first form accepts further arguments
		}
	}
	CreateTableFunctionInfo info(std::move(overloads));
	FunctionDescription description;
	description.description = signature.description;
	description.examples = {signature.example};
	info.descriptions.push_back(std::move(description));
	loader.RegisterFunction(std::move(info));
}

void Load(ExtensionLoader &loader) {
	loader.SetDescription("Reads and writes Apache Paimon tables, and searches them through their indexes");
	auto &config = DBConfig::GetConfig(loader.GetDatabaseInstance());
	RegisterSettings(config);
	RegisterCatalog(config);
	RegisterSecretType(loader);
	RegisterCopy(loader);
	RegisterPrefilter(loader);
	RegisterOptimizer(config);
	for (auto &signature : Signature::All()) {
		RegisterFunction(loader, signature);
	}
}

} // namespace
} // namespace duckdb::paimon

extern "C" DUCKDB_CPP_EXTENSION_ENTRY(paimon, loader) {
	duckdb::paimon::Load(loader);
}
