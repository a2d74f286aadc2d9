"""The verdict on the newest commit, and the findings that fail a CI job."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from streamgauge.analysis.counts import having
from streamgauge.analysis.statistics.steps import MIN_LEVEL_POINTS
from streamgauge.analysis.track import counts
from streamgauge.analysis.track.history import Point, Series, rank
from streamgauge.analysis.track.tracking import Change, Outcome, Timeline, Tracking

# The outcomes that a measurement of the two commits side by side would settle.
_OPEN: tuple[Outcome, ...] = (
    "too noisy",
    "like earlier spikes",
    "improvement undone",
    "slow tail",
    "machine changed",
    "too little history",
)
UNDECIDED: tuple[Outcome, ...] = (*_OPEN, "not comparable", "missing")


@dataclass(frozen=True, slots=True)
class Verdict:
    regressions: Sequence[str]
    gaps: Sequence[str]  # Missing or damaged data.
    cleared: Sequence[Timeline]
    undecided: Sequence[Timeline]
    doubts: Sequence[str]  # What is undecided about series, rules, counts and failing cases.
    drifts: Sequence[tuple[Timeline, Change]]  # The drifts for the worse that are recent.

    @property
    def outcome(self) -> Literal["regression", "no regression", "cannot tell"]:
        if self.regressions:
            return "regression"
        return "cannot tell" if self.gaps or self.undecided or self.doubts else "no regression"

    @property
    def upper_bound(self) -> float | None:
        """The largest slowdown, as a fraction, that one of the cleared metrics could hide."""
        return max((each.upper_bound or 0 for each in self.cleared), default=None)

    @property
    def open(self) -> list[Timeline]:
        """The undecided metrics that a duel with an earlier commit would settle."""
        return [each for each in self.undecided if each.newest in _OPEN and each.points[1:]]

    @property
    def duel_base(self) -> Point | None:
        """The last point before any of the `open` metrics may have changed."""
        bases = (each.points[-1 - each.judgement.points] for each in self.open if each.judgement)
        return min(bases, key=rank, default=None)

    def failures(self, *, inconclusive: bool = False, drift: bool = False) -> list[str]:
        """Returns the findings that fail --fail-on-regression, or one of the stricter flags."""
        found = [*self.regressions, *self.gaps]
        if drift:
            found += [f"{t.key.title} drifted by {c.ratio - 1:+.0%}" for t, c in self.drifts]
        if inconclusive:
            found += [*(f"{t.key.title}: {t.newest}" for t in self.undecided), *self.doubts]
        return list(dict.fromkeys(found))


def decide(tracking: Tracking) -> Verdict:
    if tracking.unmeasured_tip:  # The measured commits say nothing about the one under judgement.
        return Verdict((), tracking.gaps, (), (), (), ())
    keys = (timeline.key for timeline in tracking.judged("slower"))
    regressions = [f"{key.title} is {'worse' if key.counter else 'slower'}" for key in keys]
    doubts = [f"the series {each.name} has no result" for each in _vanished_series(tracking)]
    gaps = list(tracking.gaps)
    for series in tracking.current:
        last = series.points[-1]
        for name in dict.fromkeys(name for run in last.runs for name in run.errors):
            if _failed_before(name, series.points):
                doubts.append(f"{name} still fails")
            else:
                regressions.append(f"{name} newly fails")
        for rule in (rule for rule in series.rules if rule.point is last):
            if rule.after == "fail":
                regressions.append(f"rule {rule.id} newly fails")
            elif rule.before == "pass":
                doubts.append(f"rule {rule.id} went from pass to {rule.after}")
        counted = counts.newest(series)
        regressions += having(counted, "worse")
        gaps += counts.gaps(counted)
        doubts += counts.doubts(series, counted)
        errors = filter(None, (run.context.checks_error for run in last.runs))
        doubts += [f"the rules were not checked: {error}" for error in errors]
    return Verdict(
        list(dict.fromkeys(regressions)),
        gaps,
        tracking.judged("within noise", "faster"),
        tracking.judged(*UNDECIDED),
        list(dict.fromkeys(doubts)),
        [pair for pair in tracking.changes("drift") if _is_recent_loss(*pair, tracking.margin)],
    )


def _vanished_series(tracking: Tracking) -> Iterator[Series]:
    """Yields the series that measured the previous commit together with all the current ones.

    CI jobs that land on one of several kinds of machine measure one series each, so none vanishes.
    """
    position = tracking.newest.position
    earlier = {s: {p.position for p in s.points} - {position} for s in tracking.series}
    previous = max(set().union(*earlier.values()), default=None)
    if all(previous in earlier[series] for series in tracking.current):
        yield from (each for each in tracking.series if each.points[-1].position == previous)


def _failed_before(name: str, points: Sequence[Point]) -> bool:
    """Whether the case failed the last time that it ran before the last point."""
    for point in reversed(points[:-1]):
        if any(name in run.errors for run in point.runs):
            return True
        if any(key.name == name for key in point.times):
            break
    return False


def _is_recent_loss(timeline: Timeline, drift: Change, margin: float) -> bool:
    """A drift for the worse counts until it is undone, or has been over for as long as it took."""
    key, points = timeline.key, timeline.points
    if points[-1].position - drift.point.position > drift.point.position - drift.previous.position:
        return False
    now = statistics.median(point.times[key] for point in points[-MIN_LEVEL_POINTS:]) / drift.before
    remains = key.is_worse(now) and max(now, 1 / now) > 1 + margin
    return timeline.judgement is not None and key.is_worse(drift.ratio) and remains
