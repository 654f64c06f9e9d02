"""What is measured, and its goal. Answers are DuckDB's own reading of the Parquet files that Java wrote."""

import math
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator

import queries
import vector_builds
from figures import NOISE, Bench, Figure, number, ratio
from prepared import prepared
from private_indexes import private_indexes
from remote import remote
from sessions import ROOT, Case, Contestant, Rows, Session, WrongAnswerError, connect, race
from tables import quoted
from text_search import text_search
from vector_search import vector_search
from writes import writes

# The fastest peers at each format. On Avro, paimon-rust 0.4.0 takes minutes and over 9 GB.
RIVALS = {"orc": ("rust_sql", "pypaimon"), "avro": ("java", "vane")}


def tenfold(rows: Rows) -> Rows:
    """The counts and sums of a table that has each row ten times."""
    return [tuple(value if isinstance(value, str) else 10 * value for value in row) for row in rows]


def scans(bench: Bench, file_format: str) -> Iterator[Figure]:
    table = f"lineitem_{file_format}"
    for name, sql in queries.LINEITEM.items():
        [ours] = race(bench.ours(sql, table, bench.answer(sql, "lineitem_append"), rounds=6))
        if bench.peers:
            best, engine = min((bench.peers.scan_ms(engine, name, table), engine) for engine in RIVALS[file_format])
            yield ratio(name, ours.warm_ms, best, engine, 1)
        else:
            yield Figure(name, f"{number(ours.warm_ms)} ms (goal: the best peer's; needs --peers)", None)


def beside_read_parquet(bench: Bench, table: str, named: dict[str, str]) -> Iterator[Figure]:
    for name, sql in named.items():
        ours, theirs = race(bench.ours(sql, table, bench.answer(sql, table)), bench.read_parquet(sql, table))
        yield ratio(name, ours.warm_ms, theirs.warm_ms, "read_parquet", 1.2)


def second_thread(bench: Bench) -> Iterator[Figure]:
    """Beside a merge, read_parquet aggregates the same files unmerged."""
    work = [(name, sql, t) for t in ("lineitem_append", "lineitem_one_file") for name, sql in queries.LINEITEM.items()]
    work += [("merge", queries.MERGE, table) for table in ("orders_mor", "orders_one_bucket")]
    for name, sql, table in work:
        ours = [bench.ours(sql, table, bench.answer(sql, table), threads=n) for n in (1, 2)]
        theirs = [bench.read_parquet(sql, table, threads=n) for n in (1, 2)]
        one, two, their_one, their_two = (result.warm_ms for result in race(*ours, *theirs))
        text = f"{number(one)} to {number(two)} ms: {one / two:.2f} times as fast"
        text += f" (goal {their_one / their_two:.2f}, as read_parquet)"
        yield Figure(f"{name} of {table}", text, one / two * NOISE >= their_one / their_two)


def events(bench: Bench, count: int) -> Rows:
    """Whole rows of the first file of events_de, which are unique in events_x10 too."""
    keys = f"SELECT i * 2654435761 % 4294967291 FROM (SELECT hash(n) % 2500000 AS i FROM range({count}) t(n))"
    return bench.answer(f"FROM {{}} WHERE event_id IN ({keys}) ORDER BY hash(event_id)", "events_de")


def look_up(bench: Bench) -> Iterator[Figure]:
    rows = events(bench, 100)

    def on(table: str) -> Contestant:
        cases = [Case(f"FROM {bench.tables.scan(table)} WHERE event_id = {row[0]}", [row]) for row in rows]
        return Contestant(bench.tables.extension, cases)

    large, usual = race(on("events_x10"), on("events_de"))
    yield ratio("one key of 100 million", large.warm_ms, usual.warm_ms, "of 10 million", 2)


