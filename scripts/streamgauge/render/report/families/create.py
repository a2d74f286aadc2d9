"""create/*: the cost of creating events, streams and contexts."""

from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import P50, Pair, compare, listing, measurement
from streamgauge.render.report.plots.panel import Scale
from streamgauge.render.report.plots.ranges import Ranges, by_subfamily

_CONTEXT = "create/context"


def _pooling(device: MeasuredDevice) -> Pair | None:
    return compare(device, "create/event/pooled", "create/event/untimed", P50)


def _pooled_or_new(device: MeasuredDevice) -> str | None:
    pair = _pooling(device)
    return pair and pair.sentence(f"A pooled event takes {pair.a} and a new one takes {pair.b}")


def _context(device: MeasuredDevice) -> str:
    create, destroy = measurement(device, _CONTEXT), measurement(device, _CONTEXT, "destroy_ns")
    return listing(
        "A context takes", create and f"{create} to create", destroy and f"{destroy} to destroy"
    )


TITLE = "Creating events and streams"
PLOTS = [
    Ranges("create", ["create/*"], _pooled_or_new, [Scale(counter=P50)], group=by_subfamily),
    Ranges(
        "create-context",
        [_CONTEXT],
        _context,
        [Scale("Time to create"), Scale("Time to destroy", "destroy_ns")],
    ),
]
