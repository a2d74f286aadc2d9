"""The current level of a series, and how far its noise reaches. All values are logarithms."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from streamgauge.analysis.statistics import steps
from streamgauge.analysis.statistics.intervals import Values

# The number of recent points from which the current noise is estimated.
_MIN_POINTS, _MAX_POINTS = 20, 200
# A change differs from the earlier spikes only if it is this many times their size.
_SPIKE_FACTOR = 1.5
_CONFIDENCE = 0.95


@dataclass(frozen=True, slots=True)
class Baseline:
    start: int  # The index of the first point of the level.
    end: int  # The points from this index on are too new to be part of the level.
    level: float
    residuals: Values  # The distance of each point from its own level.
    noise: float  # A standard deviation that ignores spikes.
    degrees_of_freedom: int
    variance_inflation: float
    level_error: float
    # The distance below the level that a new point exceeds with a probability of 5%.
    downward_noise: float

    def noise_limit(self, count: int, alpha: float) -> float:
        """Returns the distance from the level that `count` consecutive points rarely all exceed."""
        chances = (alpha / 2) ** (1 / np.array([1 + (count - 1) / self.variance_inflation, 1]))
        errors = np.array([self.noise, self.level_error])
        return math.hypot(*(stdtrit(self.degrees_of_freedom, 1 - chances) * errors))

    def spike_limit(self, sign: int, count: int, extra_runs: int, alpha: float) -> float:
        """Returns the distance up to which the newest `count` points could be one more spike.

        `sign` is the direction. One earlier spike is ignored. If there were several, a change of
        their size counts only if enough commits or extra runs repeat it.
        """
        earlier = sign * self.residuals[:-count][-_MAX_POINTS:]
        heights = np.sort(earlier)[::-1][1:]
        spikes = np.arange(2, len(earlier) + 1)
        rate = (spikes + 1) / (len(earlier) + 1)
        # Spikes often come in bursts, so the chance that one continues can exceed their rate.
        pairs = np.sort(np.minimum(earlier[1:], earlier[:-1]))
        continues = np.maximum(rate, (len(pairs) - np.searchsorted(pairs, heights)) / spikes)
        # Each number of new points is one more opportunity for a false alarm.
        chance = rate ** (1 + extra_runs) * continues ** (count - 1) * (steps.MIN_LEVEL_POINTS - 1)
        common = heights[chance > alpha]
        height = float(common[0]) if len(common) else 0.0
        return height * (_SPIKE_FACTOR if height > 3 * self.noise else 1)


def fit(logs: Values, bounds: list[int]) -> Baseline:
    """`bounds` are the indexes that delimit the levels. The newest points are left out."""
    start, shortest = bounds[-2], steps.MIN_LEVEL_POINTS
    end = min(max(len(logs) - shortest + 1, start + shortest), len(logs) - 1)
    levels = steps.levels(logs[:end], [*bounds[:-1], end])
    residuals = logs - np.pad(levels, (0, len(logs) - end), "edge")
    recent = residuals[:end][-min(max(end - start, _MIN_POINTS), _MAX_POINTS) :]
    degrees = len(recent) - 1

    # With few points, the median absolute deviation is often too small. This estimate varies less.
    cap = 3 * steps.spread(recent)
    noise = max(math.sqrt(float(np.sum(recent.clip(-cap, cap) ** 2)) / degrees), steps.LEAST_NOISE)
    inflation = steps.inflation(recent / noise)
    error = noise * math.sqrt(inflation * math.pi / 2 / (end - start))
    downward = max(
        float(stdtrit(degrees, _CONFIDENCE)) * math.hypot(noise, error),
        -float(np.quantile(recent, 1 - _CONFIDENCE)),
    )
    level = float(levels[-1])
    return Baseline(start, end, level, residuals, noise, degrees, inflation, error, downward)
