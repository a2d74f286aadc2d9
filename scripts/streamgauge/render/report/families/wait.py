"""wait/*: the cost of making one stream wait for another."""

from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import compare
from streamgauge.render.report.plots.ranges import Ranges

_PENDING, _COMPLETE = "wait/enqueue/pending", "wait/enqueue/complete"
_ONE_STREAM, _TWO_STREAMS = "wait/same_stream", "wait/hop"


def _hop(device: MeasuredDevice) -> str | None:
    pair = compare(device, _ONE_STREAM, _TWO_STREAMS)
    return pair and pair.difference(
        f"A launch that waits for another stream ({pair.b})", f"one that does not ({pair.a})"
    )


TITLE = "Waiting for another stream"
PLOTS = [Ranges("wait", ["wait/*"], _hop)]
