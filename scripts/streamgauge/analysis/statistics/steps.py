"""Finds where a series of log times changes level.

A partition proposes edges, and those without enough evidence are removed. Each edge is tested only
on the points near it, so a longer history does not raise the bar for any finding.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

import numpy as np
from scipy.special import xlogy

from streamgauge.analysis.statistics.intervals import Values
from streamgauge.analysis.statistics.partition import partition

MIN_LEVEL_POINTS = 5  # A shorter excursion is a spike.
LEAST_NOISE = 0.003  # A coarse clock repeats its values, which would make any change significant.
REACH = 60  # The number of points on each side of an edge that are used to test it.

_EVIDENCE = 5.0  # A test statistic over n points must reach this multiple of ln n.
_PLAUSIBLE = 5.0  # A position is plausible if its cost exceeds the lowest by no more than this.
_SHARP = 9.0  # The sharpness that an edge needs if there is a similar edge nearby.
_CLIP = 2.5  # Residuals are clipped to this many standard deviations to estimate correlation.
_MAD_TO_SIGMA = 1.4826


@dataclass(frozen=True, slots=True)
class Edge:
    """A change of level. Each position is the index of the first point at the new level."""

    at: int
    earliest: int
    latest: int
    before: float
    shift: float
    sharpness: float  # How much better a step fits than a ramp, in standard deviations.
    abrupt: bool = True


def edges(logs: Values, margin: float) -> list[Edge]:
    """Returns the changes of level, including those within `margin`, which is a logarithm."""
    if len(logs) < 2 * MIN_LEVEL_POINTS:
        return []
    bounds = partition(logs, MIN_LEVEL_POINTS, LEAST_NOISE)

    @cache
    def test(start: int, at: int, end: int) -> tuple[float, float]:
        """Returns the evidence for an edge, where 1 is enough, and its shift."""
        left, right = _sides(logs, start, at, end)
        best = _places(logs, start, at, end)[0]
        if min(best - start, end - best) < MIN_LEVEL_POINTS:
            return 0, 0  # The partition padded a few spikes to the length of a level.
        return _evidence(left, right), median_shift(left, right)

    def strength(i: int) -> float:
        evidence, shift = test(*bounds[i - 1 : i + 2])
        # A step that takes a few commits must not be split into parts that the margin hides.
        is_part_of_larger_edge = abs(shift) <= margin and any(
            0 < j < len(bounds) - 1
            and abs(bounds[j] - bounds[i]) < 2 * MIN_LEVEL_POINTS
            and test(*bounds[j - 1 : j + 2])[1] * shift > shift**2
            for j in (i - 1, i + 1)
        )
        return 0 if is_part_of_larger_edge else evidence

    def place(first: int, last: int) -> list[Edge]:
        """Moves the bounds from `first` to `last` to their most likely positions."""
        placed = []
        for i in range(max(first, 1), min(last + 1, len(bounds) - 1)):
            placed.append(_edge(logs, *bounds[i - 1 : i + 2]))
            bounds[i] = placed[-1].at
        return placed

    place(1, len(bounds))
    while len(bounds) > 2 and strength(weakest := min(range(1, len(bounds) - 1), key=strength)) < 1:
        del bounds[weakest]
        place(weakest - 1, weakest)

    found = place(1, len(bounds))
    return [
        replace(edge, abrupt=_is_abrupt(edge, found[max(i - 1, 0) : i + 2]))
        for i, edge in enumerate(found)
    ]


def levels(logs: Values, bounds: list[int]) -> Values:
    """Returns, for each point, the median of the segment that contains it."""
    return np.repeat([np.median(logs[a:b]) for a, b in pairwise(bounds)], np.diff(bounds))


def spread(values: Values, least: float = LEAST_NOISE) -> float:
    """Returns an estimate of the standard deviation that ignores spikes."""
    return max(_MAD_TO_SIGMA * float(np.median(np.abs(values - np.median(values)))), least)


def inflation(residuals: Values) -> float:
    """Returns how many correlated points carry as much information as one independent point."""
    clipped = residuals.clip(-_CLIP, _CLIP)
    clipped -= clipped.mean()
    correlation = float(clipped[1:] @ clipped[:-1]) / (float(clipped @ clipped) or 1)
    correlation = min(max(correlation, 0), 0.8)
    return (1 + correlation) / (1 - correlation)


def median_shift(left: Values, right: Values) -> float:
    """Returns the Hodges-Lehmann shift. Unlike a median, it does not jump between two speeds."""
    return float(np.median(right[:, None] - left))


def separation(left: Values, right: Values) -> float:
    """Returns the G statistic for the threshold that best separates the two sides."""

    def entropy(part: Values, whole: int) -> Values:
        return np.asarray(
            xlogy(whole, whole) - xlogy(part, part) - xlogy(whole - part, whole - part)
        )

    thresholds = np.concatenate((left, right))
    a, b = (np.searchsorted(np.sort(side), thresholds).astype(float) for side in (left, right))
    gain = entropy(a + b, len(thresholds)) - entropy(a, len(left)) - entropy(b, len(right))
    return 2 * float(gain.max())


def required(points: int) -> float:
    """Returns the value that a test statistic must reach. It stops growing at two full sides."""
    return _EVIDENCE * math.log(min(points, 2 * REACH))


def _sides(logs: Values, start: int, at: int, end: int) -> tuple[Values, Values]:
    return logs[max(start, at - REACH) : at], logs[at : min(end, at + REACH)]


def _jitter(values: Values) -> float:
    """Estimates the noise from the differences between neighbours, which a step hardly affects."""
    jump = float(np.median(np.abs(np.diff(values))))
    return max(jump * _MAD_TO_SIGMA / math.sqrt(2), LEAST_NOISE)


def _evidence(left: Values, right: Values) -> float:
    """Returns the weaker of two tests that the sides differ, as a multiple of what is required.

    The separation rejects a chance run on a machine with two speeds. The squared distance in
    standard errors rejects the wandering of correlated noise.
    """
    sides, both = (left, right), np.concatenate((left, right))
    # A short side can look quiet by chance, so it is taken to be as noisy as the long one at least.
    least = spread(max(sides, key=len), _jitter(both))
    variance = sum(spread(side, least) ** 2 / len(side) for side in sides)
    residuals = np.concatenate([(side - np.median(side)) / spread(side, least) for side in sides])
    distance = median_shift(left, right) ** 2 / (variance * inflation(residuals))
    return min(separation(left, right), distance) / required(len(both))


def _places(logs: Values, start: int, at: int, end: int) -> list[int]:
    """Returns the plausible positions of the edge between two levels, the most likely first."""
    left, right = _sides(logs, start, at, end)
    values, shift = np.concatenate((left, right)), median_shift(left, right)
    aligned, noise = np.concatenate((left, right - shift)), _jitter(values)
    old, new = (_misfit(values - offset, aligned, noise) for offset in (0, shift))
    cost = np.cumsum(old - new)[:-1]
    plausible = cost.argsort()[: np.sum(cost <= cost.min() + _PLAUSIBLE)]
    return [at - len(left) + 1 + int(i) for i in plausible]


def _misfit(values: Values, level: Values, noise: float) -> Values:
    """Returns twice the negative log density of each value among the other points of `level`."""
    kernels = np.exp(-(((values[:, None] - level) / (0.7 * noise)) ** 2).clip(max=50) / 2)
    np.fill_diagonal(kernels, 0)
    spikes = 0.015 / (1 + ((values - np.median(level)) / (10 * noise)) ** 2)
    return np.asarray(-2 * np.log(kernels.mean(axis=1) + spikes))


def _edge(logs: Values, start: int, at: int, end: int) -> Edge:
    """Moves the edge near `at` to its most likely position, and measures it there."""
    places = _places(logs, start, at, end)
    at = min(max(places[0], start + MIN_LEVEL_POINTS), end - MIN_LEVEL_POINTS)
    left, right = _sides(logs, start, at, end)
    shift = median_shift(left, right)
    before, sharpness = float(np.median(left)), _sharpness(left, right, shift)
    return Edge(at, min(at, *places), max(at, *places), before, shift, sharpness)


def _sharpness(left: Values, right: Values, shift: float) -> float:
    """Compares a step with the best of three ramps: across both sides, or across only one."""
    values, offsets = np.concatenate((left, right)), np.arange(-len(left), len(right)) + 0.5
    ramps = (
        offsets / len(values),
        offsets.clip(max=0) / len(left),
        offsets.clip(min=0) / len(right),
    )

    def error(shape: Values) -> float:
        residuals = values - shift * shape
        return float(np.abs(residuals - np.median(residuals)).sum())

    step = np.heaviside(offsets, 0)
    return (min(error(2 * ramp) for ramp in ramps) - error(step)) / spread(values - shift * step)


def _is_abrupt(edge: Edge, neighbours: Sequence[Edge]) -> bool:
    """A partition cuts a ramp into similar steps, so an edge near a similar one must be sharp."""
    has_similar = any(
        0 < abs(other.at - edge.at) <= REACH and 0.4 < other.shift / (edge.shift or math.inf) < 2.5
        for other in neighbours
    )
    return edge.sharpness > (_SHARP if has_similar else 0)
