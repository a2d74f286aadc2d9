"""Arranges any cases that have axes as curves: one axis is x, and the others select a curve."""

import contextlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from streamgauge.results.model import Axis, Case

_SMALLEST, _LARGEST = 1e-6, 1e18  # A plot cannot show every number that a file may contain.


@dataclass(frozen=True, slots=True)
class Curve:
    fixed: tuple[Axis, ...]  # The values that distinguish it from the other curves of its set.
    points: Mapping[str, Axis]  # The x value of each case, in increasing order. It is a number.


@dataclass(frozen=True, slots=True)
class CurveSet:
    """The curves that belong in one plot."""

    name: str  # What the names of the cases share, such as "BM_gemm/*/64".
    x: str  # The name of the x axis.
    linked: tuple[str, ...]  # The axes that change together with x, as in a square matrix.
    curves: tuple[Curve, ...]


def curve_sets(cases: Iterable[Case]) -> list[CurveSet]:
    """Leaves out the cases that form no curve, such as those with only categorical axes.

    Variants such as `copy/warm/{n}` and `copy/cold/{n}` share a set if they share a description.
    """
    groups: dict[tuple[str, ...], dict[str, dict[str, Axis]]] = {}
    descriptions: dict[str, str] = {}
    for case in cases:
        template, axes = _with_variants_as_axes(case)
        key = descriptions.setdefault(case.template, case.description), template, *axes
        groups.setdefault(key, {})[case.name] = axes
    found = (_curve_set(template, keys, own) for (_, template, *keys), own in groups.items())
    return [each for each in found if each]


def _with_variants_as_axes(case: Case) -> tuple[str, dict[str, Axis]]:
    """Turns each fixed part after the family into an axis without a name."""
    parts, axes = case.template.split("/"), {}
    for index, part in enumerate(parts):
        if index and "{" not in part:
            axes[f"#{index}"], parts[index] = Axis("", part, "", part), f"{{#{index}}}"
    return "/".join(parts), axes | {axis.name: axis for axis in case.axes}


def _curve_set(
    template: str, keys: Sequence[str], cases: Mapping[str, Mapping[str, Axis]]
) -> CurveSet | None:
    """`cases` maps the name of each case to its axes. `keys` are their placeholders."""

    def count(*axes: str) -> int:
        return len({tuple(case[axis].value for axis in axes) for case in cases.values()})

    varying = [key for key in keys if count(key) > 1]
    numeric = [k for k in varying if all(_number(case[k]) is not None for case in cases.values())]
    if not numeric:
        return None
    x = max(numeric, key=count)
    linked = tuple(key for key in numeric if key != x and count(x, key) == count(x))
    others = [key for key in varying if key != x and key not in linked]
    points: dict[tuple[Axis, ...], dict[str, Axis]] = {}
    for name, case in cases.items():
        point = replace(case[x], value=_number(case[x]) or 0)
        points.setdefault(tuple(case[key] for key in others), {})[name] = point
    curves = tuple(
        Curve(fixed, dict(sorted(own.items(), key=lambda item: item[1].value)))
        for fixed, own in points.items()
        if len(own) > 1
    )
    first = next(iter(cases.values()))
    constants = {key: axis for key, axis in first.items() if key not in varying}
    return CurveSet(_shared_name(template, constants), x, linked, curves) if curves else None


def _shared_name(template: str, constants: Mapping[str, Axis]) -> str:
    """Fills in the constants. Any other axis becomes a `*`, which is omitted at the end."""
    for key, axis in constants.items():
        template = template.replace(f"{{{key}}}", axis.label)
    starred = re.sub(r"(?:[\w ]+[:=])?\{[^{}]*\}", "*", template)
    return re.sub(r"(/\*)+$", "", starred)


def _number(axis: Axis) -> float | None:
    """Some formats store a number as a string. A variant is never a number."""
    with contextlib.suppress(ValueError):
        number = float(axis.value)
        if axis.name and (number == 0 or _SMALLEST <= abs(number) <= _LARGEST):
            return number
    return None
