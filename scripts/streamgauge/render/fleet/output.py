"""Builds the document for a fleet."""

from dataclasses import replace
from functools import partial

from streamgauge.analysis.fleet.verdict import Fleet, Group
from streamgauge.render.document import (
    Block,
    Document,
    Notices,
    Paragraph,
    Plot,
    Preformatted,
    Section,
)
from streamgauge.render.fleet import records, sentences, tables
from streamgauge.render.table import Table

_MAX_TERMINAL_ROWS = 200
_MAX_NOTES = 20


def build(fleet: Fleet) -> Document:
    outliers, findings = tables.outliers(fleet), tables.findings(fleet)
    compared = list(enumerate((group for group in fleet.groups if group.distributions), 1))
    plot_jobs = [partial(_draw, group, f"fleet-{n}", fleet.margin) for n, group in compared]
    distributions = [tables.distributions(group, f"group-{n}") for n, group in compared]
    splits = list(enumerate(fleet.splits, 1))
    differences = [tables.split(split, f"split-{n}") for n, split in splits]
    members = [tables.split_members(split, f"split-{n}-devices") for n, split in splits]
    return Document(
        headline=sentences.headline(fleet),
        sources=[Paragraph.of(sentences.group(group)) for group in fleet.groups],
        notes=_notes(fleet),
        warnings=fleet.warnings,
        sections=[
            Section([*map(_shortened, (*differences, findings))], views=["terminal"]),
            Section([outliers]),
            Section(views=["summary", "page"], plot_jobs=plot_jobs),
            Section([*differences, findings], views=["summary", "page"]),
            Section([*members, *distributions], views=["page"]),
        ],
        records=records.csv_records(fleet),
        data=records.json_data(fleet),
    )


def _notes(fleet: Fleet) -> list[Block]:
    notes: list[Block] = []
    for split in fleet.splits:
        title = [f"{sentences.split(split)}."] if fleet.splits[1:] or not split.slower[1:] else []
        notes.append(Paragraph.of(" ".join(title + sentences.split_details(split))))
    notes += map(Paragraph.of, sentences.common_shifts(fleet)[:_MAX_NOTES])
    notes += map(Paragraph.of, sentences.unconfirmed_outliers(fleet))
    # Without a problem, the headline gives the first doubt.
    doubts = fleet.doubts[fleet.outcome == "cannot tell" :]
    lines = [f"Open question: {sentences.doubt(each)}." for each in doubts[:_MAX_NOTES]]
    if more := len(doubts[_MAX_NOTES:]):
        lines.append(f"The JSON output has {more:,} more.")
    if lines:
        notes.append(Notices(lines))
    if fleet.command:
        notes += Paragraph.of(sentences.advice(fleet)), Preformatted(fleet.command)
    return [*notes, Paragraph.of(sentences.method(fleet))]


def _shortened(table: Table) -> Table:
    if len(table.rows) <= _MAX_TERMINAL_ROWS:
        return table
    caption = f"{table.caption}: the first {_MAX_TERMINAL_ROWS} of {len(table.rows):,}"
    return replace(table, rows=table.rows[:_MAX_TERMINAL_ROWS], caption=caption)


def _draw(group: Group, name: str, margin: float) -> Plot:
    from streamgauge.render.fleet import plot  # Loading Matplotlib is slow.

    return plot.ratios(group, name, margin)
