"""Tables and styled text, independent of the output format."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Literal

Tone = Literal["", "good", "bad", "warn", "muted", "advice"]


@dataclass(frozen=True, slots=True)
class Span:
    """A piece of text with one style. A format ignores the styles that it cannot show."""

    text: str
    tone: Tone = ""
    _: KW_ONLY
    bold: bool = False
    link: str = ""  # A percent-encoded URL, or "#id" for an element of the HTML page.
    colour: str = ""  # A device's colour in the plots. HTML shows a swatch before the text.


@dataclass(frozen=True, slots=True)
class Column:
    title: str
    numeric: bool = False
    colour: str = ""  # A device's colour in the plots. HTML shows a swatch before the title.
    wide: bool = False  # HTML reserves enough width for a sentence.


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    value: float | None = None  # HTML sorts by this number instead of the text.
    tone: Tone = ""
    detail: str = ""  # HTML shows this in small print under the text.
    hint: str = ""  # HTML shows this as a tooltip.
    spans: Sequence[Span] = ()  # The same text in pieces, if some of them are links.

    @classmethod
    def of(cls, *spans: Span) -> "Cell":
        return cls("".join(span.text for span in spans), spans=spans)


@dataclass(frozen=True, slots=True)
class Table:
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    _: KW_ONLY
    id: str = ""  # The id of the HTML element.
    filter: str = ""  # HTML adds a search box with this label.
    stacked: bool = False  # On a phone, HTML shows each row as a block of labelled values.
    summary_rows: int | None = 200  # Markdown shows at most this many rows.

    def without_empty_columns(self) -> "Table":
        used = [i for i in range(len(self.columns)) if any(row[i].text for row in self.rows)]
        rows = [[row[i] for i in used] for row in self.rows]
        return replace(self, columns=[self.columns[i] for i in used], rows=rows)
