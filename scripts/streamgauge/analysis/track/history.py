"""Groups runs into series, and orders each series by commit."""

import bisect
import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from streamgauge.analysis.compare.changes import worst_outcomes
from streamgauge.analysis.statistics.reduced import MetricKey, ReducedResult, median_times, setup
from streamgauge.analysis.track import pairing
from streamgauge.errors import StreamgaugeError
from streamgauge.git.ancestry import Ancestry
from streamgauge.results.model import Status

_MIN_DIGITS = 4  # The shortest abbreviation of a commit that Git accepts.


@dataclass(frozen=True, slots=True, eq=False)
class Point:
    """The runs of one commit in one series. Runs from a dirty tree form a separate point."""

    commit: str | None
    position: int  # The index in the Git history or, without one, among the measured commits.
    dirty: bool
    subject: str
    runs: Sequence[ReducedResult]
    times: Mapping[MetricKey, float]
    groups: Mapping[MetricKey, int]  # See `pairing.Corrected`.

    def is_paired_with(self, other: "Point", key: MetricKey) -> bool:
        """Whether a difference between the two points is free of machine conditions."""
        return key in self.groups and self.groups[key] == other.groups.get(key)

    @property
    def date(self) -> datetime | None:
        dates = (run.context.date or run.context.commit_date for run in self.runs)
        return min(filter(None, dates), default=None)

    @property
    def commit_date(self) -> datetime | None:
        return next(filter(None, (run.context.commit_date for run in self.runs)), None)

    def standard_error(self, key: MetricKey) -> float | None:
        """The uncertainty of the value's logarithm. It is unknown after a single process."""
        within = [run.quartiles[key].standard_error for run in self.runs if key in run.quartiles]
        errors = [math.hypot(*within) / len(within)] if within else []
        if len(logs := [math.log(run.times[key]) for run in self.runs if run.times.get(key)]) > 1:
            errors.append(statistics.stdev(logs) / math.sqrt(len(logs)))
        return max(errors, default=None)


@dataclass(frozen=True, slots=True)
class SetupChange:
    """A change of the machine or the tools, first seen at `point`."""

    point: Point
    key: str
    before: str
    after: str


@dataclass(frozen=True, slots=True)
class RuleTransition:
    """A change in the outcome of a rule, first seen at `point`."""

    id: str
    previous: Point | None  # None if the rule failed the first time that it was checked.
    point: Point
    before: Status | None
    after: Status
    detail: str


@dataclass(frozen=True, slots=True, eq=False)
class Series:
    """The history of one kind of hardware, or of the runs that share a series name."""

    name: str
    points: Sequence[Point]  # Oldest first.
    setup_changes: Sequence[SetupChange]
    rules: Sequence[RuleTransition]

    @property
    def on_cpu(self) -> bool:
        return self.points[-1].runs[0].on_cpu

    @property
    def paired_points(self) -> int:
        return sum(bool(point.groups) for point in self.points)

    def setup_changes_between(
        self, previous: Point, point: Point, key: MetricKey | None = None
    ) -> tuple[SetupChange, ...]:
        """With a `key`, returns only the changes that could explain a difference in it."""
        if key and point.is_paired_with(previous, key):
            return ()
        return tuple(c for c in self.setup_changes if rank(previous) < rank(c.point) <= rank(point))


def rank(point: Point) -> tuple[int, bool]:
    return point.position, point.dirty


