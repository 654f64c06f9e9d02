"""Draws the JSON of the comparative benchmark's `bench run --json`.

python3 bench/chart.py results.json > docs/performance.svg
"""

import argparse
import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

LABELS = {
    "scan_all": "Scan, all 16 columns",
    "tpch_q1": "TPC-H Q1",
    "tpch_q6": "TPC-H Q6",
    "merge_on_read": "Merge of five runs",
    "point_de": "One key, data evolution",
    "point_pk": "One value, primary key",
    "in_100": "100 keys",
    "composite_eq": "Composite equality",
    "composite_range": "Composite range",
    "one_partition": "One partition of 500",
    "count": "count(*) of 5,000 files",
    "ann_pk": "Top 10, ivf-flat",
    "ann_pk_filter": "Top 10, ivf-flat, filtered",
    "ann_de": "Top 10, ivf-pq",
    "ann_de_filter": "Top 10, ivf-pq, filtered",
    "exact_top10": "Top 10, exact",
}
PEERS = {
    "java": "Java",
    "pypaimon": "PyPaimon",
    "rust": "paimon-rust",
    "rust_sql": "paimon-rust",
    "vane": "duckdb-paimon (C++)",
}

# The chart has a background of its own, since an image cannot tell the colour of the page around it.
PAPER, INK, FAINT, GRID = "#ffffff", "#1f2328", "#59636e", "#d1d9e0"
SERIES = {"This extension": "#0969da", "Fastest other Paimon reader": "#e58a1f", "read_parquet, bare files": "#a8b1ba"}
OURS, PEER, PARQUET = SERIES.values()
WIDTH, LEFT, PLOT, TOP, BAR, GAP = 800, 185, 400, 76, 12, 10


@dataclass(frozen=True)
class Bar:
    colour: str
    ms: float
    note: str = ""


def bars_of(workload: str, results: list[dict[str, Any]]) -> list[Bar]:
    times = {result["engine"]: result["warm_ms"] for result in results if result["status"] == "ok"}
    if "ours" not in times:
        raise SystemExit(f"{workload} has no time of ours")
    bars = [Bar(OURS, times["ours"])]
    if peers := [(ms, engine) for engine, ms in times.items() if engine in PEERS]:
        ms, engine = min(peers)
        bars.append(Bar(PEER, ms, f", {PEERS[engine]}"))
    if "read_parquet" in times:
        bars.append(Bar(PARQUET, times["read_parquet"]))
    return bars


def text(x: float, y: float, words: str, fill: str = INK, more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" fill="{fill}" {more}>{words}</text>'


def box(x: float, y: float, width: float, height: float, fill: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="{height}" fill="{fill}"/>'


def draw(rows: dict[str, list[Bar]]) -> str:
    """Each workload has a linear scale of its own, on which the fastest other reader's bar has the same length."""
    title = "Warm time of a query. Shorter is better; each workload has its own scale."
    parts = [text(16, 26, title, more='font-size="15" font-weight="600"')]
    for i, (name, colour) in enumerate(SERIES.items()):
        x = LEFT + (0, 125, 335)[i]
        parts += [box(x, 44, BAR, BAR, colour), text(x + BAR + 6, 54, name)]
    y = TOP
    for workload, bars in rows.items():
        unit = next((bar.ms for bar in bars if bar.colour == PEER), bars[0].ms)
        parts.append(box(16, y - GAP / 2, WIDTH - 32, 1, GRID))
        parts.append(text(LEFT - 10, y + len(bars) * (BAR + 1) / 2 + 4, LABELS[workload], more='text-anchor="end"'))
        for bar in bars:
            length = min(PLOT * bar.ms / unit, 1.1 * PLOT)
            words = f"{bar.ms:,.{max(1 - math.floor(math.log10(bar.ms)), 0)}f} ms{bar.note}"
            parts.append(box(LEFT, y, max(length, 1), BAR, bar.colour))
            if length < PLOT * bar.ms / unit:
                parts.append(text(LEFT + length - 24, y + BAR, "//", PAPER, 'font-size="17" font-weight="700"'))
                words += ", cut short"
            if bar.colour == OURS and unit > bar.ms:
                words += f", {unit / bar.ms:.1f} times as fast"
            style = (INK, 'font-size="11" font-weight="600"') if bar.colour == OURS else (FAINT, 'font-size="11"')
            parts.append(text(LEFT + length + 5, y + BAR - 2, words, *style))
            y += BAR + 1
        y += GAP
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {y}" width="{WIDTH}" height="{y}" role="img"'
        f' font-family="Helvetica, Arial, sans-serif" font-size="12"><title>{title}</title>'
        f'<rect width="{WIDTH}" height="{y}" rx="6" fill="{PAPER}"/>'
    )
    return "\n".join([head, *parts, "</svg>"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+", help="a later file's workloads replace an earlier one's")
    report = {name: row for path in parser.parse_args().results for name, row in json.loads(path.read_text()).items()}
    print(draw({name: bars_of(name, report[name]["engines"]) for name in sorted(report, key=list(LABELS).index)}))


if __name__ == "__main__":
    main()
