"""The plots of any cases that have a numeric axis: their time, and their throughput."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter

from streamgauge.analysis.metrics import RATE_COUNTERS
from streamgauge.analysis.report.curves import Curve, CurveSet
from streamgauge.analysis.report.gaps import Gap
from streamgauge.analysis.statistics.summary import extremes
from streamgauge.render.document import Plot
from streamgauge.render.escape import figure_label
from streamgauge.render.figures import palette, style
from streamgauge.render.figures.parameter_axis import set_parameter_axis
from streamgauge.render.numbers import quantity
from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import caveat
from streamgauge.render.report.plots import labels
from streamgauge.render.report.plots.panel import TIME, Panel, Scale
from streamgauge.render.report.plots.sweep import draw_line
from streamgauge.results.model import Axis, Case

_LINE_STYLES = ("-", "--", ":", "-.")
_MAX_CURVES = 6
_MAX_POINT_LABELS = 6
_RATES = {counter.name: Scale("Throughput", counter.name) for counter in RATE_COUNTERS}


def max_curves(devices: int) -> int:
    """With several devices, the colours identify the devices, which leaves only line styles."""
    return _MAX_CURVES if devices == 1 else len(_LINE_STYLES) if devices == 2 else 2


@dataclass(frozen=True, slots=True)
class Curves:
    name: str
    content: CurveSet  # It has at most `max_curves` curves.

    def claims(self, device: MeasuredDevice) -> Iterable[tuple[str, str]]:
        return ()

    def arrange(self, cases: Sequence[Case]) -> Sequence[Case]:
        return cases

    def jobs(self, shown: Sequence[MeasuredDevice], panel: Panel) -> list[Callable[[], Plot]]:
        return [
            partial(self._draw, shown, present, panel, scale)
            for scale in (TIME, *_RATES.values())
            if (present := [s for s in shown if s.values(scale.counter).keys() & panel.cases])
            and (present[1:] or len(present[0].values(scale.counter).keys() & panel.cases) > 1)
        ]

    @style.styled()
    def _draw(
        self,
        shown: Sequence[MeasuredDevice],
        present: Sequence[MeasuredDevice],
        panel: Panel,
        scale: Scale,
    ) -> Plot:
        counter, curves, named = scale.counter, self.content.curves, len(shown) > 1
        values = [v for s in present for n in panel.cases if (v := s.values(counter).get(n))]
        finding = partial(self._finding, panel=panel, counter=counter)
        legend = [labels.legend_entry(device) for device in present if named]
        if len(curves) > 1:
            legend += [
                self._look(i, panel, None if named else shown[0]) for i in range(len(curves))
            ]
        title = labels.title(present, panel, counter, finding, named=named)
        name = figure_label(self.content.name, 230)
        (axes,) = style.panels(
            title,
            (f"{name}\n" if name not in title else "")
            + labels.about(panel.cases.values())
            + labels.subtitle(present, values),
            2.5,
            legend,
            [""],
        )
        unit = values[0].unit
        extent = [y for value in values for y in (value.low, value.high)]
        style.value_scale(axes.yaxis, extent, unit, scale.label, 6)
        if counter:
            axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: quantity(y, unit, trim=True)))
        points = [point for curve in curves for point in curve.points.values()]
        xs = [float(point.value) for point in points]
        set_parameter_axis(axes, xs, points[0].unit, self._x_label(points[0].unit))
        for device in present:
            measured = device.values(counter)
            for index, curve in enumerate(curves):
                look = self._look(index, panel, None if named else device)
                if named:
                    look.set(color=device.colour, marker=device.marker)
                own = {n: float(at.value) for n, at in curve.points.items() if n in measured}
                draw_line(axes, look, list(own.values()), [measured[name] for name in own])
        _print_labels(axes, present[0], curves, panel, counter)
        suffix = counter and f"-{counter.removesuffix('_per_second')}"
        return style.finish(axes, panel.name + suffix)

    def _look(self, index: int, panel: Panel, only: MeasuredDevice | None) -> Line2D:
        """The style and the legend entry of a curve. `only` is the report's only device, if any."""
        curve = self.content.curves[index]
        settings = [", ".join(map(_setting, each.fixed)) for each in self.content.curves]
        text = labels.shortened(settings, labels.NAME_WIDTH)[index]
        own = labels.shared_label(panel.cases[name] for name in curve.points)
        text += f" ({own})" if own and not labels.shared_label(panel.cases.values()) else ""
        if not only:
            return Line2D([], [], color=style.MUTED, ls=_LINE_STYLES[index], label=text)
        slot = (palette.COLOURS.index(only.colour) + index) % len(palette.COLOURS)
        return Line2D([], [], color=palette.COLOURS[slot], marker=palette.MARKERS[slot], label=text)

    def _x_label(self, unit: str) -> str:
        label = self.content.x + (f" in {unit}" if unit not in ("", "ns") else "")
        linked = self.content.linked
        return figure_label(f"{label}, which also sets {' and '.join(linked)}" if linked else label)

    def _finding(self, device: MeasuredDevice, panel: Panel, counter: str) -> str:
        values, name = device.values(counter), figure_label(self.content.name, labels.NAME_WIDTH)
        places = {
            case: ", ".join(map(_setting, (point, *curve.fixed)))
            for curve in self.content.curves
            for case, point in curve.points.items()
            if case in values
        }
        lowest, highest = extremes(values, list(places))
        gap = Gap(values[lowest], values[highest])
        least, most = labels.value_text(gap.lower), labels.value_text(gap.higher)
        if not gap.is_small:
            first, last = labels.shortened([places[lowest], places[highest]], labels.NAME_WIDTH)
            least, most = f"{least} ({first})", f"{most} ({last})"
        return f"{name} {'processes' if counter else 'takes'} from {least} to {most}{caveat(gap)}"


def _setting(axis: Axis) -> str:
    value = (
        axis.label if isinstance(axis.value, str) else quantity(axis.value, axis.unit, trim=True)
    )
    return f"{axis.name}={value}" if axis.name else value


def _print_labels(
    axes: Axes, device: MeasuredDevice, curves: Sequence[Curve], panel: Panel, counter: str
) -> None:
    """Marks the points at which the label of a curve changes. The table has every label."""
    values = device.values(counter)
    changes = [
        each for curve in curves for each in _label_changes(curve, panel) if each[0] in values
    ]
    unique = {(x, text): name for name, x, text in changes}
    last_x = max(float(at.value) for curve in curves for at in curve.points.values())
    for (x, text), name in list(unique.items())[:: -(-len(unique) // _MAX_POINT_LABELS) or 1]:
        (y,) = style.within(axes.get_ylim(), [values[name].high])
        note = axes.annotate(figure_label(text, 14), (x, y), (0, 5), textcoords="offset points")
        note.set(ha="right" if x >= last_x else "center", size=8, color=style.MUTED)


def _label_changes(curve: Curve, panel: Panel) -> Iterator[tuple[str, float, str]]:
    if not labels.shared_label(panel.cases[name] for name in curve.points):
        for text, (first, *_) in groupby(curve.points, lambda name: panel.cases[name].label):
            if text:
                yield first, float(curve.points[first].value), text
