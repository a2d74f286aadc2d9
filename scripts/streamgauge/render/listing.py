"""Lists of findings as text and as CSV."""

import csv
import io
from collections.abc import Collection, Iterable, Mapping, Sequence

from streamgauge.render import escape
from streamgauge.render.escape import printable
from streamgauge.render.formats.text import rich_table
from streamgauge.render.table import Cell, Column, Table
from streamgauge.render.terminal import Terminal

_MOST_MARKDOWN_ROWS = 200


def print_tables(above: Iterable[str], tables: Iterable[Table], below: Iterable[str]) -> None:
    terminal = Terminal()
    print(*map(printable, above), sep="\n", end="\n\n")
    for table in tables:
        if table.rows:
            with terminal.capture() as shown:
                terminal.print(rich_table(table))
            print(*(line.rstrip() for line in shown.get().splitlines()), sep="\n", end="\n\n")
    print(*map(printable, below), sep="\n")


def records_as_csv(
    records: Iterable[Mapping[str, object]], fields: Sequence[str], numeric: Collection[str]
) -> str:
    def cell(value: object) -> Cell:
        if isinstance(value, bool):
            return Cell(str(value).lower())
        return Cell("", value) if isinstance(value, int | float) else Cell(str(value or ""))

    columns = [Column(field, field in numeric) for field in fields]
    return to_csv(Table(columns, [[cell(record[f]) for f in fields] for record in records]))


def to_csv(table: Table) -> str:
    """Numeric columns hold bare values, and nothing where the value is unknown."""
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(escape.csv_cell(column.title) for column in table.columns)
    for row in table.rows:
        writer.writerow(
            cell.value if column.numeric else escape.csv_cell(cell.text)
            for column, cell in zip(table.columns, row, strict=True)
        )
    return out.getvalue()


def shortened(table: Table) -> Table:
    if len(table.rows) <= _MOST_MARKDOWN_ROWS:
        return table
    caption = f"{table.caption}: the first {_MOST_MARKDOWN_ROWS} of {len(table.rows):,}"
    return Table(table.columns, table.rows[:_MOST_MARKDOWN_ROWS], caption)
