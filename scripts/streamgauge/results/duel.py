"""The measurements of a duel, and the minimum number of pairs that a verdict needs."""

import math
from dataclasses import dataclass
from typing import Literal

from streamgauge.results.model import Result

Mode = Literal["slices", "processes", "cases"]

ALPHA = 0.01  # The probability that any confidence interval in a duel misses the true ratio.
MAX_PAIRS = 2000


@dataclass(frozen=True, slots=True)
class Duel:
    """Two results whose samples are paired: sample i in `base` goes with sample i in `new`.

    Every pair of processes contributes the same number of samples to a case. The samples are
    stored in the order of the pairs.
    """

    base: Result
    new: Result
    mode: Mode
    pairs: int
    seconds: float


def min_pairs(comparisons: int) -> int:
    """Returns the smallest number of pairs that can give a significant result.

    All of n pairs point the same way by chance with a probability of 2 / 2**n.
    """
    return math.ceil(1 + math.log2(max(comparisons, 1) / ALPHA))
