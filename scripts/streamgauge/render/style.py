"""The look that all figures share. Importing this loads matplotlib.

with styled():
    axes = canvas("The finding", "How to read the marks", height=3)
    axes.plot(...)
    return finish(axes, "file-name")
"""

import base64
import contextlib
import io
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from streamgauge.render import numbers
from streamgauge.render.escape import figure_label, printable
from streamgauge.results.write import slug

WIDTH = 5.6  # inches: two fit a desktop side by side, and one is legible on a phone
MUTED = "#59636e"
# Okabe and Ito's colours, with a darker yellow. The marker tells devices apart in grey, too.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#8a7d00")
MARKERS = "osD^vPX*"

_MARGIN = 0.12  # inches
_GLUE = "\N{NO-BREAK SPACE}"  # keeps a number on the line of its unit


@dataclass(frozen=True, slots=True)
class Picture:
    """A finished figure."""

    name: str  # of its files, without the suffix
    title: str
    svg: bytes
    png: bytes

    @property
    def data_url(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg).decode()


@contextlib.contextmanager
def styled() -> Iterator[None]:
    """Draw and finish figures inside this. It shuts out the user's matplotlibrc."""
    sheet = Path(__file__).with_name("figure.mplstyle")
    with matplotlib.style.context(["default", sheet]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def canvas(title: str, subtitle: str, height: float, legend: Sequence[Line2D] = ()) -> Axes:
    """Axes in about `height` inches, below a title, a subtitle and a legend that add their own."""
    glued = re.sub(r"(?<=\d) (?=[nµm]?s\b)", _GLUE, printable(title))
    heading = [line.replace(_GLUE, " ") for line in textwrap.wrap(glued, 52, max_lines=4)]
    small = [line for part in subtitle.split("\n") for line in textwrap.wrap(printable(part), 80)]
    labels = [figure_label(str(line.get_label()), 68) for line in legend]
    columns = max(min(72 // (max(map(len, labels), default=0) + 6), len(labels)), 1)
    small_top = _MARGIN + 0.19 * len(heading) + 0.05
    legend_top = small_top + 0.15 * len(small) + 0.03
    head = legend_top + 0.19 * -(-len(labels) // columns)
    total = head + height

    figure = Figure(figsize=(WIDTH, total))
    figure.set_layout_engine(
        "constrained", rect=(0, 0, 1, height / total), w_pad=_MARGIN, h_pad=0.08
    )
    figure.set_label(printable(title))
    left = _MARGIN / WIDTH
    figure.text(left, 1 - _MARGIN / total, "\n".join(heading), va="top", size=11, weight="bold")
    figure.text(left, 1 - small_top / total, "\n".join(small), va="top", size=8.5, color=MUTED)
    if legend:
        figure.legend(
            legend,
            labels,
            loc="upper left",
            bbox_to_anchor=(left, 1 - legend_top / total),
            ncols=columns,
            borderaxespad=0,
            borderpad=0.2,
            columnspacing=1.2,
            handletextpad=0.5,
        )
    return figure.add_subplot()


def plottable(value: float) -> float:
    """A time that matplotlib can compute with, whatever a file holds."""
    return min(max(value, 1e-6), 1e18)


def duration_ticks(axis: Axis) -> None:
    """Labels a logarithmic axis of nanoseconds as 10 ns, 1 µs. Set its limits first."""
    low, high = sorted(axis.get_view_interval())
    steps = (1, 2, 5) if high < 40 * low else (1, 3) if high < 200 * low else (1,)
    axis.set_major_locator(LogLocator(subs=steps, numticks=7))
    axis.set_major_formatter(FuncFormatter(lambda ns, _: numbers.duration(ns, trim=True)))
    axis.set_minor_formatter(NullFormatter())


def finish(axes: Axes, name: str) -> Picture:
    figure = axes.figure
    assert isinstance(figure, Figure)
    svg, png = io.BytesIO(), io.BytesIO()
    figure.savefig(png, format="png")
    figure.set_layout_engine("none")  # laying out is the slow part, and it is done
    figure.savefig(svg, format="svg", metadata={"Date": None})
    return Picture(slug(name), str(figure.get_label()), svg.getvalue(), png.getvalue())
