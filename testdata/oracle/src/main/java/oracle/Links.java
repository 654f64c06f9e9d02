package oracle;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Matcher;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;

/** The link step: commits another table's data files under new names, which makes a large table in seconds. */
final class Links {
    static void link(FileStoreTable table, String text) throws Exception {
        Matcher m = Words.match(
                "(\\S+)(?:\\s+after\\s+(\\d+))?(?:\\s+into\\s+(\\d+))?", text, "link TABLE [after SNAPSHOT] [into PARTITION]");
        FileStoreTable source = Tables.open(Path.of(m.group(1)), Map.of());
        Set<String> earlier = new HashSet<>();
        if (m.group(2) != null) {
            source.store().newScan().withSnapshot(Long.parseLong(m.group(2))).plan().files()
                    .forEach(entry -> earlier.add(entry.fileName()));
        }
        List<CommitMessage> messages = new ArrayList<>();
        for (ManifestEntry entry : source.store().newScan().plan().files()) {
            if (earlier.contains(entry.fileName())) {
                continue;
            }
            BinaryRow partition = m.group(3) == null ? entry.partition() : BinaryRow.singleColumn(Integer.parseInt(m.group(3)));
            DataFileMeta file = renamed(entry.file(), m.group(3) == null ? null : source.rowType().getFieldNames());
            Path link = path(table, partition, entry.bucket(), file);
            Files.createDirectories(link.getParent());
            Files.createLink(link, path(source, entry.partition(), entry.bucket(), entry.file()));
            messages.add(new CommitMessageImpl(partition, entry.bucket(), entry.totalBuckets(),
                    new DataIncrement(List.of(file), List.of(), List.of()), CompactIncrement.emptyIncrement()));
        }
        Tables.commit(table, messages);
    }

    /** Leaves the row ids to the commit. The statistics name their columns where the table has more than the file. */
    private static DataFileMeta renamed(DataFileMeta file, List<String> columns) {
        return DataFileMeta.create("data-" + UUID.randomUUID() + "-0." + file.fileFormat(), file.fileSize(), file.rowCount(),
                file.minKey(), file.maxKey(), file.keyStats(), file.valueStats(), file.minSequenceNumber(),
                file.maxSequenceNumber(), file.schemaId(), file.level(), file.deleteRowCount().orElse(null),
                file.embeddedIndex(), file.fileSource().orElse(null),
                file.valueStatsCols() == null ? columns : file.valueStatsCols(), null, file.writeCols());
    }

    private static Path path(FileStoreTable table, BinaryRow partition, int bucket, DataFileMeta file) {
        return Path.of(table.store().pathFactory().createDataFilePathFactory(partition, bucket).toPath(file).toUri().getPath());
    }
}
