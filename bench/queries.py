"""The benchmark's SQL. `{}` stands for the table."""


def below(pivots: dict[str, str]) -> str:
    """Compares every value with a constant inside its column's range, which statistics cannot answer."""
    return (
        "SELECT " + ", ".join(f"sum(CAST({column} < {pivot} AS INT))" for column, pivot in pivots.items()) + " FROM {}"
    )


MIDDLE = "DATE '1995-06-17'"

LINEITEM = {
    "scan_all": below(
        {
            "l_orderkey": "3000000",
            "l_partkey": "100000",
            "l_suppkey": "5000",
            "l_linenumber": "4",
            "l_quantity": "25",
            "l_extendedprice": "40000",
            "l_discount": "0.05::DECIMAL(15, 2)",
            "l_tax": "0.04::DECIMAL(15, 2)",
            "l_returnflag": "'N'",
            "l_linestatus": "'O'",
            "l_shipdate": MIDDLE,
            "l_commitdate": MIDDLE,
            "l_receiptdate": MIDDLE,
            "l_shipinstruct": "'NONE'",
            "l_shipmode": "'RAIL'",
            "l_comment": "'m'",
        }
    ),
    "tpch_q1": """
        SELECT l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice),
            sum(l_extendedprice * (1 - l_discount)), sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)),
            avg(l_quantity), avg(l_extendedprice), avg(l_discount), count(*)
        FROM {} WHERE l_shipdate <= DATE '1998-09-02' GROUP BY l_returnflag, l_linestatus""",
    "tpch_q6": """
        SELECT sum(l_extendedprice * l_discount) FROM {}
        WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01'
            AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24.00""",
}

MERGE = "SELECT status, count(*), sum(total), sum(customer_id) FROM {} GROUP BY status"
# The merged rows of an orders table, from its data files. Kind 3 is a deletion.
MERGED = "(FROM (SELECT DISTINCT ON (order_id) * FROM {} ORDER BY _SEQUENCE_NUMBER DESC) WHERE _VALUE_KIND <> 3)"

# A hash depends on every element, NULL and length, and costs less than DuckDB's list functions.
NESTED = {
    "list of numbers": "SELECT sum(hash(numbers) >> 32) FROM {}",
    "list of strings": "SELECT sum(hash(tags) >> 32) FROM {}",
    "struct": "SELECT sum(hash(address) >> 32) FROM {}",
    "one member of a struct": "SELECT sum(address.zip) FROM {}",
    "map": "SELECT sum(hash(counters) >> 32) FROM {}",
    "list of structs": "SELECT sum(hash(items) >> 32) FROM {}",
}

NULLS = {
    "numbers, 50% NULL": below({"n50": "500000", "d50": "5000"}),
    "numbers, 90% NULL": below({"n90": "500", "d90": "5000"}),
    "strings, 50% NULL": below({"s50": "'city-5'"}),
    "strings, 90% NULL": below({"s90": "'8'"}),
    "99% NULL": below({"n99": "500000", "s99": "'note-5'"}),
}

PLANS = {
    "count(*)": "SELECT count(*) FROM {}",
    # Every manifest entry has to be looked at, and one in 5,000 passes.
    "one sale": "SELECT count(*), sum(amount) FROM {} WHERE sale_id = 654321",
}
