"""A random table: its columns, keys, buckets, file formats and indexes."""

from dataclasses import dataclass, field
from random import Random

from columns import KEYS, PARTITIONS, SCALARS, Column, random_column

CODECS = {
    "parquet": ["zstd", "snappy", "gzip", "lz4", "none"],
    "orc": ["zstd", "snappy", "zlib", "lz4", "lzo", "none"],
    "avro": ["zstd", "snappy", "deflate", "bzip2", "null"],
}
# Each is set now and then. Small pages, stripes and files give small tables the structure of large ones.
LAYOUT_OPTIONS = {
    "parquet.page.size": ["256"],
    "parquet.page.row.count.limit": ["50"],
    "parquet.block.size": ["4096"],
    "parquet.enable.dictionary": ["false"],
    "parquet.writer.version": ["v2"],
    "orc.row.index.stride": ["1000"],
    "orc.compress.size": ["1024"],
    "orc.write.format": ["0.11"],
    "orc.timestamp-ltz.legacy.type": ["false"],
    "target-file-row-num": ["150"],
    "source.split.target-size": ["1kb"],
    "metadata.stats-mode": ["none", "counts", "full", "truncate(2)"],
    "metadata.stats-dense-store": ["false"],
    "manifest.compression": ["snappy", "deflate"],
    "manifest.merge-min-count": ["2"],
    "partition.legacy-name": ["false"],
}
NUMERIC = ("TINYINT", "SMALLINT", "INT", "BIGINT", "DATE", "DECIMAL(10, 2)", "TIMESTAMP(3)", "TIMESTAMP(6)")
FILE_INDEXES = {
    "bloom-filter": ("INT", "BIGINT", "STRING", "VARCHAR(8)", "DOUBLE", "FLOAT", "DATE", "TIMESTAMP(6)", "BYTES"),
    "bitmap": ("BOOLEAN", "SMALLINT", "INT", "BIGINT", "STRING", "CHAR(4)", "DOUBLE", "DATE", "TIME(3)"),
    "bsi": ("TINYINT", "SMALLINT", "INT", "DATE", "DECIMAL(10, 2)", "TIMESTAMP(3)"),
    "range-bitmap": (*NUMERIC, "STRING", "DOUBLE", "FLOAT"),
}
INDEXABLE = (*NUMERIC, "BOOLEAN", "STRING", "VARCHAR(8)", "FLOAT", "DOUBLE", "DECIMAL(30, 6)")


@dataclass
class Table:
    rng: Random
    formats: list[str]
    columns: list[Column] = field(default_factory=list)
    primary_key: list[Column] = field(default_factory=list)
    partitions: list[Column] = field(default_factory=list)
    options: dict[str, str] = field(default_factory=dict)
    retractions: list[str] = field(default_factory=list)  # the row kinds, besides adds, that may be written
    unordered: list[str] = field(default_factory=list)  # lists that Java gives in the order of a hash table
    names_used: int = 0

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def maybe(self, probability: float, key: str, *values: str) -> bool:
        """Sets an option, with that probability, to one of the values, or to true."""
        if not self.chance(probability):
            return False
        self.options[key] = self.rng.choice(values or ["true"])
        return True

    def has(self, key: str) -> bool:
        return self.options.get(key) == "true"

    def new_name(self) -> str:
        self.names_used += 1
        return f"f{self.names_used}"

    def scalars(self) -> list[str]:
        return [kind for kind in SCALARS if kind != "TIMESTAMP(9)" or "avro" not in self.formats]

    def new_column(self, depth: int = 0) -> Column:
        return random_column(self.rng, self.new_name(), self.scalars(), depth)

    def add_pinned(self, kind: str, *children: Column, tame: bool = False) -> Column:
        column = Column(self.new_name(), kind, list(children), pinned=True, tame=tame)
        self.columns.insert(self.rng.randint(0, len(self.columns)), column)
        return column

    def pin_one(self, kinds: tuple[str, ...]) -> Column:
        """A column of one of these types that is free so far, or else a new one."""
        free = [column for column in self.columns if column.kind in kinds and not column.pinned]
        column = self.rng.choice(free) if free else self.add_pinned(self.rng.choice(kinds))
        column.pinned = True
        return column

    def format_options(self) -> dict[str, str]:
        name = self.rng.choice(self.formats)
        return {"file.format": name, "file.compression": self.rng.choice(CODECS[name])}

    def create(self) -> str:
        lines = ["create " + ", ".join(f"{column.name} {column.type()}" for column in self.columns)]
        if self.primary_key:
            lines.append(f"primary key {names(self.primary_key)}")
        if self.partitions:
            lines.append(f"partition by {names(self.partitions)}")
        return "\n  ".join([*lines, f"options {spell(self.options)}"])


