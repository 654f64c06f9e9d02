#include "transaction.hpp"

#include "duckdb/catalog/catalog_entry.hpp"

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
	ErrorData CommitTransaction(ClientContext &, Transaction &transaction) override {
		RollbackTransaction(transaction);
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

unique_ptr<TransactionManager> MakeTransactionManager(AttachedDatabase &db) {
	return make_uniq<Manager>(db);
}

} // namespace duckdb::paimon
