"""Finds sweeps. A sweep is the set of cases that share a template with one numeric axis."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from streamgauge.analysis.report.gaps import Gap
from streamgauge.analysis.statistics.summary import Summary
from streamgauge.results.model import Case

# A sweep is plotted on a log scale, which cannot show every number that a file may contain.
_SMALLEST, _LARGEST = 1e-6, 1e18


@dataclass(frozen=True, slots=True)
class Point:
    """One case of a sweep."""

    case: str
    at: float  # The value of the axis.
    unit: str  # The unit of the axis: "ns", or "" for a count.
    value: Summary


def with_numeric_axes_only(case: Case) -> Case:
    """Fills in the categorical axes, so that wake/{method}/{length} becomes wake/spin/{length}."""
    template, numeric = case.template, []
    for axis in case.axes:
        if isinstance(axis.value, str):
            template = template.replace(f"{{{axis.name}}}", axis.label)
        else:
            numeric.append(axis)
    return replace(case, template=template, axes=tuple(numeric))


def sweep(cases: Iterable[Case], values: Mapping[str, Summary]) -> list[Point]:
    """Returns the cases that have one numeric axis and an entry in `values`, in axis order."""
    points = []
    for case in cases:
        if case.name in values and len(case.axes) == 1:
            (axis,) = case.axes
            if not isinstance(axis.value, str) and _SMALLEST <= axis.value <= _LARGEST:
                points.append(Point(case.name, axis.value, axis.unit, values[case.name]))
    return sorted(points, key=lambda point: point.at)


def paired(first: Sequence[Point], second: Sequence[Point]) -> list[tuple[Point, Point]]:
    """Pairs the points of two sweeps that have the same axis value."""
    return [(a, b) for a in first for b in second if a.at == b.at]


def peak_and_trough(points: Sequence[Point]) -> tuple[Point, Point]:
    """Returns the highest point, and the lowest point from there on."""
    peak = max(points, key=lambda point: point.value.median)
    return peak, min(points[points.index(peak) :], key=lambda point: point.value.median)


def plateau(points: Sequence[Point]) -> list[Point]:
    """Returns the last points, as far back as they are all close to the highest one."""
    peak, _ = peak_and_trough(points)
    close = takewhile(lambda point: Gap(point.value, peak.value).is_small, reversed(points))
    return list(close)[::-1]


def final_gains(points: Sequence[Point], level: float) -> list[tuple[Point, Gap]]:
    """Returns the last points with their gaps to `level`, as far back as they all exceed it."""
    gaps = [(p, Gap(Summary(level, level, level, p.value.count), p.value)) for p in points]
    return list(takewhile(lambda each: not each[1].is_small, reversed(gaps)))[::-1]
