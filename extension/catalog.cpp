#include "catalog.hpp"

#include "duckdb/catalog/catalog.hpp"
#include "duckdb/catalog/catalog_entry/schema_catalog_entry.hpp"
#include "duckdb/catalog/catalog_search_path.hpp"
#include "duckdb/catalog/entry_scan_filters.hpp"
#include "duckdb/catalog/schema_scan_filters.hpp"
#include "duckdb/common/enums/catalog_lookup_behavior.hpp"
#include "duckdb/main/attached_database.hpp"
#include "duckdb/main/client_data.hpp"
#include "duckdb/parser/parsed_data/attach_info.hpp"
#include "duckdb/parser/parsed_data/create_schema_info.hpp"
#include "duckdb/storage/database_size.hpp"
#include "duckdb/storage/storage_extension.hpp"
#include "duckdb/transaction/transaction.hpp"
#include "duckdb/transaction/transaction_manager.hpp"
#include "table_entry.hpp"

namespace duckdb::paimon {
namespace {

constexpr auto CATALOG_TYPE = "paimon";
// Paimon's catalogs have it even before it has a directory.
constexpr auto DEFAULT_DATABASE = "default";

// Owns the entries that a transaction has looked at. The core keeps their snapshots.
class ReadTransaction : public Transaction {
public:
	// The database, the name, and which view of the table it is.
	using Key = std::tuple<string, string, string>;
	using Transaction::Transaction;

	optional_ptr<TableEntry> Find(const Key &key) {
		lock_guard<mutex> guard(lock);
		auto found = entries.find(key);
		return found == entries.end() ? nullptr : found->second.get();
	}
	TableEntry &Keep(const Key &key, unique_ptr<TableEntry> entry) {
		lock_guard<mutex> guard(lock);
		return *entries.emplace(key, std::move(entry)).first->second;
	}

private:
	mutex lock;
	map<Key, unique_ptr<TableEntry>> entries;
};

class ReadTransactionManager : public TransactionManager {
public:
	using TransactionManager::TransactionManager;

	Transaction &StartTransaction(ClientContext &context) override {
		auto transaction = make_uniq<ReadTransaction>(*this, context);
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
	unordered_map<Transaction *, unique_ptr<ReadTransaction>> transactions;
};

class DatabaseEntry : public SchemaCatalogEntry {
public:
	using Callback = std::function<void(CatalogEntry &)>;

	DatabaseEntry(Catalog &catalog, CreateSchemaInfo &info, const Warehouse &warehouse)
	    : SchemaCatalogEntry(catalog, info), warehouse(warehouse), database(name.GetIdentifierName()) {}

	optional_ptr<CatalogEntry> LookupEntry(CatalogTransaction transaction, const EntryLookupInfo &lookup) override {
		if (lookup.GetCatalogType() != CatalogType::TABLE_ENTRY) {
			return nullptr;
		}
		auto &context = transaction.GetContext();
		auto at = lookup.GetAtClause();
		auto selector = at ? Selector(context, *at) : Arguments();
		ReadTransaction::Key key(database, lookup.GetEntryName(),
		                         at ? selector[0].first + selector[0].second.ToString() : "");
		if (auto entry = TransactionOf(context).Find(key)) {
			return entry.get();
		}
		auto tables = warehouse.Describe(context, database, {lookup.GetEntryName()}, selector);
		return tables.empty() ? nullptr : &Keep(context, key, TableEntry::Open(context, *this, warehouse, tables[0]));
	}

	// Every misspelt name in any catalog comes here, so it must open no table.
	SimilarCatalogEntry GetSimilarEntry(CatalogTransaction transaction, const EntryLookupInfo &lookup) override {
		SimilarCatalogEntry best;
		for (auto &table : Names(transaction.GetContext(), lookup.GetCatalogType())) {
			auto score = StringUtil::SimilarityRating(table, lookup.GetEntryName());
			if (score > best.score) {
				best.score = score;
				best.name = Identifier(table);
			}
		}
		return best;
	}

