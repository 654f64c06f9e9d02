package oracle;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.format.SimpleColStats;
import org.apache.paimon.format.SimpleStatsExtractor;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.migrate.FileMetaUtils;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.utils.FileIOUtils;
import org.apache.paimon.utils.Pair;

/** The adopt and clone steps: commit a file of other columns as Paimon's migration does. */
final class Adoptions {
    static void adopt(FileStoreTable table, Duck duck, String text, boolean clone) throws Exception {
        Matcher m = Words.match("(.+?)\\s+from\\s+(.+)", text, "adopt COLUMNS from QUERY");
        String format = table.coreOptions().fileFormatString();
        Path scratch = Files.createTempDirectory("adopt");
        try {
            Tables.create(scratch, Schemas.create(m.group(1) + " options file.format=" + format));
            FileStoreTable source = Tables.open(scratch, Map.of());
            Writes.write(source, duck, m.group(2), false);
            DataFileMeta written = source.store().newScan().plan().files().get(0).file();

            String name = (clone ? "data-" + UUID.randomUUID() + "-" : "part-") + table.snapshotManager().snapshotCount() + "." + format;
            org.apache.paimon.fs.Path path = new org.apache.paimon.fs.Path(table.location(), "bucket-0/" + name);
            Path target = Path.of(path.toUri().getPath());
            Files.createDirectories(target.getParent());
            Files.copy(scratch.resolve("bucket-0").resolve(written.fileName()), target);

            DataFileMeta file;
            try {
                SimpleStatsExtractor extractor = FileMetaUtils.createSimpleStatsExtractor(table, format);
                file = FileMetaUtils.constructFileMeta(name, written.fileSize(), path, extractor, table.fileIO(), table);
            } catch (RuntimeException e) {
                SimpleStatsExtractor none = new NoStatistics(table.rowType().getFieldCount(), written.rowCount());
                file = FileMetaUtils.constructFileMeta(name, written.fileSize(), path, none, table.fileIO(), table);
            }
            Tables.commit(table, List.of(FileMetaUtils.createCommitMessage(BinaryRow.EMPTY_ROW, -1, List.of(file))));
        } finally {
            FileIOUtils.deleteDirectory(scratch.toFile());
        }
    }

    /** Stands in where Java's extractor fails on a file that its reader can convert. */
    private record NoStatistics(int columns, long rows) implements SimpleStatsExtractor {
        @Override
        public SimpleColStats[] extract(FileIO io, org.apache.paimon.fs.Path path, long length) {
            SimpleColStats[] stats = new SimpleColStats[columns];
            Arrays.fill(stats, new SimpleColStats(null, null, null));
            return stats;
        }

        @Override
        public Pair<SimpleColStats[], FileInfo> extractWithFileInfo(FileIO io, org.apache.paimon.fs.Path path, long length) {
            return Pair.of(extract(io, path, length), new FileInfo(rows));
        }
    }
}
