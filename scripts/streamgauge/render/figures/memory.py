"""Plots memory use over time, with one panel per stream. Importing this loads Matplotlib."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from streamgauge.analysis.memory.timeline import Timeline
from streamgauge.render import numbers
from streamgauge.render.document import Plot
from streamgauge.render.figures.palette import COLOURS
from streamgauge.render.figures.style import MUTED, canvas, finish, styled

_MAX_STREAMS = 6
_SLICES = 800  # Each time slice is about one pixel wide.
_ALLOCATED, _WAITING, _FAILED = COLOURS[0], COLOURS[4], COLOURS[6]
_UNITS = (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10))


def memory_figure(streams: Sequence[Timeline]) -> Plot:
    largest = sorted(streams, key=lambda stream: -stream.peak_in_use)[:_MAX_STREAMS]
    shown = sorted(largest, key=lambda stream: (stream.device, stream.stream))
    several_devices = len({stream.device for stream in streams}) > 1

    def name(stream: Timeline) -> str:
        return f"stream {stream.stream}" + several_devices * f" of device {stream.device}"

    worst = max(streams, key=lambda stream: stream.peak_waiting)
    title = "No freed memory waited for an event"
    if worst.peak_waiting:
        title = f"Up to {_size(worst.peak_waiting)} freed on {name(worst)} waited for events"
    subtitle = "A wait ends at the first allocation that finds its events complete."
    if len(shown) < len(streams):
        subtitle += (
            f"\nOnly the {len(shown)} of {len(streams):,} streams with the most memory are shown."
        )
    legend = [
        Line2D([], [], color=_ALLOCATED, lw=7, solid_capstyle="butt", label="allocated"),
        Line2D([], [], color=_WAITING, lw=7, solid_capstyle="butt", label="waiting"),
        Line2D([], [], color=MUTED, lw=1, label="reserved"),
    ]
    if any(stream.out_of_memory_ns for stream in shown):
        legend.append(Line2D([], [], color=_FAILED, lw=1.2, ls=":", label="out of memory"))

    with styled():
        whole = canvas(title, subtitle, 0.6 + 1.3 * len(shown), legend)
        figure = whole.figure
        whole.remove()
        panels = figure.subplots(len(shown), sharex=True, squeeze=False)[:, 0]
        for axes, stream in zip(panels, shown, strict=True):
            _draw(axes, stream, name(stream))
        axes.set_xlim(0, shown[0].times_ns[-1])
        axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda ns, _: numbers.duration(ns, trim=True)))
        axes.set_xlabel("Time since the first trace entry")
        figure.align_ylabels(panels)
        return finish(axes, "memory")


def _draw(axes: Axes, stream: Timeline, name: str) -> None:
    in_use, reserved = stream.peak_in_use, int(stream.reserved.max())
    # On the scale of the reserved memory, a few small blocks would be invisible.
    top = reserved if reserved <= 10 * in_use or not in_use else in_use
    unit, scale = _unit(top)
    kept = stream.outline(_SLICES)
    times, allocated = stream.times_ns[kept], stream.allocated[kept] / scale
    both = allocated + stream.waiting[kept] / scale
    axes.fill_between(times, 0, allocated, step="post", color=_ALLOCATED, lw=0)
    axes.fill_between(times, allocated, both, step="post", color=_WAITING, lw=0)
    axes.step(times, stream.reserved[kept] / scale, where="post", color=MUTED, lw=1)
    axes.vlines(stream.out_of_memory_ns, 0, 1.1 * top / scale or 1, _FAILED, ":", lw=1.2)
    axes.set_ylim(0, 1.1 * top / scale or 1)
    axes.set_ylabel(unit)
    axes.grid(axis="y")
    axes.set_title(
        f"{name}: at most {_size(in_use)} in use, {_size(reserved)} reserved", loc="left", size=9
    )


def _unit(size: int) -> tuple[str, int]:
    return next((unit for unit in _UNITS if size >= unit[1]), ("bytes", 1))


def _size(size: int) -> str:
    unit, scale = _unit(size)
    return f"{numbers.number(size / scale, trim=True)} {unit}"
