"""The words above a figure of a run: its finding, whose numbers it shows, and how to read it."""

import math
from collections.abc import Sequence

from matplotlib.lines import Line2D

from streamgauge.analysis.statistics.summary import Summary, extremes, mixed_revisions, widest_gap
from streamgauge.render.escape import figure_label
from streamgauge.render.numbers import quantity, ratio
from streamgauge.render.report.charts import Panel
from streamgauge.render.report.clauses import capitalized, if_once
from streamgauge.render.report.subject import Subject, cpu_caption, samples


def key(subject: Subject) -> Line2D:
    return Line2D([], [], color=subject.colour, marker=subject.marker, ls="", label=subject.label)


def subtitle(present: Sequence[Subject], values: Sequence[Summary]) -> str:
    if len(present) == 1:
        whose = ", ".join(filter(None, (present[0].flagged, present[0].fact("device_name"))))
    else:
        whose = cpu_caption(present)
    most = max(value.count for value in values)
    if most == 1:
        return f"{whose}\nOne sample each, so the uncertainty is unknown."
    span = "the middle 80%" if most >= 10 else "them all"
    return f"{whose}\nMedian of {samples(present, values)}; bars span {span}."


def title(present: Sequence[Subject], panel: Panel, *, named: bool) -> str:
    """Of several devices, where they differ most. Of one, the chart's own finding if the data
    allow it, and else the extremes."""
    if len(present) > 1:
        return _between_devices(present, panel)
    (subject,) = present
    said = panel.chart.title and panel.chart.title(subject)
    where = f"On {figure_label(subject.label, 36)}: " * named
    if said:
        return where + said.text if named else capitalized(said.text)
    return where + _extremes(subject, panel)


def _between_devices(present: Sequence[Subject], panel: Panel) -> str:
    counter = panel.chart.scales[0].counter
    mixed = mixed_revisions([subject.result for subject in present])
    values = [subject.values(counter) for subject in present]
    if not (gap := widest_gap(values, [name for name in panel.cases if name not in mixed])):
        return f"{panel.chart.name}: no clear difference can be shown between the devices"
    high, low = (figure_label(present[i].label, 36) for i in (gap.highest, gap.lowest))
    most, least = (values[i][gap.case] for i in (gap.highest, gap.lowest))
    case = "Widest clear gap: " * (len(panel.cases) > 1) + figure_label(gap.case, 48)
    finding = f"gives {_value(most)} on {high}, {_value(least)} on {low}"
    if most.unit == "ns" and math.isfinite(gap.ratio):
        finding = f"takes {ratio(gap.ratio)} as long on {high} as on {low}"
    return f"{case} {finding}{if_once(most, least)}"


def _extremes(subject: Subject, panel: Panel) -> str:
    counter = panel.chart.scales[0].counter
    values = subject.values(counter)
    lowest, highest = extremes(values, panel.cases)
    least, most = _value(values[lowest]), _value(values[highest])
    if len(panel.cases) == 1:
        verb = "takes" if values[highest].unit == "ns" else "gives"
        return f"{figure_label(highest, 48)} {verb} {most}"
    if values[lowest].against(values[highest]) == "unclear":
        return f"{_family(panel)}: {least} to {most}, with no clear difference"
    first, last = (figure_label(n.removeprefix(f"{panel.family}/"), 36) for n in (lowest, highest))
    return f"{_family(panel)}: from {least} ({first}) to {most} ({last})"


def _family(panel: Panel) -> str:
    return figure_label(panel.family, 40) or "Other cases"


def _value(value: Summary) -> str:
    return quantity(value.median, value.unit)
