"""timing/*: the cost of recording events, and the accuracy of the times that they give."""

from streamgauge.analysis.report.timer_error import ErrorCurve, error_curve
from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import compare
from streamgauge.render.report.plots.error_curves import ErrorCurves
from streamgauge.render.report.plots.ranges import Ranges

_METHODS = {
    "gated": "events behind a gate",
    "ungated": "events without a gate",
    "host_clock": "the host clock",
}


def _timed_or_untimed(device: MeasuredDevice) -> str | None:
    pair = compare(device, "timing/record/untimed", "timing/record/timed")
    return pair and pair.sentence(
        f"Recording takes {pair.a} for an untimed event and {pair.b} for a timed event"
    )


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
