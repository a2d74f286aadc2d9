"""Plots each device's ratio to the median, case by case. Importing this loads Matplotlib."""

import numpy as np
from matplotlib.lines import Line2D

from streamgauge.analysis.fleet.outliers import Distribution, Group
from streamgauge.render.document import Plot
from streamgauge.render.escape import figure_label
from streamgauge.render.figures.palette import COLOURS, MARKERS
from streamgauge.render.figures.style import canvas, finish, ratio_scale, styled
from streamgauge.render.fleet import sentences
from streamgauge.render.labels import CPU_NOTE

_MAX_ROWS = 20
_MAX_NAMED_DEVICES = 5


def ratios(group: Group, name: str) -> Plot:
    rows = _rows(group)
    outliers = list(dict.fromkeys(finding.member for finding in group.findings if finding.ratio))
    named = {
        member: (COLOURS[i], MARKERS[i]) for i, member in enumerate(outliers[:_MAX_NAMED_DEVICES])
    }
    title = f"{sentences.outlier_count(len(outliers), len(group.members))} ({group.name})"
    subtitle = "Each dot is a device. The grey band is the range that counts as normal."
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
        Line2D([], [], color=colour, marker=marker, ls="", label=sentences.label(member))
        for member, (colour, marker) in named.items()
    ]

    with styled():
        axes = canvas(title, subtitle, 0.8 + 0.22 * len(rows), legend)
        for y, row in enumerate(rows):
            edges = 1 / row.tolerance, row.tolerance
            axes.fill_betweenx((y - 0.4, y + 0.4), *edges, color="#e7ecf0", linewidth=0)
            xs = [ratio for member, ratio in row.ratios.items() if member not in named]
            ys = y + np.linspace(-0.25, 0.25, len(xs))
            axes.plot(xs, ys, ".", color="#6e7781", markersize=3, rasterized=len(xs) > 100)
            for member, (colour, marker) in named.items():
                axes.plot(row.ratios.get(member, np.nan), y, marker, color=colour, markersize=5)
        shown = [1 / 1.2, 1.2, *(ratio for row in rows for ratio in row.ratios.values())]
        low, high = max(min(shown) / 1.05, 1e-9), min(max(shown) * 1.05, 1e9)
        ratio_scale(axes, low, high, "ratio to the median")
        axes.set_yticks(range(len(rows)), [figure_label(row.key.title, 38) for row in rows])
        axes.set_ylim(len(rows) - 0.4, -0.6)
        return finish(axes, name)


def _rows(group: Group) -> list[Distribution]:
    """Chooses the measurements with the largest findings, and then those with the widest range."""
    keys = dict.fromkeys(finding.key for finding in group.findings if finding.ratio)
    rank = {key: i for i, key in enumerate(keys)}

    def order(row: Distribution) -> tuple[int, float]:
        return rank.get(row.key, len(rank)), min(row.ratios.values()) / max(row.ratios.values())

    return sorted(group.distributions, key=order)[:_MAX_ROWS]
