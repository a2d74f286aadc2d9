"""Finds sweeps. A sweep is the set of cases that share a template with one numeric axis."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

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


def plateau(points: Sequence[Point]) -> Point:
    """Returns the first point that is not clearly below any other point."""
    return next(p for p in points if all(p.value.against(q.value) != "less" for q in points))


def stays_above(points: Sequence[Point], level: float) -> Point | None:
    """Returns the first point that is clearly above `level`, if all later points are too."""
    found = None
    for point in reversed(points):
        if point.value.against(Summary(level, level, level, point.value.count)) != "more":
            break
        found = point
    return found
