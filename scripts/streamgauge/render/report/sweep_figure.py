"""Values over a parameter, such as the number of threads."""

from collections.abc import Sequence
from functools import partial

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from streamgauge.analysis.report.sweeps import Point, sweep
from streamgauge.analysis.statistics.summary import Summary
from streamgauge.render.figures import style
from streamgauge.render.numbers import quantity
from streamgauge.render.report.charts import Panel, Sweep
from streamgauge.render.report.figure_words import key, subtitle, title
from streamgauge.render.report.subject import Subject


def draw(shown: Sequence[Subject], panel: Panel, chart: Sweep) -> style.Picture:
    """A colour stands for a device, so each series has a panel of its own."""
    series = {
        label: lines
        for stem, label in chart.series.items()
        if (lines := [(s, p) for s in shown if (p := sweep(s.values(chart.scale.counter), stem))])
    }
    lines = [line for own in series.values() for line in own]
    present = [subject for subject in shown if any(subject is s for s, _ in lines)]
    points = [point for _, own in lines for point in own]
    row = style.panels(
        title(present, panel, named=len(shown) > 1),
        subtitle(present, [point.value for point in points]),
        2.3,
        [key(subject) for subject in present] if len(shown) > 1 else [],
        list(series),
    )
    reach = [y for point in points for y in (point.value.low, point.value.high)]
    reach += [chart.par] if chart.par else []
    style.value_scale(row[0].yaxis, reach, points[0].value.unit, chart.scale.label, 6)
    for axes, own in zip(row, series.values(), strict=True):
        _parameter_axis(axes, points, chart.over, 8 if len(row) == 1 else 5)
        if chart.par:
            axes.axhline(chart.par, color=style.MUTED, linewidth=1)
        for subject, line in own:
            plot(axes, key(subject), [point.at for point in line], [point.value for point in line])
    return style.finish(row[0], chart.name)


def plot(axes: Axes, look: Line2D, xs: Sequence[float], values: Sequence[Summary]) -> None:
    """A line through the medians, with their ranges as bars. Set the limits of y first."""
    inside = partial(style.within, axes.get_ylim())
    lows, highs = inside(value.low for value in values), inside(value.high for value in values)
    axes.vlines(xs, lows, highs, look.get_color(), linewidth=3.5, alpha=0.35)
    axes.plot(
        xs,
        inside(value.median for value in values),
        color=look.get_color(),
        linestyle="-" if look.get_linestyle() == "None" else look.get_linestyle(),
        marker=look.get_marker(),
        fillstyle=look.get_fillstyle(),
        linewidth=1.3,
        clip_on=False,
    )


def _parameter_axis(axes: Axes, points: Sequence[Point], label: str, most: int) -> None:
    ticks = sorted(
        {point.at: quantity(point.at, point.unit, trim=True) for point in points}.items()
    )
    axes.set_xscale("log")
    axes.set_xlim(ticks[0][0] / 1.3, ticks[-1][0] * 1.3)
    axes.set_xticks(*zip(*ticks[:: -(-len(ticks) // most)], strict=True))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel(label)
    axes.grid(True)
