"""The style and layout that all plots share. Importing this loads Matplotlib.

with styled():
    axes = canvas("The finding", "How to read the marks", height=3)
    axes.plot(...)
    return finish(axes, "file-name")
"""

import contextlib
import io
import math
import re
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator
from matplotlib.transforms import Bbox, ScaledTranslation

from streamgauge.render import numbers
from streamgauge.render.document import CPU_NOTE_ID, Plot
from streamgauge.render.escape import figure_label, printable
from streamgauge.render.labels import CPU_NOTE
from streamgauge.results.write import slug

WIDTH = 5.6  # Inches. Two plots fit side by side on a desktop, and one is legible on a phone.
MUTED = "#59636e"
SHORTEST_NS = 0.01  # A shorter time can only come from code that was optimized away.

_MARGIN = 0.12  # Inches.
_SMALL_LINE = 0.142  # Inches per line of the subtitle.
_FOOT = 0.55  # Inches below the axes, for the ticks and a one-line label.


@contextlib.contextmanager
def styled() -> Iterator[None]:
    """Applies our style and ignores the user's matplotlibrc. Draw and finish plots inside it."""
    sheet = Path(__file__).with_name("figure.mplstyle")
    with matplotlib.style.context(["default", sheet]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def canvas(title: str, subtitle: str, height: float, legend: Sequence[Line2D] = ()) -> Axes:
    """Creates axes that are about `height` inches high, below a title, subtitle and legend."""
    (axes,) = panels(title, subtitle, height, legend, [""])
    figure = _figure(axes)
    room = (0, 0, 1, figure.subplotpars.top)
    figure.set_layout_engine("constrained", rect=room, w_pad=_MARGIN, h_pad=0.05)
    return axes


def panels(
    title: str, subtitle: str, height: float, legend: Sequence[Line2D], names: Sequence[str]
) -> list[Axes]:
    """Like `canvas`, but creates one axes per name, side by side and with a shared y axis.

    A name that is not empty becomes a heading. `finish` uses a faster layout for these axes.
    A line of the subtitle that contains `CPU_NOTE` comes last, and an HTML page omits it.
    """
    lines = textwrap.wrap(numbers.glued(printable(title)), 54, max_lines=6)
    heading = [line.replace(numbers.GLUE, " ") for line in lines]
    parts = subtitle.split("\n")
    small = _small_print(part for part in parts if CPU_NOTE not in part)
    cpu_note = _small_print(part for part in parts if CPU_NOTE in part)
    labels = [figure_label(str(line.get_label()), 68) for line in legend]
    lined = any(line.get_linestyle() != "None" for line in legend)
    widths = [len(label) + (6 if lined else 4) for label in labels]
    columns = max(len(labels) if sum(widths) <= 76 else 72 // max(widths), 1)
    small_top = _MARGIN + 0.19 * len(heading) + 0.05
    note_top = small_top + _SMALL_LINE * len(small)
    legend_top = note_top + _SMALL_LINE * len(cpu_note) + 0.05
    head = legend_top + 0.19 * -(-len(labels) // columns)
    head += 0.3 if any(names) else 0.08
    total = head + height

    figure = Figure(figsize=(WIDTH, total))
    figure.subplots_adjust(top=height / total, bottom=0)
    figure.set_label(printable(title))
    left = _MARGIN / WIDTH
    figure.text(left, 1 - _MARGIN / total, "\n".join(heading), va="top", size=11, weight="bold")
    for top, text, gid in ((small_top, small, None), (note_top, cpu_note, CPU_NOTE_ID)):
        figure.text(
            left, 1 - top / total, "\n".join(text), va="top", size=8.5, color=MUTED, gid=gid
        )
    if legend:
        figure.legend(
            legend,
            labels,
            loc="upper left",
            bbox_to_anchor=(left, 1 - legend_top / total),
            ncols=columns,
            borderaxespad=0,
            borderpad=0.2,
            columnspacing=1.0,
            handlelength=2 if lined else 0.8,
            handletextpad=0.5,
        )
    row = list(figure.subplots(1, len(names), sharey=True, squeeze=False)[0])
    for axes, name in zip(row, names, strict=True):
        if name:
            axes.set_title(name)
    return row


def plottable(value: float) -> float:
    """Clamps a time from a result file to a range that Matplotlib can compute with."""
    return min(max(value, 1e-6), 1e18)


def within(limits: tuple[float, float], values: Iterable[float]) -> list[float]:
    """Clamps values to the limits of an axis, for example zero on a log scale."""
    return [min(max(value, limits[0]), limits[1]) for value in values]


def value_scale(axis: Axis, values: Sequence[float], unit: str, label: str, ticks: int) -> None:
    """Starts at zero, or uses a log scale if the values span decades. `ticks` is a maximum."""
    positive = [plottable(value) for value in values if value > 0] or [1]
    if unit == "ns":
        positive = [value for value in positive if value >= SHORTEST_NS] or positive
    low, high = min(positive), max(positive)
    name = "x" if axis is axis.axes.xaxis else "y"
    if high > 20 * low:
        axis.axes.set(**{f"{name}scale": "log", f"{name}lim": (low / 1.6, high * 1.6)})
        log_ticks(axis, unit, ticks)
        label += "\n(log scale)" if ticks < 4 or name == "y" else " (log scale)"
    else:
        axis.axes.set(**{f"{name}lim": (0, 1.08 * high)})
        axis.set_major_locator(MaxNLocator(ticks - 1, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(_in_unit(unit))
    axis.set_label_text(label)
    axis.grid(True)


def log_ticks(axis: Axis, unit: str, most: int) -> None:
    """Gives a log axis at most `most` labels, such as 10 ns and 1 µs. Set its limits first."""
    low, high = sorted(axis.get_view_interval())
    room = math.log10(high / low) / most  # Decades per label.
    factors = (1, 2, 5) if room < 0.3 else (1, 3) if room < 0.48 else (1,)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    ticks = [tick for p in powers for f in factors if low <= (tick := f * 10.0**p) <= high]
    axis.set_major_locator(FixedLocator(ticks[:: math.ceil(room)]))
    axis.set_major_formatter(_in_unit(unit))
    axis.set_minor_locator(NullLocator())


def ratio_scale(axes: Axes, low: float, high: float, label: str) -> None:
    """Makes the x axis a log scale for ratios around 1."""
    axes.set_xscale("log")
    axes.set_xlim(low, high)
    log_ticks(axes.xaxis, "", 6)
    if high < 2 * low:
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    elif high < 8 * low:
        axes.xaxis.set_major_locator(FixedLocator([0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5]))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:g}\N{MULTIPLICATION SIGN}"))
    axes.set_xlabel(label)


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Labels the rows y = 0, 1, ... from the top. Text is several times faster than tick labels."""
    axes.set_yticks([])
    axes.set_ylim(len(names) - 0.5, -0.5)
    for y, name in enumerate(names):
        beside(axes, y, name, left=True)


def beside(axes: Axes, y: float, text: str, *, left: bool = False, muted: bool = False) -> None:
    """Prints text next to the row at `y`, outside the axes."""
    clear = ScaledTranslation(-0.07 if left else 0.07, 0, axes.figure.dpi_scale_trans)
    axes.text(
        0 if left else 1,
        y,
        text,
        transform=axes.get_yaxis_transform() + clear,
        ha="right" if left else "left",
        va="center",
        size=9 if left else 8.5,
        color=MUTED if muted else None,
    )


def finish(axes: Axes, name: str) -> Plot:
    """Renders the whole figure that contains `axes`."""
    figure = _figure(axes)
    if not figure.get_layout_engine():
        _fit(figure)
    svg, png = io.BytesIO(), io.BytesIO()
    figure.savefig(png, format="png")
    figure.savefig(svg, format="svg", metadata={"Date": None})
    return Plot(slug(name), str(figure.get_label()), _compact(svg.getvalue()), png.getvalue())


def _small_print(parts: Iterable[str]) -> list[str]:
    lines = (line for part in parts for line in textwrap.wrap(numbers.glued(printable(part)), 80))
    return [line.replace(numbers.GLUE, " ") for line in lines]


def _figure(axes: Axes) -> Figure:
    assert isinstance(axes.figure, Figure)
    return axes.figure


def _in_unit(unit: str) -> FuncFormatter:
    """Formats ticks. Only times get a unit, because the axis label names any other unit."""
    shown = unit if unit == "ns" else ""
    return FuncFormatter(
        lambda value, _: numbers.quantity(value, shown, trim=True) if value else "0"
    )


def _fit(figure: Figure) -> None:
    """Makes room for the labels around a row of axes.

    Matplotlib's own layout measures everything several times for each file format, which would make
    a report three times slower.
    """
    renderer = FigureCanvasAgg(figure).get_renderer()  # type: ignore[no-untyped-call]
    margin, whole = _MARGIN * figure.dpi, figure.bbox.width

    def overhangs(axes: Axes, texts: Iterable[Text]) -> tuple[float, float]:
        boxes = [text.get_window_extent(renderer) for text in texts]
        extent = Bbox.union([axes.bbox, *boxes])
        return axes.bbox.x0 - extent.x0, max(extent.x1 - axes.bbox.x1, 1.3 * margin)

    first = figure.axes[0]
    labels, _ = overhangs(first, [*first.texts, *first.get_yticklabels()])
    *between, last = (overhangs(axes, axes.texts)[1] for axes in figure.axes)
    left = min(
        margin + labels + 0.19 * figure.dpi * len(first.get_ylabel().splitlines()), 0.6 * whole
    )
    right, gap = min(margin + last, 0.34 * whole), 1.5 * margin + max(between, default=0)
    width = (whole - left - right - gap * len(between)) / len(figure.axes)
    lines = max(axes.get_xlabel().count("\n") for axes in figure.axes)
    figure.subplots_adjust(
        left=left / whole,
        right=1 - right / whole,
        bottom=(_FOOT + 0.16 * lines) / figure.get_figheight(),
        wspace=gap / width,
    )
    for axes in figure.axes:
        axes.xaxis.set_label_coords(0.5, -0.28 * figure.dpi / axes.bbox.height)
        axes.yaxis.set_label_coords(-(labels + 0.6 * margin) / width, 0.5)


def _compact(svg: bytes) -> bytes:
    """Removes indentation, and truncates coordinates to a hundredth of a point."""
    return re.sub(
        rb"\s*(<[^>]*>)(?:\s*\n)?",
        lambda tag: re.sub(rb"(\.\d\d)\d+", rb"\1", re.sub(rb"\s+", b" ", tag[1])),
        svg,
    )
