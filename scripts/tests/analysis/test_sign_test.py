"""Checks by simulation that the confidence sequence holds wherever a measurement stops."""

import numpy as np
import pytest

from streamgauge.analysis.statistics import intervals
from streamgauge.analysis.statistics.sign_test import min_sequential_pairs, rank
from streamgauge.results.duel import MAX_PAIRS

PAIRS = np.arange(1, MAX_PAIRS + 1)


def share_that_ever_misses(alpha, sequential, trials):
    """Looks after every pair. A bound misses if fewer than its rank lie on its side."""
    ranks = np.array([rank(n, alpha, sequential=sequential) for n in PAIRS])
    signs = np.random.default_rng(0).integers(2, size=(trials, MAX_PAIRS), dtype=np.int8)
    below = signs.cumsum(axis=1, dtype=np.int16)
    return np.mean(((below < ranks) | (PAIRS - below < ranks)).any(axis=1))


@pytest.mark.parametrize("alpha", [0.1, 0.01])
def test_the_sequence_misses_as_often_as_it_may_and_no_more(alpha):
    trials = 20_000
    error = 3 * np.sqrt(alpha / trials)
    assert share_that_ever_misses(alpha, True, trials) == pytest.approx(alpha, abs=error)


def test_the_interval_for_one_look_does_not_survive_repeated_looks():
    assert share_that_ever_misses(0.01, False, 2000) > 0.05


def test_the_intervals_cover_the_median_of_skewed_noise_at_every_look():
    rng, missed = np.random.default_rng(1), 0
    for _ in range(200):
        new = 1.05 * np.exp(rng.exponential(size=60)) / 2  # Its median is 1.05.
        found = (
            intervals.paired(np.ones(n), new[:n], n, 0.1, sequential=True).interval
            for n in range(min_sequential_pairs(0.1), 61)
        )
        missed += any(not each.low <= np.log(1.05) <= each.high for each in found)
    assert 0 < missed <= 20


@pytest.mark.parametrize("alpha", [0.01, 0.001, 2e-5])
def test_the_sequence_is_never_narrower_than_the_interval_for_one_look(alpha):
    first = min_sequential_pairs(alpha)
    assert [rank(n, alpha, sequential=True) for n in (first - 1, first)] == [0, 1]
    assert all(rank(n, alpha, sequential=True) <= rank(n, alpha) for n in PAIRS[::37])
