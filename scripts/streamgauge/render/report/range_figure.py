"""A row for each case: medians as dots, ranges as bars, tails as whiskers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, takewhile

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D

from streamgauge.analysis.statistics.summary import Summary
from streamgauge.render.escape import figure_label
from streamgauge.render.figures import style
from streamgauge.render.numbers import UNKNOWN
from streamgauge.render.report.charts import Panel, Ranges
from streamgauge.render.report.clauses import MAX, P50, P99, amount
from streamgauge.render.report.figure_words import key, subtitle, title
from streamgauge.render.report.subject import Subject

_NAME_WIDTH = 29  # characters in each of a name's two lines
_ROOMY = 2  # devices; with more, only the table has room for each value in digits
_WHISKER, _CROSS = "|", "x"


@dataclass(frozen=True, slots=True)
class _Rows:
    """One device's share of the rows."""

    subject: Subject
    heights: Mapping[str, float]  # by case

    def values(self, counter: str) -> dict[float, Summary]:
        """By height. Of calls too few for a p99, the maximum says little and is left out."""
        values, needed = map(self.subject.values, (counter, P99 if counter == MAX else counter))
        return {y: values[c] for c, y in self.heights.items() if c in values and c in needed}


def draw(shown: Sequence[Subject], panel: Panel, chart: Ranges) -> style.Picture:
    first = chart.scales[0].counter
    present = [s for s in shown if any(case in s.values(first) for case in panel.cases)]
    roomy = len(present) <= _ROOMY
    names = _row_labels(panel.cases)
    step = 0.15 if roomy else 0.065  # inches between the devices of one row
    pitch = max(step * len(present) + 0.08, 0.36 * any("\n" in name for name in names))
    shifts = [(slot - (len(present) - 1) / 2) * step / pitch for slot in range(len(present))]
    shares = [
        _Rows(subject, {case: y + shift for y, case in enumerate(panel.cases)})
        for subject, shift in zip(present, shifts, strict=True)
    ]

    def every(counter: str) -> list[Summary]:
        return [value for rows in shares for value in rows.values(counter).values()]

    scales = [scale for scale in chart.scales if every(scale.counter)]
    tail = [c for c in ((P99, MAX) if roomy else (P99,)) if first == P50 and every(c)]
    row = style.panels(
        title(present, panel, named=len(shown) > 1),
        subtitle(present, every(first)),
        0.55 + 0.16 * (len(scales) > 1) + pitch * len(names),
        _legend(present, tail, named=len(shown) > 1),
        [""] * len(scales),
    )
    style.name_rows(row[0], names)
    for axes, scale in zip(row, scales, strict=True):
        _stripes(axes, [chart.group(case) for case in panel.cases])
        values, ends = every(scale.counter), tail if scale.counter == P50 else []
        reach = [x for value in values for x in (value.low, value.high)]
        reach += [value.median for counter in ends for value in every(counter)]
        style.value_scale(axes.xaxis, reach, values[0].unit, scale.label, 3 if row[1:] else 5)
        for rows in shares:
            _marks(axes, rows, scale.counter, ends, 5.5 if roomy else 4.5)
            if roomy:
                _digits(axes, rows, scale.counter, chart.remark, P99 in ends and not row[1:])
    return style.finish(row[0], chart.name)


def _legend(present: Sequence[Subject], tail: Sequence[str], *, named: bool) -> list[Line2D]:
    marks = {P50: present[0].marker, P99: _WHISKER, MAX: _CROSS}
    return [key(subject) for subject in present if named] + [
        Line2D([], [], color=style.MUTED, marker=marks[c], ls="", label=c.removesuffix("_ns"))
        for c in ([P50, *tail] if tail and not named else tail)
    ]


def _stripes(axes: Axes, groups: Sequence[str]) -> None:
    """A band behind every other row, and a line between groups."""
    across = axes.get_yaxis_transform()
    bands = [
        [(0, y - 0.5), (1, y - 0.5), (1, y + 0.5), (0, y + 0.5)] for y in range(0, len(groups), 2)
    ]
    shade = PolyCollection(bands, color="#f6f8fa", linewidth=0, zorder=0, transform=across)
    axes.add_collection(shade, autolim=False)
    borders = [y + 0.5 for y, (above, below) in enumerate(pairwise(groups)) if above != below]
    axes.hlines(borders, 0, 1, "#8c959f", linewidth=0.6, transform=across)


def _marks(axes: Axes, rows: _Rows, counter: str, tail: Sequence[str], size: float) -> None:
    colour, inside = rows.subject.colour, partial(style.within, axes.get_xlim())
    values = rows.values(counter)

    def dots(marks: Mapping[float, Summary], marker: str, size: float) -> None:
        xs = inside(mark.median for mark in marks.values())
        axes.plot(xs, list(marks), marker, color=colour, markersize=size, clip_on=False)

    lows, highs = inside(v.low for v in values.values()), inside(v.high for v in values.values())
    axes.hlines(list(values), lows, highs, colour, linewidth=3.2, alpha=0.45)
    if P99 in tail:
        ends = {y: end for y, end in rows.values(P99).items() if y in values}
        starts, stops = (inside(of[y].median for y in ends) for of in (values, ends))
        axes.hlines(list(ends), starts, stops, colour, linewidth=0.9)
        dots(ends, _WHISKER, size)
    if MAX in tail:
        dots(rows.values(MAX), _CROSS, 0.7 * size)
    dots(values, rows.subject.marker, size)


def _digits(axes: Axes, rows: _Rows, counter: str, remark: str, with_p99: bool) -> None:
    """Each value beside its row, or why there is none."""
    subject = rows.subject
    for case, y in rows.heights.items():
        if not (value := subject.values(counter).get(case)):
            why = UNKNOWN if case in subject.times else subject.why_no_time(case)
            style.beside(axes, y, why, muted=True)
            continue
        text = amount(value)
        if with_p99 and (p99 := subject.values(P99).get(case)):
            text += f", p99 {amount(p99)}"
        if remark and (marked := subject.values(remark).get(case)) and marked.median >= 0.5:
            text += f", {remark}"
        style.beside(axes, y, text)


def _row_labels(cases: Sequence[str]) -> list[str]:
    """Without the parts that all names start with, and folded."""
    names = [case.split("/") for case in cases]
    folders = zip(*(parts[:-1] for parts in names), strict=False)
    shared = len(list(takewhile(lambda parts: len(set(parts)) == 1, folders)))
    return [_folded("/".join(parts[shared:])) for parts in names]


def _folded(name: str) -> str:
    text = figure_label(name, 2 * _NAME_WIDTH)
    if len(text) <= _NAME_WIDTH:
        return text
    cut = text.rfind("/", len(text) - _NAME_WIDTH - 1, _NAME_WIDTH) + 1 or _NAME_WIDTH
    return f"{text[:cut]}\n{text[cut:]}"
