"""The title, the subtitle and the legend entries of a plot in the report."""

import math
import re
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby, takewhile, zip_longest

from matplotlib.lines import Line2D

from streamgauge.analysis.report.gaps import Gap, device_gaps
from streamgauge.analysis.statistics.summary import Summary, extremes, mixed_revisions
from streamgauge.render.escape import figure_label
from streamgauge.render.figures.style import SHORTEST_NS
from streamgauge.render.labels import CPU_NOTE
from streamgauge.render.numbers import duration, quantity, ratio
from streamgauge.render.report import phrases
from streamgauge.render.report.device import MeasuredDevice, samples
from streamgauge.render.report.plots.panel import Panel, Title
from streamgauge.results.model import Case

NAME_WIDTH = 48  # A title shortens a longer name.
_MAX_DESCRIPTIONS = 4


def shortened(names: Sequence[str], width: int) -> list[str]:
    """Shortens names to about `width` characters, but keeps the parts that tell them apart."""
    alike: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        alike.setdefault(name[: width // 2], []).append(name)
    found: dict[str, str] = {}
    for start, group in alike.items():
        texts = [figure_label(name, width) for name in group]
        if len(set(texts)) < len(group):
            texts = _without_shared_words(group, len(_words(start)))
        found.update(zip(group, texts, strict=True))
    return [found[name] for name in names]


def _words(name: str) -> list[str]:
    """Each punctuation mark counts as a word."""
    return re.findall(r"[^\W_]+|.", name, re.DOTALL)


def _without_shared_words(names: Sequence[str], leading: int) -> list[str]:
    """Keeps the leading words, and replaces each later run of shared words with an ellipsis."""
    words = [_words(name) for name in names]
    keep = [i < leading or len(set(column)) > 1 for i, column in enumerate(zip_longest(*words))]
    texts = []
    for own in words:
        runs = groupby(zip(keep, own, strict=False), lambda pair: pair[0])
        texts.append("".join("".join(w for _, w in run) if kept else "…" for kept, run in runs))
    return [figure_label(text, 2 * NAME_WIDTH) for text in texts]


def shared_prefix(names: Iterable[str]) -> str:
    """Returns the leading parts that all names share, such as "poll/scan"."""
    columns = zip(*(name.split("/")[:-1] for name in names), strict=False)
    return "/".join(parts[0] for parts in takewhile(lambda parts: len(set(parts)) == 1, columns))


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


def subtitle(
    present: Sequence[MeasuredDevice], values: Sequence[Summary], counter: str = ""
) -> str:
    """Names the device, and explains what the dots and bars show."""
    device = ", ".join(filter(None, (present[0].label, present[0].result.context.device_name)))
    marks = "One sample per case, so the uncertainty is unknown."
    if (most := max(value.count for value in values)) > 1:
        span = "the middle 80%" if most >= 10 else "the full range"
        marks = f"Median of {samples(present, values)}. Bars show {span}."
    lines = [f"{device}. {marks}" if len(present) == 1 else marks]
    if counter == phrases.P50:
        lines.append("Dots are p50, the median call. The table of cases gives a trimmed mean.")
    if any(value.unit == "ns" and 0 < value.median < SHORTEST_NS for value in values):
        lines.append(f"Times below {duration(SHORTEST_NS, trim=True)} do not extend the axis.")
    if on_cpu := [device.label for device in present if device.result.on_cpu]:
        which = "" if len(on_cpu) == len(present) else f"{', '.join(on_cpu)}: "
        lines.append(f"{which}{CPU_NOTE}.")
    return "\n".join(lines)


def title(
    present: Sequence[MeasuredDevice],
    panel: Panel,
    counter: str,
    finding: Title | None,
    *,
    named: bool,
) -> str:
    """For several devices, says how far apart they are. For one device, states `finding`.

    Set `named` if the report has other devices, so that the title must name this one.
    """
    if len(present) > 1:
        return _between_devices(present, panel, counter)
    (device,) = present
    text = (finding and finding(device)) or _extremes(device, panel, counter)
    return f"On {figure_label(device.label, 36)}: {text}" if named else text


def value_text(value: Summary) -> str:
    """Formats a median with its unit."""
    return ratio(value.median) if value.unit == "x" else quantity(value.median, value.unit)


def _between_devices(present: Sequence[MeasuredDevice], panel: Panel, counter: str) -> str:
    mixed = mixed_revisions([device.result for device in present])
    values = [phrases.with_clock_error(device, counter) for device in present]
    if not (found := device_gaps(values, [name for name in panel.cases if name not in mixed])):
        if panel.cases.keys() & mixed:
            return "The devices cannot be compared, because the revisions of the cases differ"
        return "The devices have none of these cases in common"
    widest, narrowest, gaps = found[0], found[-1], [each.gap for each in found]
    case = _case_name(widest.case, panel)
    cases = case if len(found) == 1 else _all_of([each.case for each in found], panel)
    statistic = phrases.statistic(counter)
    if widest.gap.is_small:
        note = phrases.scatter_note(*gaps)
        return f"The devices are {phrases.SIMILAR} in {cases}{statistic}{note}"

    names = shortened([device.label for device in present], 36)
    high, low, gap = names[widest.highest], names[widest.lowest], widest.gap
    finding = (
        f"{_verb(gap)} {value_text(gap.higher)} on {high} and {value_text(gap.lower)} on {low}"
    )
    if gap.higher.unit == "ns" and math.isfinite(gap.ratio):
        finding = f"takes {ratio(gap.ratio)} as long on {high} as on {low}"
        is_one_sided = len({(each.lowest, each.highest) for each in found}) == 1
        if len(found) > 1 and is_one_sided and not narrowest.gap.is_small:
            span = " to ".join(dict.fromkeys(ratio(each.gap.ratio) for each in (narrowest, widest)))
            doubt = phrases.doubt(*gaps)
            return f"{high} takes {span} as long as {low}{statistic} in {cases}{doubt}"
    opening = "Largest difference: " if len(found) > 1 else ""
    return f"{opening}{case}{statistic} {finding}{phrases.doubt(gap)}"


def _case_name(name: str, panel: Panel) -> str:
    """A long name first loses the parts that all cases share, which the subtitle gives."""
    prefix = f"{shared_prefix(panel.cases)}/" if len(name) > NAME_WIDTH else ""
    return shortened([each.removeprefix(prefix) for each in (name, *panel.cases)], NAME_WIDTH)[0]


def _all_of(names: Sequence[str], panel: Panel) -> str:
    """For example, "each of these 4 poll/scan cases"."""
    kind = figure_label(shared_prefix(names), NAME_WIDTH)
    cases = " ".join(filter(None, (str(len(names)), kind, "cases")))
    is_whole = len(names) == len(panel.cases)
    return f"each of these {cases}" if is_whole else f"the {cases} that can be compared"


def _verb(gap: Gap) -> str:
    return "takes" if gap.higher.unit == "ns" else "gives"


def _extremes(device: MeasuredDevice, panel: Panel, counter: str) -> str:
    values = phrases.with_clock_error(device, counter)
    lowest, highest = extremes(values, [name for name in panel.cases if name in values])
    gap, statistic = Gap(values[lowest], values[highest]), phrases.statistic(counter)
    least, most = value_text(gap.lower), value_text(gap.higher)
    if lowest == highest:
        return f"{figure_label(highest, NAME_WIDTH)} {_verb(gap)} {most}{statistic}"
    cases = f"The {figure_label(panel.family, 40)} cases" if panel.family else "These cases"
    if not gap.is_small:
        names = [name.removeprefix(f"{panel.family}/") for name in (lowest, highest)]
        first, last = shortened(names, 36)
        least, most = f"{least} ({first})", f"{most} ({last})"
    return f"{cases} range from {least} to {most}{statistic}{phrases.caveat(gap)}"
