"""Each case's ratio with its interval. Importing this loads matplotlib."""

import math
from collections.abc import Sequence

from matplotlib.lines import Line2D

from streamgauge.analysis.compare.comparison import Comparison, Row
from streamgauge.render import comparison_words as words
from streamgauge.render.escape import figure_label
from streamgauge.render.figures.palette import COLOURS
from streamgauge.render.figures.style import MUTED, Picture, canvas, finish, ratio_scale, styled
from streamgauge.render.numbers import count
from streamgauge.render.report.subject import CPU_NOTE

_MOST_NAMES = 50
_MARKS = {
    "slower": (COLOURS[1], ">"),
    "faster": (COLOURS[0], "<"),
    "same": ("#000000", "o"),
    "inconclusive": ("#8c959f", "D"),
}

_Point = tuple[Row, float]  # a row that has a ratio, and that ratio


def ratio_figures(comparison: Comparison) -> list[Picture]:
    """Where the names do not fit: the largest changes by name, then all cases without."""
    points = [(row, row.ratio) for row in comparison.rows if row.ratio]
    title = words.headline(comparison)
    with styled():
        if len(points) <= _MOST_NAMES:
            return [_draw(comparison, points, title, "ratios")] if points else []
        ranked = sorted(points, key=_interest)[: _MOST_NAMES // 2]
        largest = sorted(ranked, key=lambda point: -point[1])
        changed = sum(row.verdict in ("slower", "faster") for row, _ in points)
        finding = f"{count(changed, 'case') if changed else 'No case'} clearly changed"
        return [
            _draw(comparison, largest, f"{finding}; the {len(largest)} that moved most", "ratios"),
            _draw(comparison, points, title, "ratios-all"),
        ]


def _interest(point: _Point) -> tuple[bool, float]:
    return point[0].verdict not in ("slower", "faster"), -abs(math.log(point[1]))


def _draw(comparison: Comparison, points: Sequence[_Point], title: str, name: str) -> Picture:
    named = len(points) <= _MOST_NAMES
    marks = {v: mark for v, mark in _MARKS.items() if any(row.verdict == v for row, _ in points)}
    subtitle = f"The band is the margin of {100 * comparison.margin:g}%."
    if any(row.low for row, _ in points):
        subtitle += " Lines are 99% intervals."
    if comparison.base.on_cpu or comparison.new.on_cpu:
        subtitle += f"\n{CPU_NOTE}."
    legend = [Line2D([], [], color=c, marker=m, ls="", label=v) for v, (c, m) in marks.items()]
    axes = canvas(title, subtitle, 0.8 + 0.19 * min(len(points), 25 + 25 * named), legend)

    edge = 1 + comparison.margin
    axes.axvspan(1 / edge, edge, color="#e7ecf0", linewidth=0, zorder=0)
    axes.axvline(1, color=MUTED, linewidth=0.8)
    for verdict, (colour, marker) in marks.items():
        own = [(y, row, x) for y, (row, x) in enumerate(points, 1) if row.verdict == verdict]
        places = [y for y, _, _ in own]
        lows, highs = [row.low or x for _, row, x in own], [row.high or x for _, row, x in own]
        width, size = (1.3, 4.5) if named or verdict in ("slower", "faster") else (0.2, 1.5)
        axes.hlines(places, lows, highs, color=colour, linewidth=width)
        axes.plot([x for _, _, x in own], places, marker, color=colour, markersize=size)

    # Every ratio is in view, but one vast interval may not squeeze all the others.
    ratios = [x for _, x in points] + [1 / edge, edge]
    bounds = ratios + [b for row, _ in points for b in (row.low, row.high) if b]
    low, high = max(min(bounds), min(ratios) / 1.5), min(max(bounds), max(ratios) * 1.5)
    pad = max((high / low) ** 0.05, 1.005)
    ratio_scale(axes, low / pad, high * pad, "new time over base time (right is slower)")
    axes.set_ylim(len(points) * (1 if named else 1.02) + 0.7, 0.3 if named else -len(points) / 50)
    axes.grid(False, axis="y")
    if named:
        labels = [figure_label(row.name, 38) for row, _ in points]
        axes.set_yticks(range(1, len(points) + 1), labels)
    else:
        axes.set_ylabel("cases, by ratio")
    return finish(axes, name)
