"""sync/*: the cost of making the host wait for the device."""

from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import measurement
from streamgauge.render.report.plots.panel import PROCESS_CPU, TIME
from streamgauge.render.report.plots.ranges import Ranges
from streamgauge.render.report.questions import Answer, Question, answer

_ROUND_TRIP = "sync/round_trip"


def _round_trip(device: MeasuredDevice) -> str:
    time = measurement(device, _ROUND_TRIP)
    return time and f"Launching an empty task and synchronizing the stream takes {time}."


def _cost(device: MeasuredDevice) -> Answer:
    return answer(_round_trip(device), brief=measurement(device, _ROUND_TRIP))


QUESTIONS = [
    Question(
        "What does synchronization cost?", "Launch and synchronize", _cost, needs=[_ROUND_TRIP]
    )
]
PLOTS = [Ranges("sync", ["sync/*"], _round_trip, [TIME, PROCESS_CPU])]
