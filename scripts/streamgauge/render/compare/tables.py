"""The tables of a comparison."""

from collections.abc import Sequence
from dataclasses import replace

from streamgauge.analysis.compare.comparison import Comparison, Row
from streamgauge.render import numbers
from streamgauge.render.compare import sentences
from streamgauge.render.labels import CPU_NOTE
from streamgauge.render.table import Cell, Column, Table, Tone

_ROWS_PER_SCREEN = 30
_TONES: dict[str, Tone] = {
    "slower": "bad",
    "faster": "good",
    "inconclusive": "warn",
    "missing": "muted",
    "error": "bad",
}


def cases(comparison: Comparison, rows: Sequence[Row]) -> Table:
    return replace(_ratios(comparison, rows, "Cases"), id="cases", filter="Filter cases")


def counters(comparison: Comparison, rows: Sequence[Row]) -> Table:
    return replace(_ratios(comparison, rows, "Counters"), id="counters", filter="Filter counters")


def changes(comparison: Comparison) -> Table:
    """Repeats the rows that changed. It is empty if the full tables fit on one screen."""
    every = comparison.rows + comparison.counters
    verdicts = ("slower", "error", "faster") if len(every) > _ROWS_PER_SCREEN else ()
    rows = [row for verdict in verdicts for row in every if row.verdict == verdict]
    return replace(_ratios(comparison, rows, "What changed"), id="changes")


def rules(comparison: Comparison) -> Table:
    rows = [
        [
            Cell(rule.id),
            Cell(rule.base or "not checked"),
            Cell(rule.new or "not checked", tone="bad" if rule.new == "fail" else ""),
            Cell(rule.detail),
        ]
        for rule in comparison.rules
    ]
    columns = [Column(title) for title in ("Rule", "Base", "New", "Detail")]
    return Table(columns, rows, "Rules whose outcome changed", id="rules").without_empty_columns()


def differences(comparison: Comparison) -> Table:
    rows = [
        [Cell("not recorded" if text is None else text) for text in (each.key, each.base, each.new)]
        for each in comparison.differences
    ]
    columns = [Column(title) for title in ("Setting", "Base", "New")]
    return Table(columns, rows, "Configuration differences", id="differences")


def _ratios(comparison: Comparison, rows: Sequence[Row], caption: str) -> Table:
    """The verdict is the second column, so that it is visible on a phone."""
    if comparison.base.on_cpu or comparison.new.on_cpu:
        caption += f" ({CPU_NOTE})"
    numeric = [Column(title, numeric=True) for title in ("Ratio", "Interval", "Base", "New")]
    columns = [
        Column("Case"),
        Column("Verdict"),
        *numeric,
        Column("Label"),
        Column("Note", wide=True),
    ]
    return Table(columns, [_cells(row) for row in rows], caption).without_empty_columns()


def _cells(row: Row) -> list[Cell]:
    name, unit = row.name, "ns"
    if row.counter:
        metric = f"|{row.counter.name}|" if row.counter.better == "zero" else row.counter.name
        name, unit = f"{name} {metric}", row.counter.unit
    return [
        Cell(name, detail="" if row.counter else row.description),
        Cell(sentences.verdict(row), tone=_TONES.get(row.verdict, "")),
        Cell("" if row.ratio is None else numbers.precise_ratio(row.ratio), row.ratio),
        Cell("" if row.low is None else sentences.interval(row), row.low),
        *(Cell("" if v is None else numbers.quantity(v, unit), v) for v in (row.base, row.new)),
        Cell(row.label),
        Cell(sentences.note(row)),
    ]
