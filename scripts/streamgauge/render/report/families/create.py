"""create/*: the cost of creating events, streams and contexts."""

from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import P50, compare
from streamgauge.render.report.plots.panel import Scale
from streamgauge.render.report.plots.ranges import Ranges, by_subfamily


def _pooled_or_new(device: MeasuredDevice) -> str | None:
    pair = compare(device, "create/event/pooled", "create/event/untimed", P50)
    return pair and pair.sentence(f"A pooled event takes {pair.a} and a new one takes {pair.b}")


TITLE = "Creating events and streams"
PLOTS = [
    Ranges(
        "create", ["create/*"], _pooled_or_new, [Scale("Time of one call", P50)], group=by_subfamily
    ),
    Ranges(
        "create-context",
        ["create/context"],
        scales=[Scale("Time to create"), Scale("Time to destroy", "destroy_ns")],
    ),
]
