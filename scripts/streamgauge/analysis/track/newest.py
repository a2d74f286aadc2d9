"""Compares the newest point of a series with the level before it."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import stdtrit

from streamgauge.analysis.statistics.intervals import Values
from streamgauge.analysis.statistics.steps import (
    LEAST_NOISE,
    MIN_LEVEL_POINTS,
    inflation,
    levels,
    spread,
)

Outcome = Literal["slower", "faster", "within noise", "like earlier spikes", "too little history"]

# The number of recent points from which the current noise is estimated.
_MIN_POINTS, _MAX_POINTS = 20, 200


@dataclass(frozen=True, slots=True)
class Departure:
    outcome: Outcome
    at: int = 0  # The index of the first point that left the level.
    before: float = 0.0
    shift: float = 0.0


def judge(logs: Values, bounds: list[int], runs: Values, margin: float, alpha: float) -> Departure:
    """Decides whether the newest point has left the current level.

    `bounds` are the indexes that delimit the levels, and `runs` are the values of the runs at the
    newest point. `logs`, `runs` and `margin` are logarithms.
    """
    if len(logs) <= MIN_LEVEL_POINTS:
        return Departure("too little history")
    start = bounds[-2]
    settled = min(max(len(logs) - MIN_LEVEL_POINTS + 1, start + MIN_LEVEL_POINTS), len(logs) - 1)
    fit = levels(logs[:settled], [*bounds[:-1], settled])
    level = float(fit[-1])
    sign = 1 if logs[-1] > level else -1
    away, newest = sign * (logs - level), sign * (runs - level)
    residuals = sign * (logs[:settled] - fit)
    recent = residuals[-min(max(settled - start, _MIN_POINTS), _MAX_POINTS) :]

    # With few points, the median absolute deviation is often too small. This estimate varies less.
    cap = 3 * spread(recent)
    noise = math.sqrt(float(np.sum(recent.clip(-cap, cap) ** 2)) / (len(recent) - 1))
    noise = max(noise, LEAST_NOISE)
    variance_inflation = inflation(recent / noise)

    def limit(count: int) -> float:
        """Returns the distance from the level that `count` consecutive points rarely all exceed.

        It includes the uncertainty of the level itself.
        """
        chances = (alpha / 2) ** (1 / np.array([1 + (count - 1) / variance_inflation, 1]))
        errors = noise * np.sqrt([1, variance_inflation * math.pi / 2 / (settled - start)])
        return math.hypot(*(stdtrit(len(recent) - 1, 1 - chances) * errors))

    tails = range(1, len(logs) - settled + 1)
    if away[-1] <= margin or not any(away[-count:].min() > limit(count) for count in tails):
        return Departure("within noise")

    at = len(logs) - 1
    while at - 1 > start and away[at - 1] > min(max(limit(1), margin), np.median(away[at:]) / 2):
        at -= 1
    height = float(np.median(away[at:]))
    if height <= margin:
        return Departure("within noise")

    # One earlier spike is ignored. If there were several, this may be another one, so it counts as
    # a change only if enough commits or runs repeat it.
    earlier = np.concatenate((residuals, away[settled:]))[:at][-_MAX_POINTS:]
    comparable = min(max(height - 3 * noise, height / 2, 3 * noise), 0.85 * height)
    spikes = int(np.sum(earlier > comparable))
    repeats = len(logs) - at + int(np.sum(newest > height / 2)) - 1
    if spikes > 1 and (spikes / len(earlier)) ** repeats > alpha:
        return Departure("like earlier spikes", at, level, sign * height)
    return Departure("slower" if sign > 0 else "faster", at, level, sign * height)
