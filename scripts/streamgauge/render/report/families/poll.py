"""poll/*: the cost of polling, for the polling thread and for other threads."""

from streamgauge.analysis.report.sweeps import paired
from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import P50, amount, axis_value, compare
from streamgauge.render.report.plots.panel import Scale
from streamgauge.render.report.plots.ranges import Ranges
from streamgauge.render.report.plots.sweep import Sweep

_SCAN = "poll/scan/{events}"
_OWN_EVENT, _SHARED_EVENT = "poll/own_event/{threads}", "poll/one_event/{threads}"


def _largest_scan(device: MeasuredDevice) -> str:
    if not (points := device.sweep(_SCAN)):
        return ""
    last = points[-1]
    return f"A scan of {axis_value(last, 'complete event')} takes {amount(last.value)}"


def _launch_while_polling(device: MeasuredDevice) -> str | None:
    if not (points := device.sweep("poll/launch_beside_polls/{threads}", P50)):
        return None
    pair = compare(device, "poll/launch_alone", points[-1].case, P50)
    threads = axis_value(points[-1], "polling thread")
    return pair and pair.sentence(f"A launch takes {pair.a} alone and {pair.b} with {threads}")


def _own_or_shared_event(device: MeasuredDevice) -> str | None:
    if not (points := paired(device.sweep(_OWN_EVENT), device.sweep(_SHARED_EVENT))):
        return None
    own, shared = points[-1]
    pair = compare(device, own.case, shared.case)
    return pair and pair.sentence(
        f"With {axis_value(own, 'polling thread')}, a query takes {pair.a} on a thread's own event "
        f"and {pair.b} on a shared event"
    )


TITLE = "Polling"
PLOTS = [
    Sweep("poll", {_SCAN: ""}, "Events", _largest_scan, Scale("Time of a whole scan")),
    Sweep(
        "poll-threads",
        {_OWN_EVENT: "One event per thread", _SHARED_EVENT: "One shared event"},
        "Threads",
        _own_or_shared_event,
        Scale("Time of a query"),
    ),
    Ranges(
        "poll-beside",
        ["poll/launch_*", "poll/query_*"],
        _launch_while_polling,
        [Scale("Time of one call", P50)],
    ),
]
