"""overlap/*: how many tasks run at the same time, and which settings change that number."""

from streamgauge.analysis.report.sweeps import plateau
from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import P50, Pair, amount, axis_value, compare, measurement
from streamgauge.render.report.plots.panel import Scale
from streamgauge.render.report.plots.ranges import Ranges, by_subfamily
from streamgauge.render.report.plots.sweep import Sweep

_STREAMS = "overlap/streams/{streams}"
_NON_BLOCKING = "overlap/default_stream/non_blocking"


def _most_overlap(device: MeasuredDevice) -> str | None:
    if not (points := device.sweep(_STREAMS, "overlap")):
        return None
    first, last = plateau(points), points[-1]
    text = f"The overlap is {amount(first.value)} with {axis_value(first, 'stream')}"
    if first is last:
        return f"{text} (the most tested)."
    return f"{text}, and is not clearly higher with up to {axis_value(last)}."


def _stream_kinds(device: MeasuredDevice) -> Pair | None:
    return compare(device, "overlap/default_stream/blocking", _NON_BLOCKING, "overlap")


def _connections(device: MeasuredDevice) -> Pair | None:
    """Compares the default number of connections with the maximum."""
    cases = {p.at: p.case for p in device.sweep("overlap/connections/{connections}", "overlap")}
    return compare(device, cases[8], cases[32], "overlap") if {8, 32} <= cases.keys() else None


def _default_stream(device: MeasuredDevice) -> str | None:
    pair = _stream_kinds(device)
    return pair and pair.sentence(
        f"With work on the default stream, the overlap is {pair.a} for blocking streams "
        f"and {pair.b} for non-blocking streams"
    )


def _settings(device: MeasuredDevice) -> str | None:
    if pair := _connections(device):
        return pair.sentence(
            f"32 streams reach an overlap of {pair.a} with 8 connections and {pair.b} with 32"
        )
    if sentence := _default_stream(device):
        return sentence
    overlap = measurement(device, _NON_BLOCKING, "overlap")
    return overlap and (
        f"With work on the default stream, the overlap is {overlap} for non-blocking streams."
    )


def _priority(device: MeasuredDevice) -> str | None:
    pair = compare(device, "overlap/priority/high", "overlap/priority/same", P50)
    return pair and pair.sentence(
        f"On a busy device, a launch takes {pair.a} at high priority and {pair.b} at equal priority"
    )


def _queue_depth(device: MeasuredDevice) -> str | None:
    depth = measurement(device, "overlap/queue_depth", "depth")
    limited = device.values("limited").get("overlap/queue_depth")
    if not (depth and limited):
        return None
    if limited.median < 0.5:
        return f"None of {depth} launches behind a gate blocked."
    return f"A launch blocks after {depth} others are queued behind a gate."


_OVERLAP = Scale("Concurrent tasks", "overlap")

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
        _queue_depth,
        [Scale("Launches queued without blocking", "depth")],
    ),
]
