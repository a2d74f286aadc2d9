"""Splits a series of log times into the segments that describe it best (optimal partitioning)."""

from collections import deque

import numpy as np

from streamgauge.analysis.statistics.intervals import Values

# Costs are twice the negative log likelihood. None of them depends on the length of the series.
_SEGMENT_COST = 20.0
_SPIKE_COST = 4.0  # The most that one point can cost, however far it is from its level.
_NOISE_DOUBLINGS = 8  # The number of noise sizes to try. Each is twice the one before.


def partition(logs: Values, min_points: int, least_noise: float) -> list[int]:
    """Returns the bounds of the segments, including 0 and the length of the series.

    Each segment has its own level and its own noise, so a noisy stretch next to a quiet one is one
    segment and not a row of spikes. The result is exact for levels and noise sizes on a fixed grid.
    """
    sizes = least_noise * 2.0 ** np.arange(_NOISE_DOUBLINGS)
    grids = [np.unique(np.round(logs / size)) * size for size in sizes]
    level, noise = np.concatenate(grids), np.repeat(sizes, [len(grid) for grid in grids])
    noise_cost = 2 * np.log(noise)

    # These arrays have one entry for each pair of a level and a noise size.
    total = np.zeros(len(level))  # The cost of all points so far.
    opening = np.full(len(level), np.inf)  # The lowest cost of starting a segment, less `total`.
    start = np.zeros(len(level), int)  # Where that segment starts.
    # A possible start waits in this queue until its segment would be long enough.
    waiting = deque([*[opening] * (min_points - 1), total])

    previous_bound = [0]
    for end, value in enumerate(logs, 1):
        total = total + np.minimum(((value - level) / noise) ** 2 + noise_cost, _SPIKE_COST)
        candidate = waiting.popleft()
        start[candidate < opening] = end - min_points
        opening = np.minimum(opening, candidate)
        best = (opening + total).argmin()
        previous_bound.append(int(start[best]))
        waiting.append(opening[best] + total[best] + _SEGMENT_COST - total)

    bounds = [len(logs)]
    while bounds[-1]:
        bounds.append(previous_bound[bounds[-1]])
    return bounds[::-1]
