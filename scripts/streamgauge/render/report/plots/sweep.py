"""A plot of measurements against a numeric axis, such as the number of threads."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from streamgauge.analysis.report.sweeps import Point
from streamgauge.analysis.statistics.summary import Summary
from streamgauge.render.document import Plot
from streamgauge.render.figures import style
from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import axis_value
from streamgauge.render.report.plots import labels
from streamgauge.render.report.plots.panel import TIME, Panel, Scale, Title
from streamgauge.results.model import Case


@dataclass(frozen=True, slots=True)
class Sweep:
    """Draws one line per device. Colours identify devices, so each template has its own axes."""

    name: str
    templates: Mapping[str, str]  # Maps a template, such as "poll/scan/{events}", to its heading.
    x_label: str
    title: Title | None = None
    scale: Scale = TIME
    _: KW_ONLY
    reference: float | None = None  # A level to mark with a horizontal line.

    def claims(self, device: MeasuredDevice) -> Iterator[tuple[str, str]]:
        for template in self.templates:
            for point in device.sweep(template, self.scale.counter):
                yield point.case, template

    def arrange(self, cases: Sequence[Case]) -> Sequence[Case]:
        return cases if len(cases) > 1 else ()

    def jobs(self, shown: Sequence[MeasuredDevice], panel: Panel) -> list[Callable[[], Plot]]:
        return [partial(self._draw, shown, panel)]

    @style.styled()
    def _draw(self, shown: Sequence[MeasuredDevice], panel: Panel) -> Plot:
        counter = self.scale.counter
        series = {
            heading: lines
            for template, heading in self.templates.items()
            if (lines := [(s, points) for s in shown if (points := s.sweep(template, counter))])
        }
        lines = [line for own in series.values() for line in own]
        present = [device for device in shown if any(device is s for s, _ in lines)]
        points = [point for _, own in lines for point in own]
        row = style.panels(
            labels.title(present, panel, counter, self.title, named=len(shown) > 1),
            labels.subtitle(present, [point.value for point in points]),
            2.3,
            [labels.legend_entry(device) for device in present] if len(shown) > 1 else [],
            list(series),
        )
        extent = [y for point in points for y in (point.value.low, point.value.high)]
        extent += [self.reference] if self.reference else []
        style.value_scale(row[0].yaxis, extent, points[0].value.unit, self.scale.label, 6)
        for axes, own in zip(row, series.values(), strict=True):
            _set_x_axis(axes, points, self.x_label, 8 if len(row) == 1 else 5)
            if self.reference:
                axes.axhline(self.reference, color=style.MUTED, linewidth=1)
            for device, line in own:
                look = labels.legend_entry(device)
                draw_line(axes, look, [p.at for p in line], [p.value for p in line])
        return style.finish(row[0], panel.name)


def draw_line(axes: Axes, look: Line2D, xs: Sequence[float], values: Sequence[Summary]) -> None:
    """Draws a line through the medians, with their ranges as bars. Set the y limits first."""
    clamp = partial(style.within, axes.get_ylim())
    lows, highs = clamp(value.low for value in values), clamp(value.high for value in values)
    axes.vlines(xs, lows, highs, look.get_color(), linewidth=3.5, alpha=0.35)
    axes.plot(
        xs,
        clamp(value.median for value in values),
        color=look.get_color(),
        linestyle="-" if look.get_linestyle() == "None" else look.get_linestyle(),
        marker=look.get_marker(),
        fillstyle=look.get_fillstyle(),
        linewidth=1.3,
        clip_on=False,
    )


def _set_x_axis(axes: Axes, points: Sequence[Point], label: str, max_ticks: int) -> None:
    ticks = sorted({point.at: axis_value(point) for point in points}.items())
    axes.set_xscale("log")
    axes.set_xlim(ticks[0][0] / 1.3, ticks[-1][0] * 1.3)
    axes.set_xticks(*zip(*ticks[:: -(-len(ticks) // max_ticks)], strict=True))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel(f"{label} (log scale)")
    axes.grid(True)
