import java.util.List;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.unsafe.types.VariantVal;
import scala.jdk.javaapi.CollectionConverters;

/** One local Spark session on the warehouse that the argument names. */
public class SparkShell extends Shell {
    private final SparkSession spark;
    private StreamingQuery stream;

    public static void main(String[] args) throws Exception {
        var answers = takeOutput();
        new SparkShell(args[0]).serve(answers);
    }

    SparkShell(String warehouse) {
        spark = SparkSession.builder()
                .master("local[2]")
                .config("spark.ui.enabled", false)
                .config("spark.driver.host", "127.0.0.1")
                .config("spark.driver.bindAddress", "127.0.0.1")
                .config("spark.sql.extensions", "org.apache.paimon.spark.extensions.PaimonSparkSessionExtensions")
                .config("spark.sql.catalog.lake", "org.apache.paimon.spark.SparkCatalog")
                .config("spark.sql.catalog.lake.warehouse", warehouse)
                // Otherwise it would not see the schemas that DuckDB changes.
                .config("spark.sql.catalog.lake.cache-enabled", false)
                .config("spark.sql.defaultCatalog", "lake")
                .config("spark.sql.datetime.java8API.enabled", true)
                // The tables are tiny: compiling and scheduling would take most of the time.
                .config("spark.sql.shuffle.partitions", 2)
                .config("spark.sql.codegen.wholeStage", false)
                .config("spark.sql.artifact.isolation.enabled", false)
                .getOrCreate();
    }

    @Override
    List<?> run(String sql) {
        return spark.sql(sql).collectAsList();
    }

    @Override
    void start(String sql) {
        throw new UnsupportedOperationException("Spark has no streaming SQL");
    }

    @Override
    void follow(String table) throws Exception {
        VoidFunction2<Dataset<Row>, Long> keep = (batch, id) -> followed.addAll(batch.collectAsList());
        stream = spark.readStream().format("paimon").table("`" + table + "$audit_log`")
                .writeStream().foreachBatch(keep).start();
    }

    @Override
    void checkJobs() throws Exception {
        if (stream.exception().isDefined()) {
            throw stream.exception().get();
        }
    }

    @Override
    void stopJobs() throws Exception {
        if (stream != null) {
            stream.stop();
            stream = null;
        }
    }

    @Override
    Object unwrap(Object value) throws Exception {
        if (value instanceof Row row) return CollectionConverters.asJava(row.toSeq());
        if (value instanceof scala.collection.Seq<?> list) return CollectionConverters.asJava(list);
        if (value instanceof scala.collection.Map<?, ?> map) return CollectionConverters.asJava(map);
        if (value instanceof VariantVal variant) return JSON.readTree(variant.toString());
        return value;
    }
}
