#include "settings.hpp"

#include "duckdb/main/config.hpp"
#include "duckdb/main/settings.hpp"
#include "duckdb/parallel/task_scheduler.hpp"
#include "duckdb/storage/buffer_manager.hpp"

namespace duckdb::paimon {
namespace {

constexpr auto USE_INDEXES = "paimon_use_indexes";
constexpr auto APPROXIMATE_ORDER_BY = "paimon_approximate_order_by";
constexpr auto CACHE_SIZE = "paimon_cache_size";
constexpr auto EXTERNAL_PATHS = "paimon_external_paths";
constexpr auto INDEX_DIRECTORY = "paimon_index_directory";

Value Setting(ClientContext &context, const char *name) {
	Value value;
	context.TryGetCurrentSetting(name, value);
	return value;
}

idx_t CacheBytes(const Value &size) {
	auto text = size.ToString();
	if (StringUtil::CIEquals(text, "auto")) {
		return NumericLimits<idx_t>::Maximum();
	}
	return text == "0" ? 0 : DBConfig::ParseMemoryLimitOrMaximum(text);
}

void RejectNull(ClientContext &, SetScope, Value &value) {
	if (value.IsNull()) {
		throw InvalidInputException("A Paimon setting cannot be NULL. RESET restores its default.");
	}
}

void CheckCacheSize(ClientContext &context, SetScope scope, Value &value) {
	RejectNull(context, scope, value);
	CacheBytes(value);
}

void CheckExternalPaths(ClientContext &context, SetScope scope, Value &value) {
	RejectNull(context, scope, value);
	for (auto &prefix : ListValue::GetChildren(value)) {
		if (prefix.IsNull() || StringValue::Get(prefix).empty()) {
			throw InvalidInputException("%s takes directories and URLs, not NULL or ''", EXTERNAL_PATHS);
		}
	}
}

// Changes whenever a file may have become forbidden. The allowed paths are fixed once external access is off.
string AccessRules(ClientContext &context) {
	string rules = Settings::Get<EnableExternalAccessSetting>(context) ? "" : "confined";
	auto &file_system = FileSystem::GetFileSystem(context);
	auto names = file_system.ListSubSystems();
	names.emplace_back("LocalFileSystem");
	for (auto &name : names) {
		rules += file_system.SubSystemIsDisabled(name) ? " " + name : "";
	}
	return rules;
}

} // namespace

void RegisterSettings(DBConfig &config) {
	config.AddExtensionOption(USE_INDEXES, "Whether Paimon scans and searches use scalar indexes", LogicalType::BOOLEAN,
	                          Value::BOOLEAN(true), RejectNull);
	config.AddExtensionOption(APPROXIMATE_ORDER_BY,
	                          "Whether ORDER BY a vector distance with a LIMIT may use a Paimon vector index",
	                          LogicalType::BOOLEAN, Value::BOOLEAN(false), RejectNull);
	config.AddExtensionOption(
	    CACHE_SIZE, "The most memory that this database keeps of Paimon files; 'auto' is a quarter of memory_limit",
	    LogicalType::VARCHAR, Value("auto"), CheckCacheSize, SetScope::GLOBAL);
	config.AddExtensionOption(EXTERNAL_PATHS, "Prefixes outside its warehouse that a Paimon table may send readers to",
	                          LogicalType::LIST(LogicalType::VARCHAR), Value::LIST(LogicalType::VARCHAR, {}),
	                          CheckExternalPaths);
	config.AddExtensionOption(INDEX_DIRECTORY, "The local directory of private Paimon indexes, or '' for none",
	                          LogicalType::VARCHAR, Value("~/.duckdb/paimon_indexes"), RejectNull);
}

bool UsesIndexes(ClientContext &context) {
	return BooleanValue::Get(Setting(context, USE_INDEXES));
}

bool ApproximatesOrderBy(ClientContext &context) {
	return BooleanValue::Get(Setting(context, APPROXIMATE_ORDER_BY));
}

void AddSettings(ClientContext &context, Wire &request) {
	auto &buffers = BufferManager::GetBufferManager(context);
	auto share_of_limit = buffers.GetMaxMemory() / 4;
	request.Bool(UsesIndexes(context)).Bool(ApproximatesOrderBy(context));
	request.Count(MinValue(CacheBytes(Setting(context, CACHE_SIZE)), share_of_limit));
	request.Count(NumericCast<idx_t>(TaskScheduler::GetScheduler(context).NumberOfThreads()));
	request.Count(buffers.GetMaxMemory()).Text(buffers.GetTemporaryDirectory());
	request.Count(DBConfig::GetConfig(context).options.maximum_swap_space).Text(AccessRules(context)).Open();
	auto prefixes = Setting(context, EXTERNAL_PATHS);
	for (auto &prefix : ListValue::GetChildren(prefixes)) {
		request.Text(StringValue::Get(prefix));
	}
	auto zone = Setting(context, "TimeZone"); // which only the icu extension has
	request.Close().Text(zone.IsNull() ? "" : zone.ToString());
	request.Text(FileSystem::GetFileSystem(context).ExpandPath(Setting(context, INDEX_DIRECTORY).ToString()));
}

} // namespace duckdb::paimon
