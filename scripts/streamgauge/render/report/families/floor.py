"""floor/*: what the CPU alone costs. If these times change, the machine has changed."""

from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import listing, measurement
from streamgauge.render.report.plots.ranges import Ranges


def _costs(device: MeasuredDevice) -> str:
    load, trip = measurement(device, "floor/atomic_load"), measurement(device, "floor/ping_pong")
    return listing(
        "The CPU takes",
        load and f"{load} for an atomic load",
        trip and f"{trip} for a round trip between two threads",
    )


TITLE = "The CPU alone"
PLOTS = [Ranges("floor", ["floor/*"], _costs)]
