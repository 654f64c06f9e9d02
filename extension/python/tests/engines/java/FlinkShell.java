import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.types.Row;
import org.apache.flink.types.variant.Variant;

/** Flink in this JVM, in batch and in streaming mode, on the warehouse that the argument names. */
public class FlinkShell extends Shell {
    private final TableEnvironment batch;
    private final TableEnvironment streaming;
    private final List<JobClient> jobs = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        var answers = takeOutput();
        new FlinkShell(args[0]).serve(answers);
    }

    FlinkShell(String warehouse) {
        batch = environment(warehouse, Map.of("execution.runtime-mode", "batch", "table.dml-sync", "true"));
        streaming = environment(warehouse, Map.of(
                "execution.checkpointing.interval", "300 ms", "table.exec.sink.upsert-materialize", "NONE"));
    }

    private static TableEnvironment environment(String warehouse, Map<String, String> mode) {
        Configuration settings = Configuration.fromMap(mode);
        for (String address : List.of("rest.address", "rest.bind-address", "jobmanager.rpc.address",
                "jobmanager.bind-host", "taskmanager.host", "taskmanager.bind-host")) {
            settings.setString(address, "127.0.0.1");
        }
        settings.setString("rest.bind-port", "0");
        settings.setString("restart-strategy.type", "none");
        settings.setString("parallelism.default", "1");
        settings.setString("taskmanager.numberOfTaskSlots", "4");
        // Each job starts a cluster, which zeroes this memory.
        settings.setString("taskmanager.memory.network.min", "48 mb");
        settings.setString("taskmanager.memory.network.max", "48 mb");
        settings.setString("taskmanager.memory.managed.size", "512 mb");
        TableEnvironment environment = TableEnvironment.create(settings);
        // With a cache it would not see the schemas that DuckDB changes.
        environment.executeSql(
                "CREATE CATALOG lake WITH ('type' = 'paimon', 'cache-enabled' = 'false', 'warehouse' = '" + warehouse + "')");
        environment.useCatalog("lake");
        return environment;
    }

    @Override
    List<?> run(String sql) throws Exception {
        List<Row> rows = new ArrayList<>();
        batch.executeSql(sql).collect().forEachRemaining(rows::add);
        return rows;
    }

    @Override
    void start(String sql) {
        submit(sql);
    }

    @Override
    void follow(String table) {
        var changes = submit("SELECT * FROM " + table + " /*+ OPTIONS('continuous.discovery-interval' = '100 ms') */").collect();
        new Thread(() -> changes.forEachRemaining(
                row -> followed.add(Row.join(Row.of(row.getKind().shortString()), row)))).start();
    }

    private TableResult submit(String sql) {
        streaming.useDatabase(batch.getCurrentDatabase());
        TableResult result = streaming.executeSql(sql);
        jobs.add(result.getJobClient().orElseThrow());
        return result;
    }

    @Override
    void checkJobs() throws Exception {
        for (JobClient job : jobs) {
            if (job.getJobExecutionResult().isDone()) {
                job.getJobExecutionResult().get();
            }
        }
    }

    @Override
    void stopJobs() throws Exception {
        for (JobClient job : jobs) {
            var ended = job.getJobExecutionResult().handle((result, cancellation) -> null);
            if (!ended.isDone()) {
                job.cancel();
            }
            ended.get();
        }
        jobs.clear();
    }

    @Override
    Object unwrap(Object value) throws Exception {
        if (value instanceof Row row) return IntStream.range(0, row.getArity()).mapToObj(row::getField).toList();
        if (value instanceof Variant variant) return JSON.readTree(variant.toJson());
        return value;
    }
}
