package oracle;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.paimon.table.FileStoreTable;

/** The steps command: runs steps as they arrive, so that another program can work on the tables in between. */
final class StepsCommand {
    static void run() throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        try (Duck duck = new Duck()) {
            for (String line = input.readLine(); line != null; line = input.readLine()) {
                String answer;
                try {
                    answer = "ok " + answer(line, duck);
                } catch (Exception | LinkageError | AssertionError e) {
                    answer = "error";
                    for (Throwable cause = e; cause != null; cause = cause.getCause()) {
                        answer += " " + cause;
                    }
                }
                System.out.println(answer.replace('\n', ' '));
            }
        }
    }

    private static String answer(String line, Duck duck) throws Exception {
        var parts = Words.match("([^\t]+)\t(.+)", line, "DIRECTORY, a tab and a step");
        Path directory = Path.of(parts.group(1));
        String[] step = Words.firstAndRest(parts.group(2));
        if (step[0].equals("serve")) {
            return Service.serve(directory, Words.options(step[1]));
        }
        if (step[0].equals("service")) {
            String[] inner = Words.firstAndRest(step[1]);
            Service.of(directory.resolve("table")).step(directory.resolve("table"), inner[0], inner[1]);
            return "";
        }
        if (step[0].equals("nearest")) {
            return nearest(directory, Words.split(step[1]));
        }
        if (!step[0].equals("query") && !step[0].equals("scan")) {
            CaseMaker.step(new Recipe.Step(0, step[0], step[1]), directory, duck);
            return "";
        }
        FileStoreTable table = Tables.open(directory.resolve("table"), Map.of(
                "global-index.enabled", String.valueOf(step[0].equals("query"))));
        List<String> first = table.rowType().getFieldNames().subList(0, 1);
        Query.Result result = new Query(table, first, step[1], null).run(Integer.MAX_VALUE);
        return result.plannedRows() + " "
                + result.rows().stream().map(row -> String.valueOf(row.values().get(0))).sorted().collect(joining(","));
    }

    private static String nearest(Path directory, List<String> words) throws Exception {
        Map<String, String> options = Words.options(words.subList(3, words.size()));
        FileStoreTable table = Tables.open(directory.resolve("table"), options);
        int k = Integer.parseInt(words.get(1));
        Query.Search search = new Query.Search(words.get(0), Words.vector(words.get(2)), k, options);
        Query.Result result = new Query(table, table.rowType().getFieldNames().subList(0, 1), null, search).run(k);
        return result.rows().stream().map(row -> String.valueOf(row.values().get(0))).collect(joining(","));
    }
}
