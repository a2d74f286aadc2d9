"""Writes a document as GitHub Markdown that fits in a pull request comment."""

import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate

from streamgauge.render import escape
from streamgauge.render.document import (
    Block,
    Definitions,
    Document,
    Items,
    Notices,
    Paragraph,
    Preformatted,
    Section,
)
from streamgauge.render.numbers import count
from streamgauge.render.table import Cell, Span, Table

_MAX_WARNINGS = 10
_MAX_TABLE_CHARACTERS = 45_000  # A comment on GitHub holds 65,536 characters.


def render(document: Document) -> str:
    warnings = [f"Warning: {line}" for line in document.warnings[:_MAX_WARNINGS]]
    if omitted := len(document.warnings[_MAX_WARNINGS:]):
        warnings.append(f"And {count(omitted, 'more warning')}.")
    parts = [
        f"## {escape.markdown(document.headline)}",
        "\n".join(f"- {_paragraph(source)}" for source in document.sources),
        *map(render_block, [*document.notes, Notices(warnings)]),
        *(part for section in document.sections_in("summary") for part in _section(section)),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def render_block(block: Block) -> str:
    match block:
        case Paragraph():
            return _paragraph(block)
        case Notices():
            return "\n\n".join(f"> {escape.markdown(line)}" for line in block.lines)
        case Items():
            numbered = enumerate(block.lines, block.start)
            return "\n".join(f"{n}. {escape.markdown(line)}" for n, line in numbered)
        case Definitions():
            return "\n".join(
                f"- {_span(replace(term, bold=True))}"
                + "".join(("\n  - " if paragraphs[1:] else " ") + _paragraph(p) for p in paragraphs)
                for term, paragraphs in block.entries
            )
        case Preformatted():
            # The comment ends any list above, which would otherwise take over the indented lines.
            return "<!-- -->\n\n" + textwrap.indent(escape.printable_lines(block.text), "    ")
        case Table():
            return "\n".join(_table(block))
    return ""


def _section(section: Section) -> Iterator[str]:
    if section.folded:
        yield f"<details><summary>{escape.html(section.title)}</summary>"
    elif section.title:
        yield f"### {escape.markdown(section.title)}"
    yield from map(render_block, section.content)
    yield from (f"![{escape.markdown(plot.title)}]({plot.name}.png)" for plot in section.plots)
    if section.folded:
        yield "</details>"


def _table(table: Table) -> Iterator[str]:
    if table.caption:
        yield f"**{escape.markdown(table.caption)}**\n"
    yield _row(escape.markdown(column.title) for column in table.columns)
    yield _row("--:" if column.numeric else "---" for column in table.columns)
    rows = [_row(map(_cell, row)) for row in table.rows[: table.summary_rows]]
    fitting = sum(size <= _MAX_TABLE_CHARACTERS for size in accumulate(map(len, rows)))
    yield from rows[:fitting]
    if fitting < len(table.rows):
        yield (
            f"\nThese are the first {fitting:,} of {len(table.rows):,} rows. "
            "The report's index.html has them all."
        )


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _cell(cell: Cell) -> str:
    return "".join(map(_span, cell.spans)) or escape.markdown(cell.text)


def _paragraph(paragraph: Paragraph) -> str:
    return " ".join(_span(span) for span in paragraph.spans if span.text)


def _span(span: Span) -> str:
    text = escape.markdown(span.text)
    if span.link and not span.link.startswith("#"):
        text = f"[{text}]({span.link})"
    return f"**{text}**" if span.bold else text