	using SchemaCatalogEntry::Scan;
	void Scan(ClientContext &context, SchemaScanInfo &info) override {
		auto filter = info.filter ? info.filter->GetName() : nullptr;
		vector<string> wanted;
		for (auto &table : Names(context, info.type)) {
			if (SchemaScanFilters::Satisfies(context, filter, Value(table))) {
				wanted.push_back(table);
			}
		}
		if (!wanted.empty()) {
			for (auto &table : warehouse.Describe(context, database, wanted)) {
				info.callback(Listed(context, table));
			}
		}
	}
	void Scan(ClientContext &context, CatalogType type, const Callback &callback) override {
		SchemaScanInfo info{type, callback, nullptr};
		Scan(context, info);
	}
	// Without a connection there is no file system.
	void Scan(CatalogType, const Callback &) override {}

	optional_ptr<CatalogEntry> CreateTable(CatalogTransaction, BoundCreateTableInfo &) override {
		RefuseChange(catalog);
	}
	optional_ptr<CatalogEntry> CreateIndex(CatalogTransaction, CreateIndexInfo &, TableCatalogEntry &) override {
		RefuseChange(catalog);
	}
	optional_ptr<CatalogEntry> CreateFunction(CatalogTransaction, CreateFunctionInfo &) override {
		RefuseChange(catalog);
	}
	optional_ptr<CatalogEntry> CreateView(CatalogTransaction, CreateViewInfo &) override {
		RefuseChange(catalog);
	}
	optional_ptr<CatalogEntry> CreateSequence(CatalogTransaction, CreateSequenceInfo &) override {
		RefuseChange(catalog);
	}
	optional_ptr<CatalogEntry> CreateType(CatalogTransaction, CreateTypeInfo &) override {
		RefuseChange(catalog);
	}
	void DropEntry(ClientContext &, DropInfo &) override {
		RefuseChange(catalog);
	}
	void Alter(CatalogTransaction, AlterInfo &) override {
		RefuseChange(catalog);
	}

private:
	ReadTransaction &TransactionOf(ClientContext &context) {
		return Transaction::Get(context, catalog).Cast<ReadTransaction>();
	}

	vector<string> Names(ClientContext &context, CatalogType type) {
		return type == CatalogType::TABLE_ENTRY ? warehouse.Names(context, database) : vector<string>();
	}

	// Tools join on a table's oid from one query to the next, so it outlives the entry.
	TableEntry &Keep(ClientContext &context, const ReadTransaction::Key &key, unique_ptr<TableEntry> entry) {
		auto &transaction = TransactionOf(context);
		lock_guard<mutex> guard(lock);
		entry->oid = oids.emplace(entry->name.GetIdentifierName(), entry->oid).first->second;
		return transaction.Keep(key, std::move(entry));
	}

	TableEntry &Listed(ClientContext &context, const TableDescription &table) {
		ReadTransaction::Key key(database, table.name, "listed");
		if (auto entry = TransactionOf(context).Find(key)) {
			return *entry;
		}
		try {
			return Keep(context, key, TableEntry::Open(context, *this, warehouse, table));
		} catch (const std::exception &exception) {
			ErrorData error(exception);
			if (error.Type() == ExceptionType::INTERRUPT || error.Type() == ExceptionType::OUT_OF_MEMORY) {
				throw;
			}
			return Keep(context, key, TableEntry::Unreadable(*this, warehouse, table, error.RawMessage()));
		}
	}

	const Warehouse &warehouse;
	const string database;
	mutex lock;
	unordered_map<string, idx_t> oids;
};

class WarehouseCatalog : public Catalog {
public:
	WarehouseCatalog(AttachedDatabase &db, ClientContext &context, AttachInfo &info, AttachOptions &options)
	    : Catalog(db), warehouse(context, info.path, options.options) {}

