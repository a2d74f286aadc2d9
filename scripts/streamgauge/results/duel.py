"""The measurements of a duel, and the minimum number of pairs that a verdict needs."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from streamgauge.results.model import Result

Mode = Literal["slices", "processes", "cases"]

ALPHA = 0.01  # The probability that any confidence interval in a duel misses the true ratio.
MAX_PAIRS = 2000
SPARE_PAIRS = 6  # Planned on top of the minimum, so that one outlier cannot prevent a verdict.


@dataclass(frozen=True, slots=True)
class Effort:
    """How much of a duel one case has had."""

    pairs: int
    seconds: float  # For one pair, without the start-up that it shares with other cases.


@dataclass(frozen=True, slots=True)
class Duel:
    """Two results whose samples are paired: sample i in `base` goes with sample i in `new`.

    Every pair of processes contributes the same number of samples to a case. The samples are
    stored in the order of the pairs.
    """

    base: Result
    new: Result
    mode: Mode
    pairs: int  # The most that any case has had.
    seconds: float
    efforts: Mapping[str, Effort] = field(default_factory=dict)  # By default, all cases are alike.
    start_up: float = 0.0  # Seconds to start and end one process on each side.
    sequential: bool = False  # Whether the samples could influence when a case stopped.

    def effort(self, name: str) -> Effort:
        measurements = max(self.pairs * len(self.base.cases), 1)
        return self.efforts.get(name) or Effort(self.pairs, self.seconds / measurements)


def min_pairs(comparisons: int) -> int:
    """Returns the smallest number of pairs that can give a significant result.

    All of n pairs point the same way by chance with a probability of 2 / 2**n.
    """
    return math.ceil(1 + math.log2(max(comparisons, 1) / ALPHA))
