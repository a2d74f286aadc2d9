"""What a figure shows, declared without drawing it; and which cases go into which figure."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from fnmatch import fnmatchcase

from streamgauge.analysis.report.sweeps import sweep
from streamgauge.render.report.answers import Question
from streamgauge.render.report.clauses import Clause
from streamgauge.render.report.subject import Subject
from streamgauge.results.write import slug

_MOST_PLAIN = 16  # figures of cases that no chart asks for
_PLAIN_ROWS = 24
_MOST_ROWS = 48  # of a declared chart; further cases count as not asked for


@dataclass(frozen=True, slots=True)
class Scale:
    """What an axis measures. `p50_ns` brings the p99 and the maximum along, as a tail."""

    label: str = "Time per operation"
    counter: str = ""


PROCESS_CPU = Scale("CPU time, all threads", "process_cpu_ns")


@dataclass(frozen=True, slots=True)
class Ranges:
    """A row for each case, and a panel for each scale: two set latency against CPU time."""

    name: str  # of its files
    patterns: Sequence[str]  # in the order of the rows; a case goes to the longest that it matches
    title: Clause | None = None
    scales: Sequence[Scale] = (Scale(),)
    _: KW_ONLY
    group_by: int | None = None  # the part of their names that keeps rows together
    remark: str = ""  # a counter of 0 or 1, whose name is written beside the cases that have 1

    def claims(self, subject: Subject) -> Iterator[tuple[str, str]]:
        """Each case that it could show, with the pattern that asks for it."""
        cases = subject.values(self.scales[0].counter)
        return ((case, p) for p in self.patterns for case in cases if fnmatchcase(case, p))

    def ordered(self, cases: Sequence[str]) -> list[str]:
        def pattern(case: str) -> int:
            return next(i for i, p in enumerate(self.patterns) if fnmatchcase(case, p))

        rows = sorted(cases, key=pattern)
        groups = list(dict.fromkeys(map(self.group, rows)))
        return sorted(rows, key=lambda case: groups.index(self.group(case)))

    def group(self, case: str) -> str:
        parts = case.split("/")
        return "" if self.group_by is None else parts[self.group_by]


@dataclass(frozen=True, slots=True)
class Sweep:
    """A line for each series, over the number at the end of its cases' names."""

    name: str
    series: Mapping[str, str]  # a label for each stem, such as poll/scan
    over: str  # labels the number
    title: Clause | None = None
    scale: Scale = Scale()
    _: KW_ONLY
    par: float | None = None  # a level to hold the values against

    @property
    def scales(self) -> Sequence[Scale]:
        return (self.scale,)

    def claims(self, subject: Subject) -> Iterator[tuple[str, str]]:
        values = subject.values(self.scale.counter)
        return ((p.case, f"{stem}/*") for stem in self.series for p in sweep(values, stem))

    def ordered(self, cases: Sequence[str]) -> list[str]:
        return list(cases)


Chart = Ranges | Sweep


@dataclass(frozen=True, slots=True)
class Family:
    name: str
    questions: Sequence[Question]
    charts: Sequence[Chart]


@dataclass(frozen=True, slots=True)
class Panel:
    """A chart with the cases that it gets."""

    family: str  # empty for a mix
    chart: Chart
    cases: Sequence[str]


def panels(shown: Sequence[Subject], families: Sequence[Family]) -> list[Panel]:
    """Each case that has a time is in one panel, as far as there is room."""
    charts = [(family.name, chart) for family in families for chart in family.charts]
    taken = {r.case for s in shown for curve in s.curves.values() for r in curve.readings}
    claims = [
        (len(pattern), place, case)
        for place, (_, chart) in enumerate(charts)
        for subject in shown
        for case, pattern in chart.claims(subject)
    ]
    owners = {case: place for _, place, case in sorted(claims)}
    cases = list(dict.fromkeys(n for s in shown for n in s.result.cases if n not in taken))
    found = []
    for place, (family, chart) in enumerate(charts):
        if own := chart.ordered([case for case in cases if owners.get(case) == place]):
            found.append(Panel(family, chart, own[:_MOST_ROWS]))
            taken.update(own[:_MOST_ROWS])
    rest = [case for case in cases if case not in taken and any(case in s.times for s in shown)]
    return _named_apart([*found, *_plain(rest)])


def _plain(cases: Sequence[str]) -> list[Panel]:
    """Large families are split. If that makes too many figures, each family's first one stays."""
    families: dict[str, list[str]] = {}
    for name in cases:
        families.setdefault(name.partition("/")[0], []).append(name)
    lone = [family for family, names in families.items() if len(names) == 1]
    if len(lone) > 3:  # one figure, not many with a dot each
        mixed = [families.pop(family)[0] for family in lone]
        families.setdefault("", []).extend(mixed)
    parts = [
        (start, order, family, names[start : start + _PLAIN_ROWS])
        for order, (family, names) in enumerate(families.items())
        for start in range(0, len(names), _PLAIN_ROWS)
    ]
    kept = sorted(sorted(parts)[:_MOST_PLAIN], key=lambda part: part[1])
    return [Panel(family, Ranges(slug(family or "other"), ()), names) for *_, family, names in kept]


def _named_apart(found: Sequence[Panel]) -> list[Panel]:
    named: dict[str, Panel] = {}
    for panel in found:
        name, number = panel.chart.name, 1
        while name in named:
            name = f"{panel.chart.name}-{(number := number + 1)}"
        named[name] = replace(panel, chart=replace(panel.chart, name=name))
    return list(named.values())
