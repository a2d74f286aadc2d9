"""timing/*: the cost of recording events, and the accuracy of the times that they give."""

from streamgauge.analysis.report.timer_error import ErrorCurve, error_curve
from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import Pair, compare
from streamgauge.render.report.plots.error_curves import ErrorCurves
from streamgauge.render.report.plots.ranges import Ranges

_UNTIMED, _TIMED = "timing/record/untimed", "timing/record/timed"
_METHODS = {
    "gated": "events behind a gate",
    "ungated": "events without a gate",
    "host_clock": "the host clock",
}


def _records(device: MeasuredDevice) -> Pair | None:
    return compare(device, _UNTIMED, _TIMED)


def _timed_or_untimed(device: MeasuredDevice) -> str | None:
    pair = _records(device)
    return pair and pair.difference("Recording a timed event", "recording an untimed one")


def _curves(device: MeasuredDevice) -> dict[str, ErrorCurve]:
    """Returns the error curve of each timing method that was measured."""
    return {
        method: curve
        for method in _METHODS
        if (curve := error_curve(device.select(f"timing/error_{method}/{{length}}")))
    }


TITLE = "Recording and timing events"
PLOTS = [
    Ranges("timing", ["timing/*"], _timed_or_untimed),
    ErrorCurves("timing-error", _curves, _METHODS),
]