def arrange(
    runs: Sequence[ReducedResult], ancestry: Ancestry | None, name: str | None
) -> tuple[list[Series], list[str]]:
    """Returns the series, and a warning for each run that could not be placed in order."""
    commits = _full_names(
        (run.context.commit for run in runs if run.context.commit),
        ancestry.subjects if ancestry else None,
    )

    references = [run for run in runs if run.context.is_reference]
    runs = [run for run in runs if not run.context.is_reference]

    def identity(run: ReducedResult) -> str:
        return commits.get(run.context.commit) or f"file {run.source}"

    warnings = []
    if ancestry:
        order = list(ancestry.subjects)
        cause = f"names no commit in the first-parent history of {ancestry.tip}"
        advice = "check --repo and --branch"
        if ancestry.is_shallow:
            advice = "the clone is shallow, so run `git fetch --unshallow`"
    else:
        dated = sorted(
            (when, run.context.date or when, run.source, identity(run))
            for run in runs
            if (when := run.context.commit_date or run.context.date)
        )
        order = list(dict.fromkeys(commit for *_, commit in dated))
        cause, advice = "has no date", "pass --repo to order by commit"
        if any(a[0] == b[0] and a[-1] != b[-1] and a[-1] in commits for a, b in pairwise(dated)):
            warnings.append(
                f"some commits have the same date, so their order may be wrong; {advice}"
            )
    positions = {commit: position for position, commit in enumerate(order)}
    placed = [run for run in runs if identity(run) in positions]
    if not placed:
        raise StreamgaugeError(f"nothing to track: every result {cause}; {advice}")
    warnings += [
        f"skipped {run.source}: {cause}; {advice}" for run in runs if identity(run) not in positions
    ]

    placed += [run for run in references if identity(run) in positions]
    by_title: dict[str, list[tuple[int, ReducedResult]]] = {}
    for run, title in zip(placed, _titles(placed, name), strict=True):
        by_title.setdefault(title, []).append((positions[identity(run)], run))
    groups: dict[str, dict[tuple[int, bool], list[pairing.Corrected]]] = {}
    for title, members in by_title.items():
        for each in pairing.correct(members):
            place = each.position, each.run.context.dirty
            groups.setdefault(title, {}).setdefault(place, []).append(each)

    def point(position: int, dirty: bool, corrected: list[pairing.Corrected]) -> Point:
        point_runs = [each.run for each in corrected]
        commit = order[position] if point_runs[0].context.commit else None
        subject = ancestry.subjects[order[position]] if ancestry else ""
        paired = {key: group for each in corrected for key, group in each.groups.items()}
        return Point(commit, position, dirty, subject, point_runs, median_times(point_runs), paired)

    series = []
    for title, places in sorted(groups.items()):
        points = [point(*place, places[place]) for place in sorted(places)]
        series.append(Series(title, points, _setup_changes(points), _rule_transitions(points)))
    return series, warnings


def _full_names(given: Iterable[str], known: Iterable[str] | None) -> dict[str, str]:
    """Expands each abbreviated commit to its full hash, if exactly one known commit matches."""
    names = set(given)
    if known is None:
        known = [name for name in names if len(name) in (40, 64)]
    ordered, full = sorted(known), {}
    for name in names:
        at = bisect.bisect_left(ordered, name.lower())
        matches = [commit for commit in ordered[at : at + 2] if commit.startswith(name.lower())]
        full[name] = matches[0] if len(matches) == 1 and len(name) >= _MIN_DIGITS else name
    return full


def _titles(runs: Sequence[ReducedResult], name: str | None) -> list[str]:
    """Returns each run's series title. A series name joins different hardware, not back ends."""
    names = [name or run.context.series for run in runs]
    backends: dict[str, set[str]] = {}
    for run, given in zip(runs, names, strict=True):
        backends.setdefault(given, set()).add(run.context.backend)

    # For a plain Google Benchmark program, `run` records the GPU, but `backfill` does not.
    with_gpu: dict[str, set[str]] = {}
    for context in (run.context for run in runs):
        if context.cpu_model and context.device_name and not context.device:
            with_gpu.setdefault(context.cpu_model, set()).add(context.hardware)

    def title(run: ReducedResult, given: str) -> str:
        if not given:
            candidates = with_gpu.get(run.context.hardware, ())
            return min(candidates) if len(candidates) == 1 else run.context.hardware
        return f"{given} ({run.context.backend})" if len(backends[given]) > 1 else given

    return list(map(title, runs, names))


def _setup_changes(points: Sequence[Point]) -> list[SetupChange]:
    known: dict[str, str] = {}
    setup_changes = []
    for point in points:
        now = setup(point.runs)
        setup_changes += [
            SetupChange(point, k, known[k], v) for k, v in now.items() if known.get(k, v) != v
        ]
        known |= now
    return setup_changes


def _rule_transitions(points: Sequence[Point]) -> list[RuleTransition]:
    known: dict[str, tuple[Point | None, Status | None]] = {}
    transitions = []
    for point in points:
        for rule, check in worst_outcomes(run.checks for run in point.runs).items():
            previous, before = known.get(rule, (None, None))
            if check.status != before and (
                before or (check.status == "fail" and point != points[0])
            ):
                transitions.append(
                    RuleTransition(rule, previous, point, before, check.status, check.detail)
                )
            known[rule] = point, check.status
    return transitions
