"""Writes a document's records as CSV."""

import csv
import io

from streamgauge.render import escape
from streamgauge.render.document import Document


def render(document: Document) -> str:
    fields, output = document.records.fields, io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(map(_cell, fields))
    writer.writerows([_cell(row.get(field)) for field in fields] for row in document.records.rows)
    return output.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return escape.csv_cell(value) if isinstance(value, str) else value
