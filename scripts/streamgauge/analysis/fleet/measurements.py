"""The measurements of one model as a matrix, with a row per device and a column per metric."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from streamgauge.analysis.fleet.members import Member
from streamgauge.analysis.statistics.intervals import RUN_TO_RUN_NOISE, Values
from streamgauge.analysis.statistics.reduced import MetricKey

Mask = NDArray[np.bool_]

MIN_DEVICES = 3  # If only two devices differ, either one could be the outlier.
USUAL_NOISE = 0.03  # Identical devices rarely have a larger relative standard deviation.

_MAD_TO_DEVIATION = 1.4826


@dataclass(frozen=True, eq=False)
class Measurements:
    """A metric that is split has one column for each group, with NaN for the other devices."""

    members: Sequence[Member]
    keys: Sequence[MetricKey]
    logs: Values  # Each column's sign is chosen so that a higher value is worse.
    errors: Values  # The standard error of each value, from the device's own processes.

    @classmethod
    def of(cls, members: Sequence[Member]) -> "Measurements":
        """Keeps the metrics that have a positive value on enough devices."""
        keys = sorted({key for member in members for key in member.times})
        keys = [k for k in keys if sum(bool(m.times.get(k)) for m in members) >= MIN_DEVICES]
        values = np.array([[member.times.get(key) or np.nan for key in keys] for member in members])
        errors = np.array([[member.standard_error(key) for key in keys] for member in members])
        return cls(members, keys, np.log(values).clip(-300, 300) * list(map(sign, keys)), errors)

    @cached_property
    def present(self) -> Mask:
        return np.asarray(np.isfinite(self.logs))

    @cached_property
    def centres(self) -> Values:
        return quantile(self.logs, 0.5, axis=0)

    @cached_property
    def deviations(self) -> Values:
        """Each value's distance from its column's median.

        An extra last column holds each device's median distance over all metrics. It shows a
        difference that affects every case, even if each case alone is too noisy.
        """
        each = self.logs - self.centres
        enough = self.present.sum(axis=1) >= 3  # Otherwise one spike would move the median.
        return np.column_stack([each, np.where(enough, quantile(each, 0.5, axis=1), np.nan)])

    @cached_property
    def expected_noise(self) -> Values:
        """For each column of `deviations`, how much identical devices would differ."""
        errors = (self.errors * self.present).sum(axis=0) / self.present.sum(axis=0)
        return np.asarray(np.hypot(RUN_TO_RUN_NOISE, np.append(errors, 0)))

    @cached_property
    def robust_noise(self) -> Values:
        """For each column of `deviations`, a standard deviation that outliers do not widen."""
        observed = _MAD_TO_DEVIATION * quantile(np.abs(self.deviations), 0.5, axis=0)
        usual = self.expected_noise * max(np.median(observed[:-1] / self.expected_noise[:-1]), 1)
        return np.maximum(observed, np.append(usual[:-1], self.expected_noise[-1]))

    @cached_property
    def spikes(self) -> Values:
        """The size of each deviation that normal noise cannot explain, and zero for the others.

        Neither the device's other metrics nor the variation between its processes explain a spike.
        """
        each, overall = self.deviations[:, :-1], self.deviations[:, -1:]
        sizes = np.nan_to_num(np.fmin(np.abs(each), np.abs(each - overall)))
        noise = np.maximum(np.minimum(self.robust_noise, USUAL_NOISE), self.expected_noise)[:-1]
        limits = -ndtri(0.05 / sizes.size) * np.maximum(noise, self.errors)
        return np.where(sizes > limits, sizes, 0)

    def divided(self, columns: Mask, worse: Mask, better: Mask) -> "Measurements":
        """Replaces each of `columns` by one column for each side, and one for any other devices."""
        parts = [
            (j, np.where(side, self.logs[:, j], np.nan))
            for j in range(len(self.keys))
            for side in ((worse, better, ~(worse | better)) if columns[j] else (True,))
            if (side & self.present[:, j]).any()
        ]
        sources = [j for j, _ in parts]
        logs = np.column_stack([values for _, values in parts])
        keys = [self.keys[j] for j in sources]
        return Measurements(self.members, keys, logs, self.errors[:, sources])

    def value(self, column: int, log: float) -> float:
        """Converts an entry of `logs` back to the unit of its metric."""
        return math.exp(sign(self.keys[column]) * log)


def sign(key: MetricKey) -> int:
    return -1 if key.higher_is_better else 1


def quantile(values: Values, fraction: float, axis: int) -> Values:
    """Equals `np.nanquantile`, which is many times slower and warns about an empty row."""
    ordered = np.sort(values, axis=axis)
    last = np.maximum(np.isfinite(ordered).sum(axis=axis, keepdims=True) - 1, 0)
    low, high = (
        np.take_along_axis(ordered, rounded(fraction * last).astype(int), axis)
        for rounded in (np.floor, np.ceil)
    )
    return np.asarray((low + (high - low) * (fraction * last % 1)).squeeze(axis))
