"""flag/*: a counter in pinned memory as an alternative to an event."""

from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import compare
from streamgauge.render.report.plots.ranges import Ranges, by_subfamily


def _read_or_query(device: MeasuredDevice) -> str | None:
    pair = compare(device, "flag/query_complete/value", "flag/query_complete/event")
    return pair and pair.sentence(
        f"Reading a counter in pinned memory takes {pair.a} and querying an event takes {pair.b}"
    )


TITLE = "Flags in pinned memory"
PLOTS = [Ranges("flag", ["flag/*"], _read_or_query, group=by_subfamily)]
