"""Builds the document for a fleet."""

from dataclasses import replace
from functools import partial

from streamgauge.analysis.fleet.outliers import Fleet, Group
from streamgauge.render.document import Document, Paragraph, Plot, Section
from streamgauge.render.fleet import records, sentences, tables
from streamgauge.render.table import Table

_MAX_TERMINAL_ROWS = 200


def build(fleet: Fleet) -> Document:
    outliers, findings = tables.outliers(fleet), tables.findings(fleet)
    compared = list(enumerate((group for group in fleet.groups if group.distributions), 1))
    plot_jobs = [partial(_draw, group, f"fleet-{n}") for n, group in compared]
    distributions = [tables.distributions(group, f"group-{n}") for n, group in compared]
    return Document(
        headline=sentences.headline(fleet),
        sources=[Paragraph.of(sentences.group(group)) for group in fleet.groups],
        notes=[Paragraph.of(sentences.method(fleet))],
        warnings=fleet.warnings,
        sections=[
            Section([_shortened(findings)], views=["terminal"]),
            Section([outliers]),
            Section(views=["summary", "page"], plot_jobs=plot_jobs),
            Section([findings], views=["summary", "page"]),
            Section(distributions, views=["page"]),
        ],
        records=records.csv_records(fleet),
        data=records.json_data(fleet),
    )


def _shortened(table: Table) -> Table:
    if len(table.rows) <= _MAX_TERMINAL_ROWS:
        return table
    caption = f"{table.caption}: the first {_MAX_TERMINAL_ROWS} of {len(table.rows):,}"
    return replace(table, rows=table.rows[:_MAX_TERMINAL_ROWS], caption=caption)


def _draw(group: Group, name: str) -> Plot:
    from streamgauge.render.fleet import plot  # Loading Matplotlib is slow.

    return plot.ratios(group, name)
