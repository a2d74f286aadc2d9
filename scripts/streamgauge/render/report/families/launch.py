"""launch/*: the cost of a launch, and which calls block while a stream is busy."""

from streamgauge.render.numbers import count, short_list
from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import measurement
from streamgauge.render.report.plots.panel import Scale
from streamgauge.render.report.plots.ranges import Ranges

_WHILE_BUSY = "launch/while_busy/*"


def _in_a_burst(device: MeasuredDevice) -> str:
    time = measurement(device, "launch/throughput")
    return time and f"A launch in a burst takes {time}."


def _blocking_calls(device: MeasuredDevice) -> str:
    values = device.values("blocks")
    cases = [case.name for case in device.select(_WHILE_BUSY) if case.name in values]
    tested = {name.rpartition("/")[2]: values[name] for name in cases}
    if not tested:
        return ""
    calls = count(len(tested), "call")
    if not (blocking := [call for call, blocks in tested.items() if blocks.median >= 0.5]):
        return f"Of {calls} tested, none blocks while a stream is busy."
    verb = "blocks" if len(blocking) == 1 else "block"
    names = short_list(blocking)
    return f"Of {calls} tested, {len(blocking)} {verb} while a stream is busy: {names}."


TITLE = "Launches"
PLOTS = [
    Ranges("launch", ["launch/*"], _in_a_burst),
    Ranges(
        "launch-while-busy",
        [_WHILE_BUSY],
        _blocking_calls,
        [Scale("Time of the call while a stream is busy")],
        remark="blocks",
    ),
]
