"""Writes a document as one HTML file that works offline."""

import base64
from pathlib import Path

import jinja2
from markupsafe import Markup

from streamgauge.render import escape, numbers
from streamgauge.render.document import Document
from streamgauge.version import VERSION


def render(document: Document) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parents[1]),
        autoescape=True,
        finalize=_printable,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(version=VERSION, numbers=numbers)
    environment.filters.update(
        breakable=_breakable,
        glued=lambda text: Markup.escape(numbers.glued(escape.printable(text))),
        base64=lambda content: base64.b64encode(content).decode(),
        type_name=lambda value: type(value).__name__,
    )
    return environment.get_template("formats/page/document.html").render(document=document)


def _printable(value: object) -> object:
    is_plain_text = isinstance(value, str) and not isinstance(value, Markup)
    return escape.printable_lines(str(value)) if is_plain_text else value


def _breakable(text: str) -> Markup:
    """Lets the browser wrap a long name after each slash."""
    return Markup("/<wbr>").join(escape.printable(text).split("/"))
