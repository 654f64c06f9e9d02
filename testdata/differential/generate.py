"""Has Java Paimon write and read random tables, as test cases. Each seed always gives the same recipe."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from random import Random

from engines import ENGINES
from history import History
from table import Table, add_file_indexes, make_append, make_keyed, plain_table

ORACLE = Path(__file__).resolve().parent.parent / "oracle" / "oracle"
TABLES_PER_JVM = 50
ZONES = ["Asia/Shanghai", "America/Los_Angeles"]


def invent(seed: int) -> tuple[Table, str]:
    rng = Random(seed)
    table = plain_table(rng)
    if table.chance(0.6):
        rng.choice(ENGINES)(table)
        make_keyed(table)
    else:
        make_append(table)
    add_file_indexes(table)
    zone = [f"zone {rng.choice(ZONES)}"] if table.chance(0.1) else []  # rare, since it takes a JVM of its own
    steps = [f"# Random table {seed}.", *zone, *History(table).live()]
    return table, "\n".join(steps) + "\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="gets random-SEED.recipe and the case random-SEED/ for each table")
    parser.add_argument("--seed", type=int, default=0, help="of the first table; the others take the next ones")
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--recipes-only", action="store_true", help="do not run Java")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    tables: dict[Path, Table] = {}
    for seed in range(args.seed, args.seed + args.count):
        recipe = args.folder / f"random-{seed}.recipe"
        tables[recipe], text = invent(seed)
        recipe.write_text(text, encoding="utf-8")
    if args.recipes_only:
        return 0
    recipes = list(tables)
    # Tables this small are done before the optimising compiler would pay off.
    environment = {"JAVA_OPTS": "-XX:TieredStopAtLevel=1", **os.environ}
    for start in range(0, len(recipes), TABLES_PER_JVM):
        some = recipes[start : start + TABLES_PER_JVM]
        # The oracle reports a recipe that Java fails on, and goes on with the rest.
        subprocess.run([ORACLE, "make", args.folder, *some], env=environment, check=False)
    made = 0
    for recipe, table in tables.items():
        case = recipe.with_suffix("") / "case.json"
        if case.exists():
            made += 1
            description = json.loads(case.read_text(encoding="utf-8")) | {"unordered": table.unordered}
            case.write_text(json.dumps(description, indent=2), encoding="utf-8")
    print(f"Java made {made} of {len(tables)} tables in {args.folder}")
    return 0 if made else 1


if __name__ == "__main__":
    sys.exit(main())
