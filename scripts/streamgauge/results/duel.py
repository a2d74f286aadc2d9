"""What a duel measured, and how many pairs it takes to decide anything."""

import math
from dataclasses import dataclass
from typing import Literal

from streamgauge.results.model import Result

Mode = Literal["slices", "processes", "cases"]

ALPHA = 0.01  # the chance that any interval of a whole duel misses its true ratio


@dataclass(frozen=True, slots=True)
class Duel:
    """Sample i of a case in `base` was taken beside sample i in `new`.

    Each pair of processes gave a case the same number of samples, one pair after another.
    """

    base: Result
    new: Result
    mode: Mode
    pairs: int
    seconds: float


def min_pairs(comparisons: int) -> int:
    """With fewer, even pairs that all agree could be chance: n coins agree 2 times in 2**n."""
    return math.ceil(1 + math.log2(max(comparisons, 1) / ALPHA))
