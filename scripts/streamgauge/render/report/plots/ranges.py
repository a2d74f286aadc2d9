"""A plot with one row per case. Dots are medians, bars are ranges, and whiskers are tails."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from fnmatch import fnmatchcase
from functools import partial
from itertools import pairwise

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D

from streamgauge.analysis.statistics.summary import Summary
from streamgauge.render.document import Plot
from streamgauge.render.escape import figure_label
from streamgauge.render.figures import style
from streamgauge.render.numbers import UNKNOWN, quantity
from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import MAX, P50, P99, amount, statistic
from streamgauge.render.report.plots import labels
from streamgauge.render.report.plots.panel import TIME, Panel, Scale, Title
from streamgauge.results.model import Case

_MAX_ROWS = 48  # Any further cases go into default plots.
_NAME_WIDTH = 29  # Characters in each line of a row's name.
_MAX_DETAILED = 2  # With more devices, there is no room to print the values next to the rows.
_WHISKER, _CROSS = "|", "x"


def by_subfamily(case: Case) -> str:
    """Groups rows by the second part of the template, such as "event" in create/event/timed."""
    return case.template.split("/")[1]


def by_axes(case: Case) -> str:
    """Groups the rows that have the same axis values."""
    return "/".join(axis.label for axis in case.axes)


@dataclass(frozen=True, slots=True)
class Ranges:
    """Draws the scales side by side, for example latency and CPU time.

    A plot of a single case has one row per device.
    """

    name: str
    templates: Sequence[str]  # These select the cases and order the rows.
    title: Title | None = None
    scales: Sequence[Scale] = (TIME,)
    _: KW_ONLY
    group: Callable[[Case], str] = lambda _: ""  # Rows with the same result stay together.
    remark: str = ""  # A counter that is 0 or 1. Its name is printed next to the rows with a 1.
    note: Title | None = None  # A further finding, for the subtitle of a plot of one device.
    describe: bool = False  # The subtitle has the descriptions of the cases.

    def claims(self, device: MeasuredDevice) -> Iterator[tuple[str, str]]:
        values = device.values(self.scales[0].counter)
        return ((c.name, t) for t in self.templates for c in device.select(t) if c.name in values)

    def arrange(self, cases: Sequence[Case]) -> Sequence[Case]:
        rows = sorted(cases, key=lambda c: [not fnmatchcase(c.template, t) for t in self.templates])
        groups = list(dict.fromkeys(map(self.group, rows)))
        return sorted(rows, key=lambda case: groups.index(self.group(case)))[:_MAX_ROWS]

    def jobs(self, shown: Sequence[MeasuredDevice], panel: Panel) -> list[Callable[[], Plot]]:
        return [partial(self._draw, shown, panel)]

    @style.styled()
    def _draw(self, shown: Sequence[MeasuredDevice], panel: Panel) -> Plot:
        first = self.scales[0].counter
        present = [s for s in shown if any(case in s.values(first) for case in panel.cases)]
        prefix, names = _row_names(panel.cases.values())
        groups = [self.group(case) for case in panel.cases.values()]
        if by_device := len(names) == 1:
            names, groups = [_wrapped(device.label) for device in present], groups * len(present)
        per_row = 1 if by_device else len(present)
        detailed = per_row <= _MAX_DETAILED
        step = 0.15 if detailed else 0.065  # Inches between the devices in one row.
        lines = 1 + max(name.count("\n") for name in names)
        pitch = max(step * per_row + 0.08, 0.04 + 0.16 * lines)
        shifts = [
            slot if by_device else (slot - (per_row - 1) / 2) * step / pitch
            for slot in range(len(present))
        ]
        devices = [
            _Rows(device, {case: y + shift for y, case in enumerate(panel.cases)})
            for device, shift in zip(present, shifts, strict=True)
        ]

        def every(counter: str) -> list[Summary]:
            return [value for rows in devices for value in rows.values(counter).values()]

        scales = [scale for scale in self.scales if every(scale.counter)]
        tail = [c for c in ((P99, MAX) if detailed else (P99,)) if first == P50 and every(c)]
        title = labels.title(present, panel, first, self.title, named=len(shown) > 1)
        row = style.panels(
            title,
            self._notes(present, panel, title, prefix)
            + labels.subtitle(present, every(first), first),
            0.55 + 0.16 * (len(scales) > 1) + pitch * len(names),
            _legend(present, tail, named=len(shown) > 1 and not by_device),
            [""] * len(scales),
        )
        style.name_rows(row[0], names)
        for axes, scale in zip(row, scales, strict=True):
            _draw_stripes(axes, groups)
            values, ends = every(scale.counter), tail if scale.counter == P50 else []
            extent = [x for value in values for x in (value.low, value.high)]
            extent += [value.median for counter in ends for value in every(counter)]
            label = scale.label + statistic(scale.counter) * (not ends)
            ticks = 3 if row[1:] else 4 if ends else 5
            style.value_scale(axes.xaxis, extent, values[0].unit, label, ticks)
            for rows in devices:
                _draw_marks(axes, rows, scale.counter, ends, 5.5 if detailed else 4.5)
                if detailed:
                    with_p99 = P99 in ends and len(row) == 1
                    _print_values(axes, rows, scale.counter, self.remark, with_p99)
        return style.finish(row[0], panel.name)

    def _notes(
        self, present: Sequence[MeasuredDevice], panel: Panel, title: str, prefix: str
    ) -> str:
        """Returns the first lines of the subtitle. `prefix` is what the rows' names leave out."""
        lines = []
        if self.note and len(present) == 1 and (note := self.note(present[0])):
            lines += [f"{note}."] if note not in title else []
        if self.describe and prefix not in title:
            lines.append(f"Each name starts with {figure_label(prefix, 230)}/")
        about = labels.about(panel.cases.values()) if self.describe else ""
        return "".join(f"{line}\n" for line in lines) + about


