"""wait/*: the cost of making one stream wait for another."""

from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import compare, listing, measurement
from streamgauge.render.report.plots.ranges import Ranges
from streamgauge.render.report.questions import Answer, Question, answer

_PENDING, _COMPLETE = "wait/enqueue/pending", "wait/enqueue/complete"
_ONE_STREAM, _TWO_STREAMS = "wait/same_stream", "wait/hop"


def _enqueue_cost(device: MeasuredDevice) -> Answer:
    pending, complete = measurement(device, _PENDING), measurement(device, _COMPLETE)
    text = listing(
        "Enqueuing a wait takes",
        pending and f"{pending} for a pending event",
        complete and f"{complete} for a complete event",
    )
    return answer(text, brief=pending)


def _hop_cost(device: MeasuredDevice) -> Answer:
    pair = compare(device, _ONE_STREAM, _TWO_STREAMS)
    through_host = measurement(device, "wait/through_host")
    return answer(
        _hop(device),
        through_host and f"A hop through the host takes {through_host}.",
        brief=pair and pair.extra,
    )


def _hop(device: MeasuredDevice) -> str | None:
    pair = compare(device, _ONE_STREAM, _TWO_STREAMS)
    return pair and pair.difference(
        f"A launch that waits for another stream ({pair.b})", f"one that does not ({pair.a})"
    )


QUESTIONS = [
    Question(
        "What does a wait cost?",
        "Wait for a pending event",
        _enqueue_cost,
        needs=[_PENDING, _COMPLETE],
    ),
    Question(
        "What does a hop between streams cost?",
        "Extra time of a hop between streams",
        _hop_cost,
        needs=[_ONE_STREAM, _TWO_STREAMS],
    ),
]
PLOTS = [Ranges("wait", ["wait/*"], _hop)]
