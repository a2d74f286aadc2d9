"""Plots the ratio and the confidence interval of each case. Importing this loads Matplotlib."""

import math
import re
import statistics
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from streamgauge.analysis.compare.comparison import Comparison, Row
from streamgauge.analysis.compare.groups import Group, factor, in_turns
from streamgauge.render import numbers
from streamgauge.render.compare import findings, sentences, setups
from streamgauge.render.document import Plot
from streamgauge.render.escape import figure_label, printable
from streamgauge.render.figures.palette import COLOURS
from streamgauge.render.figures.style import MUTED, canvas, finish, ratio_scale, styled
from streamgauge.render.labels import CPU_NOTE

_NAME_WIDTH, _NAME_LINES = 38, 3
_MAX_TITLE = 170  # A longer title may not fit in its four lines.
_ALWAYS_SHOWN = 10  # The axis never leaves out a change of less than this factor.
_CHANGED = ("slower", "faster")
_MARKERS = {
    "slower": (COLOURS[1], ">"),
    "faster": (COLOURS[0], "<"),
    "same": ("#000000", "o"),
    "inconclusive": ("#8c959f", "D"),
}

_Point = tuple[Row, float]  # A row and its ratio, which is known.


def ratios(
    comparison: Comparison, groups: Sequence[Group], name: str, *, limit: int | None, named: bool
) -> Plot:
    """With a `limit`, it shows only that many cases, and takes them from each group in turn."""
    rows = [row for row in comparison.rows if row.ratio]
    times = [group for group in groups if not group.is_counter]
    lines = [f"{setups.scope(comparison)}."]
    if limit:
        chosen = _largest(rows, times, limit)
        lines.append(f"These are {len(chosen)} of {len(rows):,} cases, with the largest changes.")
        rows = [row for row in rows if row in chosen]
    if len(descriptions := {row.description for row in rows}) == 1:
        lines.append(figure_label(descriptions.pop(), 230))
    band = f"The grey band is the {100 * comparison.margin:g}% margin."
    lines.append(band + " Lines are 99% confidence intervals." * any(row.low for row in rows))
    if comparison.base.on_cpu or comparison.new.on_cpu:
        side = "Base: " * (not comparison.new.on_cpu) + "New: " * (not comparison.base.on_cpu)
        lines.append(f"{side}{CPU_NOTE}.")

    names = row_names(rows) if named else [""] * len(rows)
    heights = [1 + 0.8 * each.count("\n") for each in names]
    ys = [end - (height - 1) / 2 for end, height in zip(accumulate(heights), heights, strict=True)]
    with styled():
        legend = [
            Line2D([], [], color=colour, marker=marker, ls="", label=verdict)
            for verdict, (colour, marker) in _MARKERS.items()
            if any(row.verdict == verdict for row in rows)
        ]
        heading = title(comparison, times) if named else sentences.tally(comparison)
        height = 1.1 + 0.19 * (sum(heights) if named else 20)
        axes = canvas(heading, "\n".join(lines), height, legend)
        points = {y: (row, row.ratio) for y, row in zip(ys, rows, strict=True) if row.ratio}
        _draw_ratios(axes, points, 1 + comparison.margin, named)
        axes.grid(False, axis="y")
        if named:
            axes.set_yticks(ys, names)
            axes.set_ylim(sum(heights) + 0.7, 0.3)
        else:
            axes.set_ylabel("cases, sorted by ratio")
            axes.set_ylim(1.02 * len(rows) + 0.7, -0.02 * len(rows))
        return finish(axes, name)


def _largest(rows: Sequence[Row], groups: Sequence[Group], limit: int) -> list[Row]:
    """No group gets more than its share of the rows."""
    share = math.ceil(limit / (len(groups) or 1))
    changed = in_turns([replace(group, rows=group.rows[:share]) for group in groups])
    return ([row for row in changed if row.ratio] or sorted(rows, key=factor, reverse=True))[:limit]


