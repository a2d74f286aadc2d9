"""The output of one command, independent of the output format.

All strings in a document are plain text. The writers in `formats/` escape them.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

from streamgauge.render.table import Span, Table, Tone

# Each format that people read shows one view of a document. Text shows "terminal", Markdown shows
# "summary", which must fit in a pull request comment, and HTML shows "page".
View = Literal["terminal", "summary", "page"]


@dataclass(frozen=True, slots=True)
class Paragraph:
    spans: Sequence[Span]  # Writers put a space between spans, and skip the empty ones.

    @classmethod
    def of(cls, text: str, tone: Tone = "") -> "Paragraph":
        return cls([Span(text, tone)])


@dataclass(frozen=True, slots=True)
class Notices:
    """Sentences that the reader must not miss."""

    lines: Sequence[str]
    tone: Tone = "warn"


@dataclass(frozen=True, slots=True)
class Items:
    """A numbered list."""

    lines: Sequence[str]
    start: int = 1


@dataclass(frozen=True, slots=True)
class Definitions:
    """A list of terms or questions, each with the paragraphs that explain or answer it."""

    entries: Sequence[tuple[Span, Sequence[Paragraph]]]
    id: str = ""  # The id of the HTML element.


@dataclass(frozen=True, slots=True)
class Preformatted:
    """Text whose line breaks and indentation matter."""

    text: str


@dataclass(frozen=True, slots=True)
class Widget:
    """Interactive content with its own Jinja template. Only HTML shows it."""

    template: str  # A path relative to render/.
    values: Mapping[str, object]


Block = Paragraph | Notices | Items | Definitions | Preformatted | Table | Widget


CPU_NOTE_ID = "cpu-note"  # The id of the SVG element that says that a device is not a GPU.


@dataclass(frozen=True, slots=True)
class Plot:
    """A finished plot."""

    name: str  # The name of its files, without the suffix.
    title: str
    svg: bytes
    png: bytes

    @property
    def embedded_svg(self) -> bytes:
        """The SVG without the note on CPU back ends, which a page gives once, at its top."""
        return re.sub(f'<g id="{CPU_NOTE_ID}">.*?</g>'.encode(), b"", self.svg)


@dataclass(frozen=True, slots=True)
class Section:
    """Blocks followed by plots. Writers skip tables without rows, and sections without content."""

    blocks: Sequence[Block] = ()
    title: str = ""
    _: KW_ONLY
    id: str = ""  # The id of the HTML element.
    views: Collection[View] = ("terminal", "summary", "page")
    folded: bool = False  # Markdown hides the section until the reader clicks on its title.
    # Drawing is slow, so only `write_folder` runs these jobs. It may run them in forked processes,
    # and it puts their results in `plots`.
    plot_jobs: Sequence[Callable[[], Plot]] = ()
    plots: Sequence[Plot] = ()

    @property
    def content(self) -> list[Block]:
        """The blocks that are not empty."""
        return [block for block in self.blocks if not _is_empty(block)]


@dataclass(frozen=True, slots=True)
class Records:
    """Rows of unformatted values for CSV. A row may omit a field."""

    fields: Sequence[str] = ()
    rows: Sequence[Mapping[str, object]] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Document:
    """Markdown and HTML start with the headline and the notes.

    Text ends with them instead, because the last lines are the ones that stay on the screen.
    """

    headline: str  # The main finding, without a final period. Text omits an empty headline.
    tone: Tone = ""  # Whether the headline is good or bad news. HTML shows it as a colour.
    sources: Sequence[Paragraph] = ()  # What was measured, one paragraph for each input.
    notes: Sequence[Block] = ()  # What the reader needs to understand the headline.
    warnings: Sequence[str] = ()  # Text omits these, because the CLI prints them to stderr.
    sections: Sequence[Section] = ()
    records: Records = Records()  # The CSV output.
    data: Mapping[str, object] = field(default_factory=dict)  # The JSON output.

    def sections_in(self, view: View) -> list[Section]:
        return [s for s in self.sections if view in s.views and (s.content or s.plots)]


def _is_empty(block: Block) -> bool:
    match block:
        case Table(rows=[]) | Notices(lines=[]) | Items(lines=[]) | Definitions(entries=[]):
            return True
    return False
