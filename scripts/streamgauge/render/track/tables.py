"""The tables of `track`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from streamgauge.analysis.track.counts import changed
from streamgauge.analysis.track.history import Series, rank
from streamgauge.analysis.track.tracking import Change, Kind, Timeline, Tracking
from streamgauge.render import counts
from streamgauge.render.document import Block, Paragraph
from streamgauge.render.numbers import count, quantity
from streamgauge.render.table import Cell, Column, Span, Table
from streamgauge.render.track import sentences
from streamgauge.render.track.links import Links

_MAX_SUMMARY_CHANGES = 50
_MAX_CASES_PER_COMMIT = 3
_CHANGE_COLUMNS = (
    Column("Case"),
    *(Column(title, numeric=True) for title in ("Change", "Before", "After")),
    Column("Commit"),
)


def commits(tracking: Tracking, links: Links) -> Table:
    """Has one row for all changes of one kind that happened together. The newest comes first."""
    together: dict[object, list[tuple[Timeline, Change]]] = {}
    for kind in sentences.KINDS:
        for timeline, change in tracking.changes(kind):
            start = change.previous if kind == "drift" or change.unmeasured else None
            together.setdefault((kind, start, change.point), []).append((timeline, change))
    rows = []
    for found in sorted(together.values(), key=lambda own: rank(own[0][1].point), reverse=True):
        timeline, change = found[0]
        finding = count(len(found), sentences.KINDS[change.kind])
        link = links.to_case(timeline) if change.kind == "drift" else links.to_commit(change.point)
        vague = "at or near this commit" if all(each.window for _, each in found) else ""
        cells = [
            replace(_commit(tracking, change), detail=sentences.date(change.point)),
            replace(Cell.of(Span(finding, link=link)), detail=vague),
            Cell.of(*_largest(found, links)),
            Cell(sentences.cause(change)),
        ]
        rows.append((timeline.series, cells))
    columns = [*map(Column, ("Commit", "Finding", "Cases", "Subject or cause"))]
    return replace(_table(tracking, columns, rows), id="commits", stacked=True)


def changes(tracking: Tracking, kind: Kind, links: Links) -> Table:
    rows = [
        (
            timeline.series,
            [*_change(tracking, timeline, change, links), Cell(_note(timeline, change))],
        )
        for timeline, change in tracking.changes(kind)
    ]
    table = _table(tracking, [*_CHANGE_COLUMNS, Column("Note", wide=True)], rows)
    return replace(table, summary_rows=_MAX_SUMMARY_CHANGES, stacked=True)


def narrow_changes(tracking: Tracking, kind: Kind, links: Links) -> Iterator[Block]:
    """Fits `changes` into a terminal, with a table for each series and the notes as footnotes."""
    footnotes: dict[str, str] = {}
    rows: dict[Series, list[list[Cell]]] = {}
    for timeline, change in tracking.changes(kind):
        *cells, commit = _change(tracking, timeline, change, links)
        if note := _note(timeline, change):
            commit = Cell(f"{commit.text} {footnotes.setdefault(note, f'[{len(footnotes) + 1}]')}")
        rows.setdefault(timeline.series, []).append([*cells, commit])
    for series, own in rows.items():
        yield Table(_CHANGE_COLUMNS, own, series.name if tracking.series[1:] else "")
    yield from (Paragraph.of(f"{mark} {note}") for note, mark in footnotes.items())


def rules(tracking: Tracking) -> Table:
    rows = []
    for series in tracking.series:
        for rule in reversed(series.rules):
            setup = series.setup_changes_between(rule.previous or rule.point, rule.point)
            cells = [
                Cell(rule.id),
                Cell(rule.before or "not checked"),
                Cell(rule.after, tone="bad" if rule.after == "fail" else ""),
                Cell(sentences.label(rule.previous) if rule.previous else ""),
                Cell(sentences.label(rule.point)),
                Cell(sentences.setup_changes(setup)),
                Cell(rule.detail),
            ]
            rows.append((series, cells))
    titles = ("Rule", "Before", "After", "Previous commit", "Commit", "Machine change", "Detail")
    return replace(_table(tracking, [*map(Column, titles)], rows), id="rule-changes", stacked=True)


def count_changes(tracking: Tracking) -> Table:
    rows = [
        (series, [*counts.cells(change), Cell.of(sentences.commit(tracking, point))])
        for series in tracking.series
        for point, change in changed(series)
    ]
    return replace(_table(tracking, [*counts.COLUMNS, Column("Commit")], rows), stacked=True)


def setup_changes(tracking: Tracking) -> Table:
    rows = [
        (series, [*map(Cell, (each.key, each.before, each.after, sentences.label(each.point)))])
        for series in tracking.series
        for each in reversed(series.setup_changes)
    ]
    columns = [Column(title) for title in ("Setting", "Before", "After", "First seen at")]
    return replace(_table(tracking, columns, rows), id="machine-changes")


def _largest(found: Sequence[tuple[Timeline, Change]], links: Links) -> Iterator[Span]:
    for i, (timeline, change) in enumerate(found[:_MAX_CASES_PER_COMMIT]):
        yield Span(", " if i else "")
        yield Span(sentences.case(timeline), link=links.to_case(timeline))
        yield Span(" ")
        yield sentences.size(timeline, change)
    if more := len(found[_MAX_CASES_PER_COMMIT:]):
        yield Span(f" and {more:,} more")


def _change(tracking: Tracking, timeline: Timeline, change: Change, links: Links) -> list[Cell]:
    size = sentences.size(timeline, change)
    return [
        Cell.of(Span(sentences.case(timeline), link=links.to_case(timeline))),
        Cell(size.text, change.ratio, size.tone),
        *(Cell(quantity(each, timeline.key.unit), each) for each in (change.before, change.after)),
        _commit(tracking, change),
    ]


def _commit(tracking: Tracking, change: Change) -> Cell:
    spans = [sentences.commit(tracking, change.point)]
    if change.kind == "drift" or change.unmeasured:  # Show a range in Git's notation.
        spans = [sentences.commit(tracking, change.previous), Span(".."), *spans]
    return replace(Cell.of(*spans), value=change.point.position)


def _note(timeline: Timeline, change: Change) -> str:
    direction = "higher is better" if timeline.key.higher_is_better else ""
    return "; ".join(filter(None, (direction, sentences.note(change))))


def _table(
    tracking: Tracking, columns: Sequence[Column], rows: Sequence[tuple[Series, Sequence[Cell]]]
) -> Table:
    """Adds a column for the series if there is more than one."""
    several = len(tracking.series) > 1
    cells = [[*row, Cell(series.name if several else "")] for series, row in rows]
    return Table([*columns, Column("Series")], cells).without_empty_columns()