def row_names(rows: Sequence[Row]) -> list[str]:
    """Wraps long names. A very long one loses only the words that all of its family share."""
    names = [printable(row.name + f" ({row.label})" * bool(row.label)) for row in rows]
    shared: dict[str, set[str]] = {}
    for row, name in zip(rows, names, strict=True):
        words = set(re.findall(r"\w+", name)) - set(re.findall(r"\w+", row.family))
        shared[row.family] = shared.get(row.family, words) & words

    def shortened(row: Row, name: str) -> str:
        if len(name) > _NAME_WIDTH * _NAME_LINES:
            name = re.sub(
                r"\w+", lambda word: "…" if word[0] in shared[row.family] else word[0], name
            )
            name = figure_label(re.sub(r"…(\W*…)+", "…", name), 3 * _NAME_WIDTH * _NAME_LINES)
        lines = [""]
        for part in re.findall(r" \(.{,30}\)$|[^/, ]+[/,]?|.", name):
            if len(lines[-1] + part) > _NAME_WIDTH:
                lines.append("")
            lines[-1] += part
        return "\n".join(piece for line in lines for piece in textwrap.wrap(line, _NAME_WIDTH))

    return list(map(shortened, rows, names))


def title(comparison: Comparison, times: Sequence[Group]) -> str:
    """Falls back to counts, because a finding that is cut short could lose its caveat."""
    texts = (findings.finding(comparison, times, named) for named in (2, 0))
    text = next((each for each in texts if len(each) <= _MAX_TITLE), sentences.tally(comparison))
    starts_with_name = any(text.startswith(row.family) for row in comparison.rows)
    is_prose = not starts_with_name or any(group.is_kind for group in times)
    return text[0].upper() + text[1:] if is_prose else text


def _draw_ratios(axes: Axes, points: dict[float, _Point], edge: float, named: bool) -> None:
    low, high = _limits(list(points.values()), edge)
    axes.axvspan(1 / edge, edge, color="#e7ecf0", linewidth=0, zorder=0)
    axes.axvline(1, color=MUTED, linewidth=0.8)
    for verdict, (colour, marker) in _MARKERS.items():
        own = [(y, row, x) for y, (row, x) in points.items() if row.verdict == verdict]
        ys, xs = [y for y, _, _ in own], [min(max(x, low), high) for _, _, x in own]
        lows, highs = [row.low or x for _, row, x in own], [row.high or x for _, row, x in own]
        width, size = (1.3, 4.5) if named or verdict in _CHANGED else (0.2, 1.5)
        axes.hlines(ys, lows, highs, color=colour, linewidth=width)
        axes.plot(xs, ys, marker, color=colour, markersize=size, clip_on=False)
    outside = [(y, x) for y, (_, x) in points.items() if not low <= x <= high]
    extremes = {min(outside), max(outside)} if outside and not named else outside
    for y, x in extremes:
        axes.annotate(
            f"{numbers.ratio(x)}, off the scale",
            (high if x > high else low, y),
            xytext=(-6 if x > high else 6, 0),
            textcoords="offset points",
            ha="right" if x > high else "left",
            va="center",
            size=8,
            bbox={"facecolor": "white", "linewidth": 0, "pad": 1},
        )
    ratio_scale(axes, low, high, "new time / base time\n(right is slower)")


def _limits(points: Sequence[_Point], edge: float) -> tuple[float, float]:
    """Leaves out extreme ratios and clips very wide intervals, to keep the other rows legible."""
    typical = statistics.median_low(abs(math.log(x)) for _, x in points)
    reach = max(math.log(_ALWAYS_SHOWN), 2 * typical)
    shown = [(row, x) for row, x in points if abs(math.log(x)) <= reach]
    xs = [x for _, x in shown] + [1 / edge, edge]
    bounds = xs + [bound for row, _ in shown for bound in (row.low, row.high) if bound]
    low, high = max(min(bounds), min(xs) / 1.5), min(max(bounds), max(xs) * 1.5)
    padding = max((high / low) ** (0.05 if shown == points else 0.25), 1.005)
    return low / padding, high * padding
