"""Finds the changes of each case over a history, and checks the newest commit for regressions."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from streamgauge.analysis.common_shift import CommonShift, common_shift
from streamgauge.analysis.statistics import drift, slow_samples, steps
from streamgauge.analysis.statistics.intervals import Values
from streamgauge.analysis.statistics.reduced import (
    MetricKey,
    ReducedResult,
    sample_count,
    slow_share,
    without_copies,
)
from streamgauge.analysis.track import gaps, newest, pairing
from streamgauge.analysis.track.first_step import first_step
from streamgauge.analysis.track.history import Point, Series, SetupChange, arrange, rank
from streamgauge.analysis.track.newest import Judgement
from streamgauge.analysis.track.placement import place
from streamgauge.git.ancestry import Ancestry
from streamgauge.results.folder import Folder, SkippedFile
from streamgauge.results.threaded_cases import divides_by_threads, is_threaded

ALPHA = 0.01  # The probability that noise alone is reported as a regression in any case.
_MACHINE_POINTS = 20  # The number of earlier points that show the usual state of the machine.
_NOISE_POINTS = 20  # A shorter level borrows points from its neighbours to estimate its noise.

Kind = Literal["step", "provisional", "machine", "drift"]
Outcome = newest.Outcome | Literal["slow tail", "machine changed", "not comparable", "missing"]


@dataclass(frozen=True, slots=True)
class Change:
    """A change of a time or counter that starts after `previous` and is complete at `point`."""

    kind: Kind
    previous: Point
    point: Point
    before: float
    ratio: float
    # The number of commits between the two points. It is unknown without a repository.
    unmeasured: int | None = None
    # The earliest and latest point where the change may have started, if noise leaves that open.
    window: tuple[Point, Point] | None = None
    setup_changes: tuple[SetupChange, ...] = ()
    common_shift: CommonShift | None = None  # Only a shift that the machine explains.

    @property
    def after(self) -> float:
        return self.before * self.ratio


@dataclass(frozen=True, slots=True)
class Level:
    """A range of points over which a value is constant, apart from noise."""

    first: Point
    last: Point
    value: float
    # A standard deviation of the logarithms that ignores spikes. It is unknown with few points.
    noise: float | None


@dataclass(frozen=True, slots=True, eq=False)
class Timeline:
    """The history of one time or counter in one series."""

    series: Series
    key: MetricKey
    points: Sequence[Point]
    levels: Sequence[Level]  # Includes levels that differ by less than the margin.
    changes: Sequence[Change]
    # None if neither the newest commit nor the one before it measured this metric.
    newest: Outcome | None = None
    judgement: Judgement | None = None

    @property
    def is_newest_paired(self) -> bool:
        return len(self.points) > 1 and self.points[-1].is_paired_with(self.points[-2], self.key)

    @property
    def detectable(self) -> float | None:
        """The smallest slowdown, as a fraction, that is reported nine times in ten."""
        return _fraction(self.judgement.detectable) if self.judgement else None

    @property
    def detectable_ratio(self) -> float | None:
        """`detectable` as a ratio of values, which is below 1 if higher is better."""
        return self._ratio(self.judgement.detectable) if self.judgement else None

    @property
    def newest_ratio(self) -> float | None:
        """The newest value divided by `reference`."""
        return self._ratio(self.judgement.shift) if self.judgement and self.detectable else None

    @property
    def reference(self) -> float | None:
        """The value that the newest commit was judged against.

        This is the preceding level, or an improvement that is too recent to be a level.
        """
        return self.points[-1].times[self.key] / self.newest_ratio if self.newest_ratio else None

    @property
    def detectable_value(self) -> float | None:
        """The value that the newest commit must reach to be reported nine times in ten."""
        ratio = self.detectable_ratio
        return self.reference * ratio if self.reference and ratio else None

    @property
    def upper_bound(self) -> float | None:
        """The largest slowdown, as a fraction, that the newest measurement could hide."""
        return _fraction(self.judgement.upper_bound) if self.judgement else None

    def _ratio(self, loss: float) -> float | None:
        return _exp(-loss if self.key.higher_is_better else loss) if math.isfinite(loss) else None


@dataclass(frozen=True, slots=True)
class Tracking:
    """Everything that `track` found."""

    series: Sequence[Series]
    current: Sequence[Series]  # The series that measured the newest commit.
    timelines: Sequence[Timeline]
    margin: float  # A fraction, not a percentage.
    by_ancestry: bool
    warnings: Sequence[str]
    commit_url: str = ""
    # Describes the missing or damaged data of the commit under judgement.
    gaps: Sequence[str] = ()
    unmeasured_tip: str = ""  # The revision under judgement, if it has no result.
    common_shifts: Mapping[Series, CommonShift] = field(default_factory=dict)

    @property
    def newest(self) -> Point:
        return max((series.points[-1] for series in self.current), key=rank)

    def changes(self, kind: Kind) -> list[tuple[Timeline, Change]]:
        """Returns the changes of one kind, largest first in either direction."""
        found = [(t, c) for t in self.timelines for c in t.changes if c.kind == kind]
        return sorted(found, key=lambda pair: -abs(math.log(pair[1].ratio)))

    def judged(self, *outcomes: str) -> list[Timeline]:
        return [timeline for timeline in self.timelines if timeline.newest in outcomes]


def track(
    folder: Folder[ReducedResult],
    ancestry: Ancestry | None = None,
    *,
    name: str | None = None,
    margin: float = 0.05,
    commit_url: str | None = None,
    use_pairing: bool = True,
) -> Tracking:
    folder = place(folder, ancestry)
    runs, copies = without_copies(folder.results)
    series, unplaced = arrange(runs if use_pairing else pairing.unpaired(runs), ancestry, name)
    warnings = [*folder.warnings, *copies, *unplaced]
    position = max(each.points[-1].position for each in series)
    current = [each for each in series if each.points[-1].position == position]
    alpha = ALPHA / max(sum(len(each.points[-1].times) for each in current), 1)

    timelines: list[Timeline] = []
    shifts = {}
    for each in series:
        own = [
            _timeline(each, key, points, margin, alpha if each in current else None, bool(ancestry))
            for key, points in _comparable_points(each)
        ]
        if shift := _common_shift(each, own, margin):
            shifts[each] = shift
            own = [_with_common_shift(timeline, shift) for timeline in own]
        timelines += _with_absences(each, own) if each in current else own

    points = [point for each in series for point in each.points]
    zeros = {k.name for point in points for k, ns in point.times.items() if not (ns or k.counter)}
    if zeros:
        warnings.append(
            f"ignored times of zero, which have no ratio, in: {', '.join(sorted(zeros))}"
        )

    warnings += _unpaired_newest([each for each in timelines if each.judgement])

    behind = [*gaps.unmeasured_tip(ancestry, current[0].points[-1])] if ancestry else []
    skipped = list(folder.skipped)
    if not ancestry:  # A run without a date has no place in the order, so it may be the newest.
        undated = (run for run in runs if not (run.context.commit_date or run.context.date))
        skipped += [SkippedFile(run.source, run.context) for run in undated]
    missing = [
        *(behind or (gap for each in current for gap in gaps.incomplete_runs(each))),
        *gaps.skipped_files(skipped, folder.written, series, ancestry),
    ]
    return Tracking(
        series,
        current,
        timelines,
        margin,
        bool(ancestry),
        [*warnings, *behind],
        commit_url or (ancestry.commit_url if ancestry else ""),
        missing,
        ancestry.tip if ancestry and behind else "",
        shifts,
    )


def reportable(edges: Sequence[steps.Edge], margin: float) -> list[steps.Edge]:
    """Returns the edges that are abrupt and larger than the margin."""
    return [edge for edge in edges if edge.abrupt and abs(edge.shift) > math.log1p(margin)]


def drifts(logs: Values, cuts: Sequence[int], margin: float) -> Iterator[tuple[int, drift.Slope]]:
    """Yields the start index and the slope of each segment between `cuts` that drifts."""
    for start, end in pairwise(sorted({0, *cuts, len(logs)})):
        if slope := drift.slope(logs[start:end], math.log1p(margin)):
            yield start, slope


def _comparable_points(series: Series) -> Iterator[tuple[MetricKey, list[Point]]]:
    """Yields each metric with its points, in several groups if its meaning changed."""
    for key in sorted({key for point in series.points for key in point.times}):
        points = [point for point in series.points if point.times.get(key)]
        if is_threaded(key.name):
            groups: dict[bool, list[Point]] = {}
            for point in points:
                groups.setdefault(divides_by_threads(point.runs[0]), []).append(point)
            yield from ((key, group) for group in groups.values())
        elif points:
            yield key, points


def _timeline(
    series: Series,
    key: MetricKey,
    points: Sequence[Point],
    margin: float,
    alpha: float | None,
    by_ancestry: bool,
) -> Timeline:
    """`alpha` is None if the series did not measure the newest commit."""
    logs = np.log([point.times[key] for point in points])
    edges = steps.edges(logs, math.log1p(margin))
    if edges and _is_unconfirmed_loss(key, logs, edges[-1]):
        edges.pop()
    first_level = logs[: edges[0].at] if edges else logs
    edges[:0] = first_step(
        points, key, first_level, math.log1p(margin), ALPHA / len(points[0].times)
    )
    bounds = [0, *(edge.at for edge in edges), len(logs)]

    def change(kind: Kind, edge: steps.Edge) -> Change:
        previous, point = points[edge.at - 1], points[edge.at]
        around = points[edge.earliest - 1], points[edge.latest]
        setup_changes = series.setup_changes_between(*around, key)
        return Change(
            "machine" if setup_changes else kind,
            previous,
            point,
            _exp(edge.before),
            _exp(edge.shift),
            max(point.position - previous.position - 1, 0) if by_ancestry else None,
            (points[edge.earliest], points[edge.latest]) if edge.earliest < edge.latest else None,
            setup_changes,
        )

    large = reportable(edges, margin)
    changes = [change("step", edge) for edge in large]
    for start, slope in drifts(logs, [edge.at for edge in large], margin):
        first, last = points[start + slope.start], points[start + slope.end]
        before, ratio = _exp(slope.before), _exp(slope.shift)
        setup_changes = series.setup_changes_between(first, last, key)
        changes.append(Change("drift", first, last, before, ratio, setup_changes=setup_changes))

    outcome: Outcome | None = None
    judgement = None
    if alpha is not None and points[-1] is series.points[-1]:
        sign = -1 if key.higher_is_better else 1
        runs = np.log([run.times[key] for run in points[-1].runs if run.times.get(key)])
        judgement = newest.judge(sign * logs, bounds, sign * runs, math.log1p(margin), alpha)
        outcome = judgement.outcome
        if outcome in ("within noise", "faster") and _has_new_slow_tail(key, points):
            outcome = "slow tail"
        for each in judgement.departures:
            at, before, shift = each.at, sign * each.before, sign * each.shift
            changes.append(change("provisional", steps.Edge(at, at, at, before, shift, math.inf)))
        if judgement.departures:
            outcome = "machine changed" if changes[-1].setup_changes else outcome
            bounds[-1] = judgement.departures[0].at

    fit = steps.levels(logs, bounds)
    residuals = logs[: len(fit)] - fit
    levels = [
        Level(points[a], points[b - 1], _exp(fit[a]), _noise(residuals, a, b))
        for a, b in pairwise(bounds)
    ]
    return Timeline(series, key, points, levels, changes, outcome, judgement)


def _noise(residuals: Values, start: int, end: int) -> float | None:
    around = residuals[max(min(start, end - _NOISE_POINTS), 0) : max(end, _NOISE_POINTS)]
    return steps.spread(around) if len(around) >= steps.MIN_LEVEL_POINTS else None


def _is_unconfirmed_loss(key: MetricKey, logs: Values, edge: steps.Edge) -> bool:
    """A slowdown that was reverted after a few commits must not become the new level."""
    points = np.sum((logs[edge.at :] - edge.before) * np.sign(edge.shift) > abs(edge.shift) / 2)
    return key.is_worse(_exp(edge.shift)) and bool(points < steps.MIN_LEVEL_POINTS)


def _has_new_slow_tail(key: MetricKey, points: Sequence[Point]) -> bool:
    """Machine conditions can change the share of slow samples, so it is never a regression."""
    runs = points[-1].runs
    usual = [run for point in points[-1 - steps.MIN_LEVEL_POINTS : -1] for run in point.runs]
    excess = slow_share(runs, key.name) - slow_share(usual, key.name)
    return not key.counter and slow_samples.is_large(excess, sample_count(runs, key.name))


def _common_shift(
    series: Series, timelines: Sequence[Timeline], margin: float
) -> CommonShift | None:
    times = [each for each in timelines if not each.key.counter and each.detectable]
    if all(each.newest == "within noise" for each in times):
        return None
    ratios = {each.key.name: _exp(each.judgement.shift) for each in times if each.judgement}
    usual = [run for point in series.points[-1 - _MACHINE_POINTS : -1] for run in point.runs]
    shift = common_shift(ratios, usual, series.points[-1].runs, margin)
    if shift and all(each.is_newest_paired for each in times):
        evidence = "it was measured in shared rounds with earlier commits"
        return replace(shift, evidence=(evidence,), machine_changed=False)
    return shift


def _unpaired_newest(timelines: Sequence[Timeline]) -> Iterator[str]:
    """The noise of a paired history says nothing about a measurement that is not part of it."""
    for each in timelines:
        before = each.points[-3:-1]
        was_paired = len(before) == 2 and before[1].is_paired_with(before[0], each.key)
        if was_paired and not each.is_newest_paired:
            yield (
                "the newest commit is not paired with the earlier ones, so machine conditions "
                "may cause or hide a change; measure it with `streamgauge backfill`"
            )
            return


def _with_common_shift(timeline: Timeline, shift: CommonShift) -> Timeline:
    """Does not blame the commit for a slowdown that the state of the machine explains."""
    judgement = timeline.judgement
    if timeline.newest != "slower" or not judgement or not shift.explains(_exp(judgement.shift)):
        return timeline
    *earlier, last = timeline.changes
    changes = [*earlier, replace(last, kind="machine", common_shift=shift)]
    return replace(timeline, changes=changes, newest="machine changed")


def _with_absences(series: Series, timelines: Sequence[Timeline]) -> Iterator[Timeline]:
    """Marks the metrics that the previous commit measured and the newest one does not continue."""
    last = series.points[-1]
    previous = next((point for point in reversed(series.points[:-1]) if point.times), None)
    ended = [each for each in timelines if each.points[-1] is previous]
    before = {(each.key.name, each.key.counter) for each in ended}
    # A counter may well be zero. A time or a rate of zero is no measurement.
    now = {
        (key.name, key.counter)
        for key, value in last.times.items()
        if value or (key.counter and not key.higher_is_better)
    }
    failing = {name for run in last.runs for name in run.errors}
    for each in timelines:
        metric = each.key.name, each.key.counter
        if each.points[-1] is previous and metric not in now and each.key.name not in failing:
            yield replace(each, newest="missing")
        elif each.newest == "too little history" and metric in before:
            yield replace(each, newest="not comparable")
        else:
            yield each


def _exp(log: float) -> float:
    """Clamps the result, so that it is finite and positive for any value in a file."""
    return math.exp(min(max(log, -300), 300))


def _fraction(log: float) -> float | None:
    return _exp(log) - 1 if math.isfinite(log) else None
