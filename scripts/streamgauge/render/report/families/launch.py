"""launch/*: the cost of a launch, and which calls block while a stream is busy."""

from streamgauge.render.numbers import count, short_list
from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import listing, measurement
from streamgauge.render.report.plots.panel import Scale
from streamgauge.render.report.plots.ranges import Ranges

_WHILE_BUSY = "launch/while_busy/*"
_STAGES = {
    "launch/enqueue": "to enqueue",
    "launch/throughput": "in a burst (throughput)",
    "launch/to_start": "to start",
}


def _stages(device: MeasuredDevice) -> str:
    times = {stage: measurement(device, case) for case, stage in _STAGES.items()}
    return listing("A launch takes", *(time and f"{time} {stage}" for stage, time in times.items()))


def _blocking_calls(device: MeasuredDevice) -> str | None:
    values = device.values("blocks")
    cases = [case.name for case in device.select(_WHILE_BUSY) if case.name in values]
    if not (tested := {name.rpartition("/")[2]: values[name] for name in cases}):
        return None
    opening = f"Of {count(len(tested), 'call')} tested,"
    blocking = [
        call if blocks.median >= 0.5 else f"{call} (sometimes)"
        for call, blocks in tested.items()
        if blocks.high >= 0.5
    ]
    if not blocking:
        return f"{opening} none blocks while a stream is busy"
    verb = "blocks" if len(blocking) == 1 else "block"
    return f"{opening} {len(blocking)} {verb} while a stream is busy: {short_list(blocking)}"


TITLE = "Launches"
PLOTS = [
    Ranges("launch", ["launch/*"], _stages),
    Ranges(
        "launch-while-busy",
        [_WHILE_BUSY],
        _blocking_calls,
        [Scale("Time of the call")],
        remark="blocks",
    ),
]