def names(columns: list[Column]) -> str:
    return ",".join(column.name for column in columns)


def spell(options: dict[str, str]) -> str:
    return " ".join(f"{key}={value}" for key, value in options.items())


def plain_table(rng: Random) -> Table:
    table = Table(rng, rng.sample(list(CODECS), rng.choice([1, 1, 2, 3])))
    table.columns = [table.new_column() for _ in range(rng.randint(2, 6))]
    table.partitions = [table.add_pinned(rng.choice(PARTITIONS), tame=True) for _ in range(rng.choice([0, 0, 1, 1, 2]))]
    table.options = table.format_options()
    for key, values in LAYOUT_OPTIONS.items():
        table.maybe(0.25, key, *values)
    return table


def add_deletion_vectors(table: Table, probability: float) -> None:
    if table.maybe(probability, "deletion-vectors.enabled"):
        table.maybe(0.4, "deletion-vectors.bitmap64")


def add_file_indexes(table: Table) -> None:
    if not table.chance(0.35):
        return
    for index in table.rng.sample(list(FILE_INDEXES), table.rng.randint(1, 2)):
        name = table.pin_one(FILE_INDEXES[index]).name
        table.options[f"file-index.{index}.columns"] = name
        if index == "bloom-filter":
            table.options[f"file-index.{index}.{name}.items"] = "500"
    table.maybe(0.5, "file-index.in-manifest-threshold", "1b", "1mb")


def make_append(table: Table) -> None:
    style = table.rng.choice(["plain", "buckets", "tracking", "evolution", "evolution"])
    if style == "buckets":
        table.options |= {"bucket": str(table.rng.randint(1, 4)), "bucket-key": table.pin_one(KEYS).name}
    elif style != "plain":
        table.options["row-tracking.enabled"] = "true"
    if style == "evolution":
        table.options["data-evolution.enabled"] = "true"
    add_deletion_vectors(table, 0.5)


def make_keyed(table: Table) -> None:
    keys = [table.add_pinned(table.rng.choice(KEYS)) for _ in range(table.rng.choice([1, 1, 2]))]
    table.primary_key = table.rng.sample(keys + table.partitions, len(keys + table.partitions))
    table.options["bucket"] = table.rng.choice(["1", "1", "2", "5", "-1"])
    if table.options["bucket"] == "-1":
        table.options["dynamic-bucket.target-row-num"] = "60"
    table.maybe(0.2, "data-file.thin-mode")
    table.maybe(0.3, "num-sorted-run.compaction-trigger", "2", "3")
    engine = table.options.get("merge-engine", "deduplicate")
    if engine != "first-row":
        add_deletion_vectors(table, 0.3)
        full = [] if table.has("deletion-vectors.enabled") else ["full-compaction"]
        table.maybe(0.25, "changelog-producer", "input", "lookup", *full)
    # Without compaction, these would show no rows at all.
    if engine != "first-row" and not table.has("deletion-vectors.enabled"):
        table.maybe(0.6, "write-only")
    if engine != "deduplicate":
        return
    if table.partitions and table.options["bucket"] == "-1" and "sequence.field" not in table.options:
        table.primary_key = table.rng.choice([keys, table.primary_key])  # keys may move between partitions
    if table.has("deletion-vectors.enabled") and table.options["bucket"] != "-1":
        for index in ("pk-btree", "pk-bitmap"):
            if table.chance(0.6):
                table.options[f"{index}.index.columns"] = table.pin_one(INDEXABLE).name
