"""Where a series of log times changes level. A partition proposes; tests strike out."""

import math
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

import numpy as np
from scipy.ndimage import median_filter
from scipy.special import xlogy

from streamgauge.analysis.statistics.intervals import Values

MIN_LEVEL_POINTS = 5  # points that make a level; fewer are a spike
LEAST_NOISE = 0.003  # a coarse clock repeats itself, and would make any change look vast

# Each of these is in units of ln n.
_PENALTY = 2.5  # for a level that the partition proposes
_SEPARATION = 4.0  # that its two sides must show, whatever the shape of the noise
_DISTANCE = 5.0  # between its two sides, squared, in standard errors

_CAP = 2.5  # standard deviations, beyond which a point pulls no harder
_REACH = 60  # points on each side that speak about a step
_PLAUSIBLE = 5.0  # loss over that of the best position
_SHARP = 9.0  # the sharpness that an edge needs beside others like it
_MOST_LEVELS = 400
_MAD = 1.4826


@dataclass(frozen=True, slots=True)
class Edge:
    """A change of level. Positions are those of the first point at the new one."""

    at: int
    earliest: int
    latest: int
    before: float
    shift: float
    sharpness: float  # how much better a stair fits than a ramp, in standard deviations
    abrupt: bool = True


@dataclass(frozen=True, slots=True)
class Slope:
    """A gradual change between two positions."""

    start: int
    end: int
    before: float
    shift: float


def edges(logs: Values) -> list[Edge]:
    if len(logs) < 2 * MIN_LEVEL_POINTS:
        return []
    noise = _local_noise(logs)
    bounds = _partition(logs, noise)
    residuals = logs - levels(logs, bounds)
    redundancy = inflation(residuals / noise)

    @cache
    def evidence(start: int, at: int, end: int) -> float:
        if (
            not start + MIN_LEVEL_POINTS
            <= _places(logs, noise, start, at, end)[0]
            <= end - MIN_LEVEL_POINTS
        ):
            return 0  # a few spikes, which the partition padded to a level
        left, right = _sides(logs, start, at, end)
        variance = sum(spread(side, noise[at]) ** 2 / len(side) for side in (left, right))
        distance = _shift(left, right) ** 2 / (variance * redundancy)
        return min(_separation(left, right) / _SEPARATION, distance / _DISTANCE)

    while len(bounds) > 2:
        weakest = min(range(1, len(bounds) - 1), key=lambda i: evidence(*bounds[i - 1 : i + 2]))
        if evidence(*bounds[weakest - 1 : weakest + 2]) >= math.log(len(logs)):
            break
        del bounds[weakest]
        for i in range(max(weakest - 1, 1), min(weakest + 1, len(bounds) - 1)):
            bounds[i] = _edge(logs, noise, *bounds[i - 1 : i + 2]).at

    found = []
    for i in range(1, len(bounds) - 1):
        found.append(_edge(logs, noise, *bounds[i - 1 : i + 2]))
        bounds[i] = found[-1].at
    return [replace(edge, abrupt=_is_abrupt(edge, found)) for edge in found]


