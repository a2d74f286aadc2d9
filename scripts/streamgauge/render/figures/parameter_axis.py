"""An x axis for the values of a parameter, such as a size. Importing this loads Matplotlib."""

import statistics
from collections.abc import Iterable

from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from streamgauge.render import numbers

_CHARACTERS = 56  # This many characters of tick labels fit side by side.
_PREFIXES = {1024: ("Ki", "Mi", "Gi", "Ti"), 1000: ("k", "M", "G", "T")}


def set_parameter_axis(axes: Axes, values: Iterable[float], unit: str, label: str) -> None:
    """Puts the ticks at the values. The scale is logarithmic if they are spaced by factors."""
    ordered = sorted(set(values))
    positive = [value for value in ordered if value > 0]
    is_log = ordered[0] >= 0 and _is_geometric(positive)
    if is_log and ordered[0] == 0:
        axes.set_xscale("symlog", linthresh=positive[0], linscale=0.8)
    elif is_log:
        axes.set_xscale("log")
    scale = axes.xaxis.get_transform()
    places = scale.transform(ordered)
    span = places[-1] - places[0] or max(abs(places[0]), 1)
    axes.set_xlim(*scale.inverted().transform([places[0] - span / 25, places[-1] + span / 25]))

    texts = [_tick(value, unit) for value in ordered]
    gap = span * (max(map(len, texts)) + 2) / _CHARACTERS
    kept = [0]
    for index, place in enumerate(places):
        if place - places[kept[-1]] >= gap:
            kept.append(index)
    axes.set_xticks([ordered[i] for i in kept], [texts[i] for i in kept])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel(f"{label} (log scale)" if is_log else label)
    axes.grid(True)


def _is_geometric(values: list[float]) -> bool:
    """A range such as 1, 2, ..., 100 spans decades too, but is easier to read on a linear scale."""
    if not values or values[-1] < 8 * values[0]:
        return False
    return statistics.median_low(values) <= values[-1] / 4


def _tick(value: float, unit: str) -> str:
    """Shortens a large round number, for example to 64Ki or 10M."""
    if unit == "ns":
        return numbers.duration(value, trim=True)
    shortened = [
        f"{value // base**power:,.0f}{prefix}"
        for base, prefixes in _PREFIXES.items()
        for power, prefix in enumerate(prefixes, 1)
        if value >= 10_000 and value % base**power == 0
    ]
    return min(shortened or [numbers.quantity(value, "", trim=True)], key=len)
