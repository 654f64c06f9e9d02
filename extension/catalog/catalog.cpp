#include "catalog.hpp"

#include "database_entry.hpp"
#include "duckdb/common/enums/catalog_lookup_behavior.hpp"
#include "duckdb/parser/parsed_data/attach_info.hpp"
#include "duckdb/parser/parsed_data/create_schema_info.hpp"
#include "duckdb/parser/parsed_data/drop_info.hpp"
#include "duckdb/storage/database_size.hpp"
#include "duckdb/storage/storage_extension.hpp"
#include "listing_policy.hpp"
#include "transaction.hpp"
#include "write/plans.hpp"
#include "write_target.hpp"

namespace duckdb::paimon {
namespace {

// Paimon's catalogs have it even before it has a directory.
constexpr auto DEFAULT_DATABASE = "default";

// The last name but so many of a path that starts with the catalog's.
string DatabaseName(const QualifiedName &name, idx_t after) {
	auto &path = name.Path();
	if (path.size() > 2 + after) {
		throw NotImplementedException("Paimon's databases cannot be nested");
	}
	return path[path.size() - 1 - after].GetIdentifierName();
}

class PaimonCatalog : public Catalog {
public:
	PaimonCatalog(AttachedDatabase &db, ClientContext &context, AttachInfo &info, AttachOptions &options)
	    : Catalog(db), attachment(context, db, info.path, options) {}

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

	optional_ptr<CatalogEntry> CreateSchema(CatalogTransaction transaction, CreateSchemaInfo &info) override {
		auto &context = transaction.GetContext();
		auto name = DatabaseName(info.GetQualifiedName(), 1);
		if (attachment.FindDatabase(context, name)) {
			if (info.on_conflict == OnCreateConflict::IGNORE_ON_CONFLICT) {
				return nullptr;
			}
			throw CatalogException::EntryAlreadyExists(CatalogType::SCHEMA_ENTRY, Identifier(name));
		}
		attachment.Define(context, "create schema", name);
		return &EntryOf(name);
	}
	void DropSchema(ClientContext &context, DropInfo &info) override {
		auto name = DatabaseName(info.GetQualifiedName(), 0);
		if (auto found = attachment.FindDatabase(context, name)) {
			attachment.Define(context, "drop schema", *found, "", "", info.cascade);
		} else if (info.if_not_found == OnEntryNotFound::THROW_EXCEPTION) {
			throw CatalogException("Schema with name %s does not exist!", Identifier(name));
		}
	}
	ErrorData SupportsCreateTable(BoundCreateTableInfo &) override {
		return {};
	}
	unique_ptr<LogicalOperator> BindCreateIndex(Binder &, CreateStatement &, TableCatalogEntry &,
	                                            unique_ptr<LogicalOperator>) override {
		RefuseIndex();
	}
	unique_ptr<LogicalOperator> BindAlterAddIndex(Binder &, TableCatalogEntry &, unique_ptr<LogicalOperator>,
	                                              unique_ptr<CreateIndexInfo>, unique_ptr<AlterTableInfo>) override {
		throw NotImplementedException("The keys of a Paimon table cannot be altered");
	}
	PhysicalOperator &PlanCreateTableAs(ClientContext &context, PhysicalPlanGenerator &planner, LogicalCreateTable &op,
	                                    PhysicalOperator &child) override {
		return paimon::PlanCreateTableAs(context, planner, op, child);
	}
	PhysicalOperator &PlanInsert(ClientContext &context, PhysicalPlanGenerator &planner, LogicalInsert &op,
	                             optional_ptr<PhysicalOperator> child) override {
		return paimon::PlanInsert(context, planner, op, *child);
	}
	PhysicalOperator &PlanDelete(ClientContext &context, PhysicalPlanGenerator &planner, LogicalDelete &op,
	                             PhysicalOperator &child) override {
		return paimon::PlanDelete(context, planner, op, child);
	}
	PhysicalOperator &PlanUpdate(ClientContext &context, PhysicalPlanGenerator &planner, LogicalUpdate &op,
	                             PhysicalOperator &child) override {
		return paimon::PlanUpdate(context, planner, op, child);
	}
	PhysicalOperator &PlanMergeInto(ClientContext &context, PhysicalPlanGenerator &planner, LogicalMergeInto &op,
	                                PhysicalOperator &child) override {
		Merging merging;
		return Catalog::PlanMergeInto(context, planner, op, child);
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
			auto schema = FindDatabase(context, database);
			if (schema) {
				schema->Cast<DatabaseEntry>().NoteMissing(context, lookup.GetEntryName());
			}
			return {schema, nullptr, {}};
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
	RegisterWriteTargetCheck(config);
}

} // namespace duckdb::paimon
