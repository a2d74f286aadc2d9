"""Writes a document as text, with colours if standard output is a terminal."""

import textwrap

import rich.box
import rich.table
from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from streamgauge.render.document import (
    Block,
    Definitions,
    Document,
    Notices,
    Paragraph,
    Preformatted,
)
from streamgauge.render.escape import printable, printable_lines
from streamgauge.render.table import Span, Table, Tone
from streamgauge.render.terminal import Terminal

_STYLES: dict[Tone, str] = {
    "": "",
    "good": "green",
    "bad": "bold red",
    "warn": "yellow",
    "muted": "dim",
    "advice": "cyan",
}


def render(document: Document) -> str:
    parts = ["".join(map(render_block, document.sources))]
    for section in document.sections_in("terminal"):
        parts.append(render_block(Paragraph([Span(section.title, bold=True)])))
        # A blank line separates tables, but consecutive paragraphs stay together.
        parts[-1] += "".join(
            render_block(block) + ("\n" if isinstance(block, Table) else "")
            for block in section.content
        )
    headline = Paragraph.of(document.headline and f"{document.headline}.")
    parts.append("".join(map(render_block, [headline, *document.notes])))
    return "\n\n".join(part.rstrip("\n") for part in parts if part) + "\n"


def render_block(block: Block) -> str:
    """Returns whole lines, or an empty string if the block has nothing to show."""
    match block:
        case Paragraph():
            text = _paragraph(block)
            return _capture(text, wrap=False) if text else ""
        case Notices():
            return "".join(render_block(Paragraph.of(line, block.tone)) for line in block.lines)
        case Definitions():
            return "".join(
                _capture(Text(printable(term.text), "bold"))
                + "".join(_capture(Padding.indent(_paragraph(each), 2)) for each in paragraphs)
                for term, paragraphs in block.entries
            )
        case Preformatted():
            return textwrap.indent(printable_lines(block.text), "  ") + "\n"
        case Table():
            return _capture(_table(block))
    return ""


def _table(table: Table) -> rich.table.Table:
    result = rich.table.Table(
        title=Text(printable(table.caption), "bold") if table.caption else None,
        title_justify="left",
        min_width=min(len(table.caption), 78),  # A narrow table would wrap its caption.
        box=rich.box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
    )
    for column in table.columns:
        result.add_column(
            Text(printable(column.title)),
            justify="right" if column.numeric else "left",
            overflow="fold",
        )
    for row in table.rows:
        result.add_row(*(Text(printable(cell.text), _STYLES[cell.tone]) for cell in row))
    return result


def _paragraph(paragraph: Paragraph) -> Text:
    return Text(" ").join(
        Text(printable(span.text), f"{'bold' if span.bold else ''} {_STYLES[span.tone]}".strip())
        for span in paragraph.spans
        if span.text
    )


def _capture(content: RenderableType, *, wrap: bool = True) -> str:
    terminal = Terminal()
    with terminal.capture() as captured:
        terminal.print(content, soft_wrap=not wrap)
    return "".join(f"{line.rstrip()}\n" for line in captured.get().splitlines())
