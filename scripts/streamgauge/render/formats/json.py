"""Writes a document's data as JSON."""

import json

from streamgauge.render.document import Document


def render(document: Document) -> str:
    return json.dumps(document.data, indent=2, allow_nan=False) + "\n"
