"""A history's tables, and its findings as plain records."""

from streamgauge.analysis.track.history import Series
from streamgauge.analysis.track.tracking import Change, Kind, Timeline, Tracking
from streamgauge.render import tracking_words as words
from streamgauge.render.table import Cell, Column, Table, Tone

FIELDS = (
    *("name", "commit", "previous_commit", "ratio", "kind", "series", "revision", "before_ns"),
    *("after_ns", "unmeasured", "earliest_commit", "latest_commit", "dirty", "machine_change"),
    *("counter", "unit", "before", "after", "verdict"),
)
NUMERIC = {"ratio", "revision", "before_ns", "after_ns", "unmeasured", "before", "after"}


def record(timeline: Timeline, change: Change) -> dict[str, object]:
    """A counter's levels have fields of their own."""
    earliest, latest = change.window or (change.point, change.point)
    key, levels = timeline.key, (change.before, change.after)
    values = (
        *(key.name, change.point.commit, change.previous.commit, change.ratio),
        *(
            change.kind,
            timeline.series.name,
            key.revision,
            *((None, None) if key.counter else levels),
        ),
        *(change.unmeasured, earliest.commit, latest.commit),
        *(change.point.dirty or change.previous.dirty, words.marks(change.setup_changes) or None),
        *((key.counter, key.unit, *levels) if key.counter else (None,) * 4),
        key.verdict(change.ratio),
    )
    return dict(zip(FIELDS, values, strict=True))


def tone(timeline: Timeline, change: Change) -> Tone:
    if change.kind == "machine":
        return "warn"
    return "bad" if timeline.key.is_worse(change.ratio) else "good"


def changes(tracking: Tracking, kind: Kind) -> Table:
    titles = ("Case", "Change", "Commit", "Level", "Note")
    rows = [
        (
            timeline.series,
            [
                Cell(words.case(timeline)),
                Cell(words.size(change), change.ratio, tone(timeline, change)),
                *map(
                    Cell,
                    (words.place(change), words.levels(timeline, change), words.remark(change)),
                ),
            ],
        )
        for timeline, change in tracking.changes(kind)
    ]
    return _table(tracking, titles, rows, words.TITLES[kind])


def rules(tracking: Tracking) -> Table:
    rows = [
        (
            series,
            [
                Cell(turn.id),
                Cell(turn.before or "not checked"),
                Cell(turn.after, tone="bad" if turn.after == "fail" else ""),
                Cell(words.label(turn.previous) if turn.previous else ""),
                Cell(words.label(turn.point)),
                Cell(
                    words.marks(
                        series.setup_changes_between(turn.previous or turn.point, turn.point)
                    )
                ),
                Cell(turn.detail),
            ],
        )
        for series in tracking.series
        for turn in reversed(series.rules)
    ]
    titles = ("Rule", "Before", "After", "Last before", "First after", "Machine change", "Detail")
    return _table(tracking, titles, rows, "Rules whose outcome changed")


def marks(tracking: Tracking) -> Table:
    rows = [
        (series, [*map(Cell, (mark.key, mark.before, mark.after, words.label(mark.point)))])
        for series in tracking.series
        for mark in reversed(series.setup_changes)
    ]
    titles = ("Fact", "Before", "After", "First seen at")
    return _table(tracking, titles, rows, "Changes of the machine and its tools")


def _table(
    tracking: Tracking,
    titles: tuple[str, ...],
    rows: list[tuple[Series, list[Cell]]],
    caption: str,
) -> Table:
    """Names the series if there are several. Empty columns are left out."""
    several = len(tracking.series) > 1
    columns = [Column(title, title == "Change") for title in (*titles, "Series")]
    cells = [[*row, Cell(series.name * several)] for series, row in rows]
    used = [i for i in range(len(columns)) if any(row[i].text for row in cells)]
    return Table([columns[i] for i in used], [[row[i] for i in used] for row in cells], caption)
