"""Repeated measurements, reduced to a median and a range."""

import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from streamgauge.results.model import Case, Result

Way = Literal["less", "more", "unclear"]

_FEW = 2  # samples, which have no real range
# The least ratio of medians that counts as a difference, for up to so many samples. Two ranges of
# three samples lie apart by luck one time in ten.
_LEAST_RATIOS = {_FEW: 2.0, 5: 1.2, math.inf: 1.05}


@dataclass(frozen=True, slots=True)
class Summary:
    """`low` to `high` holds all the values but the outer tenth at each end."""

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
        """Whether the range is wider than the median, so that a ± would mislead."""
        return self.high - self.low > abs(self.median) > 0

    @property
    def is_clear_of_zero(self) -> bool:
        """For a value that is itself a difference."""
        return self.count > _FEW and (self.low > 0 or self.high < 0)

    def widened(self, error: "Summary | None") -> "Summary":
        """With room for a systematic error, which the samples' scatter does not show."""
        by = error.median if error else 0
        return replace(self, low=self.low - by, high=self.high + by)

    def over(self, other: "Summary") -> float:
        """The ratio of the medians; infinite if the other is zero."""
        return self.median / other.median if other.median > 0 else math.inf

    def against(self, other: "Summary") -> Way:
        """Clear only if the ranges lie apart, and the medians too far apart for luck."""
        count = min(self.count, other.count)
        least = next(ratio for most, ratio in _LEAST_RATIOS.items() if count <= most)
        if self.high < other.low and self.median * least <= other.median:
            return "less"
        if other.high < self.low and other.median * least <= self.median:
            return "more"
        return "unclear"


@dataclass(frozen=True, slots=True)
class Gap:
    """One case on the two devices that differ most, which are given by position."""

    case: str
    lowest: int
    highest: int
    ratio: float  # infinite if the lowest is zero


def summarize(values: Iterable[float], unit: str = "ns") -> Summary | None:
    ordered = sorted(values)
    if not ordered:
        return None
    outer = len(ordered) // 10
    low, high = ordered[outer], ordered[-1 - outer]
    return Summary(statistics.median(ordered), low, high, len(ordered), unit)


def times(result: Result) -> dict[str, Summary]:
    """The time of each case that has one."""
    return {
        name: summary
        for name, case in result.cases.items()
        if (summary := summarize(sample.real_ns for sample in case.samples))
    }


def counters(result: Result) -> dict[str, dict[str, Summary]]:
    """Each declared counter, in each case that has a value for it."""
    found: dict[str, dict[str, Summary]] = {}
    for case in result.cases.values():
        for counter in case.counters:
            if summary := summarize(counted(case, counter.name), counter.unit):
                found.setdefault(counter.name, {})[case.name] = summary
    return found


def counted(case: Case, counter: str) -> list[float]:
    """A maximum grows with the calls, so it is taken from the same samples as the p99, if any."""
    found = [sample.counters for sample in case.samples if counter in sample.counters]
    if counter == "max_ns":
        found = [values for values in found if "p99_ns" in values] or found
    return [values[counter] for values in found]


def extremes(medians: Mapping[str, Summary], names: Sequence[str]) -> tuple[str, str]:
    """The lowest and the highest of the cases `names`."""
    ordered = sorted(names, key=lambda name: medians[name].median)
    return ordered[0], ordered[-1]


def mixed_revisions(results: Sequence[Result]) -> list[str]:
    """The cases whose meaning is not the same in all of `results`."""
    revisions: dict[str, set[int]] = {}
    for result in results:
        for case in result.cases.values():
            if case.revision is not None:
                revisions.setdefault(case.name, set()).add(case.revision)
    return [name for name, seen in revisions.items() if len(seen) > 1]


def widest_gap(devices: Sequence[Mapping[str, Summary]], names: Iterable[str]) -> Gap | None:
    """Among the cases that clearly differ on two devices, the largest ratio of medians."""
    gaps = []
    for name in names:
        if found := sorted((d[name].median, i) for i, d in enumerate(devices) if name in d):
            lowest, highest = found[0][1], found[-1][1]
            least, most = devices[lowest][name], devices[highest][name]
            if least.against(most) == "less":
                gaps.append(Gap(name, lowest, highest, most.over(least)))
    return max(gaps, key=lambda gap: gap.ratio if math.isfinite(gap.ratio) else 0, default=None)
