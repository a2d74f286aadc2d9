"""overlap/*: how many tasks run at the same time, and which settings change that number."""

from streamgauge.analysis.report.gaps import Gap
from streamgauge.analysis.report.sweeps import peak_and_trough, plateau
from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import P50, amount, axis_value, compare, doubt
from streamgauge.render.report.plots.panel import Scale
from streamgauge.render.report.plots.ranges import Ranges, by_subfamily
from streamgauge.render.report.plots.sweep import Sweep

_STREAMS = "overlap/streams/{streams}"


def _most_overlap(device: MeasuredDevice) -> str | None:
    if not (points := device.sweep(_STREAMS, "overlap")):
        return None
    peak, trough = peak_and_trough(points)
    if peak not in (level := plateau(points)):
        return (
            f"The overlap peaks at {amount(peak.value)} with {axis_value(peak, 'stream')} "
            f"and falls to {amount(trough.value)} with {axis_value(trough)}"
        ) + doubt(Gap(trough.value, peak.value))
    if len(level) == 1:
        return (
            f"The overlap reaches {amount(peak.value)} with {axis_value(peak, 'stream')}, "
            "the most that were tested"
        )
    return (
        f"The overlap stays near {amount(peak.value)} from {axis_value(level[0])} "
        f"to {axis_value(level[-1], 'stream')}"
    )


def _settings(device: MeasuredDevice) -> str | None:
    if pair := compare(device, "overlap/connections/8", "overlap/connections/32", "overlap"):
        return pair.sentence(
            f"32 streams reach an overlap of {pair.a} with 8 connections and {pair.b} with 32"
        )
    kinds = "overlap/default_stream/blocking", "overlap/default_stream/non_blocking"
    pair = compare(device, *kinds, "overlap")
    return pair and pair.sentence(
        f"With work on the default stream, the overlap is {pair.a} for blocking streams "
        f"and {pair.b} for non-blocking streams"
    )


def _priority(device: MeasuredDevice) -> str | None:
    pair = compare(device, "overlap/priority/high", "overlap/priority/same", P50)
    return pair and pair.sentence(
        f"On a busy device, a launch takes {pair.a} at high priority and {pair.b} at equal priority"
    )


_OVERLAP = Scale("Overlapping tasks", "overlap")

TITLE = "Overlap between streams"
PLOTS = [
    Sweep("overlap", {_STREAMS: ""}, "Streams", _most_overlap, _OVERLAP),
    Ranges("overlap-settings", ["overlap/*"], _settings, [_OVERLAP], group=by_subfamily),
    Ranges(
        "overlap-priority",
        ["overlap/priority/*"],
        _priority,
        [Scale("Time to launch and synchronize", P50)],
    ),
    Ranges(
        "overlap-queue",
        ["overlap/queue_depth"],
        scales=[Scale("Launches queued without blocking", "depth")],
    ),
]
