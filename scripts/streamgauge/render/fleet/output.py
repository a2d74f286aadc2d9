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
from streamgauge.render.numbers import short_list
from streamgauge.render.table import Table

_MAX_TERMINAL_ROWS = 200
_MAX_NOTES = 20
_REPORT: tuple[View, ...] = ("summary", "page")


def build(fleet: Fleet) -> Document:
    headline, tone = sentences.headline(fleet)
    splits = list(enumerate(((g, split) for g in fleet.groups for split in g.splits), 1))
    compared = list(enumerate((group for group in fleet.groups if group.distributions), 1))
    plot_jobs = [partial(_draw_split, group, split, f"split-{n}") for n, (group, split) in splits]
    plot_jobs += [partial(_draw_group, group, f"fleet-{n}", fleet.margin) for n, group in compared]
    return Document(
        headline=headline,
        tone=tone,
        sources=[Paragraph.of(sentences.group(fleet, group)) for group in fleet.groups],
        notes=_notes(fleet),
        warnings=fleet.warnings,
        sections=[
            *(section for n, each in splits for section in _split_sections(fleet, *each, n)),
            Section(list(tables.narrow_outliers(fleet)), "Outliers", views=["terminal"]),
            Section([tables.outliers(fleet)], "Outliers", views=_REPORT),
            Section(views=_REPORT, plot_jobs=plot_jobs),
            *(section for n, (_, split) in splits for section in _split_details(fleet, split, n)),
            Section([tables.findings(fleet)], "All findings of the outliers", views=_REPORT),
            Section(
                [tables.distributions(group, f"group-{n}") for n, group in compared],
                "All cases",
                views=["page"],
            ),
            Section([Paragraph.of(sentences.method(fleet), "muted")]),
        ],
        records=records.csv_records(fleet),
        data=records.json_data(fleet),
    )


def _split_sections(fleet: Fleet, group: Group, split: Split, n: int) -> Iterator[Section]:
    facts = short_list(list(split.explained_by))
    title = f"Groups by {facts}" if facts else "Groups by speed"
    # The headline already describes a fleet's only split, unless that is a single device.
    is_headline = not fleet.splits[1:] and split.slower[1:]
    intro = [] if is_headline else [Paragraph.of(f"{sentences.sized_split(split)}.")]
    title += f" (split {n})" if fleet.splits[1:] else ""
    title += f": {group.name}" if fleet.groups[1:] else ""
    cause = Paragraph.of(sentences.split_cause(split))
    yield Section([*intro, tables.groups(split, f"split-{n}-groups"), cause], title, views=_REPORT)
    sides = map(Paragraph.of, sentences.split_sides(split))
    cases = _shortened(tables.differences(split, ""))
    yield Section([*intro, *sides, cause, cases], title, views=["terminal"])


def _split_details(fleet: Fleet, split: Split, n: int) -> Iterator[Section]:
    groups = f"the groups of split {n}" if fleet.splits[1:] else "the groups"
    cases = tables.differences(split, f"split-{n}")
    devices = tables.members(split, f"split-{n}-devices")
    yield Section([cases], f"Cases in which {groups} differ", views=_REPORT)
    yield Section([devices], f"Devices in {groups}", views=["page"])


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
