#include "transaction.hpp"

#include "duckdb/catalog/catalog_entry.hpp"
#include "statement.hpp"

namespace duckdb::paimon {
namespace {

class Manager : public TransactionManager {
public:
	using TransactionManager::TransactionManager;

	Transaction &StartTransaction(ClientContext &context) override {
		auto transaction = make_uniq<CatalogEntries>(*this, context);
		auto &started = *transaction;
		lock_guard<mutex> guard(lock);
		transactions[&started] = std::move(transaction);
		return started;
	}
	ErrorData CommitTransaction(ClientContext &context, Transaction &transaction) override {
		auto has_changed = transaction.Cast<CatalogEntries>().has_changed;
		RollbackTransaction(transaction);
		if (has_changed) {
			EndChanges(context, true);
		}
		return {};
	}
	void RollbackTransaction(Transaction &transaction) override {
		lock_guard<mutex> guard(lock);
		transactions.erase(&transaction);
	}
	void Checkpoint(ClientContext &, bool) override {}

private:
	mutex lock;
	unordered_map<Transaction *, unique_ptr<CatalogEntries>> transactions;
};

} // namespace

optional_ptr<CatalogEntry> CatalogEntries::Find(const Key &key) {
	lock_guard<mutex> guard(lock);
	auto found = by_key.find(key);
	return found == by_key.end() ? nullptr : &found->second.get();
}

CatalogEntry &CatalogEntries::Keep(const optional<Key> &key, unique_ptr<CatalogEntry> entry) {
	lock_guard<mutex> guard(lock);
	auto &kept = *entries.emplace_back(std::move(entry));
	return key ? by_key.emplace(*key, kept).first->second.get() : kept;
}

void CatalogEntries::Forget() {
	lock_guard<mutex> guard(lock);
	by_key.clear();
}

void NoteChange(ClientContext &context, const Attachment &attachment) {
	auto &entries = Transaction::Get(context, attachment.database).Cast<CatalogEntries>();
	entries.Forget();
	ConnectionState::Get(context)->has_changes = entries.has_changed = true;
}

void EndChanges(ClientContext &context, bool commit) {
	if (!ConnectionState::Get(context)->has_changes.exchange(false)) {
		return;
	}
	// File systems look their secrets up in a transaction, so this gets one of its own.
	context.transaction.BeginTransaction();
	Failure failure;
	try {
		Statement statement(context);
		Core().end_transaction(&statement, commit, &failure);
	} catch (...) {
		context.transaction.Rollback(nullptr);
		throw;
	}
	context.transaction.Commit();
	failure.ThrowIfSet();
}

unique_ptr<TransactionManager> MakeTransactionManager(AttachedDatabase &db) {
	return make_uniq<Manager>(db);
}

} // namespace duckdb::paimon
