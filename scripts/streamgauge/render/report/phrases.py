"""Puts measurements into words, for the titles of plots.

A family's own text may only state values, so that it is true for any data. To compare two values,
use `compare` and let the `Pair` finish the sentence. It says so if the samples leave any doubt.
"""

import math
from dataclasses import dataclass
from typing import final

from streamgauge.analysis.report.gaps import MARGIN, Gap
from streamgauge.analysis.report.sweeps import Point
from streamgauge.analysis.statistics.summary import Summary
from streamgauge.render.numbers import count, percent, quantity, ratio
from streamgauge.render.report.device import MeasuredDevice

P50, P99, MAX = "p50_ns", "p99_ns", "max_ns"
SIMILAR = f"less than {MARGIN:.0%} apart"

# The uncertainty of an interval that starts on the device's clock and ends on the host's clock.
_CLOCK_ERROR = "clock_error_ns"
_NOISY, _TOO_FEW = "too noisy to confirm", "too few samples to confirm"


@final
@dataclass(frozen=True, slots=True)
class Pair:
    """Two measurements of one device."""

    a: str  # The first median as text, such as "20.0 ns".
    b: str
    gap: Gap
    counter: str

    def sentence(self, values: str) -> str:
        """Finishes a sentence that states both values."""
        return values + statistic(self.counter) + caveat(self.gap)


def compare(device: MeasuredDevice, a: str, b: str, counter: str = "") -> Pair | None:
    """Compares the times of two cases, or a counter. Returns None if either is missing."""
    values = with_clock_error(device, counter)
    if a == b or a not in values or b not in values:
        return None
    return Pair(amount(values[a]), amount(values[b]), Gap.between(values[a], values[b]), counter)


def with_clock_error(device: MeasuredDevice, counter: str) -> dict[str, Summary]:
    """Returns a counter's values, with ranges that include any error of relating two clocks."""
    errors = device.values(_CLOCK_ERROR) if counter == P50 else {}
    return {case: value.widened(errors.get(case)) for case, value in device.values(counter).items()}


def caveat(gap: Gap) -> str:
    """Ends a sentence that states two values. It is empty if they clearly differ."""
    if gap.is_small:
        return f": {SIMILAR}{scatter_note(gap)}"
    if gap.is_confirmed:
        return ""
    if not math.isfinite(gap.ratio):
        return doubt(gap)
    size = percent(gap.ratio - 1) if gap.ratio < 1.5 else ratio(gap.ratio)
    return f": {size} apart, but {_NOISY if gap.is_noisy else _TOO_FEW}"


def doubt(*gaps: Gap) -> str:
    """Ends a sentence that says that values differ. It is empty if the samples confirm each gap."""
    unconfirmed = [gap for gap in gaps if not gap.is_confirmed]
    if not unconfirmed:
        return ""
    reason = _NOISY if any(gap.is_noisy for gap in unconfirmed) else _TOO_FEW
    share = f" in {len(unconfirmed)} of {len(gaps)} cases" if len(unconfirmed) < len(gaps) else ""
    return f" ({reason}{share})"


def scatter_note(*gaps: Gap) -> str:
    """Ends a sentence that calls values similar, if the samples could hide a difference."""
    values = [value for gap in gaps for value in (gap.lower, gap.higher)]
    if any(value.is_noisy for value in values):
        return f", but {_NOISY}"
    return f", but {_TOO_FEW}" if any(value.count == 1 for value in values) else ""


def statistic(counter: str) -> str:
    """Labels a p50, which is not the time that the table gives for the same case."""
    return " (p50)" if counter == P50 else ""


def added_cost(value: Summary) -> str:
    """Formats a measured difference between two times, and says if it could be zero."""
    if value.is_clear_of_zero or (value.low == value.high == 0):
        return amount(value)
    return f"{amount(value)} ({_NOISY if value.low <= 0 <= value.high else _TOO_FEW})"


def measurement(device: MeasuredDevice, case: str) -> str:
    """Formats a case's time. Returns "" if it is missing."""
    return amount(time) if (time := device.times.get(case)) else ""


def amount(value: Summary) -> str:
    """Formats a median. A count gets no unit, because the sentence or the axis names it."""
    if value.unit == "x":
        return ratio(value.median)
    return quantity(value.median, "ns" if value.unit == "ns" else "")


def axis_value(point: Point, noun: str = "") -> str:
    """Formats a position in a sweep as "20 µs" or "1,024", or with a noun as "4 threads"."""
    return count(round(point.at), noun) if noun else quantity(point.at, point.unit, trim=True)


def listing(opening: str, *items: str) -> str:
    """Builds "OPENING A, B and C" from the items that are not empty, or "" if there are none."""
    if not (kept := [item for item in items if item]):
        return ""
    *leading, last = kept
    return f"{opening} {', '.join(leading)} and {last}" if leading else f"{opening} {last}"
