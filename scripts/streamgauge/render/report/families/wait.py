"""wait/*: the cost of making one stream wait for another."""

from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import compare
from streamgauge.render.report.plots.ranges import Ranges


def _hop(device: MeasuredDevice) -> str | None:
    pair = compare(device, "wait/same_stream", "wait/hop")
    return pair and pair.sentence(
        f"On the device, a task takes {pair.a} after one on the same stream and {pair.b} after "
        "one on another stream"
    )


TITLE = "Waiting for another stream"
PLOTS = [Ranges("wait", ["wait/*"], _hop)]
