"""Fills the templates, and writes a report's folder."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2
from markupsafe import Markup

from streamgauge.render import escape, numbers
from streamgauge.render.formats.markdown import render_block
from streamgauge.results import write
from streamgauge.version import VERSION

if TYPE_CHECKING:
    from streamgauge.render.figures.style import Picture


def _html_text(value: object) -> object:
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    return "\n".join(map(escape.printable, value.split("\n")))


def _breakable(text: str) -> Markup:
    """Lets a long name fold after its slashes."""
    return Markup("/<wbr>").join(escape.printable(text).split("/"))


def _glued(text: str) -> Markup:
    return Markup.escape(numbers.glued(escape.printable(text)))


def _markdown_text(value: object) -> object:
    return value if isinstance(value, Markup) else escape.markdown(str(value))


def fill(template: str, **values: object) -> str:
    """Renders an .html or .md template, which escapes each value that it shows."""
    is_html = template.endswith(".html")
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(
            [Path(__file__).with_name("templates"), Path(__file__).parent]
        ),
        autoescape=is_html,
        finalize=_html_text if is_html else _markdown_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(version=VERSION, numbers=numbers)
    environment.filters.update(breakable=_breakable, glued=_glued)
    environment.filters["markdown_table"] = lambda table: Markup(
        render_block(replace(table, summary_rows=None)) + "\n"
    )
    return environment.get_template(template).render(values)


def publish(folder: Path, html: str, markdown: str, pictures: Iterable["Picture"]) -> Path:
    """Writes the figures, report.md and lastly index.html, whose path it gives."""
    write.prepare_folder(folder)
    for picture in pictures:
        write.replace(folder / f"{picture.name}.svg", picture.svg)
        write.replace(folder / f"{picture.name}.png", picture.png)
    write.replace(folder / "report.md", markdown.encode())
    write.replace(folder / "index.html", html.encode())
    return folder / "index.html"
