"""Decides whether a difference between devices is more than noise. Splits and outliers share it."""

import math
from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy.special import gammaln, stdtr

from streamgauge.analysis.fleet.measurements import USUAL_NOISE, Mask, Measurements, quantile
from streamgauge.analysis.statistics.intervals import Values

ALPHA = 0.01  # The probability that noise alone causes any finding among the devices of one model.

# The weight of the other metrics' noise in the noise of one metric, in degrees of freedom.
_PRIOR_DEGREES = 14
# A case is bimodal if more than this fraction of the runs show both speeds. In a large
# fleet, fewer are enough if they are many compared with the devices that show only the rarer speed.
_BIMODAL_FRACTION = 0.1
# Spikes count as noise if at least this fraction of the devices have one.
_SPIKY_FRACTION = 0.05
# A spike that is twice as large is assumed to be 2**_SPIKE_EXPONENT times as rare.
_SPIKE_EXPONENT = 2


@dataclass(frozen=True, slots=True)
class Contrasts:
    """Differences between two sets of devices, with a row per pair of sets and a column per metric.

    The columns are those of `Measurements.deviations`. An entry that cannot be tested is NaN.
    """

    shifts: Values
    errors: Values
    degrees: Values

    @classmethod
    def of(
        cls, data: Measurements, shifts: Values, squares: Values, one: Values, other: Values
    ) -> "Contrasts":
        """`squares` is the sum of squares within the sets, and `one` and `other` are their sizes.

        A few devices can agree closely by chance. So a metric's variance is raised towards what the
        other metrics and the devices' own processes predict, as in a moderated t-test.
        """
        degrees = np.where((one > 0) & (other > 0) & (one + other > 2), one + other - 2, np.nan)
        observed, expected = squares / degrees, data.expected_noise**2
        excess = quantile(observed[:, :-1] / expected[:-1], 0.6, axis=1)
        prior = expected * np.fmax(excess, 1)[:, None]
        prior[:, -1] = expected[-1]
        weight = _PRIOR_DEGREES * np.minimum(
            (USUAL_NOISE**2 + expected) / np.fmax(observed, prior), 1
        )
        variance = np.maximum(observed, (squares + weight * prior) / (degrees + weight))
        errors = np.sqrt(variance * (one + other) / np.maximum(one * other, 1))
        return cls(shifts, errors, degrees + weight)

    def surprise(self) -> Values:
        """Returns minus the logarithm of the one-sided p-value, or 0 if there is no test."""
        t, degrees = np.nan_to_num(np.abs(self.shifts) / self.errors), np.nan_to_num(self.degrees)
        # The p-value of a large fleet underflows. This bound on it is close for a large t.
        surprise = degrees / 2 * np.log1p(t**2 / np.maximum(degrees, 1))
        exact = (t > 2) & (surprise < 500)
        surprise[exact] = -np.log(stdtr(degrees[exact], -t[exact]))
        return np.asarray(surprise)


def needed_surprise(data: Measurements, log_choices: float, alpha: float) -> Values:
    """Divides `alpha` among the choices of devices, and among the columns of `deviations`."""
    shares = np.append(np.full(len(data.keys), 0.8 / len(data.keys)), 0.2)
    return np.asarray(log_choices - np.log(alpha * shares))


def log_partitions(*sizes: int) -> float:
    """Returns the logarithm of the number of ways to divide devices into sets of these sizes."""
    return float(gammaln(sum(sizes) + 1) - sum(gammaln(size + 1) for size in sizes))


def is_second_mode(data: Measurements, column: int, one: float, other: float, devices: int) -> bool:
    """Whether many runs have processes at both of two deviations. `devices` have the rarer one.

    Some cases have two speeds. By chance, all processes of a device can get the rarer speed.
    """
    key = data.keys[column]
    quartiles = [each for member in data.members for each in member.quartiles(key)]
    low, high = sorted(math.log(data.value(column, data.centres[column] + x)) for x in (one, other))
    near = 0.25 * (high - low)
    both = sum(each.low <= low + near and each.high >= high - near for each in quartiles)
    return both > min(_BIMODAL_FRACTION * len(quartiles), max(devices / 2, 1))


def could_be_spikes(data: Measurements, suspects: Mask, shifts: Values, log_choices: float) -> bool:
    """Whether the other devices jump so often that chance explains the shifts of the suspects.

    On a busy machine, single measurements are often far off, and a t-test would report each jump.
    A difference must then be much larger than the jumps, or recur in other metrics or runs.
    `shifts` has the suspects' difference in each metric, and zero where they do not differ.
    """
    columns = shifts != 0
    spikes = data.spikes[~suspects][:, ~columns]
    sizes = spikes.max(axis=0, initial=0)
    devices = np.count_nonzero(spikes.any(axis=1))
    if np.count_nonzero(sizes) < 2 or devices < max(2, _SPIKY_FRACTION * len(spikes)):
        return False
    if any(_recurs(data, suspects, int(j), shifts[j]) for j in np.flatnonzero(columns)):
        return False
    # In each metric, chance must hit exactly these devices, with one jump or with one for each.
    larger = np.maximum(np.abs(shifts[columns]) / sizes.max(), 1)
    together = log_partitions(int(suspects.sum()), len(spikes)) - math.log(np.mean(sizes > 0))
    apart = -suspects.sum() * math.log(np.mean(spikes > 0))
    each = min(together, apart) + _SPIKE_EXPONENT * np.log(larger)
    surprise = each.sum() - log_partitions(len(each), len(sizes))
    return bool(surprise < log_choices - math.log(ALPHA / 4))


def _recurs(data: Measurements, suspects: Mask, column: int, shift: float) -> bool:
    """Whether every suspect has several runs, most of which differ from the other devices."""
    key, members = data.keys[column], list(compress(data.members, suspects))
    if any(len(member.runs) < 2 for member in members):
        return False
    usual = data.value(column, quantile(data.logs[~suspects, column], 0.5, axis=0).item())
    for member in members:
        logs = np.log([run.times.get(key) or usual for run in member.runs]) - math.log(usual)
        if np.mean(np.abs(logs) > abs(shift) / 2) <= 0.5:
            return False
    return True
