"""Cases that differ only in a number at the end of their names: poll/scan/16, wake/spin/1ms."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from streamgauge.analysis.statistics.summary import Summary

_NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}


@dataclass(frozen=True, slots=True)
class Point:
    case: str
    variant: str  # as the name spells it: 4threads
    at: int
    unit: str  # of `at`: "ns", or none for a count
    value: Summary


def sweep(values: Mapping[str, Summary], stem: str) -> list[Point]:
    """The cases `stem/NUMBER...`, from the smallest number up."""
    pattern = re.compile(re.escape(stem) + r"/(([1-9]\d{0,8})([a-z_]*))")
    points = []
    for case, value in values.items():
        if match := pattern.fullmatch(case):
            variant, number, word = match.groups()
            at, unit = int(number) * _NANOSECONDS.get(word, 1), "ns" * (word in _NANOSECONDS)
            points.append(Point(case, variant, at, unit, value))
    return sorted(points, key=lambda point: point.at)


def plateau(points: Sequence[Point]) -> Point:
    """The first point that is not clearly below any other."""
    return next(p for p in points if all(p.value.against(q.value) != "less" for q in points))


def clears_from(points: Sequence[Point], level: float) -> Point | None:
    """The point from which on every value is clearly above `level`."""
    found = None
    for point in reversed(points):
        if point.value.against(Summary(level, level, level, point.value.count)) != "more":
            break
        found = point
    return found