	using Catalog::Initialize;
	void Initialize(bool) override {}
	string GetCatalogType() override {
		return CATALOG_TYPE;
	}
	string GetDBPath() override {
		return warehouse.path;
	}
	bool InMemory() override {
		return false;
	}
	DatabaseSize GetDatabaseSize(ClientContext &) override {
		return {};
	}
	bool SupportsTimeTravel() const override {
		return true;
	}
	// ATTACH OR REPLACE costs little, and takes up other options.
	bool HasConflictingAttachOptions(const string &, const AttachOptions &) override {
		return true;
	}
	optional<Identifier> GetDefaultSchema() const override {
		return Identifier(DEFAULT_DATABASE);
	}
	// After USE, looking up a function or a type must cost no I/O.
	CatalogLookupBehavior CatalogTypeLookupRule(CatalogType type) const override {
		auto is_relation = type == CatalogType::TABLE_ENTRY || type == CatalogType::SCHEMA_ENTRY;
		return is_relation ? CatalogLookupBehavior::STANDARD : CatalogLookupBehavior::NEVER_LOOKUP;
	}

	optional_ptr<SchemaCatalogEntry> LookupSchema(CatalogTransaction transaction, const EntryLookupInfo &lookup,
	                                              OnEntryNotFound if_not_found) override {
		return LookupSchemaPath(transaction, lookup, if_not_found, [&](const EntryLookupInfo &root) {
			return optional_ptr<CatalogEntry>(FindDatabase(transaction.GetContext(), root.GetEntryName()));
		});
	}
	void ScanSchemas(ClientContext &context, std::function<void(SchemaCatalogEntry &)> callback) override {
		for (auto &database : warehouse.Databases(context)) {
			callback(EntryOf(database));
		}
	}

	optional_ptr<CatalogEntry> CreateSchema(CatalogTransaction, CreateSchemaInfo &) override {
		RefuseChange(*this);
	}
	void DropSchema(ClientContext &, DropInfo &) override {
		RefuseChange(*this);
	}
	ErrorData SupportsCreateTable(BoundCreateTableInfo &) override {
		RefuseChange(*this);
	}
	unique_ptr<LogicalOperator> BindCreateIndex(Binder &, CreateStatement &, TableCatalogEntry &,
	                                            unique_ptr<LogicalOperator>) override {
		RefuseChange(*this);
	}
	unique_ptr<LogicalOperator> BindAlterAddIndex(Binder &, TableCatalogEntry &, unique_ptr<LogicalOperator>,
	                                              unique_ptr<CreateIndexInfo>, unique_ptr<AlterTableInfo>) override {
		RefuseChange(*this);
	}
	PhysicalOperator &PlanCreateTableAs(ClientContext &, PhysicalPlanGenerator &, LogicalCreateTable &,
	                                    PhysicalOperator &) override {
		RefuseChange(*this);
	}
	PhysicalOperator &PlanInsert(ClientContext &, PhysicalPlanGenerator &, LogicalInsert &,
	                             optional_ptr<PhysicalOperator>) override {
		RefuseChange(*this);
	}
	PhysicalOperator &PlanDelete(ClientContext &, PhysicalPlanGenerator &, LogicalDelete &,
	                             PhysicalOperator &) override {
		RefuseChange(*this);
	}
	PhysicalOperator &PlanUpdate(ClientContext &, PhysicalPlanGenerator &, LogicalUpdate &,
	                             PhysicalOperator &) override {
		RefuseChange(*this);
	}
	PhysicalOperator &PlanMergeInto(ClientContext &, PhysicalPlanGenerator &, LogicalMergeInto &,
	                                PhysicalOperator &) override {
		RefuseChange(*this);
	}

	// Prefers the exact spelling, since names may differ in case alone.
	SchemaCatalogEntry *FindDatabase(ClientContext &context, const string &name) {
		if (lock_guard<mutex> guard(lock); databases.count(name)) {
			return databases[name].get();
		}
		auto all = warehouse.Databases(context);
		auto found = std::find(all.begin(), all.end(), name);
		if (found == all.end()) {
			found =
			    std::find_if(all.begin(), all.end(), [&](auto &other) { return StringUtil::CIEquals(other, name); });
		}
		if (found != all.end()) {
			return &EntryOf(*found);
		}
		return StringUtil::CIEquals(name, DEFAULT_DATABASE) ? &EntryOf(DEFAULT_DATABASE) : nullptr;
	}

