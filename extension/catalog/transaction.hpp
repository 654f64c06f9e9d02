// A transaction on an attached catalog owns the entries that it has looked at. The core keeps their snapshots, and
// the changes that are pending.
#pragma once

#include "attachment.hpp"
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
	// Has all entries be made anew. The old ones stay, since plans point to them.
	void Forget();

	bool has_changed = false;

private:
	mutex lock;
	vector<unique_ptr<CatalogEntry>> entries;
	map<Key, reference<CatalogEntry>> by_key;
};

// Must come before the core is asked to change anything in a catalog.
void NoteChange(ClientContext &context, const Attachment &attachment);
// Commits or rolls back those changes, if there are any, once DuckDB has ended the transaction.
void EndChanges(ClientContext &context, bool commit);

unique_ptr<TransactionManager> MakeTransactionManager(AttachedDatabase &db);

} // namespace duckdb::paimon
