"""sync/*: the cost of making the host wait for the device."""

from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import compare
from streamgauge.render.report.plots.panel import PROCESS_CPU, TIME
from streamgauge.render.report.plots.ranges import Ranges


def _alone_or_crowded(device: MeasuredDevice) -> str | None:
    pair = compare(device, "sync/round_trip", "sync/crowded")
    return pair and pair.sentence(
        f"A launch and a synchronize take {pair.a} on one stream, and {pair.b} per stream with "
        "more streams than cores"
    )


TITLE = "Synchronizing with the host"
PLOTS = [Ranges("sync", ["sync/*"], _alone_or_crowded, [TIME, PROCESS_CPU])]