	const Warehouse warehouse;

private:
	// An entry holds no tables, so it may outlive its directory.
	SchemaCatalogEntry &EntryOf(const string &database) {
		lock_guard<mutex> guard(lock);
		auto &entry = databases[database];
		if (!entry) {
			CreateSchemaInfo info;
			info.SetQualifiedName(QualifiedName(GetName(), Identifier(database), Identifier()));
			entry = make_uniq<DatabaseEntry>(*this, info, warehouse);
		}
		return *entry;
	}

	mutex lock;
	unordered_map<string, unique_ptr<DatabaseEntry>> databases;
};

optional_ptr<WarehouseCatalog> FindWarehouse(ClientContext &context, const Identifier &name) {
	auto catalog = name.empty() ? nullptr : Catalog::GetCatalogEntry(context, name);
	return catalog && catalog->GetCatalogType() == CATALOG_TYPE ? &catalog->Cast<WarehouseCatalog>() : nullptr;
}

// Returns whether there is such a table. It need not be readable without the call's options.
bool TryTable(ClientContext &context, const QualifiedName &name, Arguments &arguments) {
	auto catalog = FindWarehouse(context, name.Catalog());
	auto database = catalog ? catalog->FindDatabase(context, name.Schema().GetIdentifierName()) : nullptr;
	if (!database) {
		return false;
	}
	auto &warehouse = catalog->warehouse;
	auto tables = warehouse.Describe(context, database->name.GetIdentifierName(), {name.Name().GetIdentifierName()});
	if (tables.empty()) {
		return false;
	}
	auto &target = tables[0].target;
	if (!FindArgument(target, "system_table")->IsNull()) {
		throw BinderException("%s is a system table, which is read with FROM alone", name.ToString());
	}
	*FindArgument(arguments, "table") = *FindArgument(target, "table");
	if (auto &branch = *FindArgument(target, "branch"); !branch.IsNull()) {
		if (auto given = FindArgument(arguments, "branch"); given && !given->IsNull() && *given != branch) {
			throw BinderException("%s and branch := %s contradict each other", name.ToString(), given->ToSQLString());
		}
		arguments.emplace_back("branch", branch);
	}
	arguments.emplace_back("read_only", Value::BOOLEAN(catalog->GetAttached().IsReadOnly()));
	arguments = warehouse.Complete(context, std::move(arguments));
	return true;
}

} // namespace

void RegisterCatalog(DBConfig &config) {
	auto extension = make_shared_ptr<StorageExtension>();
	extension->attach = [](optional_ptr<StorageExtensionInfo>, ClientContext &context, AttachedDatabase &db,
	                       const string &, AttachInfo &info, AttachOptions &options) -> unique_ptr<Catalog> {
		return make_uniq<WarehouseCatalog>(db, context, info, options);
	};
	extension->create_transaction_manager = [](optional_ptr<StorageExtensionInfo>, AttachedDatabase &db,
	                                           Catalog &) -> unique_ptr<TransactionManager> {
		return make_uniq<ReadTransactionManager>(db);
	};
	StorageExtension::Register(config, CATALOG_TYPE, std::move(extension));
}

void ResolveTableName(ClientContext &context, Arguments &arguments) {
	auto table = FindArgument(arguments, "table");
	QualifiedName name;
	string problem;
	if (!table || table->IsNull() || FindArgument(arguments, "warehouse") ||
	    StringUtil::Contains(table->ToString(), "/") || !QualifiedName::TryParse(table->ToString(), name, problem) ||
	    name.Path().empty() || name.Path().size() > 3) {
		return;
	}
	if (name.Catalog().empty()) {
		for (auto &entry : ClientData::Get(context).catalog_search_path->GetSetPaths()) {
			auto &database = name.Schema().empty() ? entry.GetSchema() : name.Schema();
			if (TryTable(context, QualifiedName(entry.GetCatalog(), database, name.Name()), arguments)) {
				return;
			}
		}
		name = QualifiedName(name.Schema(), DEFAULT_DATABASE, name.Name());
	}
	if (FindWarehouse(context, name.Catalog()) && !TryTable(context, name, arguments)) {
		// DuckDB's error suggests similar names.
		Catalog::GetEntry(context, CatalogType::TABLE_ENTRY, name);
	}
}

} // namespace duckdb::paimon
