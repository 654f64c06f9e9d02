import java.util.concurrent.CompletableFuture;

/** A JVM that queries through DuckDB's C API, and meanwhile lives on the SIGSEGVs that HotSpot itself causes. */
public class Host {
  static native void open(String sql);

  /** Runs a query on a new connection, and returns its first value. */
  static native long query(String sql);

  static int depth() {
    return depth() + 1;
  }

  static int length(String text) {
    return text.length();
  }

  /** Returns the rows counted, the null pointers caught and the stack overflows caught. */
  static String work() {
    long rows = 0, nulls = 0, overflows = 0;
    for (int round = 0; round < 10; round++) {
      rows += query("SELECT count(DISTINCT order_id) FROM paimon_scan('testdata/demo-orders/table')");
      for (int i = 1; i <= 100_000; i++) {
        try {
          length(i % 100_000 == 0 ? null : "text");
        } catch (NullPointerException e) {
          nulls++;
        }
      }
      try {
        depth();
      } catch (StackOverflowError e) {
        overflows++;
      }
      System.gc();
    }
    return rows + " " + nulls + " " + overflows;
  }

  public static void main(String[] args) {
    System.load(args[0]);
    open("LOAD '" + args[1] + "'");
    CompletableFuture<String> other = CompletableFuture.supplyAsync(Host::work);
    System.out.println(work() + ", " + other.join());
  }
}
