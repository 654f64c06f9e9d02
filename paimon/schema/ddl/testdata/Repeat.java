import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.apache.paimon.catalog.CatalogUtils;
import org.apache.paimon.data.*;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.fs.Path;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.rest.RESTApi;
import org.apache.paimon.schema.*;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.table.sink.*;
import org.apache.paimon.types.DataType;
import org.apache.paimon.utils.DefaultValueUtils;

/** Repeats each step of java_test.go in Paimon, and prints a line: the new schema, or why it was refused. */
public class Repeat {
    static final LocalFileIO FILES = LocalFileIO.create();

    public static void main(String[] args) throws Exception {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        int n = 0;
        for (String line; (line = in.readLine()) != null; n++) {
            String answer;
            try {
                answer = repeat(new ObjectMapper().readTree(line), new Path(args[0], "d.db/t" + n), args[0]).toString();
            } catch (Exception e) {
                answer = "refused: " + e;
            }
            System.out.println(answer.replace('\n', ' '));
        }
    }

    static TableSchema repeat(JsonNode step, Path path, String scratch) throws Exception {
        if (step.has("definition")) {
            Schema schema = RESTApi.fromJson(step.get("definition").toString(), Schema.class);
            CatalogUtils.validateCreateTable(schema, false);
            Schema.Builder renumbered = Schema.newBuilder().options(schema.options());
            schema.fields().forEach(f -> renumbered.column(f.name(), f.type(), f.description(), f.defaultValue()));
            new FileSystemSchemaManager(FILES, path)
                    .createTable(renumbered.primaryKey(schema.primaryKeys()).partitionKeys(schema.partitionKeys()).build());
        } else {
            FILES.writeFile(new Path(path, "schema/schema-" + step.get("old").get("id")), step.get("old").toString(), false);
            if (step.get("hasSnapshot").asBoolean()) {
                writeRow(path, scratch);
            }
            new FileSystemSchemaManager(FILES, path).commitChanges(RESTApi.fromJson(step.get("change").toString(), SchemaChange.class));
        }
        writeRow(path, scratch);
        return new FileSystemSchemaManager(FILES, path).latest().get();
    }

    /** Many a schema passes validation and fails only here. */
    static void writeRow(Path path, String scratch) throws Exception {
        FileStoreTable table = FileStoreTableFactory.create(FILES, path);
        List<DataType> types = table.rowType().getFieldTypes();
        GenericRow row = GenericRow.of(types.stream().map(Repeat::sample).toArray());
        BatchWriteBuilder builder = table.newBatchWriteBuilder();
        try (IOManager io = IOManager.create(scratch);
                BatchTableWrite write = builder.newWrite();
                BatchTableCommit commit = builder.newCommit()) {
            write.withIOManager(io);
            if (table.schema().numBuckets() == -1 && !table.primaryKeys().isEmpty()) {
                write.write(row, 0);
            } else {
                write.write(row);
            }
            commit.commit(write.prepareCommit());
        }
    }

    static Object sample(DataType type) {
        switch (type.getTypeRoot()) {
            case CHAR: case VARCHAR:
                return BinaryString.fromString("+I");
            case DATE: case TIMESTAMP_WITHOUT_TIME_ZONE:
                return DefaultValueUtils.convertDefaultValue(type, "2024-01-01");
            case SMALLINT: case INTEGER: case BIGINT: case DOUBLE: case DECIMAL: case VARBINARY:
                return DefaultValueUtils.convertDefaultValue(type, "1");
            case VECTOR:
                return type.isNullable() ? null : BinaryVector.fromPrimitiveArray(new float[3]);
            default:
                return null;
        }
    }
}
