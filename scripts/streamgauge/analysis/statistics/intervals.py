"""Intervals for the ratio of new to base. All work on logarithms, where a ratio is a shift."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, ndtri, stdtrit

Values = NDArray[np.float64]

# What one run cannot show about the next: each run is taken to
# sit off its true level by RUN_TO_RUN_NOISE,
# and by the share SHARED_NOISE_FRACTION of the spread between its own processes.
RUN_TO_RUN_NOISE = 0.015
SHARED_NOISE_FRACTION = 0.2
ERROR_RUN_TO_RUN_NOISE = (
    0.10  # an error is a small difference of large times, so it wanders far more
)

_TRIM = 0.2  # of each end
_POWER = 0.9
# Stands in for zero, so that zero against zero is no change and zero against more is a vast one.
_TINY = 1e-60


@dataclass(frozen=True, slots=True)
class Interval:
    """Bounds on the logarithm of the ratio."""

    low: float
    high: float
    standard_error: float

    def detectable(self, margin: float) -> float:
        """The smallest shift that nine in ten such measurements would call a change."""
        needed = max((self.high - self.low) / 2, math.log1p(margin))
        return needed + float(ndtri(_POWER)) * self.standard_error


@dataclass(frozen=True, slots=True)
class Estimate:
    """Each side's typical value and the logarithm of their ratio."""

    base: float
    new: float
    shift: float
    interval: Interval | None  # None with too few processes


def paired(base: Values, new: Values, pairs: int, alpha: float) -> Estimate:
    """The median over pairs, with the exact interval of the sign test.

    A pair's one sample is the median log ratio of its slices. Signs, not signed ranks: a process
    whose threads land on one core is many times slower, and such pairs take the highest ranks.
    """
    shifts = np.sort(np.median((_log(new) - _log(base)).reshape(pairs, -1), axis=1))
    shift = float(np.median(shifts))
    interval = None
    if rank := int(np.sum(bdtr(np.arange(pairs), pairs, 0.5) <= alpha / 2)):
        low, high = float(shifts[rank - 1]), float(shifts[-rank])
        interval = Interval(low, high, (high - low) / 2 / float(ndtri(1 - alpha / 2)))
    typical_base, typical_new = float(np.median(base)), float(np.median(new))
    if typical_base and typical_new:
        # Two separate medians would carry the very drift that pairing removes.
        typical_new = typical_base * _exp(shift)
    return Estimate(typical_base, typical_new, shift, interval)


def between_runs(
    base: Sequence[Values], new: Sequence[Values], alpha: float, mood: float = RUN_TO_RUN_NOISE
) -> Estimate:
    """Yuen's interval for trimmed means, over runs that hold one value for each process."""
    typical_base, typical_new = typical(base), typical(new)
    shift = math.log(max(typical_new, _TINY)) - math.log(max(typical_base, _TINY))
    if min(sum(map(len, base)), sum(map(len, new))) < 2:
        return Estimate(typical_base, typical_new, shift, None)
    sides = [_uncertainty(side, mood) for side in (base, new)]
    variance = sum(part for part, _ in sides)
    freedom = variance**2 / sum(part**2 / degrees for part, degrees in sides)
    error = math.sqrt(variance)
    half = float(stdtrit(freedom, 1 - alpha / 2)) * error
    return Estimate(typical_base, typical_new, shift, Interval(shift - half, shift + half, error))


def typical(runs: Sequence[Values]) -> float:
    """The trimmed geometric mean over runs of that over processes.

    Processes often fall into a fast and a slow kind, between which a median would jump.
    """
    return _trimmed([_trimmed(run.tolist()) for run in runs])


def _trimmed(values: list[float]) -> float:
    cut = max(int(_TRIM * len(values)), len(values) > 2)
    kept = sorted(values)[cut : len(values) - cut]
    if kept[0] == kept[-1]:
        return kept[0]
    return statistics.geometric_mean(kept) if kept[0] else statistics.mean(kept)


def _uncertainty(runs: Sequence[Values], mood: float) -> tuple[float, float]:
    """The variance of one side's level, and its degrees of freedom."""
    spreads = [_spread(_log(run)) for run in runs]
    within_degrees = sum(degrees for _, degrees in spreads)
    within = sum(variance * degrees for variance, degrees in spreads) / max(within_degrees, 1)
    expected = mood**2 + within * (len(runs) / sum(map(len, runs)) + SHARED_NOISE_FRACTION**2)
    seen, degrees = _spread(_log(np.array([_trimmed(run.tolist()) for run in runs])))
    variance = max(expected, seen)
    # Where runs differ by more than their processes suggest, only the count of runs is evidence.
    return variance / len(runs), degrees + within_degrees * (expected / variance) ** 2


def _spread(logs: Values) -> tuple[float, int]:
    """`len(logs)` times the variance of their trimmed mean, and its degrees of freedom."""
    count, cut = len(logs), int(_TRIM * len(logs))
    if count < 2:
        return 0.0, 0
    ordered, kept = np.sort(logs), count - 2 * cut
    winsorized = ordered.clip(ordered[cut], ordered[-1 - cut])
    return float(winsorized.var()) * count**2 / (kept * (kept - 1)), kept - 1


def _log(values: Values) -> Values:
    return np.log(np.maximum(values, _TINY))


def _exp(shift: float) -> float:
    return math.exp(min(shift, 700))