def lateral(bench: Bench) -> Iterator[Figure]:
    searches, ranked, k, least_recall = 1000, 50, 10, 0.85
    vectors = f"(SELECT DISTINCT ON (id) id, embedding FROM {bench.tables.files('vectors_pk')})"
    near = "[(x + 0.4 * hash(id, i) / 2 ** 64 - 0.2)::FLOAT FOR x, i IN embedding]"
    drawn = f"SELECT id AS n, {near} AS vector FROM (FROM {vectors} ORDER BY hash(id) LIMIT {searches})"
    search = f"paimon_vector_search({quoted(bench.tables.path('vectors_pk'))}, 'embedding', vector, {k}, nprobe := 32)"
    with Session(bench.tables.extension) as session, connect() as db:
        session.run(f"CREATE TABLE q AS {drawn}")
        runs = [session.run(f"SELECT n, id, _distance FROM q, {search}") for _ in range(4)]

        found = sorted(runs[0][1])
        distinct = len({row[:2] for row in found})
        if distinct != searches * k or any(sorted(rows) != found for _, rows in runs):
            raise WrongAnswerError(f"{searches} searches found {distinct} rows, or others the next time")
        db.execute(f"CREATE TABLE v AS {vectors}; CREATE TABLE q AS {drawn}")
        pairs = "(SELECT unnest($1) AS n, unnest($2) AS id) JOIN q USING (n) JOIN v USING (id)"
        true = db.execute(
            f"SELECT list_distance(vector, embedding) ** 2 FROM {pairs} ORDER BY n, id",
            [[row[0] for row in found], [row[1] for row in found]],
        ).fetchall()
        if not all(math.isclose(row[2], want, rel_tol=1e-4) for row, (want,) in zip(found, true, strict=True)):
            raise WrongAnswerError("a search gave a distance that is not its row's")
        nearest = f"unnest(min_by(id, list_distance(vector, embedding), {k}))"
        best = db.execute(f"SELECT n, {nearest} FROM (FROM q ORDER BY n LIMIT {ranked}), v GROUP BY n").fetchall()
    recall = len(set(best) & {row[:2] for row in found}) / len(best)
    if recall < least_recall:
        raise WrongAnswerError(f"the searches recall {recall:.2f}, less than {least_recall}")

    what, each = f"each of 1,000 searches, recall {recall:.2f}", statistics.median(ms for ms, _ in runs[1:]) / searches
    if bench.peers:
        yield ratio(what, each, bench.peers.faiss_ms(), "faiss", 5)
    else:
        yield Figure(what, f"{number(each)} ms (goal: 5 times faiss's; needs --peers)", None)


def start(bench: Bench) -> Iterator[Figure]:
    def cli(sql: str, *printed: object) -> float:
        command = [f"{ROOT}/build/duckdb", "-unsigned", "-init", "/dev/null", "-list", "-noheader", "-c"]
        began = time.perf_counter()
        done = subprocess.run([*command, f"SET autoinstall_known_extensions = false; {sql}"], capture_output=True)
        ms = (time.perf_counter() - began) * 1000
        if not all(str(value).encode() in done.stdout for value in printed):
            raise WrongAnswerError(f"{sql} printed {done.stdout + done.stderr!r}")
        return ms

    sql = f"LOAD {quoted(bench.tables.extension)}; FROM {bench.tables.scan('events_de')} WHERE event_id ="
    times = [(cli("SELECT 42", 42), cli(f"{sql} {row[0]}", *row[:3], row[4])) for row in events(bench, 21)]
    alone, ours = map(statistics.median, zip(*times, strict=True))
    text = f"{number(ours)} ms, the CLI alone {number(alone)}: {number(ours - alone)} more (goal 80)"
    yield Figure("the CLI, LOAD and one look-up", text, ours - alone <= 80)


def scale(bench: Bench) -> Iterator[Figure]:
    for name, sql, table, larger in (
        ("scan of 60 million rows", queries.LINEITEM["scan_all"], "lineitem_append", "lineitem_x10"),
        ("merge of 40 million keys", queries.MERGE, "orders_mor", "orders_x10"),
    ):
        answer = bench.answer(sql, table)
        large, usual = race(bench.ours(sql, larger, tenfold(answer), 4), bench.ours(sql, table, answer, 4))
        yield ratio(name, large.warm_ms, usual.warm_ms, "of a tenth", 12)
        yield ratio(f"{name}, peak", large.peak_mb, usual.peak_mb, "of a tenth", 1.5, "MB")


def planning(bench: Bench) -> Iterator[Figure]:
    for name, sql in queries.PLANS.items():
        answer, what = bench.answer(sql, "many_files"), f"{name} in 50,000 files"
        pair = (
            bench.ours(sql, "many_files_x10", tenfold(answer), cache=None),
            bench.ours(sql, "many_files", answer, cache=None),
        )
        processes = list(zip(*(race(*pair) for _ in range(5)), strict=True))
        large, usual = (statistics.median(result.ms[0] for result in results) for results in processes)
        yield ratio(f"{what}, first", large, usual, "in 5,000", 12)
        large, usual = (statistics.median(result.warm_ms for result in results) for results in processes)
        yield ratio(f"{what}, warm", large, usual, "in 5,000", 12)
        large, usual = (statistics.median(result.peak_mb for result in results) for results in processes)
        yield ratio(f"{what}, peak", large, usual, "in 5,000", 1.5, "MB")


MEASUREMENTS: dict[str, Callable[[Bench], Iterator[Figure]]] = {
    "orc": lambda bench: scans(bench, "orc"),
    "avro": lambda bench: scans(bench, "avro"),
    "nested": lambda bench: beside_read_parquet(bench, "nested", queries.NESTED),
    "nulls": lambda bench: beside_read_parquet(bench, "nulls", queries.NULLS),
    "threads": second_thread,
    "vector_builds": lambda bench: (Figure(*figure) for figure in vector_builds.measure(bench.tables)),
    "vector_search": vector_search,
    "text_search": text_search,
    "lookup": look_up,
    "prepared": prepared,
    "remote": remote,
    "lateral": lateral,
    "start": start,
    "scale": scale,
    "planning": planning,
    "writes": writes,
    "private": private_indexes,
}
