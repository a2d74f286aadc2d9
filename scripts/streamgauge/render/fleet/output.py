"""Builds the document for a fleet."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from streamgauge.analysis.fleet.splits import Split
from streamgauge.analysis.fleet.verdict import Fleet, Group
from streamgauge.render.document import (
    Block,
    Document,
    Notices,
    Paragraph,
    Plot,
    Preformatted,
    Section,
    View,
)
from streamgauge.render.fleet import records, sentences, tables
from streamgauge.render.table import Span, Table

_MAX_TERMINAL_ROWS = 200
_MAX_NOTES = 20
_REPORT: tuple[View, ...] = ("summary", "page")


def build(fleet: Fleet) -> Document:
    headline, tone = sentences.headline(fleet)
    splits = [(f"split-{n}", *each) for n, each in enumerate(_splits(fleet), 1)]
    compared = list(enumerate((group for group in fleet.groups if group.distributions), 1))
    plot_jobs = [partial(_draw_group, group, f"fleet-{n}", fleet.margin) for n, group in compared]
    return Document(
        headline=headline,
        tone=tone,
        sources=[
            Paragraph([Span("Model:", bold=True), Span(sentences.group(fleet, group))])
            for group in fleet.groups
        ],
        notes=_notes(fleet),
        warnings=fleet.warnings,
        sections=[
            *(section for each in splits for section in _split_sections(fleet, *each)),
            Section(list(tables.narrow_outliers(fleet)), "Outliers", views=["terminal"]),
            Section([tables.outliers(fleet)], "Outliers", views=_REPORT),
            Section(title="Overview", views=_REPORT, plot_jobs=plot_jobs),
            Section([tables.findings(fleet)], "All findings of the outliers", views=_REPORT),
            Section(
                [
                    tables.distributions(
                        group, group.name if fleet.groups[1:] else "", f"group-{n}"
                    )
                    for n, group in compared
                ],
                "All cases",
                views=["page"],
            ),
            Section(
                [
                    tables.members(split, sentences.title(fleet, group, split), f"{name}-devices")
                    for name, group, split in splits
                ],
                "All devices",
                views=["page"],
            ),
            Section([Paragraph.of(sentences.method(fleet), "muted")]),
        ],
        records=records.csv_records(fleet),
        data=records.json_data(fleet),
    )


def _splits(fleet: Fleet) -> list[tuple[Group, Split]]:
    """A slower group of one device is an outlier to the reader, so it comes after the others."""
    found = ((group, split) for group in fleet.groups for split in group.splits)
    return sorted(found, key=lambda pair: pair[1].is_single_device)


def _split_sections(fleet: Fleet, name: str, group: Group, split: Split) -> Iterator[Section]:
    title = sentences.title(fleet, group, split)
    is_in_headline = split.is_single_device or split is _splits(fleet)[0][1]
    intro = [] if is_in_headline else [Paragraph.of(f"{sentences.split(split)}.")]
    cause = Paragraph.of(sentences.split_cause(split))
    cases = tables.differences(split, name)
    groups = tables.groups(group, split, f"{name}-groups")
    yield Section([*intro, groups, cause], title, views=_REPORT)
    yield Section([cases], views=_REPORT, plot_jobs=[partial(_draw_split, group, split, name)])
    sides = map(Paragraph.of, sentences.split_sides(split))
    yield Section([*intro, *sides, cause, _shortened(cases)], title, views=["terminal"])


def _notes(fleet: Fleet) -> list[Block]:
    notes: list[Block] = []
    notes += map(Paragraph.of, sentences.common_shifts(fleet)[:_MAX_NOTES])
    notes += map(Paragraph.of, sentences.unconfirmed_outliers(fleet))
    # Without a problem, the headline gives the first doubt.
    doubts = fleet.doubts[fleet.outcome == "cannot tell" :]
    lines = [f"Open question: {sentences.doubt(fleet, each)}." for each in doubts[:_MAX_NOTES]]
    if more := len(doubts[_MAX_NOTES:]):
        lines.append(f"The JSON output has {more:,} more.")
    if lines:
        notes.append(Notices(lines))
    if fleet.command:
        notes += Paragraph.of(sentences.advice(fleet)), Preformatted(fleet.command)
    return notes


def _shortened(table: Table) -> Table:
    if len(table.rows) <= _MAX_TERMINAL_ROWS:
        return table
    caption = f"The first {_MAX_TERMINAL_ROWS} of {len(table.rows):,} cases"
    return replace(table, rows=table.rows[:_MAX_TERMINAL_ROWS], caption=caption)


def _draw_split(group: Group, split: Split, name: str) -> Plot:
    from streamgauge.render.fleet import plot  # Loading Matplotlib is slow.

    return plot.devices(group, split, name)


def _draw_group(group: Group, name: str, margin: float) -> Plot:
    from streamgauge.render.fleet import plot

    return plot.ratios(group, name, margin)
