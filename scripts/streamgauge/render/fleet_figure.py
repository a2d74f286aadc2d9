"""Each device against its like, case by case. Importing this loads matplotlib."""

import numpy as np
from matplotlib.lines import Line2D

from streamgauge.analysis.fleet.outliers import Group
from streamgauge.render import fleet_tables, numbers
from streamgauge.render.escape import figure_label
from streamgauge.render.figures.palette import COLOURS, MARKERS
from streamgauge.render.figures.style import Picture, canvas, finish, ratio_scale, styled
from streamgauge.render.report.subject import CPU_NOTE

_MOST_CASES = 20
_MOST_NAMES = 5


def fleet_figure(group: Group, name: str) -> Picture:
    timed = [finding for finding in group.findings if finding.ratio]
    rank = {key: i for i, key in enumerate(dict.fromkeys(finding.key for finding in timed))}
    widest = sorted(
        group.distributions, key=lambda n: min(n.ratios.values()) / max(n.ratios.values())
    )
    norms = sorted(widest, key=lambda norm: rank.get(norm.key, len(rank)))[:_MOST_CASES]
    odd = list(dict.fromkeys(finding.member for finding in timed))
    marks = {member: (COLOURS[i], MARKERS[i]) for i, member in enumerate(odd[:_MOST_NAMES])}
    legend = [
        Line2D([], [], color=colour, marker=marker, ls="", label=fleet_tables.label(member))
        for member, (colour, marker) in marks.items()
    ]
    devices = numbers.count(len(group.members), "device")
    title = f"{group.name}: {len(odd) or 'none'} of {devices} stand{'s' * (len(odd) == 1)} out"
    subtitle = "A dot is a device. The band is what the margin and their spread allow."
    if len(norms) < len(group.distributions):
        subtitle += f"\nThe {len(norms)} of {len(group.distributions):,} values that differ most."
    if group.members[0].runs[0].on_cpu:
        subtitle += f"\n{CPU_NOTE}."

    with styled():
        axes = canvas(title, subtitle, 0.8 + 0.22 * len(norms), legend)
        for y, norm in enumerate(norms):
            edges = 1 / norm.tolerance, norm.tolerance
            axes.fill_betweenx((y - 0.4, y + 0.4), *edges, color="#e7ecf0", linewidth=0)
            ratios = [ratio for member, ratio in norm.ratios.items() if member not in marks]
            rows = y + np.linspace(-0.25, 0.25, len(ratios))
            axes.plot(ratios, rows, ".", color="#6e7781", markersize=3, rasterized=len(rows) > 100)
            for member, (colour, marker) in marks.items():
                axes.plot(norm.ratios.get(member, np.nan), y, marker, color=colour, markersize=5)
        shown = [1 / 1.2, 1.2, *(ratio for norm in norms for ratio in norm.ratios.values())]
        low, high = max(min(shown) / 1.05, 1e-9), min(max(shown) * 1.05, 1e9)
        ratio_scale(axes, low, high, "ratio to the median")
        axes.set_yticks(range(len(norms)), [figure_label(norm.key.title, 38) for norm in norms])
        axes.set_ylim(len(norms) - 0.4, -0.6)
        return finish(axes, name)
