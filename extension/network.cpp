#include "network.hpp"

#include "catalog/catalog.hpp"
#include "duckdb/main/extension_helper.hpp"
#include "duckdb/main/secret/secret_manager.hpp"
#include "duckdb/main/settings.hpp"
#include "wire.hpp"

namespace duckdb::paimon {
namespace {

constexpr const char *SECRET_KEYS[] = {"token", "key_id", "secret", "session_token", "region", "token_path"};
constexpr auto UNNAMED_SECRET = "__default_paimon";

unique_ptr<BaseSecret> CreateSecret(ClientContext &, CreateSecretInput &input) {
	auto secret = make_uniq<KeyValueSecret>(input.scope, input.type, input.provider, input.name);
	secret->redact_keys = {"token", "secret", "session_token"};
	for (auto key : SECRET_KEYS) {
		secret->TrySetValue(key, input);
	}
	auto has = [&](const char *key) {
		auto value = secret->TryGetValue(key);
		return !value.IsNull() && !value.ToString().empty();
	};
	if (has("token") + has("key_id") + has("token_path") != 1 || has("key_id") != has("secret")) {
		throw InvalidInputException("A Paimon secret takes a TOKEN, or DLF's KEY_ID and SECRET, or DLF's TOKEN_PATH");
	}
	return std::move(secret);
}

// A secret that has a name but no scope was made for one catalog, and must not be sent to whichever is attached next.
unique_ptr<SecretEntry> FindSecret(ClientContext &context, const string &url, const string &name) {
	auto &manager = SecretManager::Get(context);
	auto transaction = CatalogTransaction::GetSystemCatalogTransaction(context);
	if (!name.empty()) {
		auto entry = manager.GetSecretByName(transaction, name);
		if (!entry || entry->secret->GetType() != CATALOG_TYPE) {
			// What was given for its name may be the key itself.
			throw InvalidInputException(
			    "The SECRET that %s was attached with does not exist, or is not of type paimon. "
			    "It takes the name from CREATE SECRET name (TYPE paimon, TOKEN '...')",
			    url);
		}
		return entry;
	}
	auto match = manager.LookupSecret(transaction, url + "/", CATALOG_TYPE);
	if (match.HasMatch() && !match.GetSecret().GetScope().empty()) {
		return std::move(match.secret_entry);
	}
	auto unnamed = manager.GetSecretByName(transaction, UNNAMED_SECRET);
	return unnamed && unnamed->secret->GetScope().empty() ? std::move(unnamed) : nullptr;
}

const KeyValueSecret *KeysOf(const unique_ptr<SecretEntry> &entry) {
	return entry ? dynamic_cast<const KeyValueSecret *>(entry->secret.get()) : nullptr;
}

bool HasSecretType(ClientContext &context, const string &name) {
	auto types = SecretManager::Get(context).AllSecretTypes();
	return std::any_of(types.begin(), types.end(), [&](auto &type) { return type.name == name; });
}

} // namespace

void RegisterSecretType(ExtensionLoader &loader) {
	loader.RegisterSecretType({CATALOG_TYPE, KeyValueSecret::Deserialize<KeyValueSecret>, "config", CATALOG_TYPE});
	CreateSecretFunction function{CATALOG_TYPE, "config", CreateSecret, {}};
	for (auto key : SECRET_KEYS) {
		function.named_parameters[key] = LogicalType::VARCHAR;
	}
	loader.RegisterFunction(std::move(function));
}

string AccessTo(ClientContext &context, const string &url, const string &secret_name) {
	if (!Settings::Get<EnableExternalAccessSetting>(context)) {
		throw PermissionException("The catalog %s cannot be asked, because enable_external_access is false", url);
	}
	// A secret of type http goes over the settings. The last two exist once httpfs is loaded.
	auto http = SecretManager::Get(context).LookupSecret(CatalogTransaction::GetSystemCatalogTransaction(context),
	                                                     url + "/", "http");
	auto setting = [&](const char *name) {
		Value value;
		if (auto keys = KeysOf(http.secret_entry); !keys || !keys->TryGetValue(name, value)) {
			context.TryGetCurrentSetting(name, value);
		}
		return value;
	};
	Wire wire;
	wire.Open();
	for (auto name : {"http_proxy", "http_proxy_username", "http_proxy_password", "ca_cert_file"}) {
		auto value = setting(name);
		wire.Text(value.IsNull() ? "" : value.ToString());
	}
	auto timeout = setting("http_timeout");
	wire.Count(timeout.IsNull() ? 0 : timeout.GetValue<idx_t>()).Open();
	auto entry = FindSecret(context, url, secret_name);
	if (auto secret = KeysOf(entry)) {
		for (auto key : SECRET_KEYS) {
			if (auto value = secret->TryGetValue(key); !value.IsNull()) {
				wire.Text(key).Text(value.ToString());
			}
		}
	}
	return std::move(wire.Close().Close().bytes);
}

bool GrantKeys(ClientContext &context, const string &scope, const vector<string> &names_and_values) {
	// A file system that is registered from Python has keys of its own, and DuckDB would load httpfs only without one.
	auto file_systems = FileSystem::GetFileSystem(context).ListSubSystems();
	if (std::count(file_systems.begin(), file_systems.end(), scope.substr(0, scope.find(':')))) {
		return false;
	}
	auto s3_scope = StringUtil::StartsWith(scope, "oss:") ? "s3" + scope.substr(3) : scope;
	if (!HasSecretType(context, "s3") &&
	    !(ExtensionHelper::TryAutoLoadExtension(context, "httpfs") && HasSecretType(context, "s3"))) {
		return false;
	}
	auto &manager = SecretManager::Get(context);
	auto transaction = CatalogTransaction::GetSystemCatalogTransaction(context);
	auto secret = make_uniq<KeyValueSecret>(vector<string>{s3_scope}, "s3", "config", Identifier("__paimon_" + scope));
	secret->redact_keys = {"secret", "session_token"};
	auto &map = secret->secret_map;
	for (idx_t i = 0; i + 1 < names_and_values.size(); i += 2) {
		auto &name = names_and_values[i];
		auto &value = names_and_values[i + 1];
		map[Identifier(name)] = name == "use_ssl" ? Value::BOOLEAN(value == "true") : Value(value);
	}
	// Unless the catalog says where the store is, the user's own secret does. One for another store must change
	// nothing.
	auto own = manager.LookupSecret(transaction, scope, "s3");
	if (auto keys = KeysOf(own.secret_entry)) {
		auto endpoint = secret->TryGetValue("endpoint");
		if (endpoint.IsNull() || endpoint.ToString() == keys->TryGetValue("endpoint").ToString()) {
			for (auto &[key, value] : keys->secret_map) {
				if (key == "use_ssl" || key == "url_style") {
					map[key] = value;
				} else if (key != "refresh" && key != "refresh_info") {
					map.emplace(key, value);
				}
			}
			secret->redact_keys.insert(keys->redact_keys.begin(), keys->redact_keys.end());
		}
	}
	if (s3_scope != scope && secret->TryGetValue("endpoint").IsNull()) { // the keys would go to Amazon
		throw InvalidInputException("The catalog names no endpoint for %s. Attach it with \"dlf.oss-endpoint\"", scope);
	}
	manager.RegisterSecret(transaction, std::move(secret), OnCreateConflict::REPLACE_ON_CONFLICT,
	                       SecretPersistType::TRANSACTION);
	return true;
}

} // namespace duckdb::paimon
