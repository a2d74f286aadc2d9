"""Plots each device's ratio to the median, case by case. Importing this loads Matplotlib."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
from matplotlib.lines import Line2D

from streamgauge.analysis.fleet.members import Member
from streamgauge.analysis.fleet.verdict import Distribution, Group
from streamgauge.render.document import Plot
from streamgauge.render.escape import figure_label
from streamgauge.render.figures.palette import COLOURS, MARKERS
from streamgauge.render.figures.style import canvas, finish, ratio_scale, styled
from streamgauge.render.fleet import sentences
from streamgauge.render.labels import CPU_NOTE

_MAX_ROWS = 20
_MAX_LEGEND_ENTRIES = 6


def ratios(group: Group, name: str, margin: float) -> Plot:
    rows = _rows(group)
    outliers = list(dict.fromkeys(finding.member for finding in group.findings if finding.ratio))
    named: list[tuple[str, Sequence[Member]]] = [
        *((sentences.slower_group(split), split.slower) for split in group.splits),
        *((member.name, [member]) for member in outliers),
    ][:_MAX_LEGEND_ENTRIES]
    # An outlier within a slower group is drawn as an outlier.
    styles = {member: i for i, (_, members) in enumerate(named) for member in members}
    title = sentences.problems(group.splits, len(outliers), len(group.members))
    if not (group.splits or outliers):
        title = f"No split or outlier was found among {len(group.members):,} devices"
    subtitle = f"{group.name}.\nEach dot is a device. The grey band is the margin."
    if len(rows) < len(group.distributions):
        subtitle += (
            f"\nOnly the {len(rows)} of {len(group.distributions):,} measurements "
            "that differ most are shown."
        )
    if len(outliers) < len(group.outliers):
        subtitle += "\nFailed cases and rules are not counted here."
    if group.members[0].runs[0].on_cpu:
        subtitle += f"\n{CPU_NOTE}."
    legend = [
        Line2D([], [], color=COLOURS[i], marker=MARKERS[i], ls="", label=label)
        for i, (label, _) in enumerate(named)
    ]

    with styled():
        axes = canvas(title, subtitle, 0.8 + 0.22 * len(rows), legend)
        axes.axvspan(1 / (1 + margin), 1 + margin, color="#e7ecf0", linewidth=0)
        for y, row in enumerate(rows):
            xs = np.array(list(row.ratios.values()))
            ys = y + np.linspace(-0.25, 0.25, len(xs))
            own = np.array([styles.get(member, -1) for member in row.ratios])
            for i in np.unique(own):
                colour, marker = (COLOURS[i], MARKERS[i]) if i >= 0 else ("#6e7781", ".")
                many = (own == i).sum() > 100
                look = {"color": colour, "markersize": 2 if many else 4, "rasterized": many}
                axes.plot(xs[own == i], ys[own == i], marker, **look)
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
        return rank.get(row.key, len(rank)), min(row.ratios.values()) / max(row.ratios.values())

    return sorted(group.distributions, key=order)[:_MAX_ROWS]
