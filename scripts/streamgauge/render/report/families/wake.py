"""wake/*: how soon the host wakes up after work ends, and how much CPU time the wait uses."""

from streamgauge.analysis.report.sweeps import Point, paired
from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import P50, amount, axis_value, compare
from streamgauge.render.report.plots.panel import PROCESS_CPU, Scale
from streamgauge.render.report.plots.ranges import Ranges, by_axes
from streamgauge.render.report.plots.sweep import Sweep

_SPIN, _BLOCK = "wake/spin/{length}", "wake/block/{length}"
_IDLE_DEVICE = "wake/idle_device/{streams}"
_TYPICAL_WORK_NS = 1_000_000  # The crowd cases use this length too.
_DEFAULT_WAIT = "with the default wait"


def _gave_up(device: MeasuredDevice) -> list[Point]:
    """Returns the waits in which a spinning event used the CPU for less than half of the time."""
    return [point for point in device.sweep(_SPIN, "cpu_ns") if point.value.median < point.at / 2]


def _latency(device: MeasuredDevice) -> str | None:
    """Prefers a wait that spins to the end, then the typical length, then the longest."""
    asleep = {point.case for point in _gave_up(device)}
    if not (points := paired(device.sweep(_SPIN, P50), device.sweep(_BLOCK, P50))):
        return None
    spin, block = max(
        points, key=lambda p: (p[0].case not in asleep, p[0].at == _TYPICAL_WORK_NS, p[0].at)
    )
    pair = compare(device, spin.case, block.case, P50)
    method = _DEFAULT_WAIT if spin.case in asleep else "if it spins"
    return pair and pair.sentence(
        f"After {axis_value(spin)} of work, a thread wakes in {pair.a} {method} "
        f"and in {pair.b} if it blocks"
    )


def _spin_limit(device: MeasuredDevice) -> str | None:
    if not (asleep := _gave_up(device)):
        return None
    return (
        f"The spin method stops spinning: a wait of {axis_value(asleep[0])} uses "
        f"{amount(asleep[0].value)} of CPU time"
    )


def _crowd(device: MeasuredDevice) -> str | None:
    pair = compare(device, "wake/crowd/spin", "wake/crowd/block", P50)
    # In a crowd, a thread that spins gets only part of a core, so its own CPU time proves nothing.
    alone = {point.at for point in device.sweep(_SPIN, "cpu_ns") if point not in _gave_up(device)}
    method = "if they spin" if _TYPICAL_WORK_NS in alone else _DEFAULT_WAIT
    return pair and pair.sentence(
        f"With more threads than cores, the last one wakes in {pair.a} {method} "
        f"and in {pair.b} if they block"
    )


def _idle_device(device: MeasuredDevice) -> str | None:
    if not (points := device.sweep(_IDLE_DEVICE)):
        return None
    streams = axis_value(points[-1], "idle stream")
    return f"Synchronizing the device takes {amount(points[-1].value)} with {streams}"


_LATENCY = Scale("Wake-up latency", P50)

TITLE = "Waking the host"
PLOTS = [
    Ranges(
        "wake",
        [_SPIN, _BLOCK, "wake/*"],
        _latency,
        [_LATENCY, Scale("Thread CPU time", "cpu_ns")],
        group=by_axes,
        note=_spin_limit,
    ),
    Ranges("wake-crowd", ["wake/crowd/*"], _crowd, [_LATENCY, PROCESS_CPU]),
    Sweep("wake-idle-device", {_IDLE_DEVICE: ""}, "Streams", _idle_device),
]
