"""wait/*: the cost of making one stream wait for another."""

from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import compare
from streamgauge.render.report.plots.ranges import Ranges

_PENDING, _COMPLETE = "wait/enqueue/pending", "wait/enqueue/complete"


def _hop(device: MeasuredDevice) -> str | None:
    pair = compare(device, "wait/same_stream", "wait/hop")
    return pair and pair.sentence(
        f"A launch takes {pair.a} after one on the same stream, and {pair.b} after a hop from "
        "another stream"
    )


TITLE = "Waiting for another stream"
PLOTS = [Ranges("wait", ["wait/*"], _hop)]
