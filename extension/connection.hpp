// What the extension keeps for each of DuckDB's connections.
#pragma once

#include "core.hpp"
#include "duckdb/main/client_context_state.hpp"

namespace duckdb::paimon {

// Work in the core that must end with its query.
class Stoppable {
public:
	virtual ~Stoppable() = default;
	virtual void Stop() = 0;
};

class ConnectionState : public ClientContextState {
public:
	explicit ConnectionState(ClientContext &context);

	// Starts the core if need be.
	static shared_ptr<ConnectionState> Get(ClientContext &context);
	// Whether the connection has ever bound one of our functions. If not, its plans are none of our business.
	static bool Exists(ClientContext &context);

	paimon_handle CoreConnection() const {
		return connection.Get();
	}
	// It differs from one statement to the next, and between a statement's preparation and its run.
	int64_t QueryNumber() const {
		return query;
	}
	// Has a run stopped when the query ends, since a plan may outlive its query and its connection.
	// Returns the query's number.
	int64_t Track(const shared_ptr<Stoppable> &run);

	// DuckDB copies a plan by serializing it, and a pinned snapshot lives in the core. So bind data is parked here, and
	// only a ticket is written.
	idx_t Park(unique_ptr<FunctionData> data);
	unique_ptr<FunctionData> CopyParked(idx_t ticket);

	// Keeps a value until the query ends.
	void Hold(shared_ptr<const void> value);
	// The encoding of paimon_statement's settings, which is made once for each statement.
	string EncodedSettings(ClientContext &context);

	// Lets this query's joins pass so many keys to scans, unless the user has chosen a number.
	void RaiseJoinKeyLimit(ClientContext &context, idx_t keys);

	void QueryBegin(ClientContext &context) override;
	void QueryEnd(ClientContext &context) override;
	// Unlike a catalog's transaction, it hears of the rollback of a connection that is being closed.
	void TransactionRollback(MetaTransaction &transaction, ClientContext &context) override;

	// Whether the core has changes to commit or roll back.
	std::atomic<bool> has_changes{false};

private:
	void RestoreJoinKeyLimit(ClientContext &context);

	Handle connection;
	mutex lock;
	std::atomic<int64_t> query{0};
	vector<weak_ptr<Stoppable>> runs;
	unordered_map<idx_t, unique_ptr<FunctionData>> parked;
	vector<shared_ptr<const void>> held;
	string settings;
	std::pair<int64_t, int64_t> settings_of{-1, -1}; // a transaction and a query
	bool raised_join_key_limit = false;
};

} // namespace duckdb::paimon
