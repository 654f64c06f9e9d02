package oracle;

import java.util.Map;
import org.apache.paimon.stats.ColStats;
import org.apache.paimon.stats.Statistics;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.types.DataField;

/** Commits statistics, as Spark's ANALYZE TABLE does. */
final class Analyses {
    /** The numbers are made up. The first column must be an INT. */
    static void analyze(FileStoreTable table) throws Exception {
        DataField first = table.rowType().getFields().get(0);
        Map<String, ColStats<?>> columns = Map.of(first.name(), ColStats.newColStats(first.id(), 3L, 1, 9, 0L, 4L, 4L));
        try (BatchTableCommit commit = table.newBatchWriteBuilder().newCommit()) {
            commit.updateStatistics(new Statistics(table.latestSnapshot().orElseThrow().id(), table.schema().id(), 3L, 1000L, columns));
        }
    }
}
