"""Reduces repeated measurements to a median and a range.

This module must not import NumPy, because scripts/gpu/summary.py runs without it.
"""

import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from streamgauge.results.model import Case, Result
from streamgauge.results.revisions import with_revisions

Direction = Literal["less", "more", "unclear"]

_FEW = 2  # One or two samples do not give a meaningful range.
# Maps a maximum sample count to the smallest ratio of medians that counts as a difference. Few
# samples need a larger ratio: two ranges of three samples are disjoint by chance one time in ten.
_MIN_RATIOS = {_FEW: 2.0, 5: 1.2, math.inf: 1.05}


@dataclass(frozen=True, slots=True)
class Summary:
    """A median and a range. The range leaves out the lowest and the highest 10% of the values."""

    median: float
    low: float
    high: float
    count: int
    unit: str = "ns"

    @property
    def spread(self) -> float | None:
        """Half the range, as a fraction of the median."""
        if self.count < 2 or not self.median:
            return None
        return (self.high - self.low) / 2 / abs(self.median)

    @property
    def is_noisy(self) -> bool:
        """Whether the range is wider than the median, in which case a ± would be misleading."""
        return self.high - self.low > abs(self.median) > 0

    @property
    def is_clear_of_zero(self) -> bool:
        """Whether a measured difference is clearly positive or clearly negative."""
        return self.count > _FEW and (self.low > 0 or self.high < 0)

    def widened(self, error: "Summary | None") -> "Summary":
        """Widens the range by a systematic error, which the scatter of the samples cannot show."""
        by = error.median if error else 0
        return replace(self, low=self.low - by, high=self.high + by)

    def over(self, other: "Summary") -> float:
        """Returns the ratio of the medians, or infinity if the other median is zero."""
        return self.median / other.median if other.median > 0 else math.inf

    def against(self, other: "Summary") -> Direction:
        """A difference is clear only if the ranges are disjoint and the medians differ enough."""
        count = min(self.count, other.count)
        least = next(ratio for most, ratio in _MIN_RATIOS.items() if count <= most)
        if self.high < other.low and self.median * least <= other.median:
            return "less"
        if other.high < self.low and other.median * least <= self.median:
            return "more"
        return "unclear"


def summarize(values: Iterable[float], unit: str = "ns") -> Summary | None:
    ordered = sorted(values)
    if not ordered:
        return None
    outer = len(ordered) // 10
    low, high = ordered[outer], ordered[-1 - outer]
    return Summary(statistics.median(ordered), low, high, len(ordered), unit)


def times(result: Result) -> dict[str, Summary]:
    """Summarizes the time of each case that has samples."""
    return {
        name: summary
        for name, case in result.cases.items()
        if (summary := summarize(sample.real_ns for sample in case.samples))
    }


def counters(result: Result) -> dict[str, dict[str, Summary]]:
    """Summarizes the declared counters. The keys are the counter's name and then the case's."""
    found: dict[str, dict[str, Summary]] = {}
    for case in result.cases.values():
        for counter in case.counters:
            if summary := summarize(counted(case, counter.name), counter.unit):
                found.setdefault(counter.name, {})[case.name] = summary
    return found


def counted(case: Case, counter: str) -> list[float]:
    """Returns a counter's value in each sample.

    A maximum grows with the number of calls. If any samples had enough calls for a p99, the maximum
    therefore comes from those samples only.
    """
    found = [sample.counters for sample in case.samples if counter in sample.counters]
    if counter == "max_ns":
        found = [values for values in found if "p99_ns" in values] or found
    return [values[counter] for values in found]


def extremes(medians: Mapping[str, Summary], names: Sequence[str]) -> tuple[str, str]:
    """Returns the cases in `names` with the lowest and the highest median."""
    ordered = sorted(names, key=lambda name: medians[name].median)
    return ordered[0], ordered[-1]


def mixed_revisions(results: Sequence[Result]) -> list[str]:
    """Returns the cases whose revision differs between `results`. They cannot be compared."""
    revisions: dict[str, set[int | None]] = {}
    for result in with_revisions(results):
        for case in result.cases.values():
            revisions.setdefault(case.name, set()).add(case.revision)
    return [name for name, seen in revisions.items() if len(seen) > 1]
