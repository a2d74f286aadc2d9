"""A figure for each family of cases: medians as dots, ranges as bars."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from streamgauge.analysis.answers import extra
from streamgauge.analysis.summary import extremes, mixed_revisions, widest_gap
from streamgauge.render import style
from streamgauge.render.escape import figure_label
from streamgauge.render.numbers import duration, ratio
from streamgauge.render.subject import Subject, cpu_caption
from streamgauge.results.write import slug

_MOST_FIGURES = 16
_NAME_WIDTH = 26  # characters in each of a name's two lines
_LEADING = ("query", "timing", "wait", "sync", "launch")  # in the order of the report's questions
_OPERATIONS = {
    "query": "A query",
    "sync/round_trip": "A launch with its synchronize",
    "launch/throughput": "A launch in a burst",
}
# Where a family has one question, its title answers that: (base, other, what the difference is).
_HEADLINES = (
    ("timing/record/untimed", "timing/record/timed", "The timing flag adds {} to a record"),
    ("wait/same_stream", "wait/hop", "A hop between streams adds {} to a launch"),
)


@dataclass(frozen=True, slots=True)
class Panel:
    """The cases of one figure."""

    name: str  # of its files
    family: str  # empty for a mix
    cases: Sequence[str]


def panels(shown: Sequence[Subject]) -> list[Panel]:
    """Large families are split. If that makes too many figures, each family's first one stays."""
    elsewhere = {r.case for s in shown for curve in s.curves.values() for r in curve.readings}
    families: dict[str, list[str]] = {family: [] for family in _LEADING}
    for name in dict.fromkeys(n for s in shown for n in s.times if n not in elsewhere):
        families.setdefault(name.partition("/")[0], []).append(name)
    lone = [f for f, names in families.items() if len(names) == 1 and f not in _LEADING]
    if len(lone) > 3:  # one figure, not many with a dot each
        mixed = [families.pop(family)[0] for family in lone]
        families.setdefault("", []).extend(mixed)
    size = min(24, 56 // len(shown))
    parts = [
        (start, order, family, names[start : start + size])
        for order, (family, names) in enumerate(families.items())
        for start in range(0, len(names), size)
    ]
    found: dict[str, Panel] = {}
    for _, _, family, names in sorted(sorted(parts)[:_MOST_FIGURES], key=lambda part: part[1]):
        stem = name = slug(family or "other")
        number = 1
        while name in found:
            name = f"{stem}-{(number := number + 1)}"
        found[name] = Panel(name, family, names)
    return list(found.values())


def draw(shown: Sequence[Subject], panel: Panel) -> style.Picture:
    present = [s for s in shown if any(name in s.times for name in panel.cases)]
    names = [_row_label(name, panel.family) for name in panel.cases]
    pitch = max(0.16 * len(present) + 0.14, 0.38 if any("\n" in name for name in names) else 0)
    axes = style.canvas(
        _title(present, panel, named=len(shown) > 1),
        subtitle(present),
        0.62 + pitch * len(names),
        [key(subject) for subject in present] if len(shown) > 1 else [],
    )
    beside = partial(axes.text, 1.02, transform=axes.get_yaxis_transform(), va="center", size=9)
    marks = []
    for slot, subject in enumerate(present):
        shift = (slot - (len(present) - 1) / 2) * 0.16 / pitch
        rows = [(y + shift, t) for y, n in enumerate(panel.cases) if (t := subject.times.get(n))]
        ys, colour = [y for y, _ in rows], style.COLOURS[subject.position]
        lows, medians, highs = zip(
            *(map(style.plottable, (t.low, t.median, t.high)) for _, t in rows), strict=True
        )
        axes.hlines(ys, lows, highs, colour, linewidth=3.5, alpha=0.45)
        axes.plot(medians, ys, style.MARKERS[subject.position], color=colour, clip_on=False)
        for y, name in enumerate(panel.cases):
            if time := subject.times.get(name):
                beside(y + shift, duration(time.median))
            else:
                beside(y + shift, subject.why_no_time(name), color=style.MUTED)
        marks += rows
    for y in range(0, len(names), 2):
        axes.axhspan(y - 0.5, y + 0.5, color="#f6f8fa", zorder=0, linewidth=0)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    _time_axis(axes, min(t.low for _, t in marks), max(t.high for _, t in marks))
    return style.finish(axes, panel.name)


def key(subject: Subject) -> Line2D:
    colour, marker = style.COLOURS[subject.position], style.MARKERS[subject.position]
    return Line2D([], [], color=colour, marker=marker, linestyle="", label=subject.label)


def subtitle(present: Sequence[Subject]) -> str:
    """Whose numbers these are, and how to read the marks."""
    if len(present) == 1:
        whose = ", ".join(filter(None, (present[0].flagged, present[0].fact("device_name"))))
    else:
        whose = cpu_caption(present)
    if all(subject.sample_count == 1 for subject in present):
        return f"{whose}\nOne sample each, so the uncertainty is unknown."
    samples = {subject.samples for subject in present}
    over = samples.pop() if len(samples) == 1 else "the samples"
    trimmed = any(subject.sample_count >= 10 for subject in present)
    return f"{whose}\nMedian of {over}; bars span {'the middle 80%' if trimmed else 'them all'}."


def _time_axis(axes: Axes, low: float, high: float) -> None:
    axes.grid(axis="x")
    high = style.plottable(high)
    if low > 0 and high > 20 * style.plottable(low):
        axes.set_xlim(style.plottable(low) / 1.6, high * 1.6)
        axes.set_xscale("log")
        style.duration_ticks(axes.xaxis)
        axes.set_xlabel("Time per operation (log scale)")
    else:
        axes.set_xlim(0, max(1.08 * high, 1))
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda ns, _: duration(ns, trim=True)))
        axes.set_xlabel("Time per operation")


