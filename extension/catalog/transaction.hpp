// A transaction on an attached catalog owns the entries that it has looked at. The core keeps their snapshots.
#pragma once

#include "duckdb/transaction/transaction.hpp"
#include "duckdb/transaction/transaction_manager.hpp"

namespace duckdb::paimon {

class CatalogEntries : public Transaction {
public:
	// The database, the name, and which view of the table it is.
	using Key = std::tuple<string, string, string>;
	using Transaction::Transaction;

	optional_ptr<CatalogEntry> Find(const Key &key);
	// An entry without a key is not found again.
	CatalogEntry &Keep(const optional<Key> &key, unique_ptr<CatalogEntry> entry);

private:
	mutex lock;
	vector<unique_ptr<CatalogEntry>> entries;
	map<Key, reference<CatalogEntry>> by_key;
};

unique_ptr<TransactionManager> MakeTransactionManager(AttachedDatabase &db);

} // namespace duckdb::paimon
