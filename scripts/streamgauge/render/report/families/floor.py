"""floor/*: what the CPU alone costs. If these times change, the machine has changed."""

from streamgauge.render.report.phrases import listing, measurement
from streamgauge.render.report.plots.ranges import Ranges
from streamgauge.render.report.questions import Question
from streamgauge.render.report.subject import Subject


def _costs(subject: Subject) -> str:
    load, trip = measurement(subject, "floor/atomic_load"), measurement(subject, "floor/ping_pong")
    return listing(
        "The CPU takes",
        load and f"{load} for an atomic load",
        trip and f"{trip} for a round trip between two threads",
    )


QUESTIONS: list[Question] = []
PLOTS = [Ranges("floor", ["floor/*"], _costs)]
