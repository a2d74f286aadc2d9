"""query/*: the cost of asking whether work is complete."""

from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import compare
from streamgauge.render.report.plots.ranges import Ranges


def _idle_or_busy(device: MeasuredDevice) -> str | None:
    pair = compare(device, "query/stream/idle", "query/stream/busy")
    return pair and pair.sentence(
        f"A query takes {pair.a} on an idle stream and {pair.b} on a busy stream"
    )


TITLE = "Queries"
PLOTS = [Ranges("query", ["query/*"], _idle_or_busy)]
