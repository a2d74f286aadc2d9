"""Compares the newest point of a series with the level before it.

All values are logarithms, and a higher value is worse.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from streamgauge.analysis.statistics.intervals import Values
from streamgauge.analysis.statistics.steps import MIN_LEVEL_POINTS
from streamgauge.analysis.track.baseline import Baseline, fit

Outcome = Literal[
    "slower",
    "faster",
    "within noise",
    "too noisy",
    "like earlier spikes",
    "improvement undone",
    "too little history",
]

# A point is too noisy to judge if it could hide this slowdown, or twice the margin if that is more.
_MAX_HIDDEN = math.log(1.25)
# One point that is further below the level may be a real improvement, so its loss is not cleared.
_MAX_LOW_SPIKE = math.log(2)


@dataclass(frozen=True, slots=True)
class Departure:
    """A change that is too recent to be a step."""

    at: int  # The index of the first point that left the level.
    before: float
    shift: float


@dataclass(frozen=True, slots=True)
class Judgement:
    outcome: Outcome
    departures: tuple[Departure, ...] = ()  # Oldest first.
    points: int = 1  # The number of newest points that may share a change.
    shift: float = 0.0  # The distance of the newest point from the level.
    detectable: float = math.inf  # The slowdown that would be `slower` nine times in ten.
    upper_bound: float = math.inf  # The largest slowdown that the newest point could hide.


def judge(logs: Values, bounds: list[int], runs: Values, margin: float, alpha: float) -> Judgement:
    """`bounds` are the indexes that delimit the levels. `runs` are those of the newest point."""
    if len(logs) <= MIN_LEVEL_POINTS:
        return Judgement("too little history")
    baseline = fit(logs, bounds)
    found = _against_level(logs, baseline, runs, margin, alpha)

    # While a case improves quickly, its level lags behind. The two previous points do not.
    jump = float(logs[-1] - logs[-3:-1].max())
    if found.outcome not in ("within noise", "faster") or jump <= found.upper_bound:
        return found
    if jump > min(baseline.noise_limit(1, alpha), _max_hidden(margin)):
        return replace(found, outcome="improvement undone", points=1, upper_bound=jump)
    return replace(found, upper_bound=jump)


def _max_hidden(margin: float) -> float:
    return max(_MAX_HIDDEN, 2 * margin)


def _against_level(
    logs: Values, baseline: Baseline, runs: Values, margin: float, alpha: float
) -> Judgement:
    plain = _compare(logs, baseline, runs, margin, alpha)

    # An improvement that is not a level yet must not hide a regression that follows it.
    for end in range(baseline.end + 1, len(logs)):
        if logs[end - 1] >= baseline.level - margin:
            continue
        before = replace(baseline, residuals=baseline.residuals[:end])
        earlier = _compare(logs[:end], before, logs[end - 1 : end], margin, alpha)
        if earlier.outcome != "faster":
            continue
        (gain,) = earlier.departures
        if end - gain.at > 1 or end == len(logs) - 1:
            later = _compare(logs, _moved(baseline, gain, end), runs, margin, alpha)
            return _after_improvement(plain, gain, end - gain.at, later)
    return plain


def _moved(baseline: Baseline, gain: Departure, end: int) -> Baseline:
    """Returns the baseline whose level is that of the points from the improvement to `end`."""
    residuals = baseline.residuals.copy()
    residuals[gain.at :] -= gain.shift
    return replace(
        baseline,
        start=gain.at,
        end=end,
        level=baseline.level + gain.shift,
        residuals=residuals,
        level_error=baseline.noise / math.sqrt(end - gain.at),
    )


def _after_improvement(
    plain: Judgement, gain: Departure, points: int, later: Judgement
) -> Judgement:
    """`plain` compares with the old level, and `later` with an improvement of `points` points."""
    is_spike = -gain.shift < _MAX_LOW_SPIKE and plain.outcome != "faster"
    if points == 1 and (is_spike or plain.outcome == "slower"):
        return plain
    if later.outcome in ("within noise", "faster"):
        return replace(later, outcome=plain.outcome, departures=plain.departures)
    if later.outcome != "slower":
        return plain if plain.outcome == "slower" else replace(later, departures=plain.departures)
    if points > 1 and plain.outcome in ("slower", "faster"):
        return replace(later, departures=(gain, *later.departures))
    # The improvement may have been a spike too.
    return replace(later, outcome="improvement undone", departures=plain.departures)


def _compare(logs: Values, base: Baseline, runs: Values, margin: float, alpha: float) -> Judgement:
    shift = float(logs[-1] - base.level)
    noise_limit = max(margin, base.noise_limit(1, alpha))
    limit = max(noise_limit, base.spike_limit(1, 1, len(runs) - 1, alpha))
    upper_bound = max(max(shift, 0) + base.downward_noise, margin)
    unchanged = Judgement(
        "too noisy" if upper_bound > _max_hidden(margin) else "within noise",
        shift=shift,
        detectable=limit + base.downward_noise,
        upper_bound=upper_bound,
    )
    if abs(shift) <= margin:
        return unchanged

    sign = 1 if shift > 0 else -1
    away = sign * (logs - base.level)
    at = len(logs) - 1
    while at - 1 > base.start and away[at - 1] > min(noise_limit, np.median(away[at:]) / 2):
        at -= 1
    unchanged = replace(unchanged, points=len(logs) - at)
    extra_runs = int(np.sum(sign * (runs - base.level) > abs(shift) / 2)) - 1
    # For each number of newest points that have all left the level, their least distance from it.
    tails = {
        count: float(away[-count:].min())
        for count in {*range(1, len(logs) - base.end + 1), len(logs) - at}
        if np.median(away[-count:]) > margin
        and away[-count:].min() > base.noise_limit(min(count, MIN_LEVEL_POINTS - 1), alpha)
    }
    if any(least > base.spike_limit(sign, n, extra_runs, alpha) for n, least in tails.items()):
        while np.median(away[at:]) <= margin:
            at += 1
        departure = Departure(at, base.level, sign * float(np.median(away[at:])))
        outcome: Outcome = "slower" if sign > 0 else "faster"
        return replace(unchanged, outcome=outcome, departures=(departure,))
    return replace(unchanged, outcome="like earlier spikes") if tails and sign > 0 else unchanged
