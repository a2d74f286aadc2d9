"""Puts one device's measurements into words, for the titles of plots.

A family's own text may only state values, so that it is true for any data. To compare two values,
use `compare` and let the `Pair` finish the sentence. It says so when a difference is not clear.
"""

from dataclasses import dataclass
from typing import final

from streamgauge.analysis.report.sweeps import Point
from streamgauge.analysis.statistics.summary import Direction, Summary
from streamgauge.render.numbers import count, duration, quantity
from streamgauge.render.report.device import MeasuredDevice

P50, P99, MAX = "p50_ns", "p99_ns", "max_ns"

# The uncertainty of an interval that starts on the device's clock and ends on the host's clock.
_CLOCK_ERROR = "clock_error_ns"


@final
@dataclass(frozen=True, slots=True)
class Pair:
    """Two measurements of one device, and whether they clearly differ."""

    a: str  # The first measurement as text, such as "20.0 ns (p99 40.0 ns)".
    b: str
    first: Summary
    second: Summary
    direction: Direction  # Whether the first is clearly less or more than the second.
    expected: Direction | None

    def sentence(self, values: str) -> str:
        """Finishes a sentence that states both values."""
        if self.direction != "unclear":
            return f"{values}{self._remarks}."
        where = " in p50" if "p99" in self.a + self.b else ""
        return f"{values}; there is no clear difference{where}."

    def difference(self, second: str, first: str) -> str:
        """Says how much slower the second case is than the first, under the given names."""
        if self.direction == "unclear":
            return f"{second} is not clearly slower than {first}."
        gap = duration(abs(self.second.median - self.first.median))
        word = "slower" if self.direction == "less" else "faster"
        return f"{second} is {gap} {word} than {first}{self._remarks}."

    @property
    def _remarks(self) -> str:
        is_surprising = self.expected not in (None, self.direction)
        surprise = ", which is the opposite of the usual result" if is_surprising else ""
        return surprise + one_sample_note(self.first, self.second)


def compare(
    device: MeasuredDevice,
    a: str,
    b: str,
    counter: str = "",
    *,
    expected: Direction | None = "less",
) -> Pair | None:
    """Compares the times of two cases, or a counter. Returns None if either is missing.

    `expected` is how `a` usually compares with `b` on a GPU, or None if either can be lower.
    """
    values = device.values(counter)
    if a == b or a not in values or b not in values:
        return None
    errors = device.values(_CLOCK_ERROR) if counter == P50 else {}
    direction = values[a].widened(errors.get(a)).against(values[b].widened(errors.get(b)))
    first, second = (measurement(device, case, counter) for case in (a, b))
    return Pair(first, second, values[a], values[b], direction, expected)


def measurement(device: MeasuredDevice, case: str, counter: str = "") -> str:
    """Formats a case's time, or a counter. Returns "" if it is missing. A p50 includes its p99."""
    if not (value := device.values(counter).get(case)):
        return ""
    tail = device.values(P99).get(case) if counter == P50 else None
    return amount(value) + (f" (p99 {amount(tail)})" if tail else "")


def amount(value: Summary) -> str:
    """Formats a median. Only a time gets a unit, because the sentence names any other quantity."""
    return quantity(value.median, "ns" if value.unit == "ns" else "")


def axis_value(point: Point, noun: str = "") -> str:
    """Formats a position in a sweep as "20 µs" or "1,024", or with a noun as "4 threads"."""
    return count(round(point.at), noun) if noun else quantity(point.at, point.unit, trim=True)


def listing(opening: str, *items: str) -> str:
    """Builds the sentence "OPENING A, B and C." from the items that are not empty."""
    if not (kept := [item for item in items if item]):
        return ""
    *leading, last = kept
    return f"{opening} {', '.join(leading)} and {last}." if leading else f"{opening} {last}."


def one_sample_note(*values: Summary) -> str:
    return " (one sample)" if any(value.count == 1 for value in values) else ""
