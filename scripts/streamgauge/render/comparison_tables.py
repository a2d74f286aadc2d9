"""A comparison's tables."""

from collections.abc import Sequence

from streamgauge.analysis.compare.comparison import Comparison, Row
from streamgauge.render import comparison_words as words
from streamgauge.render import numbers
from streamgauge.render.report.subject import CPU_NOTE
from streamgauge.render.table import Cell, Column, Table, Tone

_ONE_SCREEN = 30  # rows
_TONES: dict[str, Tone] = {
    "slower": "bad",
    "faster": "good",
    "inconclusive": "warn",
    "missing": "muted",
    "error": "bad",
}


def tables(comparison: Comparison) -> dict[str, Table]:
    """Those that have rows, by a name that can be an element's id."""
    flag = _flag(comparison)
    found = {
        "cases": _ratios(comparison.rows, "Cases" + flag),
        "counters": _ratios(comparison.counters, "Counters" + flag),
        "rules": Table(
            [Column("Rule"), Column("Base"), Column("New"), Column("Detail")],
            [
                [
                    Cell(rule.id),
                    Cell(rule.base or "not checked"),
                    Cell(rule.new or "not checked", tone="bad" if rule.new == "fail" else ""),
                    Cell(rule.detail),
                ]
                for rule in comparison.rules
            ],
            "Rules whose outcome changed",
        ),
        "differences": Table(
            [Column("Fact"), Column("Base"), Column("New")],
            [
                [Cell(d.key), *(Cell("not recorded" if v is None else v) for v in (d.base, d.new))]
                for d in comparison.differences
            ],
            "What differs between the two sides",
        ),
    }
    return {name: table for name, table in found.items() if table.rows}


def changes(comparison: Comparison) -> Table | None:
    """The few times and counters that changed, where the full tables are too long to show them."""
    every = comparison.rows + comparison.counters
    rows = [row for way in ("slower", "error", "faster") for row in every if row.verdict == way]
    if not rows or len(every) <= _ONE_SCREEN:
        return None
    return _ratios(rows, "What changed" + _flag(comparison))


def flat(comparison: Comparison) -> Table:
    """Every row with bare values, for CSV. A counter's values have columns of their own."""
    titles = "name base_ns new_ns ratio low high verdict reason detail counter base new".split()  # noqa: SIM905
    text = {"name", "verdict", "reason", "detail", "counter"}

    def cells(row: Row) -> list[Cell]:
        values, blanks = [Cell("", row.base), Cell("", row.new)], [Cell("")] * 2
        return [
            Cell(row.name),
            *(blanks if row.counter else values),
            *(Cell("", value) for value in (row.ratio, row.low, row.high)),
            *map(Cell, (row.verdict, row.reason or "", row.detail)),
            Cell(row.counter.name if row.counter else ""),
            *(values if row.counter else blanks),
        ]

    columns = [Column(title, title not in text) for title in titles]
    return Table(columns, [cells(row) for row in comparison.rows + comparison.counters])


def _flag(comparison: Comparison) -> str:
    return f" ({CPU_NOTE})" if comparison.base.on_cpu or comparison.new.on_cpu else ""


def _ratios(rows: Sequence[Row], caption: str) -> Table:
    """The verdict comes second, where a phone still shows it. Empty columns are left out."""
    columns = [Column("Case"), Column("Verdict")]
    columns += [Column(title, numeric=True) for title in ("Ratio", "Interval", "Base", "New")]
    columns.append(Column("Note"))
    cells = [_cells(row) for row in rows]
    used = [i for i in range(len(columns)) if any(row[i].text for row in cells)]
    return Table([columns[i] for i in used], [[row[i] for i in used] for row in cells], caption)


def _cells(row: Row) -> list[Cell]:
    name, unit = row.name, "ns"
    if row.counter:
        metric = f"|{row.counter.name}|" if row.counter.better == "zero" else row.counter.name
        name, unit = f"{name} {metric}", row.counter.unit
    interval = "" if row.low is None else f"{words.ratio(row.low)} to {words.ratio(row.high)}"
    return [
        Cell(name),
        Cell(words.verdict(row), tone=_TONES.get(row.verdict, "")),
        Cell("" if row.ratio is None else words.ratio(row.ratio), row.ratio),
        Cell(interval, row.low),
        *(Cell("" if v is None else numbers.quantity(v, unit), v) for v in (row.base, row.new)),
        Cell(words.remark(row)),
    ]
