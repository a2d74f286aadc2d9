"""The tables of a comparison."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from streamgauge.analysis.compare.comparison import Comparison, Row
from streamgauge.analysis.compare.groups import Group, operation_of
from streamgauge.render import numbers
from streamgauge.render.compare import findings, listings, sentences, setups
from streamgauge.render.document import Block, Paragraph
from streamgauge.render.table import Cell, Column, Span, Table, Tone

_MAX_GROUPS, _MAX_LATER_GROUPS = 7, 3  # The rows for the first finding, and for each later one.
_TONES: dict[str, Tone] = {
    "slower": "bad",
    "faster": "good",
    "inconclusive": "warn",
    "missing": "muted",
    "error": "bad",
}
# A terminal keeps its last lines on the screen, so the important verdicts come last.
_TERMINAL_ORDER = ("missing", "same", "inconclusive", "faster", "slower", "error")
_NUMERIC = [Column(title, numeric=True) for title in ("Ratio", "Interval", "Base", "New")]


def tone(row: Row) -> Tone:
    return _TONES.get(row.verdict, "")


def name(row: Row) -> str:
    if not (counter := row.counter):
        return row.name
    return f"{row.name} " + (f"|{counter.name}|" if counter.better == "zero" else counter.name)


def value(row: Row, amount: float | None, *, trim: bool = False) -> str:
    unit = row.counter.unit if row.counter else "ns"
    return "" if amount is None else numbers.quantity(amount, unit, trim=trim)


def changes(
    comparison: Comparison, groups: Sequence[Group], link: Callable[[Group], str] | None = None
) -> Table:
    """Has one row for each group. With `link`, it also has the columns that need a wide page."""

    def linked(text: str, group: Group) -> Cell:
        return Cell.of(Span(text, link=link(group) if link else ""))

    rows: list[list[Cell]] = []
    for _, each in groupby(groups, lambda group: group.finding):
        alike = list(each)
        most = _MAX_LATER_GROUPS if rows else _MAX_GROUPS
        shown = len(alike) if len(alike) <= most else most - 1
        for group in alike[:shown]:
            subject = findings.subject(group)
            is_prose = group.is_kind or (group.is_counter and group.rows[1:])
            subject = subject[0].upper() + subject[1:] if is_prose else subject
            size = _size(group, group.rows, f" of {group.compared:,}")
            rows.append([linked(subject, group), *size, *_example(comparison, group)])
        if others := alike[shown:]:
            title = f"{len(others):,} other {'counters' if others[0].is_counter else 'families'}"
            size = _size(others[0], [row for group in others for row in group.rows], "")
            rows.append([linked(title, others[0]), *size, Cell(""), Cell("")])
    titles = ("What", "Change", "Cases", "Largest change", "API calls")[: 5 if link else 3]
    columns = [Column(title) for title in titles]
    table = Table(columns, [row[: len(columns)] for row in rows], id="changes", stacked=True)
    return table.without_empty_columns()


def cases(rows: Sequence[Row]) -> Table:
    return replace(_ratios(rows, "Cases"), id="cases", filter="Filter cases")


def counters(rows: Sequence[Row]) -> Table:
    table = _ratios(rows, "Counters")
    return replace(table, id="counters", filter="Filter counters", summary_rows=50)


def for_terminal(rows: Sequence[Row]) -> Iterator[tuple[str, list[Block]]]:
    """Yields a title and its blocks for each verdict, so that a table fits in 80 columns."""
    titled: dict[str, list[Row]] = {}
    for row in sorted(rows, key=lambda row: _TERMINAL_ORDER.index(row.verdict)):
        word = sentences.verdict(row) if row.compared else row.reason
        titled.setdefault(f"{'Counters' if row.counter else 'Cases'}: {word}", []).append(row)
    for title, own in titled.items():
        cells = []
        notes: dict[str, list[str]] = {}
        for row in own:
            note = sentences.note(row) if row.compared else row.detail
            if has_values := (row.base, row.new) != (None, None):
                case = Cell(name(row), tone=tone(row))
                cells.append([case, *_numbers(row, "\N{EN DASH}"), Cell(row.label)])
            if note or not has_values:
                notes.setdefault(note, []).append(name(row))
        table = Table([Column("Case"), *_NUMERIC, Column("Label")], cells).without_empty_columns()
        lines = (numbers.short_list(of) + f": {note}" * bool(note) for note, of in notes.items())
        yield title, [table, *map(Paragraph.of, lines)]


def rules(comparison: Comparison) -> Iterator[Block]:
    """A rule's detail keeps its lines, because it lists the sequence of calls that failed."""
    for rule in comparison.rules:
        before, after = (status or "not checked" for status in (rule.base, rule.new))
        now = Span(after, "bad" if rule.new == "fail" else "")
        yield Paragraph([Span(f"{rule.id}:", bold=True), Span(f"{before} →"), now])
        if rule.detail:
            yield listings.lines(rule.detail)


def differences(comparison: Comparison) -> Table:
    rows = [list(map(Cell, each)) for each in setups.other_differences(comparison)]
    columns = [Column(title) for title in ("Setting", "Base", "New")]
    return Table(columns, rows, id="differences", stacked=True)


def difference_lines(comparison: Comparison) -> list[Block]:
    """Unlike a table, these lines wrap well if a value is long."""
    found = setups.other_differences(comparison)
    return [Paragraph.of(f"{key}: {before} → {after}") for key, before, after in found]


def _size(group: Group, rows: Sequence[Row], total: str) -> list[Cell]:
    text = findings.change(group, rows) + ", unconfirmed" * (not group.confirmed)
    return [Cell(text, tone=tone(rows[0])), Cell(f"{len(rows):,}{total}", len(rows))]


def _example(comparison: Comparison, group: Group) -> list[Cell]:
    row = group.rows[0]
    operations = [] if group.is_counter else [operation_of(comparison, r) for r in group.rows]
    calls = dict.fromkeys(call for each in operations if each for call in each.calls)
    example = f"{value(row, row.base)} → {value(row, row.new)}"
    detail = "" if row.title == findings.subject(group) else row.name
    return [Cell(example, detail=detail), Cell(numbers.short_list(list(calls)))]


def _ratios(rows: Sequence[Row], caption: str) -> Table:
    columns = [Column("Case"), Column("Verdict"), *_NUMERIC, Column("Label")]
    cells = [
        [
            Cell(name(row), detail="" if row.counter else row.description),
            Cell(sentences.verdict(row), tone=tone(row)),
            *_numbers(row, " to "),
            Cell(row.label),
            Cell(sentences.note(row)),
        ]
        for row in rows
    ]
    table = Table([*columns, Column("Note", wide=True)], cells, caption, stacked=True)
    return table.without_empty_columns()


def _numbers(row: Row, to: str) -> list[Cell]:
    return [
        Cell("" if row.ratio is None else numbers.precise_ratio(row.ratio), row.ratio),
        Cell("" if row.low is None else sentences.interval(row).replace(" to ", to), row.low),
        *(Cell(value(row, amount), amount) for amount in (row.base, row.new)),
    ]
