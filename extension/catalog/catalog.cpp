#include "catalog.hpp"

#include "database_entry.hpp"
#include "duckdb/common/enums/catalog_lookup_behavior.hpp"
#include "duckdb/parser/parsed_data/attach_info.hpp"
#include "duckdb/parser/parsed_data/create_schema_info.hpp"
#include "duckdb/storage/database_size.hpp"
#include "duckdb/storage/storage_extension.hpp"
#include "listing_policy.hpp"
#include "transaction.hpp"

namespace duckdb::paimon {
namespace {

// Paimon's catalogs have it even before it has a directory.
constexpr auto DEFAULT_DATABASE = "default";

class PaimonCatalog : public Catalog {
public:
	PaimonCatalog(AttachedDatabase &db, ClientContext &context, AttachInfo &info, AttachOptions &options)
	    : Catalog(db), attachment(context, info.path, options) {}

	using Catalog::Initialize;
	void Initialize(bool) override {}
	string GetCatalogType() override {
		return CATALOG_TYPE;
	}
	string GetDBPath() override {
		return attachment.path;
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
	// No database has any. But to a catalog that says so, DuckDB takes o.total.round() for an error.
	bool SupportsNestedSchemas() const override {
		return true;
	}
	bool CheckAmbiguousCatalogOrSchema(ClientContext &context, const Identifier &schema) override {
		auto known = attachment.Databases(context, false);
		return std::any_of(known.begin(), known.end(), [&](auto &database) { return schema == database; });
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
		for (auto &database : attachment.Databases(context, NeedsCompleteListings(context))) {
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

private:
	// Goes straight to the table, since finding its database first could take a listing.
	CatalogEntryLookup TryLookupEntryInternal(CatalogTransaction transaction, const EntryLookupInfo &lookup) override {
		auto &name = lookup.GetQualifiedName();
		if (lookup.GetCatalogType() != CatalogType::TABLE_ENTRY || name.Path().size() > 3 || name.Schema().empty()) {
			return {};
		}
		auto &context = transaction.GetContext();
		auto &database = name.Schema().GetIdentifierName();
		auto tables = attachment.FindTables(context, database, {lookup.GetEntryName()});
		if (tables.empty()) {
			return {FindDatabase(context, database), nullptr, {}};
		}
		auto &schema = EntryOf(tables[0].database);
		return {schema, schema.EntryOf(context, tables[0], lookup.GetAtClause()), {}};
	}

	SchemaCatalogEntry *FindDatabase(ClientContext &context, const string &name) {
		if (auto found = attachment.FindDatabase(context, name)) {
			return &EntryOf(*found);
		}
		return StringUtil::CIEquals(name, DEFAULT_DATABASE) ? &EntryOf(DEFAULT_DATABASE) : nullptr;
	}

	DatabaseEntry &EntryOf(const string &database) {
		lock_guard<mutex> guard(lock);
		auto &entry = databases[database];
		if (!entry) {
			CreateSchemaInfo info;
			info.SetQualifiedName(QualifiedName(GetName(), Identifier(database), Identifier()));
			entry = make_uniq<DatabaseEntry>(*this, info, attachment);
		}
		return *entry;
	}

	const Attachment attachment;
	mutex lock;
	unordered_map<string, unique_ptr<DatabaseEntry>> databases;
};

} // namespace

void RegisterCatalog(DBConfig &config) {
	auto extension = make_shared_ptr<StorageExtension>();
	extension->attach = [](optional_ptr<StorageExtensionInfo>, ClientContext &context, AttachedDatabase &db,
	                       const string &, AttachInfo &info, AttachOptions &options) -> unique_ptr<Catalog> {
		return make_uniq<PaimonCatalog>(db, context, info, options);
	};
	extension->create_transaction_manager = [](optional_ptr<StorageExtensionInfo>, AttachedDatabase &db,
	                                           Catalog &) -> unique_ptr<TransactionManager> {
		return MakeTransactionManager(db);
	};
	StorageExtension::Register(config, CATALOG_TYPE, std::move(extension));
	RegisterListingPolicy(config);
}

} // namespace duckdb::paimon
