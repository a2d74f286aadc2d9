"""query/*: the cost of asking whether work is complete."""

from streamgauge.render.report.phrases import listing, measurement
from streamgauge.render.report.plots.ranges import Ranges
from streamgauge.render.report.questions import Answer, Question, answer
from streamgauge.render.report.subject import Subject

_IDLE = "query/stream/idle"
_STATES = {
    _IDLE: "an idle stream",
    "query/stream/busy": "a busy stream",
    "query/event/complete": "a complete event",
    "query/event/pending": "a pending event",
    "query/event/no_launch": "an event of an unused stream",
}


def _cost(subject: Subject) -> Answer:
    times = {state: measurement(subject, case) for case, state in _STATES.items()}
    return answer(
        listing("A query takes", *(time and f"{time} on {state}" for state, time in times.items())),
        brief=measurement(subject, _IDLE),
    )


def _idle_stream(subject: Subject) -> str:
    time = measurement(subject, _IDLE)
    return time and f"A query of an idle stream takes {time}."


QUESTIONS = [
    Question("What does a query cost?", "Query of an idle stream", _cost, needs=list(_STATES))
]
PLOTS = [Ranges("query", ["query/*"], _idle_stream)]
