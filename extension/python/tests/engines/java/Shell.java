import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.ObjectMapper;

/**
 * Lets engine.py drive an engine. A request is a line of JSON, [verb, text], and so is its answer: {"rows": [...]} or
 * {"error": "..."}. The JVM ends with its input, so it cannot outlive the tests.
 */
abstract class Shell {
    static final ObjectMapper JSON = new ObjectMapper();
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("HH:mm:ss.SSSSSSSSS");

    /** What the stream of follow() has given so far, each row with its kind first. */
    final List<Object> followed = new CopyOnWriteArrayList<>();

    /** Runs a statement to its end. */
    abstract List<?> run(String sql) throws Exception;

    /** Starts a streaming INSERT. */
    abstract void start(String sql) throws Exception;

    /** Starts to stream a table into followed. */
    abstract void follow(String table) throws Exception;

    /** Throws the error of a streaming job that has failed. */
    abstract void checkJobs() throws Exception;

    abstract void stopJobs() throws Exception;

    /** Turns a value of one of the engine's own classes into a list, a map or a tree of JSON. */
    abstract Object unwrap(Object value) throws Exception;

    void serve(PrintStream answers) throws Exception {
        var requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = requests.readLine()) != null; ) {
            String[] request = JSON.readValue(line, String[].class);
            Map<String, Object> answer;
            try {
                answer = Map.of("rows", plain(answer(request[0], request[1])));
            } catch (Throwable error) {
                var trace = new StringWriter();
                error.printStackTrace(new PrintWriter(trace));
                System.err.print(trace);
                answer = Map.of("error", trace.toString());
            }
            answers.println(JSON.writeValueAsString(answer));
            answers.flush();
        }
        Runtime.getRuntime().halt(0);
    }

    /** Keeps standard output for the answers, and sends what the engine prints to the log. */
    static PrintStream takeOutput() {
        PrintStream answers = System.out;
        System.setOut(System.err);
        return answers;
    }

    private List<?> answer(String verb, String text) throws Exception {
        switch (verb) {
            case "run" -> { return run(text); }
            case "start" -> start(text);
            case "follow" -> follow(text);
            case "poll" -> checkJobs();
            case "stop" -> { stopJobs(); followed.clear(); }
            default -> throw new IllegalArgumentException(verb);
        }
        return followed;
    }

    /** Spells a value as values.py spells DuckDB's. */
    private Object plain(Object wrapped) {
        Object value;
        try {
            value = unwrap(wrapped);
        } catch (Exception error) {
            throw new IllegalStateException(error);
        }
        if (value instanceof Float number) return number.doubleValue();
        if (value instanceof BigDecimal number) return number.toPlainString();
        if (value instanceof byte[] bytes) return HexFormat.of().formatHex(bytes);
        if (value instanceof LocalTime time) return TIME.format(time);
        if (value instanceof LocalDateTime time) return time.toLocalDate() + " " + TIME.format(time);
        if (value instanceof Instant time) return plain(LocalDateTime.ofInstant(time, ZoneOffset.UTC)) + "Z";
        if (value instanceof LocalDate date) return date.toString();
        if (value instanceof List<?> list) return list.stream().map(this::plain).toList();
        if (value instanceof Map<?, ?> map) {
            return Map.of("entries", map.entrySet().stream().map(e -> plain(new Object[] {e.getKey(), e.getValue()})).toList());
        }
        if (value != null && value.getClass().isArray()) {
            return IntStream.range(0, Array.getLength(value))
                    .mapToObj(i -> plain(Array.get(value, i))).toList();
        }
        return value;
    }
}
