"""The plots of `fleet`. Importing this loads Matplotlib."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
from matplotlib.lines import Line2D

from streamgauge.analysis.fleet.members import Member
from streamgauge.analysis.fleet.splits import Split
from streamgauge.analysis.fleet.verdict import Distribution, Group
from streamgauge.render import numbers
from streamgauge.render.document import Plot
from streamgauge.render.escape import figure_label
from streamgauge.render.figures.palette import COLOURS, MARKERS
from streamgauge.render.figures.style import (
    canvas,
    finish,
    plottable,
    ratio_scale,
    styled,
    value_scale,
)
from streamgauge.render.fleet import sentences
from streamgauge.render.fleet.tables import slower_style
from streamgauge.render.labels import CPU_NOTE

_MAX_ROWS = 20
_MAX_NAMED_DEVICES = 24
_MAX_LEGEND_ENTRIES = 6


def devices(group: Group, split: Split, name: str) -> Plot:
    """Plots every device of a split in the case in which its two groups differ most."""
    largest = split.differences[0]
    key = largest.key
    slower, faster = (numbers.quantity(v, key.unit) for v in (largest.slower, largest.faster))
    title = (
        f"The groups are {numbers.ratio(largest.distance)} apart in {figure_label(key.title)}: "
        f"{slower} against {faster}"
    )
    subtitle = "Each dot is a device. Each line is the median of a group."
    subtitle += f"\n{CPU_NOTE}." if group.on_cpu else ""
    values = {
        m: plottable(m.times[key]) for m in (*split.slower, *split.faster) if m.times.get(key)
    }
    ordered = sorted(values, key=values.__getitem__, reverse=not key.higher_is_better)
    is_named = len(ordered) <= _MAX_NAMED_DEVICES
    style = slower_style(group, split)
    sides = (
        (set(split.slower), largest.slower, COLOURS[style], MARKERS[style]),
        (set(split.faster), largest.faster, COLOURS[0], MARKERS[0]),
    )
    legend = [
        Line2D([], [], color=colour, marker=marker, ls="", label=label)
        for (_, _, colour, marker), label in zip(sides, sentences.sides(split), strict=True)
    ]

    with styled():
        axes = canvas(title, subtitle, 0.8 + 0.19 * len(ordered) if is_named else 3.6, legend)
        for members, median, colour, marker in sides:
            xs, ys = zip(
                *((values[m], y) for y, m in enumerate(ordered, 1) if m in members), strict=True
            )
            axes.axvline(plottable(median), color=colour, linewidth=0.8)
            axes.plot(xs, ys, marker, color=colour, markersize=5 if is_named else 3)
        label = key.counter + f" ({key.unit})" * bool(key.unit) if key.counter else "time"
        value_scale(axes.xaxis, list(values.values()), key.unit, label, 6)
        if is_named:
            is_one_per_node = len({member.node for member in ordered}) == len(ordered)
            names = [figure_label(m.node if is_one_per_node else m.name, 32) for m in ordered]
            axes.set_yticks(range(1, len(ordered) + 1), names)
        else:
            axes.set_ylabel("devices, slowest first")
        axes.set_ylim(1.02 * len(ordered) + 0.5, 0.5 - 0.02 * len(ordered))
        return finish(axes, name)


def ratios(group: Group, name: str, margin: float) -> Plot:
    """Plots each device's ratio to the median, case by case."""
    rows = _rows(group)
    outliers = list(dict.fromkeys(finding.member for finding in group.findings if finding.ratio))
    named: list[tuple[str, Sequence[Member]]] = [
        *((sentences.sides(split)[0], split.slower) for split in group.splits),
        *((member.name, [member]) for member in outliers),
    ][:_MAX_LEGEND_ENTRIES]
    # An outlier within a slower group is drawn as an outlier. Style 0 is for all other devices.
    styles = {member: i for i, (_, members) in enumerate(named, 1) for member in members}
    subtitle = f"{group.name}.\nEach dot is a device. The grey band is the margin."
    if len(rows) < len(group.distributions):
        subtitle += (
            f"\nOnly the {len(rows)} of {len(group.distributions):,} measurements "
            "that differ most are shown."
        )
    if len(outliers) < len(group.outliers):
        subtitle += "\nFailed cases and rules are not counted here."
    if group.on_cpu:
        subtitle += f"\n{CPU_NOTE}."
    legend = [
        Line2D([], [], color=COLOURS[i], marker=MARKERS[i], ls="", label=label)
        for i, label in enumerate(["other devices", *(label for label, _ in named)])
        if named
    ]

    with styled():
        axes = canvas(sentences.overview(group), subtitle, 0.8 + 0.22 * len(rows), legend)
        axes.axvspan(1 / (1 + margin), 1 + margin, color="#e7ecf0", linewidth=0)
        for y, row in enumerate(rows):
            xs = np.array(list(row.ratios.values()))
            ys = y + np.linspace(-0.25, 0.25, len(xs))
            own = np.array([styles.get(member, 0) for member in row.ratios])
            for i in np.unique(own):
                many = (own == i).sum() > 100
                look = {"markersize": 2 if many else 4 if i else 2.5, "rasterized": many}
                axes.plot(xs[own == i], ys[own == i], MARKERS[i], color=COLOURS[i], **look)
        shown = [1 / 1.2, 1.2, *(ratio for row in rows for ratio in row.ratios.values())]
        low, high = max(min(shown) / 1.05, 1e-9), min(max(shown) * 1.05, 1e9)
        reference = "the faster group" if group.splits else "the median"
        ratio_scale(axes, low, high, f"ratio to {reference}")
        axes.set_yticks(range(len(rows)), [figure_label(row.key.title, 38) for row in rows])
        axes.set_ylim(len(rows) - 0.4, -0.6)
        return finish(axes, name)


def _rows(group: Group) -> list[Distribution]:
    """Chooses the measurements with the largest findings, and then those with the widest range."""
    found = [[each.key for each in split.differences] for split in group.splits]
    found.append([finding.key for finding in group.findings if finding.key and finding.ratio])
    # The lists take turns, so that a split in many cases does not crowd out the others.
    keys = dict.fromkeys(key for turn in zip_longest(*found) for key in turn if key)
    rank = {key: i for i, key in enumerate(keys)}

    def order(row: Distribution) -> tuple[int, float]:
        return rank.get(row.key, len(rank)), -row.range

    return sorted(group.distributions, key=order)[:_MAX_ROWS]
