"""The title, the subtitle and the legend entries of a plot in the report."""

import math
from collections.abc import Collection, Iterable, Sequence

from matplotlib.lines import Line2D

from streamgauge.analysis.statistics.summary import Summary, extremes, mixed_revisions, widest_gap
from streamgauge.render.escape import figure_label
from streamgauge.render.numbers import quantity, ratio
from streamgauge.render.report.device import MeasuredDevice, cpu_caption, samples
from streamgauge.render.report.phrases import one_sample_note
from streamgauge.render.report.plots.panel import Panel, Title
from streamgauge.results.model import Case

_MAX_DESCRIPTIONS = 4


def legend_entry(device: MeasuredDevice) -> Line2D:
    return Line2D([], [], color=device.colour, marker=device.marker, ls="", label=device.label)


def shared_label(cases: Iterable[Case]) -> str:
    """Returns the label if all of the cases have the same one."""
    found = {case.label for case in cases}
    return found.pop() if len(found) == 1 else ""


def about(cases: Collection[Case]) -> str:
    """Returns whole lines for a subtitle: the first descriptions, and any shared label."""
    by_template: dict[str, str] = {}  # The descriptions of one template differ only in values.
    names: dict[str, list[str]] = {}
    for case in cases:
        names.setdefault(by_template.setdefault(case.template, case.description), []).append(
            case.name
        )
    is_shared = len({case.description for case in cases}) == 1
    lines = [
        text
        if is_shared
        else f"{figure_label(own[0], 48)}{' and similar' * (len(own) > 1)}: {text}"
        for text, own in names.items()
        if text
    ]
    if len(lines) > _MAX_DESCRIPTIONS:
        lines[_MAX_DESCRIPTIONS - 1 :] = ["The table describes the other cases."]
    lines += [f"Label: {label}"] if (label := shared_label(cases)) else []
    return "".join(f"{figure_label(line, 230)}\n" for line in lines)


def subtitle(present: Sequence[MeasuredDevice], values: Sequence[Summary]) -> str:
    """Names the device, and explains what the dots and bars show."""
    if len(present) == 1:
        devices = ", ".join(
            filter(None, (present[0].full_label, present[0].result.context.device_name))
        )
    else:
        devices = cpu_caption(present)
    most = max(value.count for value in values)
    if most == 1:
        return f"{devices}\nEach case has one sample, so the uncertainty is unknown."
    span = "the middle 80%" if most >= 10 else "the full range"
    return f"{devices}\nMedian of {samples(present, values)}. Bars show {span}."


def title(
    present: Sequence[MeasuredDevice],
    panel: Panel,
    counter: str,
    finding: Title | None,
    *,
    named: bool,
    subject: str = "",
) -> str:
    """For several devices, says where they differ most. For one device, states `finding`.

    Set `named` if the report has other devices, so that the title must name this one. `subject`
    names the cases as a whole, and defaults to the name of the plot.
    """
    if len(present) > 1:
        return _largest_difference(present, panel, counter, subject or panel.name)
    (device,) = present
    text = (finding and finding(device)) or _extremes(device, panel, counter)
    prefix = f"On {figure_label(device.label, 36)}: " if named else ""
    return prefix + text.removesuffix(".")


def _largest_difference(
    present: Sequence[MeasuredDevice], panel: Panel, counter: str, subject: str
) -> str:
    mixed = mixed_revisions([device.result for device in present])
    values = [device.values(counter) for device in present]
    if not (gap := widest_gap(values, [name for name in panel.cases if name not in mixed])):
        return (
            f"{figure_label(subject, 48)}: the data shows no clear difference between the devices"
        )
    high, low = (figure_label(present[i].label, 36) for i in (gap.highest, gap.lowest))
    most, least = (values[i][gap.case] for i in (gap.highest, gap.lowest))
    opening = "Largest clear difference: " if len(panel.cases) > 1 else ""
    finding = f"gives {_value(most)} on {high} and {_value(least)} on {low}"
    if most.unit == "ns" and math.isfinite(gap.ratio):
        finding = f"takes {ratio(gap.ratio)} as long on {high} as on {low}"
    return f"{opening}{figure_label(gap.case, 48)} {finding}{one_sample_note(most, least)}"


def _extremes(device: MeasuredDevice, panel: Panel, counter: str) -> str:
    values = device.values(counter)
    lowest, highest = extremes(values, list(panel.cases))
    least, most = _value(values[lowest]), _value(values[highest])
    if len(panel.cases) == 1:
        verb = "takes" if values[highest].unit == "ns" else "gives"
        return f"{figure_label(highest, 48)} {verb} {most}"
    cases = f"The {figure_label(panel.family, 40) or 'other'} cases"
    if values[lowest].against(values[highest]) == "unclear":
        return f"{cases} range from {least} to {most}, with no clear difference"
    first, last = (figure_label(n.removeprefix(f"{panel.family}/"), 36) for n in (lowest, highest))
    return f"{cases} range from {least} ({first}) to {most} ({last})"


def _value(value: Summary) -> str:
    return quantity(value.median, value.unit)
