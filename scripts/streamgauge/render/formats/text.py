"""Writes a document as text, with colours if standard output is a terminal."""

import textwrap

import rich.box
import rich.table
from rich.cells import cell_len
from rich.console import JustifyMethod, RenderableType
from rich.text import Text

from streamgauge.render.document import (
    Block,
    Definitions,
    Document,
    Items,
    Notices,
    Paragraph,
    Preformatted,
)
from streamgauge.render.escape import printable, printable_lines
from streamgauge.render.numbers import glued
from streamgauge.render.table import Cell, Span, Table, Tone
from streamgauge.render.terminal import Terminal, wrap

_STYLES: dict[Tone, str] = {
    "": "",
    "good": "green",
    "bad": "bold red",
    "warn": "yellow",
    "muted": "dim",
    "advice": "cyan",
}
_GAP = 2  # The space between two columns.


def render(document: Document) -> str:
    parts = ["".join(map(render_block, document.sources))]
    for section in document.sections_in("terminal"):
        parts.append(render_block(Paragraph([Span(section.title, bold=True)])))
        # A blank line separates tables, but consecutive paragraphs stay together.
        parts[-1] += "".join(
            render_block(block) + ("\n" if isinstance(block, Table) else "")
            for block in section.content
        )
    headline = Paragraph.of(document.headline and f"{document.headline}.", document.tone)
    parts.append("".join(map(render_block, [headline, *document.notes])))
    return "\n\n".join(part.rstrip("\n") for part in parts if part) + "\n"


def render_block(block: Block) -> str:
    """Returns whole lines, or an empty string if the block has nothing to show."""
    match block:
        case Paragraph():
            return _wrapped(_paragraph(block))
        case Notices():
            lines = (Text(printable(line), _STYLES[block.tone]) for line in block.lines)
            return "".join(_wrapped(line, indent=2) for line in lines)
        case Items():
            numbered = enumerate(block.lines, block.start)
            return "".join(_wrapped(Text(printable(line)), f"{n}. ") for n, line in numbered)
        case Definitions():
            return "".join(
                _wrapped(Text(printable(term.text), "bold"))
                + "".join(_wrapped(_paragraph(each), "  ") for each in paragraphs)
                for term, paragraphs in block.entries
            )
        case Preformatted():
            return textwrap.indent(printable_lines(block.text), "  ") + "\n"
        case Table():
            caption = _wrapped(Text(printable(block.caption), "bold"))
            widths = _widths(block, Terminal().width)
            return caption + (_capture(_table(block, widths)) if widths else _stacked(block))
    return ""


def _widths(table: Table, available: int) -> list[int]:
    """Narrows the widest columns of text until the table fits. Returns [] if a word would break."""
    widths, least = [], []
    for index, column in enumerate(table.columns):
        texts = [printable(row[index].text) for row in table.rows]
        words = texts if column.numeric else " ".join(texts).split()
        title = printable(column.title)
        widths.append(max(map(cell_len, [title, *texts, " "])))
        least.append(max(map(cell_len, [*title.split(), *words, " "])))
    excess = sum(widths) + _GAP * (len(widths) - 1) - available
    if excess > sum(widths) - sum(least):
        return []
    for _ in range(excess):
        widths[max(range(len(widths)), key=lambda i: widths[i] - least[i])] -= 1
    return widths


def _table(table: Table, widths: list[int]) -> rich.table.Table:
    result = rich.table.Table(
        box=rich.box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1), pad_edge=False
    )
    for column, width in zip(table.columns, widths, strict=True):
        justify: JustifyMethod = "right" if column.numeric else "left"
        result.add_column(Text(printable(column.title)), justify=justify, width=width)
    for row in table.rows:
        result.add_row(*map(_cell, row))
    return result


def _stacked(table: Table) -> str:
    """Writes each row as its first cell, followed by an indented list of its other values."""
    lines = []
    for first, *others in table.rows:
        values = (
            Text(f"{printable(column.title)}: ") + _cell(cell)
            for column, cell in zip(table.columns[1:], others, strict=True)
            if cell.text
        )
        lines += [_wrapped(_cell(first)), _wrapped(Text("; ").join(values), "  ")]
    return "".join(lines)


def _cell(cell: Cell) -> Text:
    return Text(printable(cell.text), _STYLES[cell.tone])


def _paragraph(paragraph: Paragraph) -> Text:
    return Text(" ").join(
        Text(printable(span.text), f"{'bold' if span.bold else ''} {_STYLES[span.tone]}".strip())
        for span in paragraph.spans
        if span.text
    )


def _wrapped(text: Text, prefix: str = "", indent: int = 0) -> str:
    """Wraps at spaces only, so a long path stays whole. `indent` applies to the later lines."""
    plain, indent, end = glued(text.plain), indent or len(prefix), 0
    lines: list[Text] = []
    for line in wrap(plain, Terminal().width - indent):
        start = plain.index(line, end)
        end = start + len(line)
        lines.append(Text(" " * indent if lines else prefix) + text[start:end])
    return _capture(Text("\n").join(lines)) if lines else ""


def _capture(content: RenderableType) -> str:
    terminal = Terminal()
    with terminal.capture() as captured:
        terminal.print(content, soft_wrap=isinstance(content, Text))
    return "".join(f"{line.rstrip()}\n" for line in captured.get().splitlines())
