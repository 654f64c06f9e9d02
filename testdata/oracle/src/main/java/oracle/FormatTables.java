package oracle;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import org.apache.paimon.TableType;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.options.Options;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FormatTable;
import org.apache.paimon.table.Table;

/** Tables of type=format-table. They need partitions, or Java would take their schema for a data file. */
final class FormatTables {
    /** Returns what a catalog makes of a table's schema. */
    static Table orSame(FileStoreTable table) {
        if (table.coreOptions().type() != TableType.FORMAT_TABLE) {
            return table;
        }
        return FormatTable.builder()
                .fileIO(table.fileIO())
                .identifier(org.apache.paimon.catalog.Identifier.create("default", "table"))
                .rowType(table.rowType())
                .partitionKeys(table.partitionKeys())
                .location(table.location().toString())
                .format(FormatTable.parseFormat(table.coreOptions().formatType()))
                .options(table.options())
                .catalogContext(CatalogContext.create(new Options()))
                .build();
    }

    /** The file step: adds a line to a file, as another writer would. */
    static void addLine(Path table, String text) throws Exception {
        Matcher m = Words.match("(\\S+) <(.*)>", text, "file PATH <LINE>");
        Path file = table.resolve(m.group(1));
        Files.createDirectories(file.getParent());
        Files.writeString(file, (Files.exists(file) ? Files.readString(file) : "") + m.group(2) + "\n");
    }
}
