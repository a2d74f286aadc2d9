"""Finds the changes of each case over a history, and checks the newest commit for regressions."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from streamgauge.analysis.statistics import steps
from streamgauge.analysis.statistics.intervals import Values
from streamgauge.analysis.statistics.reduced import MetricKey, ReducedResult, without_copies
from streamgauge.analysis.track import newest
from streamgauge.analysis.track.history import Point, Series, SetupChange, arrange, rank
from streamgauge.git.ancestry import Ancestry

ALPHA = 0.01  # The probability that noise alone is reported as a regression in any case.

Kind = Literal["step", "provisional", "machine", "drift"]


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

    @property
    def after(self) -> float:
        return self.before * self.ratio


@dataclass(frozen=True, slots=True)
class Level:
    """A range of points over which a value is constant, apart from noise."""

    first: Point
    last: Point
    value: float


@dataclass(frozen=True, slots=True)
class Timeline:
    """The history of one time or counter in one series."""

    series: Series
    key: MetricKey
    points: Sequence[Point]
    levels: Sequence[Level]  # Includes levels that differ by less than the margin.
    changes: Sequence[Change]
    # None if the newest commit did not measure this metric.
    newest: newest.Outcome | Literal["machine changed"] | None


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

    @property
    def newest(self) -> Point:
        return max((series.points[-1] for series in self.current), key=rank)

    def changes(self, kind: Kind) -> list[tuple[Timeline, Change]]:
        """Returns the changes of one kind, largest first in either direction."""
        found = [(t, c) for t in self.timelines for c in t.changes if c.kind == kind]
        return sorted(found, key=lambda pair: -abs(math.log(pair[1].ratio)))

    def judged(self, outcome: str) -> list[Timeline]:
        return [timeline for timeline in self.timelines if timeline.newest == outcome]

    @property
    def regressions(self) -> list[str]:
        """The findings that make --fail-on-regression fail."""
        keys = (timeline.key for timeline in self.judged("slower"))
        found = [f"{key.title} is {'worse' if key.counter else 'slower'}" for key in keys]
        for series in self.current:
            found += [f"{name} newly fails" for name in _newly_failing(series.points)]
            rules = (rule for rule in series.rules if rule.point is series.points[-1])
            found += [f"rule {rule.id} newly fails" for rule in rules if rule.after == "fail"]
        return list(dict.fromkeys(found))


def track(
    runs: Sequence[ReducedResult],
    ancestry: Ancestry | None = None,
    *,
    name: str | None = None,
    margin: float = 0.05,
    commit_url: str | None = None,
    warnings: Sequence[str] = (),
) -> Tracking:
    runs, copies = without_copies(runs)
    series, unplaced = arrange(runs, ancestry, name)
    warnings = [*warnings, *copies, *unplaced]
    position = max(each.points[-1].position for each in series)
    current = [each for each in series if each.points[-1].position == position]
    if ancestry and (behind := len(ancestry.subjects) - 1 - position):
        tip = ancestry.tip
        warnings.append(f"{tip} has no result; the newest measured commit is {tip}~{behind}")
    alpha = ALPHA / max(sum(len(each.points[-1].times) for each in current), 1)

    timelines, zeros = [], set()
    for each in series:
        for key in sorted({key for point in each.points for key in point.times}):
            points = [point for point in each.points if point.times.get(key)]
            if not key.counter and len(points) < sum(key in point.times for point in each.points):
                zeros.add(key.name)
            if points:
                is_current = each in current and points[-1] is each.points[-1]
                own_alpha = alpha if is_current else None
                timelines.append(_timeline(each, key, points, margin, own_alpha, bool(ancestry)))
    if zeros:
        warnings.append(
            f"ignored times of zero, which have no ratio, in: {', '.join(sorted(zeros))}"
        )
    url = commit_url or (ancestry.commit_url if ancestry else "")
    return Tracking(series, current, timelines, margin, bool(ancestry), warnings, url)


def reportable(edges: Sequence[steps.Edge], margin: float) -> list[steps.Edge]:
    """Returns the edges that are abrupt and larger than the margin."""
    return [edge for edge in edges if edge.abrupt and abs(edge.shift) > math.log1p(margin)]


def drifts(logs: Values, cuts: Sequence[int], margin: float) -> Iterator[tuple[int, steps.Slope]]:
    """Yields the start index and the slope of each segment between `cuts` that drifts."""
    for start, end in pairwise(sorted({0, *cuts, len(logs)})):
        if (slope := steps.slope(logs[start:end])) and abs(slope.shift) > math.log1p(margin):
            yield start, slope


def _timeline(
    series: Series,
    key: MetricKey,
    points: Sequence[Point],
    margin: float,
    alpha: float | None,
    by_ancestry: bool,
) -> Timeline:
    """`alpha` is None if the case is no longer measured. Its last point is then not judged."""
    logs = np.log([point.times[key] for point in points])
    edges = steps.edges(logs)
    bounds = [0, *(edge.at for edge in edges), len(logs)]

    def change(kind: Kind, edge: steps.Edge) -> Change:
        previous, point = points[edge.at - 1], points[edge.at]
        setup_changes = series.setup_changes_between(points[edge.earliest - 1], points[edge.latest])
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
        setup_changes = series.setup_changes_between(first, last)
        changes.append(Change("drift", first, last, before, ratio, setup_changes=setup_changes))

    outcome: newest.Outcome | Literal["machine changed"] | None = None
    if alpha is not None:
        runs = np.log([run.times[key] for run in points[-1].runs if run.times.get(key)])
        departure = newest.judge(logs, bounds, runs, math.log1p(margin), alpha)
        outcome = departure.outcome
        if outcome in ("slower", "faster"):
            at = departure.at
            edge = steps.Edge(at, at, at, departure.before, departure.shift, math.inf)
            changes.append(change("provisional", edge))
            outcome = "slower" if key.is_worse(changes[-1].ratio) else "faster"
            outcome = "machine changed" if changes[-1].setup_changes else outcome
            bounds[-1] = at

    fit = steps.levels(logs, bounds)
    levels = [Level(points[a], points[b - 1], _exp(fit[a])) for a, b in pairwise(bounds)]
    return Timeline(series, key, points, levels, changes, outcome)


def _exp(log: float) -> float:
    """Clamps the result, so that it is finite and positive for any value in a file."""
    return math.exp(min(max(log, -300), 300))


def _newly_failing(points: Sequence[Point]) -> list[str]:
    """Returns the cases that fail at the last point but did not fail the previous time they ran."""

    def failed_before(name: str) -> bool:
        for point in reversed(points[:-1]):
            if any(name in run.errors for run in point.runs):
                return True
            if any(key.name == name for key in point.times):
                break
        return False

    failing = dict.fromkeys(name for run in points[-1].runs for name in run.errors)
    return [name for name in failing if not failed_before(name)]
