"""Plots the ratio and the confidence interval of each case. Importing this loads Matplotlib."""

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from streamgauge.analysis.compare.comparison import Comparison, Row
from streamgauge.render.compare import sentences
from streamgauge.render.document import Plot
from streamgauge.render.escape import figure_label
from streamgauge.render.figures.palette import COLOURS
from streamgauge.render.figures.style import MUTED, canvas, finish, ratio_scale, styled
from streamgauge.render.labels import CPU_NOTE
from streamgauge.render.numbers import count

_CHANGED = ("slower", "faster")
_MARKERS = {
    "slower": (COLOURS[1], ">"),
    "faster": (COLOURS[0], "<"),
    "same": ("#000000", "o"),
    "inconclusive": ("#8c959f", "D"),
}

_Point = tuple[Row, float]  # A row and its ratio, which is known.


def ratios(comparison: Comparison, name: str, *, limit: int | None, named: bool) -> Plot:
    """With a `limit`, it shows only that many cases, and prefers the ones that clearly changed."""
    points = [(row, row.ratio) for row in comparison.rows if row.ratio]
    title = sentences.headline(comparison)
    if limit:
        changed = sum(row.verdict in _CHANGED for row, _ in points)
        title = f"{count(changed, 'case') if changed else 'No case'} clearly changed; "
        title += f"the {limit} largest differences are shown"
        points.sort(key=lambda point: (point[0].verdict not in _CHANGED, -abs(math.log(point[1]))))
        points = sorted(points[:limit], key=lambda point: -point[1])
    subtitle = f"The grey band is the {100 * comparison.margin:g}% margin."
    if any(row.low for row, _ in points):
        subtitle += " Lines are 99% confidence intervals."
    if len(descriptions := {row.description for row, _ in points}) == 1:
        subtitle = f"{figure_label(descriptions.pop(), 230)}\n{subtitle}"
    if comparison.base.on_cpu or comparison.new.on_cpu:
        subtitle += f"\n{CPU_NOTE}."
    with styled():
        legend = [
            Line2D([], [], color=colour, marker=marker, ls="", label=verdict)
            for verdict, (colour, marker) in _MARKERS.items()
            if any(row.verdict == verdict for row, _ in points)
        ]
        axes = canvas(title, subtitle, 0.8 + 0.19 * (len(points) if named else 25), legend)
        _draw_ratios(axes, points, 1 + comparison.margin, named)
        axes.grid(False, axis="y")
        if named:
            labels = [_row_name(row) for row, _ in points]
            axes.set_yticks(range(1, len(points) + 1), labels)
            axes.set_ylim(len(points) + 0.7, 0.3)
        else:
            axes.set_ylabel("cases, sorted by ratio")
            axes.set_ylim(1.02 * len(points) + 0.7, -0.02 * len(points))
        return finish(axes, name)


def _row_name(row: Row) -> str:
    if not row.label:
        return figure_label(row.name, 38)
    label = figure_label(row.label, 18)
    return f"{figure_label(row.name, 41 - len(label))} ({label})"


def _draw_ratios(axes: Axes, points: Sequence[_Point], edge: float, named: bool) -> None:
    axes.axvspan(1 / edge, edge, color="#e7ecf0", linewidth=0, zorder=0)
    axes.axvline(1, color=MUTED, linewidth=0.8)
    for verdict, (colour, marker) in _MARKERS.items():
        own = [(y, row, x) for y, (row, x) in enumerate(points, 1) if row.verdict == verdict]
        ys = [y for y, _, _ in own]
        lows, highs = [row.low or x for _, row, x in own], [row.high or x for _, row, x in own]
        width, size = (1.3, 4.5) if named or verdict in _CHANGED else (0.2, 1.5)
        axes.hlines(ys, lows, highs, color=colour, linewidth=width)
        axes.plot([x for _, _, x in own], ys, marker, color=colour, markersize=size)

    # The axis shows every ratio, but clips a very wide interval to keep the others legible.
    xs = [x for _, x in points] + [1 / edge, edge]
    bounds = xs + [bound for row, _ in points for bound in (row.low, row.high) if bound]
    low, high = max(min(bounds), min(xs) / 1.5), min(max(bounds), max(xs) * 1.5)
    padding = max((high / low) ** 0.05, 1.005)
    ratio_scale(axes, low / padding, high * padding, "new time / base time (right is slower)")
