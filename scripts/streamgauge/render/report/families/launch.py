"""launch/*: the cost of a launch, and which calls block while a stream is busy."""

from streamgauge.render.numbers import count, short_list
from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import Pair, compare, listing, measurement
from streamgauge.render.report.plots.panel import Scale
from streamgauge.render.report.plots.ranges import Ranges
from streamgauge.render.report.questions import Answer, Option, Question, answer

_WHILE_BUSY = "launch/while_busy/*"
_STAGES = {
    "launch/enqueue": "to enqueue",
    "launch/throughput": "in a burst",
    "launch/to_start": "to start",
}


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


def _cost(device: MeasuredDevice) -> Answer:
    times = {stage: measurement(device, case) for case, stage in _STAGES.items()}
    to_host = measurement(device, "launch/to_host")
    return answer(
        listing("A launch takes", *(time and f"{time} {stage}" for stage, time in times.items())),
        to_host and f"The host sees a task's end after {to_host}.",
        _blocking_calls(device),
        brief=measurement(device, "launch/enqueue"),
    )


def _memcpy(device: MeasuredDevice) -> Pair | None:
    return compare(
        device, "launch/while_busy/memcpy", "launch/while_busy/memcpy_blocking_stream", "blocks"
    )


QUESTIONS = [
    Question(
        "What does a launch cost?",
        "Enqueuing a launch",
        _cost,
        [Option("cudaStreamNonBlocking", _memcpy, "to keep cudaMemcpy from blocking")],
    )
]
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