def slope(logs: Values) -> Slope | None:
    """The widest gap between two tenths of a stretch without steps, if noise cannot explain it."""
    count = min(len(logs) // (2 * MIN_LEVEL_POINTS), 10)
    if count < 3:
        return None
    bounds = [len(logs) * i // count for i in range(count + 1)]
    blocks = [logs[a:b] for a, b in pairwise(bounds)]
    medians = [float(np.median(block)) for block in blocks]
    first, last = sorted((int(np.argmin(medians)), int(np.argmax(medians))))
    centres = [(a + b) // 2 for a, b in pairwise(bounds)]
    residuals = logs - np.interp(np.arange(len(logs)), centres, medians)
    noise = spread(residuals)
    variance = sum(spread(blocks[i], noise) ** 2 / len(blocks[i]) for i in (first, last))
    shift = _shift(blocks[first], blocks[last])
    needed = math.log(len(logs))
    if shift**2 < _DISTANCE * needed * variance * inflation(residuals / noise):
        return None
    middle = (centres[first] + centres[last]) // 2
    if _separation(logs[bounds[first] : middle], logs[middle : bounds[last + 1]]) < (
        _SEPARATION * needed
    ):
        return None
    return Slope(centres[first], centres[last], medians[first], shift)


def levels(logs: Values, bounds: list[int]) -> Values:
    """For each point, the median between the bounds around it."""
    return np.repeat([np.median(logs[a:b]) for a, b in pairwise(bounds)], np.diff(bounds))


def spread(values: Values, least: float = LEAST_NOISE) -> float:
    """A standard deviation that spikes do not widen."""
    return max(_MAD * float(np.median(np.abs(values - np.median(values)))), least)


def _local_noise(logs: Values) -> Values:
    """From neighbours' differences, which steps leave alone; local only where clearly different."""
    jumps = np.abs(np.diff(logs, prepend=logs[1])) * _MAD / math.sqrt(2)
    overall = max(float(np.median(jumps)), LEAST_NOISE)
    local = np.maximum(median_filter(jumps, 41, mode="mirror"), LEAST_NOISE)
    return np.where(np.abs(np.log(local / overall)) > math.log(1.7), local, overall)


def _loss(residuals: Values, noise: Values) -> Values:
    return np.minimum((residuals / noise) ** 2, _CAP**2)


def _partition(logs: Values, noise: Values) -> list[int]:
    """The bounds of least capped loss, exact for levels on a grid, in time linear in the length."""
    pitch = max(float(noise.min()) / 3, float(np.ptp(logs)) / 1e6)
    while len(grid := np.unique(np.round(logs / pitch)) * pitch) > _MOST_LEVELS:
        pitch *= 1.5
    total = np.zeros((len(logs) + 1, len(grid)))
    np.cumsum(_loss(logs[:, None] - grid, noise[:, None]), axis=0, out=total[1:])
    penalty = _PENALTY * math.log(len(logs))

    best = np.full(len(total), np.inf)  # the loss of the best partition of each prefix
    best[0] = 0
    last_level = np.zeros(len(total), int)
    opening = np.full(len(grid), np.inf)  # for each level, the cheapest way to have begun it
    for end in range(MIN_LEVEL_POINTS, len(total)):
        np.minimum(
            opening, best[end - MIN_LEVEL_POINTS] - total[end - MIN_LEVEL_POINTS], out=opening
        )
        closing = opening + total[end]
        last_level[end] = level = closing.argmin()
        best[end] = closing[level] + penalty

    bounds = [len(logs)]
    while end := bounds[-1]:
        starts = slice(end - MIN_LEVEL_POINTS + 1)
        bounds.append(int(np.argmin(best[starts] - total[starts, last_level[end]])))
    return bounds[::-1]


def inflation(residuals: Values) -> float:
    """How many points of correlated noise are worth one that is independent."""
    clipped = residuals.clip(-_CAP, _CAP)
    clipped -= clipped.mean()
    correlation = float(clipped[1:] @ clipped[:-1]) / (float(clipped @ clipped) or 1)
    correlation = min(max(correlation, 0), 0.8)
    return (1 + correlation) / (1 - correlation)


def _sides(logs: Values, start: int, at: int, end: int) -> tuple[Values, Values]:
    return logs[max(start, at - _REACH) : at], logs[at : min(end, at + _REACH)]


def _shift(left: Values, right: Values) -> float:
    """Hodges and Lehmann's: on a machine with two speeds, a median jumps between them."""
    return float(np.median(right[:, None] - left))


def _separation(left: Values, right: Values) -> float:
    """The G statistic of side against above or below, at the threshold that parts them best."""

    def entropy(part: Values, whole: int) -> Values:
        return np.asarray(
            xlogy(whole, whole) - xlogy(part, part) - xlogy(whole - part, whole - part)
        )

    thresholds = np.concatenate((left, right))
    a, b = (np.searchsorted(np.sort(side), thresholds).astype(float) for side in (left, right))
    gain = entropy(a + b, len(thresholds)) - entropy(a, len(left)) - entropy(b, len(right))
    return 2 * float(gain.max())


def _places(logs: Values, noise: Values, start: int, at: int, end: int) -> list[int]:
    """Where the edge between two levels plausibly lies, the likeliest first."""
    left, right = _sides(logs, start, at, end)
    near, shift = slice(at - len(left), at + len(right)), _shift(left, right)
    aligned = np.concatenate((left, right - shift))
    old, new = (_misfit(logs[near] - offset, aligned, noise[near]) for offset in (0, shift))
    loss = np.cumsum(old - new)[:-1]
    plausible = loss.argsort()[: np.sum(loss <= loss.min() + _PLAUSIBLE)]
    return [near.start + 1 + int(i) for i in plausible]


def _edge(logs: Values, noise: Values, start: int, at: int, end: int) -> Edge:
    places = _places(logs, noise, start, at, end)
    at = min(max(places[0], start + MIN_LEVEL_POINTS), end - MIN_LEVEL_POINTS)
    left, right = _sides(logs, start, at, end)
    values, shift = np.concatenate((left, right)), _shift(left, right)
    offsets = np.arange(-len(left), len(right)) + 0.5
    stair, ramp = (values - shift * shape for shape in (offsets > 0, 2 * offsets / len(values)))
    gain = np.abs(ramp - np.median(ramp)).sum() - np.abs(stair - np.median(stair)).sum()
    before, sharpness = float(np.median(left)), float(gain / spread(stair))
    return Edge(at, min(at, *places), max(at, *places), before, shift, sharpness)


def _is_abrupt(edge: Edge, found: list[Edge]) -> bool:
    """A partition cuts a slope into like stairs, so one among its like must be clearly sharp."""
    at = found.index(edge)
    alike = sum(
        0.4 < other.shift / (edge.shift or math.inf) < 2.5
        for other in found[max(at - 1, 0) : at + 2]
    )
    return edge.sharpness > (_SHARP if alike > 1 else 0)


def _misfit(values: Values, level: Values, noise: Values) -> Values:
    """Twice the negative log density of `values` among the points of `level`, spikes and all."""
    squares = ((values[:, None] - level) / (0.7 * noise[:, None])) ** 2
    spikes = 0.015 / (1 + ((values - np.median(level)) / (10 * noise)) ** 2)
    return np.asarray(-2 * np.log(np.exp(-squares.clip(max=50) / 2).mean(axis=1) + spikes))
