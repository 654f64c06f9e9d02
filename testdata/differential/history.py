"""A random life for a table: writes, deletions, compactions, schema changes, indexes and tags."""

from collections.abc import Iterator
from random import Random

from columns import MACRO, SCALARS, Column
from table import INDEXABLE, Table, names, spell


class History:
    def __init__(self, table: Table) -> None:
        self.table, self.rng = table, table.rng
        self.steps = [table.create(), f"sql {MACRO}"]
        self.writes = 0
        self.keys = self.rng.choice([5, 40, 300, 3000])
        self.key_seed = self.rng.getrandbits(32)
        self.freed_names: list[str] = []
        self.indexes: list[str] = []

    def live(self) -> list[str]:
        table = self.table
        actions = [self.write] * 6 + [self.alter] * 4 + [self.compact, self.change_format, self.tag]
        if table.primary_key:
            actions += [self.delete] * ("-D" in table.retractions)
        elif table.has("deletion-vectors.enabled"):
            actions += [self.delete] * 3
        if table.has("data-evolution.enabled"):
            actions += [self.update, self.index] * 3
        elif len(table.primary_key) == 0 or table.options["bucket"] != "-1":
            actions.append(self.overwrite)
        self.write()
        for _ in range(self.rng.randint(3, 10)):
            self.rng.choice(actions)()
        if self.writes > 1 and not table.has("row-tracking.enabled") and table.chance(0.4):
            self.steps.append(f"expect changes incremental-between=1,{self.writes} incremental-between-scan-mode=delta")
        if table.chance(0.3):
            self.steps.append(f"expect early scan.snapshot-id={self.rng.randint(1, self.writes)}")
        return self.steps

    def value(self, column: Column) -> str:
        """A column's value in row `i`, which in a primary-key table is a version of the key number `k`."""
        partition = column in self.table.partitions
        if column in self.table.primary_key:
            return column.value(Random(f"{self.key_seed} {column.name}"), "k", 0, 3 if partition else 201)
        if partition:
            return column.value(self.rng, "i", 0 if self.table.primary_key else self.rng.choice([0, 10]), 3)
        return column.value(self.rng, "i", self.rng.choice([0, 0, 10, 10, 50, 100]), self.rng.choice([3, 20, 201]))

    def rows(self, retractions: list[str]) -> str:
        values = [f"{self.value(column)} AS {column.name}" for column in self.table.columns]
        if retractions:
            kinds = ["+I", "+I", "+I", "+U", "+U", *retractions]
            values.append(f"{kinds}[1 + pick({self.rng.getrandbits(20)}, i, {len(kinds)})] AS _kind")
        count = self.rng.choice([1, 5, 30, 30, 200, 200, 2500 if self.keys > 300 else 400])
        source = f"(SELECT i, pick({self.rng.getrandbits(20)}, i, {self.keys}) AS k FROM range({count}) t(i))"
        return "SELECT\n  " + ",\n  ".join(values) + f"\n  FROM {source} ORDER BY i"

    def write(self) -> None:
        retractions = self.table.retractions if self.writes and self.table.chance(0.6) else []
        self.steps.append(f"write {self.rows(retractions)}")
        self.writes += not retractions  # a write of only ignored retractions makes no snapshot

    def overwrite(self) -> None:
        self.steps.append(f"overwrite {self.rows([])}")

    def compact(self) -> None:
        self.steps.append("compact")

    def change_format(self) -> None:
        self.alter_options(self.table.format_options())

    def alter_options(self, options: dict[str, str]) -> None:
        self.table.options |= options
        self.steps.append(f"alter set {spell(options)}")

    def tag(self) -> None:
        name = f"step{len(self.steps)}"
        self.steps += [f"tag {name}", f"expect {name} scan.tag-name={name}"]

    def delete(self) -> None:
        column = self.rng.choice(self.table.primary_key or self.table.columns)
        self.steps.append(f"delete where pick({self.rng.getrandbits(20)}, {column.name}::VARCHAR, 4) = 0")

    def update(self) -> None:
        free = [column for column in self.table.columns if column not in self.table.partitions]
        if self.table.options["file.format"] == "avro":  # in which the oracle cannot write column updates
            self.alter_options({"file.format": self.rng.choice(["parquet", "orc"]), "file.compression": "zstd"})
        # Java refuses to write a file that lacks a column with a file index.
        indexed = [name for key, name in self.table.options.items() if key.startswith("file-index.")]
        chosen = self.rng.sample(free, min(len(free), 2))
        values = ", ".join(f"{self.value(c)} AS {c.name}" for c in free if c in chosen or c.name in indexed)
        source = f"(SELECT _ROW_ID, _ROW_ID AS i FROM this) WHERE i % {self.rng.choice([1, 3, 100])} = 0"
        self.steps.append(f"update SELECT _ROW_ID, {values} FROM {source}")

    def index(self) -> None:
        """Builds a new index, or brings an earlier one up to date."""
        free = [c for c in self.table.columns if c.kind in INDEXABLE and not c.pinned]
        if free and (not self.indexes or self.table.chance(0.5)):
            columns = self.rng.sample(free, min(len(free), self.rng.choice([1, 1, 2])))
            for column in columns:
                column.pinned = True
            kind = self.rng.choice(["btree", "bitmap"]) if len(columns) == 1 else "btree"
            self.indexes.append(f"index {kind} {names(columns)}")
            self.steps.append(self.indexes[-1])
        elif self.indexes:
            self.steps.append(self.rng.choice(self.indexes))

    def alter(self) -> None:
        prefix, siblings, column = self.rng.choice(list(changeable("", self.table.columns)) or [("", [], None)])
        change = self.rng.choice(["add", "drop", "rename", "type", "type", "move"])
        if column is None or (change == "add" and not prefix):
            self.add("", self.table.columns)
        elif change == "type" or column.name in ("element", "value"):
            self.retype(prefix + column.name, column)
        elif change == "add":
            self.add(prefix, siblings)
        elif change == "drop" and sum(not sibling.pinned for sibling in siblings) > 1:
            self.steps.append(f"alter drop {prefix}{column.name}")
            siblings.remove(column)
            self.freed_names.append(column.name)
        elif change == "move" and not prefix and column is not siblings[0]:
            self.steps.append(f"alter move {column.name} first")
            siblings.remove(column)
            siblings.insert(0, column)
        else:
            old, column.name = column.name, self.name_among(siblings)
            self.steps.append(f"alter rename {prefix}{old} {column.name}")
            self.freed_names.append(old)

    def name_among(self, siblings: list[Column]) -> str:
        """Prefers a name that old files use for another field."""
        reusable = [name for name in self.freed_names if all(name != sibling.name for sibling in siblings)]
        return self.rng.choice(reusable) if reusable else self.table.new_name()

    def add(self, prefix: str, siblings: list[Column]) -> None:
        column = self.table.new_column(depth=2 if prefix else 0)
        column.name = self.name_among(siblings)
        siblings.append(column)
        self.steps.append(f"alter add {prefix}{column.name} {column.type()}")

    def retype(self, path: str, column: Column) -> None:
        if not column.children and not column.retyped and SCALARS[column.kind].casts:
            column.kind, column.retyped = self.rng.choice(SCALARS[column.kind].casts), True
            self.steps.append(f"alter type {path} {column.kind}")


def changeable(prefix: str, columns: list[Column]) -> Iterator[tuple[str, list[Column], Column]]:
    for column in columns:
        if not column.pinned:
            yield prefix, columns, column
            yield from changeable(f"{prefix}{column.name}.", column.children)
