"""Finds a gradual change in a series of log times that has no steps."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from streamgauge.analysis.statistics import steps
from streamgauge.analysis.statistics.intervals import Values

_MIN_BLOCK_POINTS = 2 * steps.MIN_LEVEL_POINTS
_BLOCKS = 10  # The first attempt uses the longest blocks that give at least this many.


@dataclass(frozen=True, slots=True)
class Slope:
    """A gradual change between two indexes."""

    start: int
    end: int
    before: float
    shift: float


def slope(logs: Values, margin: float) -> Slope | None:
    """Returns a drift that is larger than `margin`, which is a logarithm, if there is one.

    Long blocks find a slow drift in noise. Shorter ones are tried next, so that a brief drift is
    still found after the history has grown.
    """
    if len(logs) < 3 * _MIN_BLOCK_POINTS:
        return None
    sizes = [_MIN_BLOCK_POINTS]
    while 2 * sizes[-1] * _BLOCKS <= len(logs):
        sizes.append(2 * sizes[-1])
    return next((found for size in sizes[::-1] if (found := _widest_gap(logs, size, margin))), None)


def _widest_gap(logs: Values, size: int, margin: float) -> Slope | None:
    """Returns the largest change between two blocks of `size` points, if it is significant."""
    bounds = [*range(0, len(logs) - size + 1, size), len(logs)]
    blocks = [logs[a:b] for a, b in pairwise(bounds)]
    medians = [float(np.median(block)) for block in blocks]
    # Blocks that are further apart are left to a longer size, which ignores brief excursions.
    pairs = ((i, j) for j in range(len(blocks)) for i in range(max(j - 2 * _BLOCKS, 0), j))
    first, last = max(pairs, key=lambda pair: abs(medians[pair[1]] - medians[pair[0]]))
    shift = steps.median_shift(blocks[first], blocks[last])
    if abs(shift) <= margin:
        return None

    centres = [(a + b) // 2 for a, b in pairwise(bounds)]
    residuals = logs - np.interp(np.arange(len(logs)), centres, medians)
    start, middle, end = bounds[first], (centres[first] + centres[last]) // 2, bounds[last + 1]
    residuals = residuals[max(start - steps.REACH, 0) : end + steps.REACH]
    noise = steps.spread(residuals)
    variance = sum(steps.spread(blocks[i], noise) ** 2 / len(blocks[i]) for i in (first, last))
    error = math.sqrt(variance * steps.inflation(residuals / noise))
    separation = steps.separation(logs[start:middle], logs[middle:end])
    if min((shift / error) ** 2, separation) < steps.required(len(logs)):
        return None

    # Where the series is flat, chance picks the extreme block, so equal blocks are trimmed off.
    before, after, tolerance = medians[first], medians[last], min(2 * error, abs(shift) / 10)
    first = max(i for i in range(first, last) if abs(medians[i] - before) <= tolerance)
    last = min(i for i in range(first + 1, last + 1) if abs(medians[i] - after) <= tolerance)
    return Slope(centres[first], centres[last], before, shift)
