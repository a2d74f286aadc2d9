"""query/*: the cost of asking whether work is complete."""

from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import listing, measurement
from streamgauge.render.report.plots.ranges import Ranges
from streamgauge.render.report.questions import Answer, Question, answer

_IDLE = "query/stream/idle"
_STATES = {
    _IDLE: "an idle stream",
    "query/stream/busy": "a busy stream",
    "query/event/complete": "a complete event",
    "query/event/pending": "a pending event",
    "query/event/no_launch": "an event of an unused stream",
}


def _cost(device: MeasuredDevice) -> Answer:
    times = {state: measurement(device, case) for case, state in _STATES.items()}
    return answer(
        listing("A query takes", *(time and f"{time} on {state}" for state, time in times.items())),
        brief=measurement(device, _IDLE),
    )


def _idle_stream(device: MeasuredDevice) -> str:
    time = measurement(device, _IDLE)
    return time and f"A query of an idle stream takes {time}."


QUESTIONS = [
    Question("What does a query cost?", "Query of an idle stream", _cost, needs=list(_STATES))
]
PLOTS = [Ranges("query", ["query/*"], _idle_stream)]
