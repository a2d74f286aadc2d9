"""Builds the document that `streamgauge run --list` prints."""

from collections.abc import Iterable, Mapping

from streamgauge.render.document import Document, Section
from streamgauge.render.numbers import count
from streamgauge.render.table import Cell, Column, Table
from streamgauge.results.model import Case


def build(cases: Mapping[str, Iterable[Case]]) -> Document:
    """`cases` holds the cases of each device, or those of a plain program under its name."""
    columns = [Column("Case"), Column("Description"), Column("Skipped because")]
    tables = []
    for name, own in cases.items():
        rows = [[Cell(c.name), Cell(c.description), Cell(c.skip or "", tone="muted")] for c in own]
        tables.append(Table(columns, rows, f"{name}: {count(len(rows), 'case')}"))
    return Document(headline="", sections=[Section([t.without_empty_columns() for t in tables])])
