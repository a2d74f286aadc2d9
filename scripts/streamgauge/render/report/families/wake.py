"""wake/*: how soon the host wakes up after work ends, and how much CPU time the wait uses."""

from streamgauge.analysis.report.sweeps import Point, paired
from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import P50, Pair, amount, axis_value, compare
from streamgauge.render.report.plots.panel import PROCESS_CPU, Scale
from streamgauge.render.report.plots.ranges import Ranges, by_axes
from streamgauge.render.report.plots.sweep import Sweep

_SPIN, _BLOCK = "wake/spin/{length}", "wake/block/{length}"
_IDLE_DEVICE = "wake/idle_device/{streams}"
_TYPICAL_WORK_NS = 1_000_000


def _spin_and_block(device: MeasuredDevice, counter: str) -> tuple[Point, Point] | None:
    """Chooses the typical length of work if it was measured, and otherwise the longest."""
    points = paired(device.sweep(_SPIN, counter), device.sweep(_BLOCK, counter))
    return max(points, key=lambda p: (p[0].at == _TYPICAL_WORK_NS, p[0].at), default=None)


def _latencies(device: MeasuredDevice) -> Pair | None:
    points = _spin_and_block(device, P50)
    return points and compare(device, points[0].case, points[1].case, P50)


def _latency(device: MeasuredDevice) -> str | None:
    if not ((points := _spin_and_block(device, P50)) and (pair := _latencies(device))):
        return None
    return pair.sentence(
        f"After {axis_value(points[0])} of work, a spinning thread wakes in {pair.a} "
        f"and a blocking thread in {pair.b}"
    )


def _crowd(device: MeasuredDevice) -> str | None:
    pair = compare(device, "wake/crowd/block", "wake/crowd/spin", P50, expected=None)
    return pair and pair.sentence(
        f"With more waiting threads than cores, the last one wakes in {pair.a} if they block "
        f"and in {pair.b} if they spin"
    )


def _idle_device(device: MeasuredDevice) -> str | None:
    if not (points := device.sweep(_IDLE_DEVICE)):
        return None
    streams = axis_value(points[-1], "idle stream")
    return f"Synchronizing the device takes {amount(points[-1].value)} with {streams}."


_LATENCY = Scale("Wake-up latency", P50)

TITLE = "Waking the host"
PLOTS = [
    Ranges(
        "wake",
        [_SPIN, _BLOCK, "wake/*"],
        _latency,
        [_LATENCY, Scale("Thread CPU time", "cpu_ns")],
        group=by_axes,
    ),
    Ranges("wake-crowd", ["wake/crowd/*"], _crowd, [_LATENCY, PROCESS_CPU]),
    Sweep("wake-idle-device", {_IDLE_DEVICE: ""}, "Streams", _idle_device),
]