def _row_label(name: str, family: str) -> str:
    text = figure_label(name.removeprefix(f"{family}/"), 2 * _NAME_WIDTH)
    if len(text) <= _NAME_WIDTH:
        return text
    cut = text.rfind("/", len(text) - _NAME_WIDTH - 1, _NAME_WIDTH) + 1 or _NAME_WIDTH
    return f"{text[:cut]}\n{text[cut:]}"


def _title(present: Sequence[Subject], panel: Panel, *, named: bool) -> str:
    family = figure_label(panel.family, 40) or "Other cases"
    if len(present) > 1:
        mixed = mixed_revisions([subject.result for subject in present])
        comparable = [name for name in panel.cases if name not in mixed]
        if not (gap := widest_gap([subject.times for subject in present], comparable)):
            return f"{family}: no clear difference can be shown between the devices"
        slow, fast = (figure_label(present[i].label, 36) for i in (gap.slowest, gap.fastest))
        widest = "Widest clear gap: " if len(panel.cases) > 1 else ""
        case = figure_label(gap.case, 48)
        return f"{widest}{case} takes {ratio(gap.ratio)} as long on {slow} as on {fast}"
    times = present[0].times
    where = f" on {figure_label(present[0].label, 36)}" if named else ""
    for base, other, headline in _HEADLINES:
        cost = extra(times, base, other)
        if {base, other} <= set(panel.cases) and cost and cost.is_clear and cost.ns > 0:
            return headline.format(duration(cost.ns)) + where
    quickest, slowest = extremes(times, panel.cases)
    least, most = duration(times[quickest].median), duration(times[slowest].median)
    if len(panel.cases) == 1:
        return f"{_OPERATIONS.get(slowest, figure_label(slowest, 48))} takes {most}{where}"
    if panel.family in _OPERATIONS:
        return f"{_OPERATIONS[panel.family]} takes {least} to {most}{where}"
    if times[quickest].overlaps(times[slowest]):
        return f"{family}{where}: {least} to {most}, with no clear difference"
    first, last = (
        figure_label(n.removeprefix(f"{panel.family}/"), 36) for n in (quickest, slowest)
    )
    return f"{family}{where}: from {least} ({first}) to {most} ({last})"
