package oracle;

import java.lang.reflect.Field;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import okhttp3.mockwebserver.Dispatcher;
import okhttp3.mockwebserver.MockResponse;
import okhttp3.mockwebserver.MockWebServer;
import okhttp3.mockwebserver.RecordedRequest;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.options.Options;
import org.apache.paimon.predicate.ConcatTransform;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.rest.RESTCatalog;
import org.apache.paimon.rest.RESTCatalogServer;
import org.apache.paimon.rest.RESTToken;
import org.apache.paimon.rest.auth.AuthProvider;
import org.apache.paimon.rest.auth.BearTokenAuthProvider;
import org.apache.paimon.rest.auth.DLFDefaultSigner;
import org.apache.paimon.rest.auth.DLFOpenApiSigner;
import org.apache.paimon.rest.auth.DLFRequestSigner;
import org.apache.paimon.rest.auth.DLFToken;
import org.apache.paimon.rest.responses.ConfigResponse;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.view.ViewImpl;

/** Paimon's own REST catalog on loopback, and Java's client of it. It owns the tables WAREHOUSE/DATABASE.db/table. */
record Service(RESTCatalogServer server, Catalog catalog) {
    private static final Map<Path, Service> BY_WAREHOUSE = new ConcurrentHashMap<>();
    private static final String TOKEN = "test-token";

    /** Returns the URI. The warehouse's name is "warehouse". */
    static String serve(Path warehouse, Map<String, String> overrides) throws Exception {
        Map<String, String> sent = new HashMap<>(overrides);
        String location = Optional.ofNullable(sent.remove("location")).orElse("file://" + warehouse);
        RESTCatalogServer server = new RESTCatalogServer(
                location, Service::expectedAuthorization, new ConfigResponse(Map.of("prefix", "paimon"), sent), "warehouse");
        takeTurns(server);
        server.start();
        Options options = Options.fromMap(
                Map.of("uri", server.getUrl(), "warehouse", "warehouse", "token.provider", "bear", "token", TOKEN));
        BY_WAREHOUSE.put(warehouse, new Service(server, new RESTCatalog(CatalogContext.create(options))));
        return server.getUrl();
    }

    /** The server keeps its state in plain maps, which two clients at once would spoil. */
    private static void takeTurns(RESTCatalogServer server) throws ReflectiveOperationException {
        Field field = RESTCatalogServer.class.getDeclaredField("server");
        field.setAccessible(true);
        MockWebServer web = (MockWebServer) field.get(server);
        Dispatcher inner = web.getDispatcher();
        web.setDispatcher(new Dispatcher() {
            @Override
            public synchronized MockResponse dispatch(RecordedRequest request) throws InterruptedException {
                return inner.dispatch(request);
            }
        });
    }

    /** Accepts the token, or test-key and test-secret in cn-hangzhou under either of Java's signers. */
    private static Map<String, String> expectedAuthorization(
            Map<String, String> received, org.apache.paimon.rest.auth.RESTAuthParameter request) {
        Map<String, String> headers = new HashMap<>(received);
        for (String name : List.of("Accept", "Content-MD5", "Content-Type", "Date")) {
            Optional.ofNullable(headers.remove(name.toLowerCase())).ifPresent(value -> headers.put(name, value));
        }
        DLFRequestSigner signer = headers.containsKey("x-dlf-date") ? new DLFDefaultSigner("cn-hangzhou")
                : headers.containsKey("x-acs-version") ? new DLFOpenApiSigner() : null;
        if (signer == null) {
            AuthProvider bearer = new BearTokenAuthProvider(TOKEN);
            return bearer.mergeAuthHeader(received, request);
        }
        try {
            return Map.of("Authorization", signer.authorization(request, new DLFToken("test-key", "test-secret", null, null), "", headers));
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    /** Returns the service that owns a table's directory, or null. */
    static Service of(Path table) {
        return BY_WAREHOUSE.get(table.toAbsolutePath().getParent().getParent());
    }

    static Identifier name(Path table, String branch) {
        return new Identifier(table.getParent().getFileName().toString().replaceFirst("\\.db$", ""), "table", branch);
    }

    void create(Path table, Schema schema) throws Exception {
        catalog.createDatabase(name(table, null).getDatabaseName(), true);
        catalog.createTable(name(table, null), schema, false);
    }

    /** Runs a step that only a service knows. */
    void step(Path table, String verb, String text) throws Exception {
        Identifier name = name(table, null);
        switch (verb) {
            case "database" -> catalog.createDatabase(name.getDatabaseName(), true);
            case "view" -> view(name.getDatabaseName(), text);
            case "filter" -> server.setRowFilterAuth(name, List.of(new PredicateBuilder(catalog.getTable(name).rowType()).isNotNull(0)));
            case "mask" -> server.setColumnMaskingAuth(name, Map.of(text, new ConcatTransform(List.of(BinaryString.fromString("*")))));
            case "forbid" -> server.addNoPermissionTable(name);
            case "vend" -> server.setDataToken(name, new RESTToken(Words.options(text), System.currentTimeMillis() + 7_200_000));
            case "lose-answer" -> RESTCatalogServer.commitSuccessThrowException = true;
            case "drop" -> catalog.dropTable(name, false);
            default -> throw new IllegalArgumentException("unknown verb: " + verb);
        }
    }

    private void view(String database, String text) throws Exception {
        var m = Words.match("(\\S+) (.+?) as (.+?)(?: duckdb (.+))?", text, "view NAME COLUMNS as QUERY [duckdb QUERY]");
        Identifier name = Identifier.create(database, m.group(1));
        Map<String, String> dialects = m.group(4) == null ? Map.of() : Map.of("duckdb", m.group(4));
        catalog.createView(name, new ViewImpl(name, Schemas.create(m.group(2)).fields(), m.group(3), dialects, null, Map.of()), false);
    }
}
