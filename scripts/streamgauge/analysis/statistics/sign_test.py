"""Critical values of the sign test, for one look at the data and for a look after every pair.

A rank r means that the r-th smallest and the r-th largest value bound the true median. Rank 0 means
that there are too few values. `alpha` is the probability that the bounds miss the median.
"""

import math
from functools import lru_cache

import numpy as np
from scipy.special import bdtr

from streamgauge.results.duel import MAX_PAIRS


def rank(pairs: int, alpha: float, *, sequential: bool = False) -> int:
    """With `sequential`, `alpha` covers all numbers of pairs together, up to MAX_PAIRS.

    The bounds then form a confidence sequence, so they hold wherever the measurement stops.
    """
    if sequential:
        return _sequence(alpha)[pairs]
    return int(np.sum(bdtr(np.arange(pairs), pairs, 0.5) <= alpha / 2))


def min_sequential_pairs(alpha: float) -> int:
    """Returns the smallest number of pairs for which the confidence sequence has bounds."""
    return _sequence(alpha).count(0)


@lru_cache(maxsize=16)
def _sequence(alpha: float) -> tuple[int, ...]:
    """Computes the ranks by alpha spending (Lan and DeMets, 1983), without any approximation.

    The number of values below the median is a random walk. Each doubling of the pairs may spend an
    equal share of `alpha` on cutting off its most extreme paths.
    """
    start = max(math.ceil(math.log2(2 / alpha)) - 1, 1)  # No look before this one can decide.
    ranks, spent = [0], 0.0
    paths = np.ones(1)  # For each count, the probability of reaching it without being cut off.
    for pairs in range(1, MAX_PAIRS + 1):
        paths = np.convolve(paths, (0.5, 0.5))
        allowed = alpha / 2 * math.log(pairs / start) / math.log(MAX_PAIRS / start)
        cut = ranks[-1]
        while spent + paths[cut] <= allowed:
            spent += paths[cut]
            paths[cut] = 0
            cut += 1
        ranks.append(cut)
    return tuple(ranks)
