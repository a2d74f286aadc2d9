"""Arranges any cases that have axes as curves: one axis is x, and the others select a curve."""

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from streamgauge.results.model import Axis, Case

_SMALLEST, _LARGEST = 1e-6, 1e18  # A plot cannot show every number that a file may contain.


@dataclass(frozen=True, slots=True)
class Curve:
    fixed: tuple[Axis, ...]  # The values that distinguish it from the other curves of its set.
    points: Mapping[str, Axis]  # The x value of each case, in increasing order. It is a number.


@dataclass(frozen=True, slots=True)
class CurveSet:
    """The curves of one template."""

    name: str  # The name of the cases, without the axes that vary.
    x: str  # The name of the x axis.
    linked: tuple[str, ...]  # The axes that change together with x, as in a square matrix.
    curves: tuple[Curve, ...]


def curve_sets(cases: Iterable[Case]) -> list[CurveSet]:
    """Leaves out the cases that form no curve, such as those with only categorical axes."""
    groups: dict[tuple[str, ...], dict[str, dict[str, Axis]]] = {}
    for case in cases:
        key = case.template, *(axis.name for axis in case.axes)
        groups.setdefault(key, {})[case.name] = {axis.name: axis for axis in case.axes}
    found = (_curve_set(template, names, own) for (template, *names), own in groups.items())
    return [each for each in found if each]


def _curve_set(
    template: str, names: Sequence[str], cases: Mapping[str, Mapping[str, Axis]]
) -> CurveSet | None:
    def count(*axes: str) -> int:
        return len({tuple(case[axis].value for axis in axes) for case in cases.values()})

    varying = [name for name in names if count(name) > 1]
    numeric = [n for n in varying if all(_number(case[n]) is not None for case in cases.values())]
    if not numeric:
        return None
    x = max(numeric, key=count)
    linked = tuple(name for name in numeric if name != x and count(x, name) == count(x))
    others = [name for name in varying if name != x and name not in linked]
    curves: dict[tuple[Axis, ...], dict[str, Axis]] = {}
    for name, case in sorted(cases.items(), key=lambda item: _number(item[1][x]) or 0):
        point = Axis(x, _number(case[x]) or 0, case[x].unit, case[x].label)
        curves.setdefault(tuple(case[axis] for axis in others), {})[name] = point
    if 2 * len(curves) > len(cases):  # Most of the curves would be single points.
        return None
    for constant in next(iter(cases.values())).values():
        if constant.name not in varying:
            template = template.replace(f"{{{constant.name}}}", constant.label)
    parts = [part for part in template.split("/") if not any(f"{{{n}}}" in part for n in varying)]
    declared = dict.fromkeys(tuple(case[axis] for axis in others) for case in cases.values())
    ordered = tuple(Curve(fixed, curves[fixed]) for fixed in declared)
    return CurveSet("/".join(parts) or template, x, linked, ordered)


def _number(axis: Axis) -> float | None:
    """Some formats store a number as a string."""
    with contextlib.suppress(ValueError):
        number = float(axis.value)
        if number == 0 or _SMALLEST <= abs(number) <= _LARGEST:
            return number
    return None
