"""The tables of `track`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from streamgauge.analysis.track.history import Series
from streamgauge.analysis.track.tracking import Kind, Timeline, Tracking
from streamgauge.render.table import Cell, Column, Span, Table
from streamgauge.render.track import sentences

_MAX_SUMMARY_CHANGES = 50


def changes(tracking: Tracking, kind: Kind, anchors: Mapping[Timeline, str]) -> Table:
    """Each case links to its timeline, whose element id is in `anchors`."""
    rows = []
    for timeline, change in tracking.changes(kind):
        anchor = anchors[timeline]
        size = sentences.size(timeline, change)
        commits = [sentences.commit(tracking, change.point)]
        if kind == "drift" or change.unmeasured:  # Show a range in Git's notation.
            commits = [sentences.commit(tracking, change.previous), Span(".."), *commits]
        cells = [
            Cell.of(Span(sentences.case(timeline), link=f"#{anchor}")),
            Cell(size.text, change.ratio, size.tone),
            Cell.of(*commits),
            Cell(sentences.levels(timeline, change), change.after),
            Cell(sentences.note(change)),
        ]
        rows.append((timeline.series, cells))
    columns = [Column("Case"), Column("Change", numeric=True), Column("Commit")]
    columns += [Column("Before and after", numeric=True), Column("Note", wide=True)]
    return replace(_table(tracking, columns, rows), summary_rows=_MAX_SUMMARY_CHANGES)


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
    return replace(_table(tracking, [*map(Column, titles)], rows), id="rules")


def setup_changes(tracking: Tracking) -> Table:
    rows = [
        (series, [*map(Cell, (each.key, each.before, each.after, sentences.label(each.point)))])
        for series in tracking.series
        for each in reversed(series.setup_changes)
    ]
    columns = [Column(title) for title in ("Setting", "Before", "After", "First seen at")]
    return replace(_table(tracking, columns, rows), id="machine-changes")


def _table(
    tracking: Tracking, columns: Sequence[Column], rows: Sequence[tuple[Series, Sequence[Cell]]]
) -> Table:
    """Adds a column for the series if there is more than one."""
    several = len(tracking.series) > 1
    cells = [[*row, Cell(series.name if several else "")] for series, row in rows]
    return Table([*columns, Column("Series")], cells).without_empty_columns()
