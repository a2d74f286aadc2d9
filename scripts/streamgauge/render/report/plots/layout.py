"""Assigns each measured case to one plot."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from streamgauge.analysis.report.curves import curve_sets
from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.families import Family
from streamgauge.render.report.plots.curves import Curves, max_curves
from streamgauge.render.report.plots.panel import Panel, PlotSpec
from streamgauge.render.report.plots.ranges import Ranges
from streamgauge.results.model import Case
from streamgauge.results.write import slug

# Cases that no family's plot claims get default plots, within these limits.
_MAX_DEFAULT_PLOTS = 16
_MAX_DEFAULT_ROWS = 24
_MAX_CURVE_PLOTS = 32
_MAX_CURVE_NAME = 36  # This leaves room in a file name for a number and for "-bytes".


def panels(shown: Sequence[MeasuredDevice], families: Sequence[Family]) -> list[Panel]:
    """Puts each case that has a time into one panel, as long as there is room.

    A panel that would show a single measurement is left out, because the table shows it better.
    """
    plots = [(family.name, plot) for family in families for plot in family.plots]
    claims = [
        (len(template), index, name)
        for index, (_, plot) in enumerate(plots)
        for device in shown
        for name, template in plot.claims(device)
    ]
    owners = {name: index for _, index, name in sorted(claims)}
    cases = {name: case for device in shown for name, case in device.result.cases.items()}
    declared = [
        _panel(family, plot, own)
        for index, (family, plot) in enumerate(plots)
        if (own := plot.arrange([c for name, c in cases.items() if owners.get(name) == index]))
    ]
    rest = {name for s in shown for name in s.times} - {n for p in declared for n in p.cases}
    with_axes = {name: c for s in shown for name, c in s.declared.items() if name in rest}
    curves = _curve_panels(with_axes, len(shown))
    rest -= {name for panel in curves for name in panel.cases}
    defaults = _default_panels([case for name, case in cases.items() if name in rest])
    return _with_unique_names(
        panel
        for panel in (*declared, *curves, *defaults)
        if sum(name in device.times for device in shown for name in panel.cases) > 1
    )


def _panel(family: str, plot: PlotSpec, cases: Iterable[Case]) -> Panel:
    return Panel(family, plot, {case.name: case for case in cases}, plot.name)


def _curve_panels(cases: Mapping[str, Case], devices: int) -> list[Panel]:
    """Splits a set of many curves. If that makes too many plots, each set's first plot is kept."""
    size = max_curves(devices)
    parts = [
        (start, order, replace(each, curves=each.curves[start : start + size]))
        for order, each in enumerate(curve_sets(cases.values()))
        for start in range(0, len(each.curves), size)
    ]
    kept = sorted(sorted(parts)[:_MAX_CURVE_PLOTS], key=lambda part: part[1])
    return [
        _panel(
            "",
            Curves(slug(part.name)[:_MAX_CURVE_NAME].rstrip("-"), part),
            (cases[name] for curve in part.curves for name in curve.points),
        )
        for *_, part in kept
    ]


def _default_panels(cases: Sequence[Case]) -> list[Panel]:
    """Splits large families. If that makes too many plots, each family's first plot is kept."""
    families: dict[str, list[Case]] = {}
    for case in cases:
        families.setdefault(case.template.partition("/")[0], []).append(case)
    singles = [family for family, own in families.items() if len(own) == 1]
    if len(singles) > 1:  # One shared plot is more useful than several plots with one row each.
        mixed = [families.pop(family)[0] for family in singles]
        families.setdefault("", []).extend(mixed)
    parts = [
        (start, order, family, own[start : start + _MAX_DEFAULT_ROWS])
        for order, (family, own) in enumerate(families.items())
        for start in range(0, len(own), _MAX_DEFAULT_ROWS)
    ]
    kept = sorted(sorted(parts)[:_MAX_DEFAULT_PLOTS], key=lambda part: part[1])
    return [
        _panel(family, Ranges(slug(family or "other"), (), describe=True), own)
        for *_, family, own in kept
    ]


def _with_unique_names(found: Iterable[Panel]) -> list[Panel]:
    """Also reserves the names of the throughput plots that a panel may add."""
    unique, taken = [], set[str]()
    for panel in found:
        name, number = panel.name, 1
        while taken & (files := {name, f"{name}-bytes", f"{name}-items"}):
            number += 1
            name = f"{panel.name}-{number}"
        taken |= files
        unique.append(replace(panel, name=name))
    return unique
