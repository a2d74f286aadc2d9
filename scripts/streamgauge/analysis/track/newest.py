"""Judges the newest point of a series against the level that came before it."""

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

_LEAST_POINTS, _MOST_POINTS = 20, 200  # that say how noisy the series is now


@dataclass(frozen=True, slots=True)
class Departure:
    outcome: Outcome
    at: int = 0  # where the points that left the level begin
    before: float = 0.0
    shift: float = 0.0


def judge(logs: Values, bounds: list[int], runs: Values, margin: float, alpha: float) -> Departure:
    """`bounds` enclose the levels; `runs` are those that make up the newest point. All in logs."""
    if len(logs) <= MIN_LEVEL_POINTS:
        return Departure("too little history")
    start = bounds[-2]
    settled = min(max(len(logs) - MIN_LEVEL_POINTS + 1, start + MIN_LEVEL_POINTS), len(logs) - 1)
    fit = levels(logs[:settled], [*bounds[:-1], settled])
    level = float(fit[-1])
    sign = 1 if logs[-1] > level else -1
    away, newest = sign * (logs - level), sign * (runs - level)
    residuals = sign * (logs[:settled] - fit)
    recent = residuals[-min(max(settled - start, _LEAST_POINTS), _MOST_POINTS) :]

    # More efficient than the median deviation, which a few points would often make too small.
    reach = 3 * spread(recent)
    noise = math.sqrt(float(np.sum(recent.clip(-reach, reach) ** 2)) / (len(recent) - 1))
    noise = max(noise, LEAST_NOISE)
    redundancy = inflation(recent / noise)

    def limit(count: int) -> float:
        """What `count` points in a row all exceed by chance, with the level itself uncertain."""
        chances = (alpha / 2) ** (1 / np.array([1 + (count - 1) / redundancy, 1]))
        errors = noise * np.sqrt([1, redundancy * math.pi / 2 / (settled - start)])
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

    # One earlier spike is an accident. Several are a habit, which only repetition outweighs.
    earlier = np.concatenate((residuals, away[settled:]))[:at][-_MOST_POINTS:]
    comparable = min(max(height - 3 * noise, height / 2, 3 * noise), 0.85 * height)
    spikes = int(np.sum(earlier > comparable))
    repeats = len(logs) - at + int(np.sum(newest > height / 2)) - 1
    if spikes > 1 and (spikes / len(earlier)) ** repeats > alpha:
        return Departure("like earlier spikes", at, level, sign * height)
    return Departure("slower" if sign > 0 else "faster", at, level, sign * height)
