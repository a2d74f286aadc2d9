"""memory/*: the cost of allocating and freeing memory in stream order."""

from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import axis_value, compare
from streamgauge.render.report.plots.panel import Scale
from streamgauge.render.report.plots.ranges import Ranges, by_subfamily
from streamgauge.render.report.plots.sweep import Sweep

_PENDING, _RECORD_STREAM = "memory/pending/{frees}", "memory/record_stream/{streams}"


def _cached_or_malloc(device: MeasuredDevice) -> str | None:
    pair = compare(device, "memory/allocate_free/malloc", "memory/allocate_free/cached")
    return pair and pair.sentence(
        f"Allocating and freeing takes {pair.b} for a cached block and {pair.a} with malloc"
    )


def _pending_frees(device: MeasuredDevice) -> str | None:
    points = device.sweep(_PENDING)
    if not (points and (pair := compare(device, points[0].case, points[-1].case))):
        return None
    return pair.sentence(
        f"Allocating and freeing takes {pair.a} with {axis_value(points[0], 'pending free')} "
        f"and {pair.b} with {axis_value(points[-1])}"
    )


def _record_stream(device: MeasuredDevice) -> str | None:
    points = device.sweep(_RECORD_STREAM)
    if not (points and (pair := compare(device, points[0].case, points[-1].case))):
        return None
    few, many = (axis_value(point, "stream") for point in (points[0], points[-1]))
    return pair.sentence(
        f"Allocating and freeing takes {pair.a} with record_stream for {few} "
        f"and {pair.b} for {many}"
    )


_TIME = Scale("Time to allocate and free")

TITLE = "Allocating memory"
PLOTS = [
    Ranges(
        "memory",
        ["memory/*/cached", "memory/*/malloc", "memory/*"],
        _cached_or_malloc,
        [_TIME],
        group=by_subfamily,
    ),
    Sweep("memory-pending", {_PENDING: ""}, "Pending frees", _pending_frees, _TIME),
    Sweep(
        "memory-record-stream",
        {_RECORD_STREAM: ""},
        "Other streams that used the block",
        _record_stream,
        _TIME,
    ),
]
