"""A comparison in each of its formats."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from streamgauge.analysis.compare.comparison import Comparison, Row
from streamgauge.render import comparison_words as words
from streamgauge.render.comparison_tables import changes, flat, tables
from streamgauge.render.escape import printable
from streamgauge.render.formats.text import rich_table
from streamgauge.render.listing import shortened, to_csv
from streamgauge.render.page import fill, publish
from streamgauge.render.table import Table
from streamgauge.render.terminal import Terminal

if TYPE_CHECKING:
    from streamgauge.render.figures.style import Picture


def print_text(comparison: Comparison) -> None:
    terminal = Terminal()
    print(printable(f"base: {words.side(comparison, comparison.base)}"))
    print(printable(f"new:  {words.side(comparison, comparison.new)}"), end="\n\n")
    for table in filter(None, (*tables(comparison).values(), changes(comparison))):
        with terminal.capture() as shown:
            terminal.print(rich_table(table))
        print("\n".join(line.rstrip() for line in shown.get().splitlines()), end="\n\n")
    print(f"{words.headline(comparison)}.", *words.summary(comparison), sep="\n")


def as_csv(comparison: Comparison) -> str:
    return to_csv(flat(comparison))


def as_json(comparison: Comparison) -> str:
    median, noisiest = comparison.detectable or (None, None)
    document = {
        "rows": [_json_row(row) for row in comparison.rows],
        "geomean": comparison.geomean,
        "counters": [_json_row(row) for row in comparison.counters],
        "mode": comparison.mode,
        "margin": comparison.margin,
        "detectable": {"median": median, "noisiest": noisiest},
        "seconds": comparison.seconds,
        "base": asdict(comparison.base),
        "new": asdict(comparison.new),
        "differences": [asdict(difference) for difference in comparison.differences],
        "rules": [asdict(rule) for rule in comparison.rules],
        "warnings": comparison.warnings,
    }
    return json.dumps(document, indent=2, allow_nan=False) + "\n"


def as_markdown(comparison: Comparison, pictures: Sequence["Picture"] = ()) -> str:
    """Findings are in view; the other cases and counters are folded away."""

    def only(findings: bool) -> dict[str, Table]:
        rows, counters = (
            tuple(row for row in group if _is_finding(row) == findings)
            for group in (comparison.rows, comparison.counters)
        )
        part = replace(comparison, rows=rows, counters=counters)
        return tables(part if findings else replace(part, rules=(), differences=()))

    found, others = only(findings=True), only(findings=False)
    return fill(
        "comparison.md",
        comparison=comparison,
        words=words,
        found=[shortened(table) for table in found.values()],
        others=[shortened(table) for table in others.values()],
        folded="cases" in found or len(comparison.rows) > 20,
        pictures=pictures,
    )


def write_report(comparison: Comparison, folder: Path) -> Path:
    from streamgauge.render.ratio_figure import ratio_figures

    pictures = ratio_figures(comparison)
    html = fill(
        "comparison.html",
        comparison=comparison,
        words=words,
        tables=tables(comparison),
        changes=changes(comparison),
        pictures=pictures,
    )
    return publish(folder, html, as_markdown(comparison, pictures), pictures)


def _is_finding(row: Row) -> bool:
    quiet = row.verdict in ("same", "inconclusive") or row.reason == "skipped in both"
    return not quiet


def _json_row(row: Row) -> dict[str, object]:
    values: dict[str, object] = {"base_ns": row.base, "new_ns": row.new}
    if counter := row.counter:
        values = {"counter": counter.name, "unit": counter.unit, "better": counter.better}
        values |= {"base": row.base, "new": row.new}
    rest = ("ratio", "low", "high", "verdict", "detectable", "reason")
    fields = {key: getattr(row, key) for key in rest}
    return {"name": row.name, **values, **fields, "detail": row.detail or None}
