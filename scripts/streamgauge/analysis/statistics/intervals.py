"""Confidence intervals for the ratio of new to base. A shift is the logarithm of a ratio."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

from streamgauge.analysis.statistics import sign_test

Values = NDArray[np.float64]

# Machine conditions vary between runs, and a single run cannot show by how much. So each run is
# assumed to deviate from its true level with this relative standard deviation.
RUN_TO_RUN_NOISE = 0.015
# It is also assumed to deviate by this fraction of the standard deviation between its processes.
SHARED_NOISE_FRACTION = 0.2
# A timing error is a small difference between large times, so it varies much more between runs.
ERROR_RUN_TO_RUN_NOISE = 0.10

_TRIM = 0.2  # The fraction of the values that a trimmed mean drops at each end.
_POWER = 0.9
# Replaces zero in logarithms. Zero to zero is then no change, and zero to nonzero is a huge one.
_TINY = 1e-60


@dataclass(frozen=True, slots=True)
class Interval:
    """Bounds on the logarithm of the ratio."""

    low: float
    high: float
    standard_error: float

    def detectable(self, margin: float) -> float:
        """Returns the smallest shift that would be reported as a change 90% of the time."""
        needed = max((self.high - self.low) / 2, math.log1p(margin))
        return needed + float(ndtri(_POWER)) * self.standard_error


@dataclass(frozen=True, slots=True)
class Estimate:
    """Each side's typical value and the logarithm of their ratio."""

    base: float
    new: float
    shift: float
    interval: Interval | None  # None if there were too few processes.
    spread: float | None = None  # The interquartile range of the shifts, if the samples are paired.


def paired(
    base: Values, new: Values, pairs: int, alpha: float, *, sequential: bool = False
) -> Estimate:
    """Returns the median shift over all pairs, with the exact interval of the sign test.

    Each pair of processes counts as one sample: the median log ratio of its slices. The signed-rank
    test is not used because a process whose threads share one core is many times slower, and such
    pairs would take the highest ranks. With `sequential`, the samples may have chosen `pairs`.
    """
    shifts = np.sort(np.median((_log(new) - _log(base)).reshape(pairs, -1), axis=1))
    shift = float(np.median(shifts))
    interval = None
    if rank := sign_test.rank(pairs, alpha, sequential=sequential):
        low, high = float(shifts[rank - 1]), float(shifts[-rank])
        z = (pairs + 1 - 2 * rank) / math.sqrt(pairs) if sequential else ndtri(1 - alpha / 2)
        interval = Interval(low, high, (high - low) / 2 / float(z))
    typical_base, typical_new = float(np.median(base)), float(np.median(new))
    if typical_base and typical_new:
        # Two separate medians would include the drift that pairing removes.
        typical_new = typical_base * _exp(shift)
    spread = float(shifts[-1 - pairs // 4] - shifts[pairs // 4])
    return Estimate(typical_base, typical_new, shift, interval, spread)


def between_runs(
    base: Sequence[Values], new: Sequence[Values], alpha: float, run_noise: float = RUN_TO_RUN_NOISE
) -> Estimate:
    """Computes Yuen's interval for trimmed means. Each run has one value per process."""
    typical_base, typical_new = typical(base), typical(new)
    shift = math.log(max(typical_new, _TINY)) - math.log(max(typical_base, _TINY))
    if min(sum(map(len, base)), sum(map(len, new))) < 2:
        return Estimate(typical_base, typical_new, shift, None)
    sides = [_uncertainty(side, run_noise) for side in (base, new)]
    variance = sum(part for part, _ in sides)
    freedom = variance**2 / sum(part**2 / degrees for part, degrees in sides)
    error = math.sqrt(variance)
    half = float(stdtrit(freedom, 1 - alpha / 2)) * error
    return Estimate(typical_base, typical_new, shift, Interval(shift - half, shift + half, error))


def typical(runs: Sequence[Values]) -> float:
    """Takes the trimmed geometric mean over the processes of each run, and then over the runs.

    Processes often split into a fast group and a slow group. A median would jump between the two.
    """
    return _trimmed_mean([_trimmed_mean(run.tolist()) for run in runs])


def _trimmed_mean(values: list[float]) -> float:
    cut = max(int(_TRIM * len(values)), len(values) > 2)
    kept = sorted(values)[cut : len(values) - cut]
    if kept[0] == kept[-1]:
        return kept[0]
    return statistics.geometric_mean(kept) if kept[0] else statistics.mean(kept)


def _uncertainty(runs: Sequence[Values], run_noise: float) -> tuple[float, float]:
    """Returns the variance of one side's typical value, and its degrees of freedom."""
    spreads = [_spread(_log(run)) for run in runs]
    within_degrees = sum(degrees for _, degrees in spreads)
    within = sum(variance * degrees for variance, degrees in spreads) / max(within_degrees, 1)
    expected = run_noise**2 + within * (len(runs) / sum(map(len, runs)) + SHARED_NOISE_FRACTION**2)
    observed, degrees = _spread(_log(np.array([_trimmed_mean(run.tolist()) for run in runs])))
    variance = max(expected, observed)
    # If the runs differ by more than their processes explain, the degrees of freedom come mostly
    # from the number of runs.
    return variance / len(runs), degrees + within_degrees * (expected / variance) ** 2


def _spread(logs: Values) -> tuple[float, int]:
    """Returns `len(logs)` times the variance of the trimmed mean, and its degrees of freedom."""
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
