"""Lists of findings as text and as CSV."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from streamgauge.render.escape import printable
from streamgauge.render.table import Cell, Column, Table, to_csv, to_terminal
from streamgauge.render.terminal import Terminal


def print_tables(above: Iterable[str], tables: Iterable[Table], below: Iterable[str]) -> None:
    terminal = Terminal()
    print(*map(printable, above), sep="\n", end="\n\n")
    for table in tables:
        if table.rows:
            with terminal.capture() as shown:
                terminal.print(to_terminal(table))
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
