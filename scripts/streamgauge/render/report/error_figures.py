"""How far a timer is off, against the length of the work that it times."""

from collections.abc import Iterator, Sequence
from functools import partial

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullLocator

from streamgauge.analysis.report.answers import TOLERANCE, ErrorCurve
from streamgauge.render.escape import figure_label
from streamgauge.render.figures import style
from streamgauge.render.numbers import duration, number
from streamgauge.render.report.families.calls import METHODS, WITHIN
from streamgauge.render.report.figure_words import key, subtitle
from streamgauge.render.report.subject import Subject
from streamgauge.render.report.sweep_figure import plot

# A colour stands for a device, so methods differ in line and marker.
_LOOKS = (("-", "o", "full"), ("--", "s", "none"), (":", "^", "none"), ("-.", "D", "none"))
_LINEAR_BELOW = 1e-5  # gives an error of zero a place on the axis


def jobs(shown: Sequence[Subject]) -> Iterator[partial[style.Picture]]:
    """Each draws a figure. One device's methods share one; several devices get one a method."""
    present = [subject for subject in shown if subject.curves]
    if len(present) == 1:
        subject = present[0]
        lines = []
        for (method, curve), (dashes, marker, fill) in zip(
            subject.curves.items(), _LOOKS, strict=False
        ):
            look = key(subject)
            look.set(linestyle=dashes, marker=marker, fillstyle=fill, label=_method(method))
            lines.append((look, curve))
        yield partial(_figure, present, lines, "by {}", "timing-error")
        return
    for method in list(dict.fromkeys(m for s in present for m in s.curves))[: len(_LOOKS)]:
        having = [subject for subject in present if method in subject.curves]
        lines = [(key(subject), subject.curves[method]) for subject in having]
        for look, _ in lines:
            look.set_linestyle("-")
        name, how = f"timing-error-{method}", f" by {_method(method)}"
        yield partial(_figure, having, lines, "on {}", name, how)


def _method(method: str) -> str:
    return METHODS.get(method, figure_label(method, 30))


def _figure(
    present: Sequence[Subject],
    lines: Sequence[tuple[Line2D, ErrorCurve]],
    winner: str,
    name: str,
    how: str = "",
) -> style.Picture:
    good = [(c.shortest.work_ns, str(look.get_label())) for look, c in lines if c.shortest]
    if good:
        length, label = min(good)
        title = f"Work of {duration(length)} or more is timed {WITHIN}{how} {winner.format(label)}"
    else:
        title = f"Not even the longest work is timed {WITHIN}{how}"
    errors = [reading.error for _, curve in lines for reading in curve.readings]
    (axes,) = style.panels(title, subtitle(present, errors), 2.7, [k for k, _ in lines], [""])
    _scales(axes, [curve for _, curve in lines])
    for look, curve in lines:
        plot(axes, look, [r.work_ns for r in curve.readings], [r.error for r in curve.readings])
    return style.finish(axes, name)


def _scales(axes: Axes, curves: Sequence[ErrorCurve]) -> None:
    readings = [reading for curve in curves for reading in curve.readings]
    work = [style.plottable(reading.work_ns) for reading in readings]
    axes.set_xscale("log")
    axes.set_xlim(min(work) / 1.8, max(work) * 1.8)
    style.log_ticks(axes.xaxis, "ns", 6)
    axes.set_xlabel("True length of the work (log scale)")

    low = min(TOLERANCE, *(reading.error.low for reading in readings))
    high = max(TOLERANCE, *(style.plottable(reading.error.high) for reading in readings))
    axes.set_yscale("symlog", linthresh=_LINEAR_BELOW, linscale=0.6)
    axes.set_ylim(low / 2 if low > _LINEAR_BELOW else -_LINEAR_BELOW / 3, high * 2.5)
    axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: f"{number(100 * y, trim=True)}%"))
    axes.yaxis.set_minor_locator(NullLocator())
    axes.set_ylabel("Error, either way (log scale)")
    axes.grid()
    axes.axhline(TOLERANCE, color=style.MUTED, linewidth=1)
    beside = axes.get_yaxis_transform()
    axes.text(1.01, TOLERANCE, f"{TOLERANCE:.0%}", transform=beside, va="center", color=style.MUTED)
