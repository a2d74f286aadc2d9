"""One writer for each output format.

To add a format, write a module with a function `render(document) -> str`, and add the module's
name to `Format`.
"""

import importlib
from enum import Enum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from streamgauge.render.document import Document


class Format(str, Enum):
    """The values of --format. HTML is not one of them, because `write_folder` writes it."""

    text = "text"
    markdown = "markdown"
    csv = "csv"
    json = "json"

    def render(self, document: "Document") -> str:
        output: str = importlib.import_module(f"{__name__}.{self.value}").render(document)
        return output