@dataclass(frozen=True, slots=True)
class _Rows:
    """The positions of one device's marks."""

    device: MeasuredDevice
    positions: Mapping[str, float]  # The y coordinate of each case.

    def values(self, counter: str) -> dict[float, Summary]:
        """Maps y coordinates to values. A maximum is left out if too few calls exist for a p99."""
        values, needed = map(self.device.values, (counter, P99 if counter == MAX else counter))
        return {y: values[c] for c, y in self.positions.items() if c in values and c in needed}


def _legend(present: Sequence[MeasuredDevice], tail: Sequence[str], *, named: bool) -> list[Line2D]:
    markers = {P50: present[0].marker, P99: _WHISKER, MAX: _CROSS}
    return [labels.legend_entry(device) for device in present if named] + [
        Line2D([], [], color=style.MUTED, marker=markers[c], ls="", label=c.removesuffix("_ns"))
        for c in ([P50, *tail] if tail and not named else tail)
    ]


def _draw_stripes(axes: Axes, groups: Sequence[str]) -> None:
    """Shades every other row, and draws a line between groups."""
    across = axes.get_yaxis_transform()
    bands = [
        [(0, y - 0.5), (1, y - 0.5), (1, y + 0.5), (0, y + 0.5)] for y in range(0, len(groups), 2)
    ]
    shade = PolyCollection(bands, color="#f6f8fa", linewidth=0, zorder=0, transform=across)
    axes.add_collection(shade, autolim=False)
    borders = [y + 0.5 for y, (above, below) in enumerate(pairwise(groups)) if above != below]
    axes.hlines(borders, 0, 1, "#8c959f", linewidth=0.6, transform=across)


def _draw_marks(axes: Axes, rows: _Rows, counter: str, tail: Sequence[str], size: float) -> None:
    colour, clamp = rows.device.colour, partial(style.within, axes.get_xlim())
    values = rows.values(counter)

    def dots(marks: Mapping[float, Summary], marker: str, size: float) -> None:
        xs = clamp(mark.median for mark in marks.values())
        axes.plot(xs, list(marks), marker, color=colour, markersize=size, clip_on=False)

    lows, highs = clamp(v.low for v in values.values()), clamp(v.high for v in values.values())
    axes.hlines(list(values), lows, highs, colour, linewidth=3.2, alpha=0.45)
    if P99 in tail:
        ends = {y: end for y, end in rows.values(P99).items() if y in values}
        starts, stops = (clamp(marks[y].median for y in ends) for marks in (values, ends))
        axes.hlines(list(ends), starts, stops, colour, linewidth=0.9)
        dots(ends, _WHISKER, size)
    if MAX in tail:
        dots(rows.values(MAX), _CROSS, 0.7 * size)
    dots(values, rows.device.marker, size)


def _print_values(axes: Axes, rows: _Rows, counter: str, remark: str, with_p99: bool) -> None:
    """Prints each value next to its row, or the reason why the value is missing."""
    device = rows.device
    for case, y in rows.positions.items():
        if not (value := device.values(counter).get(case)):
            reason = UNKNOWN if case in device.times else device.why_no_time(case)
            style.beside(axes, y, reason, muted=True)
            continue
        text = f"p50 {amount(value)}" if counter == P50 else amount(value)
        if with_p99 and (p99 := device.values(P99).get(case)):
            text += f", p99 {amount(p99)}"
        if not counter and (rates := device.throughput(case)):
            text += f", {quantity(rates[0].median, rates[0].unit)}"
        if remark and (marked := device.values(remark).get(case)) and marked.median >= 0.5:
            text += f", {remark}"
        style.beside(axes, y, text)


def _row_names(cases: Collection[Case]) -> tuple[str, list[str]]:
    """Returns the leading parts that all names share, and the rest with any label that differs."""
    prefix = labels.shared_prefix(case.name for case in cases)
    rests = labels.shortened([c.name.removeprefix(f"{prefix}/") for c in cases], 2 * _NAME_WIDTH)
    common = labels.shared_label(cases)
    return prefix, [
        _wrapped(rest) + f"\n({figure_label(case.label, _NAME_WIDTH - 2)})" * (case.label != common)
        for case, rest in zip(cases, rests, strict=True)
    ]


def _wrapped(text: str) -> str:
    """Breaks a name after a slash if that takes no extra line."""
    if len(text) <= _NAME_WIDTH:
        return text
    cut = text.rfind("/", (len(text) - 1) % _NAME_WIDTH, _NAME_WIDTH) + 1 or _NAME_WIDTH
    return f"{text[:cut]}\n{_wrapped(text[cut:])}"
