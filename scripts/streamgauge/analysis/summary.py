"""Repeated measurements, reduced to a median and a range."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from streamgauge.results.model import Case, Result


@dataclass(frozen=True, slots=True)
class Summary:
    """`low` to `high` holds all the values but the outer tenth at each end."""

    median: float
    low: float
    high: float
    count: int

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

    def overlaps(self, other: "Summary") -> bool:
        return self.low <= other.high and other.low <= self.high


@dataclass(frozen=True, slots=True)
class Gap:
    """One case on the two devices that differ most, which are given by position."""

    case: str
    fastest: int
    slowest: int
    ratio: float


def summarize(values: Iterable[float]) -> Summary | None:
    ordered = sorted(values)
    if not ordered:
        return None
    outer = len(ordered) // 10
    return Summary(statistics.median(ordered), ordered[outer], ordered[-1 - outer], len(ordered))


def times(result: Result) -> dict[str, Summary]:
    """The time of each case that has one."""
    return {
        name: summary
        for name, case in result.cases.items()
        if (summary := summarize(sample.real_ns for sample in case.samples))
    }


def counter(case: Case, name: str) -> Summary | None:
    return summarize(s.counters[name] for s in case.samples if name in s.counters)


def extremes(medians: Mapping[str, Summary], names: Sequence[str]) -> tuple[str, str]:
    """The quickest and the slowest of the cases `names`."""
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
    """Among the cases whose ranges on two devices do not overlap, the largest ratio of medians."""
    gaps = []
    for name in names:
        found = sorted((d[name].median, i) for i, d in enumerate(devices) if name in d)
        found = [(median, i) for median, i in found if median > 0]
        if found:
            (least, fastest), (most, slowest) = found[0], found[-1]
            if not devices[fastest][name].overlaps(devices[slowest][name]):
                gaps.append(Gap(name, fastest, slowest, most / least))
    return max(gaps, key=lambda gap: gap.ratio, default=None)
