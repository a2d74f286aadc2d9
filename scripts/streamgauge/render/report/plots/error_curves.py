"""A plot of the error of timing methods against the duration of the timed work."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullLocator

from streamgauge.analysis.report.timer_error import TOLERANCE, ErrorCurve
from streamgauge.render.document import Plot
from streamgauge.render.figures import style
from streamgauge.render.numbers import count, duration, number, percent
from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.plots import labels
from streamgauge.render.report.plots.panel import Panel
from streamgauge.render.report.plots.sweep import draw_line
from streamgauge.results.model import Case

_WITHIN = f"within {TOLERANCE:.0%}"

# Colours identify devices, so the methods differ in line style and marker.
_LOOKS = (("-", "o", "full"), ("--", "s", "none"), (":", "^", "none"), ("-.", "D", "none"))
_LINEAR_BELOW = 1e-5  # The axis is linear near zero, so that it can show an error of zero.


@dataclass(frozen=True, slots=True)
class ErrorCurves:
    """Draws all methods of one device in one plot, or one plot per method for several."""

    name: str
    curves: Callable[[MeasuredDevice], Mapping[str, ErrorCurve]]  # Returns each method's curve.
    methods: Mapping[str, str]  # Describes each method.

    def claims(self, device: MeasuredDevice) -> Iterator[tuple[str, str]]:
        for curve in self.curves(device).values():
            for reading in curve.readings:
                yield reading.case, reading.case

    def arrange(self, cases: Sequence[Case]) -> Sequence[Case]:
        return cases

    def jobs(self, shown: Sequence[MeasuredDevice], panel: Panel) -> list[Callable[[], Plot]]:
        present = [device for device in shown if self.curves(device)]
        if len(present) == 1:
            return [partial(self._draw_device, present[0], panel.name)]
        return [
            partial(self._draw_method, measured, method, f"{panel.name}-{method}")
            for method in self.methods
            if (measured := [device for device in present if method in self.curves(device)])
        ]

    @style.styled()
    def _draw_device(self, device: MeasuredDevice, name: str) -> Plot:
        lines = []
        for (method, curve), (dashes, marker, fill) in zip(
            self.curves(device).items(), cycle(_LOOKS), strict=False
        ):
            look = labels.legend_entry(device)
            look.set(linestyle=dashes, marker=marker, fillstyle=fill, label=self.methods[method])
            lines.append((look, curve))
        return _draw([device], lines, name, "with")

    @style.styled()
    def _draw_method(self, present: Sequence[MeasuredDevice], method: str, name: str) -> Plot:
        lines = [(labels.legend_entry(s), self.curves(s)[method]) for s in present]
        for look, _ in lines:
            look.set_linestyle("-")
        return _draw(present, lines, name, "on", f" with {self.methods[method]}")


def _draw(
    present: Sequence[MeasuredDevice],
    lines: Sequence[tuple[Line2D, ErrorCurve]],
    name: str,
    preposition: str,
    method: str = "",
) -> Plot:
    """The title is about the most accurate line, and the subtitle about the others."""
    (where, best), *others = sorted(
        ((f"{preposition} {look.get_label()}", curve) for look, curve in lines),
        key=lambda line: (-len(line[1].accurate), not _threshold(line[1])),
    )
    title = _finding(best, f"timed {_WITHIN}{method} {where}")
    rest = "".join(f"Timed {_WITHIN} {at}: {_reach(curve)}.\n" for at, curve in others)
    errors = [reading.error for _, curve in lines for reading in curve.readings]
    legend = [look for look, _ in lines]
    subtitle = rest + labels.subtitle(present, errors)
    (axes,) = style.panels(title, subtitle, 2.7, legend, [""])
    _set_axes(axes, [curve for _, curve in lines])
    for look, curve in lines:
        readings = curve.readings
        draw_line(axes, look, [r.work_ns for r in readings], [r.error for r in readings])
    return style.finish(axes, name)


def _threshold(curve: ErrorCurve) -> str:
    """Describes the accurate readings as "20 µs or more", if that is true of exactly these."""
    if curve.shortest and curve.shortest is curve.accurate[0]:
        return f"{duration(curve.shortest.work_ns, trim=True)} or more"
    return ""


def _reach(curve: ErrorCurve) -> str:
    total = count(len(curve.readings), "duration")
    return _threshold(curve) or f"{len(curve.accurate)} of {total}"


def _finding(curve: ErrorCurve, timed: str) -> str:
    if threshold := _threshold(curve):
        return f"Work of {threshold} is {timed}"
    failed = [reading for reading in curve.readings if reading not in curve.accurate][-1]
    return (
        f"{_reach(curve)} {'is' if len(curve.accurate) == 1 else 'are'} {timed}; the error is "
        f"{percent(failed.error.median)} at {duration(failed.work_ns, trim=True)}"
    )


def _set_axes(axes: Axes, curves: Sequence[ErrorCurve]) -> None:
    readings = [reading for curve in curves for reading in curve.readings]
    work = [style.plottable(reading.work_ns) for reading in readings]
    axes.set_xscale("log")
    axes.set_xlim(min(work) / 1.8, max(work) * 1.8)
    style.log_ticks(axes.xaxis, "ns", 6)
    axes.set_xlabel("True duration of the work (log scale)")

    low = min(TOLERANCE, *(reading.error.low for reading in readings))
    high = max(TOLERANCE, *(style.plottable(reading.error.high) for reading in readings))
    axes.set_yscale("symlog", linthresh=_LINEAR_BELOW, linscale=0.6)
    axes.set_ylim(low / 2 if low > _LINEAR_BELOW else -_LINEAR_BELOW / 3, high * 2.5)
    axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: f"{number(100 * y, trim=True)}%"))
    axes.yaxis.set_minor_locator(NullLocator())
    axes.set_ylabel("Absolute error (log scale)")
    axes.grid()
    axes.axhline(TOLERANCE, color=style.MUTED, linewidth=1)
    margin = axes.get_yaxis_transform()
    axes.text(1.01, TOLERANCE, f"{TOLERANCE:.0%}", transform=margin, va="center", color=style.MUTED)
