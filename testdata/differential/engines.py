"""The merge engines of primary-key tables, with random options and the columns that those need."""

from columns import Column
from table import Table, names

ORDERED = ("INT", "BIGINT", "STRING", "DATE", "DOUBLE", "DECIMAL(10, 2)", "TIMESTAMP(3)")
SEQUENCES = ("INT", "BIGINT", "DATE", "TIMESTAMP(3)")
SCALAR_FUNCTIONS = {
    "sum": ("INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL(10, 2)", "DECIMAL(30, 6)"),
    "product": ("DOUBLE", "FLOAT"),
    "min": ORDERED,
    "max": ORDERED,
    "bool_and": ("BOOLEAN",),
    "bool_or": ("BOOLEAN",),
    "listagg": ("STRING",),
    "first_value": ORDERED,
    "first_non_null_value": ORDERED,
    "last_value": ORDERED,
    "last_non_null_value": ORDERED,
}
COLLECTION_FUNCTIONS = ("collect", "merge_map", "nested_update", "nested_partial_update")
RETRACTING = ("sum", "last_value", "last_non_null_value", "collect", "merge_map", "nested_update")


def add_aggregate(table: Table) -> Column:
    function = table.rng.choice([*SCALAR_FUNCTIONS, *COLLECTION_FUNCTIONS])
    if function == "collect":
        column = table.add_pinned("ARRAY", Column("element", table.rng.choice(["INT", "STRING"])), tame=True)
    elif function == "merge_map":
        column = table.add_pinned("MAP", Column("key", "INT"), Column("value", "STRING"))
    elif function in COLLECTION_FUNCTIONS:
        row = Column("element", "ROW", [Column("k", "BOOLEAN"), Column("v", "INT")])
        column = table.add_pinned("ARRAY", row, tame=True)
    else:
        column = table.add_pinned(table.rng.choice(SCALAR_FUNCTIONS[function]), tame=function in ("sum", "product"))
    prefix = f"fields.{column.name}"
    table.options[f"{prefix}.aggregate-function"] = function
    if table.retractions:
        table.maybe(0.2 if function in RETRACTING else 1, f"{prefix}.ignore-retract")
    if function == "listagg":
        table.maybe(0.4, f"{prefix}.distinct")
        table.maybe(0.4, f"{prefix}.list-agg-delimiter", "|", ";")
    distinct = function == "collect" and table.maybe(0.5, f"{prefix}.distinct")
    keyed = function.startswith("nested") and table.maybe(
        1 if "partial" in function else 0.6, f"{prefix}.nested-key", "k"
    )
    if distinct or keyed:
        table.unordered.append(column.name)
    return column


def add_sequence_field(table: Table) -> None:
    if table.chance(0.35):
        table.options["sequence.field"] = names([table.pin_one(SEQUENCES) for _ in range(table.rng.randint(1, 2))])
        table.maybe(0.3, "sequence.field.sort-order", "descending")


def deduplicate(table: Table) -> None:
    table.retractions = ["-D", "-U"]
    table.maybe(0.15, "ignore-delete")
    add_sequence_field(table)


def first_row(table: Table) -> None:
    table.options |= {"merge-engine": "first-row", "changelog-producer": "lookup"}
    if table.maybe(0.5, "ignore-delete"):
        table.retractions = ["-D", "-U"]


def partial_update(table: Table) -> None:
    table.options["merge-engine"] = "partial-update"
    if table.chance(0.4):
        add_sequence_field(table)
        if table.maybe(0.7, table.rng.choice(["ignore-delete", "partial-update.remove-record-on-delete"])):
            table.retractions = ["-D", "-U"]
        return
    table.retractions = table.rng.choice([[], ["-D", "-U"]])
    for _ in range(table.rng.randint(1, 2)):
        sequence = [table.pin_one(SEQUENCES) for _ in range(table.rng.choice([1, 1, 2]))]
        members = [add_aggregate(table) if table.chance(0.4) else table.pin_one(ORDERED) for _ in range(2)]
        table.options[f"fields.{names(sequence)}.sequence-group"] = names(members)
        table.maybe(0.25, "partial-update.remove-record-on-sequence-group", sequence[0].name)


def aggregation(table: Table) -> None:
    table.options["merge-engine"] = "aggregation"
    table.retractions = table.rng.choice([[], ["-D", "-U"]])
    for _ in range(table.rng.randint(2, 5)):
        add_aggregate(table)
    add_sequence_field(table)
    if not any(key.endswith("ignore-retract") for key in table.options):
        table.maybe(0.4, "aggregation.remove-record-on-delete")
    table.maybe(0.2, "fields.default-aggregate-function", "last_value")


ENGINES = (deduplicate, deduplicate, deduplicate, first_row, partial_update, partial_update, aggregation, aggregation)
