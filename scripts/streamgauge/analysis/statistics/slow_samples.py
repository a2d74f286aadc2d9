"""Counts the samples that are much slower than the typical one, which a median does not show."""

from collections.abc import Sequence
from typing import NamedTuple

SLOW = 2  # A sample is slow if it takes more than this many times the typical time.
# The slow samples must differ by this share of all samples, and by this number.
_MIN_SHARE, _MIN_SAMPLES = 0.1, 2


class SlowSamples(NamedTuple):
    slow: int
    total: int

    @classmethod
    def of(cls, times: Sequence[float], typical: float) -> "SlowSamples":
        return cls(sum(each > SLOW * typical for each in times), len(times))

    @property
    def share(self) -> float:
        return self.slow / self.total


def is_large(share: float, total: int) -> bool:
    """Whether a difference between two shares of slow samples matters among `total` samples."""
    return share * total + 1e-9 >= max(_MIN_SHARE * total, _MIN_SAMPLES)
