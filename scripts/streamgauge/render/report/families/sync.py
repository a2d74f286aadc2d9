"""sync/*: the cost of making the host wait for the device."""

from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import measurement
from streamgauge.render.report.plots.panel import PROCESS_CPU, TIME
from streamgauge.render.report.plots.ranges import Ranges

_ROUND_TRIP = "sync/round_trip"


def _round_trip(device: MeasuredDevice) -> str:
    time = measurement(device, _ROUND_TRIP)
    return time and f"Launching an empty task and synchronizing the stream takes {time}."


TITLE = "Synchronizing with the host"
PLOTS = [Ranges("sync", ["sync/*"], _round_trip, [TIME, PROCESS_CPU])]
