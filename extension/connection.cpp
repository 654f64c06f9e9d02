#include "connection.hpp"

#include "catalog/transaction.hpp"
#include "duckdb/main/client_config.hpp"
#include "duckdb/main/settings.hpp"
#include "duckdb/storage/object_cache.hpp"
#include "duckdb/transaction/meta_transaction.hpp"
#include "settings.hpp"

namespace duckdb::paimon {
namespace {

constexpr auto STATE_KEY = "paimon";

using JoinKeyLimit = DynamicOrFilterThresholdSetting;

// The core's side of a database, which holds the cache. It lives as long as the database.
class DatabaseState : public ObjectCacheEntry {
public:
	static string ObjectType() {
		return "paimon_database";
	}
	string GetObjectType() override {
		return ObjectType();
	}
	optional_idx GetEstimatedCacheMemory() const override {
		return optional_idx(); // never evicted
	}

	Handle handle{Core().open_database()};
};

} // namespace

ConnectionState::ConnectionState(ClientContext &context) {
	auto database = ObjectCache::GetObjectCache(context).GetOrCreate<DatabaseState>(DatabaseState::ObjectType());
	connection = Handle(Core().connect(database->handle.Get()));
}

shared_ptr<ConnectionState> ConnectionState::Get(ClientContext &context) {
	return context.registered_state->GetOrCreate<ConnectionState>(STATE_KEY, context);
}

bool ConnectionState::Exists(ClientContext &context) {
	return context.registered_state->Get<ConnectionState>(STATE_KEY) != nullptr;
}

int64_t ConnectionState::Track(const shared_ptr<Stoppable> &run) {
	lock_guard<mutex> guard(lock);
	runs.push_back(run);
	return query;
}

idx_t ConnectionState::Park(unique_ptr<FunctionData> data) {
	static std::atomic<idx_t> last_ticket{0};
	auto ticket = ++last_ticket;
	lock_guard<mutex> guard(lock);
	parked[ticket] = std::move(data);
	return ticket;
}

unique_ptr<FunctionData> ConnectionState::CopyParked(idx_t ticket) {
	lock_guard<mutex> guard(lock);
	auto found = parked.find(ticket);
	if (found == parked.end()) {
		throw SerializationException("A plan that reads a Paimon table cannot outlive its query");
	}
	return found->second->Copy();
}

void ConnectionState::Hold(shared_ptr<const void> value) {
	lock_guard<mutex> guard(lock);
	held.push_back(std::move(value));
}

string ConnectionState::EncodedSettings(ClientContext &context) {
	std::pair<int64_t, int64_t> now{MetaTransaction::Get(context).global_transaction_id, query};
	lock_guard<mutex> guard(lock);
	if (settings_of != now) {
		Wire wire;
		AddSettings(context, wire.Open().Int(now.first).Int(now.second));
		settings = std::move(wire.Close().bytes);
		settings_of = now;
		Core().check_signals();
	}
	return settings;
}

void ConnectionState::RaiseJoinKeyLimit(ClientContext &context, idx_t keys) {
	auto &settings = ClientConfig::GetConfig(context).user_settings;
	auto current = Settings::Get<JoinKeyLimit>(context);
	auto untouched = !settings.IsSet(JoinKeyLimit::SettingIndex) && to_string(current) == JoinKeyLimit::DefaultValue;
	if (keys > current && (untouched || raised_join_key_limit)) {
		settings.SetUserSetting(JoinKeyLimit::SettingIndex, Value::UBIGINT(keys));
		raised_join_key_limit = true;
	}
}

void ConnectionState::RestoreJoinKeyLimit(ClientContext &context) {
	if (raised_join_key_limit) {
		ClientConfig::GetConfig(context).user_settings.ClearSetting(JoinKeyLimit::SettingIndex);
		raised_join_key_limit = false;
	}
}

void ConnectionState::QueryBegin(ClientContext &context) {
	// Preparing a statement optimizes it outside any query.
	RestoreJoinKeyLimit(context);
	query++;
}

void ConnectionState::TransactionRollback(MetaTransaction &, ClientContext &context) {
	if (CoreIsRunning()) {
		EndChanges(context, false);
	}
}

void ConnectionState::QueryEnd(ClientContext &context) {
	RestoreJoinKeyLimit(context);
	lock_guard<mutex> guard(lock);
	for (auto &tracked : runs) {
		if (auto run = tracked.lock()) {
			run->Stop();
		}
	}
	runs.clear();
	parked.clear();
	held.clear();
	query++;
}

} // namespace duckdb::paimon
