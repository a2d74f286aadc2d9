"""timing/*: the cost of recording events, and the accuracy of the times that they give."""

from streamgauge.analysis.report.timer_error import ErrorCurve, error_curve
from streamgauge.render.numbers import duration, percent
from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import Pair, compare, listing, measurement
from streamgauge.render.report.plots.error_curves import WITHIN, ErrorCurves
from streamgauge.render.report.plots.ranges import Ranges
from streamgauge.render.report.questions import Answer, Option, Question, answer

_UNTIMED, _TIMED = "timing/record/untimed", "timing/record/timed"
_METHODS = {
    "gated": "events behind a gate",
    "ungated": "events without a gate",
    "host_clock": "the host clock",
}


def _record_cost(device: MeasuredDevice) -> Answer:
    untimed, timed = measurement(device, _UNTIMED), measurement(device, _TIMED)
    text = listing(
        "Recording takes",
        untimed and f"{untimed} for an untimed event",
        timed and f"{timed} for a timed event",
    )
    return answer(text, brief=untimed)


def _records(device: MeasuredDevice) -> Pair | None:
    return compare(device, _UNTIMED, _TIMED)


def _timed_or_untimed(device: MeasuredDevice) -> str | None:
    pair = _records(device)
    return pair and pair.difference("Recording a timed event", "recording an untimed one")


def _timing_flag(device: MeasuredDevice) -> Answer:
    pair = _records(device)
    return answer(_timed_or_untimed(device), brief=pair and pair.extra)


def _curves(device: MeasuredDevice) -> dict[str, ErrorCurve]:
    """Returns the error curve of each timing method that was measured."""
    return {
        method: curve
        for method in _METHODS
        if (curve := error_curve(device.select(f"timing/error_{method}/{{length}}")))
    }


def _shortest_duration(device: MeasuredDevice) -> Answer:
    lengths, accurate, inaccurate = [], [], []
    for method, curve in _curves(device).items():
        if shortest := curve.shortest:
            limit = " (the shortest tested)" if shortest is curve.readings[0] else ""
            lengths.append(shortest.work_ns)
            accurate.append(f"{duration(shortest.work_ns)}{limit} with {_METHODS[method]}")
        else:
            longest = curve.readings[-1]
            length, error = duration(longest.work_ns), percent(longest.error.median)
            inaccurate.append(f"With {_METHODS[method]}, even {length} has an error of {error}.")
    brief = duration(min(lengths)) if lengths else "none" if inaccurate else None
    return answer(listing("It is", *accurate), *inaccurate, brief=brief)


QUESTIONS = [
    Question(
        "What does recording an event cost?",
        "Recording an untimed event",
        _record_cost,
        needs=[_UNTIMED, _TIMED],
    ),
    Question(
        "What does the timing flag cost?",
        "Extra time to record a timed event",
        _timing_flag,
        [Option("cudaEventDisableTiming", _records)],
        needs=[_UNTIMED, _TIMED],
    ),
    Question(
        f"What is the shortest duration that is timed {WITHIN}?",
        f"Shortest duration timed {WITHIN}",
        _shortest_duration,
        needs=["timing/error_*"],
    ),
]
PLOTS = [
    Ranges("timing", ["timing/*"], _timed_or_untimed),
    ErrorCurves("timing-error", _curves, _METHODS),
]
