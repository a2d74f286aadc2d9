"""query/*: the cost of asking whether work is complete."""

from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import measurement
from streamgauge.render.report.plots.ranges import Ranges

_IDLE = "query/stream/idle"


def _idle_stream(device: MeasuredDevice) -> str:
    time = measurement(device, _IDLE)
    return time and f"A query of an idle stream takes {time}."


TITLE = "Queries"
PLOTS = [Ranges("query", ["query/*"], _idle_stream)]
