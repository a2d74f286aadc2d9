"""Checks the confidence intervals against SciPy, and against simulations with a known ratio."""

import math

import numpy as np
import pytest
from scipy import stats

from streamgauge.analysis.compare.verdicts import verdict
from streamgauge.analysis.statistics import intervals
from streamgauge.results.duel import ALPHA, min_pairs


@pytest.mark.parametrize("pairs", [11, 20, 64])
def test_paired_bounds_are_those_of_the_sign_test(pairs):
    shifts = np.random.default_rng(pairs).normal(0, 0.1, pairs)
    found = intervals.paired(np.ones(pairs), np.exp(shifts), pairs, 0.001).interval
    expected = stats.quantile_test(shifts).confidence_interval(0.999)
    assert (found.low, found.high) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("comparisons", [1, 10, 67, 500])
def test_min_pairs_is_the_smallest_count_that_gives_an_interval(comparisons):
    def interval(pairs):
        return intervals.paired(np.ones(pairs), np.ones(pairs), pairs, ALPHA / comparisons).interval

    assert interval(min_pairs(comparisons))
    assert interval(min_pairs(comparisons) - 1) is None


def test_pairing_removes_drift_and_tolerates_outlier_processes():
    base = np.exp(np.random.default_rng(1).normal(0, 0.5, (30, 4)))
    new = 1.05 * base
    new[:3] /= 70
    found = intervals.paired(base.ravel(), new.ravel(), 30, 0.001)
    assert np.exp([found.interval.low, found.interval.high]) == pytest.approx(1.05)
    assert found.new / found.base == pytest.approx(1.05)


def test_slices_are_not_samples():
    assert intervals.paired(np.ones(500), np.full(500, 2.0), 5, 0.01).interval is None


def test_the_detectable_slowdown_is_caught_about_nine_times_in_ten():
    rng = np.random.default_rng(2)

    def duel(shift):
        return intervals.paired(np.ones(40), np.exp(rng.normal(shift, 0.1, 40)), 40, 0.001)

    size = np.median([duel(0).interval.detectable(0.02) for _ in range(100)])
    assert 0.85 < np.mean([duel(size).interval.low > 0 for _ in range(400)]) < 0.97


def test_one_run_per_side_without_run_noise_equals_yuens_test(monkeypatch):
    monkeypatch.setattr(intervals, "SHARED_NOISE_FRACTION", 0)
    base, new = np.random.default_rng(3).normal(0, [[0.1], [0.3]], (2, 10))
    found = intervals.between_runs([np.exp(base)], [np.exp(new)], 0.01, run_noise=0).interval
    expected = stats.ttest_ind(new, base, equal_var=False, trim=0.2).confidence_interval(0.99)
    assert (found.low, found.high) == pytest.approx(tuple(expected))


@pytest.mark.parametrize(
    ("runs", "processes", "run_noise", "process_noise"),
    [
        (1, 10, 0.015, 0.01),
        (1, 3, 0.01, 0.2),
        (1, 100, 0.04, 0.2),
        (5, 1, 0.2, 0),
        (3, 10, 0.2, 0.01),
    ],
)
def test_stored_intervals_cover_the_true_ratio(runs, processes, run_noise, process_noise):
    rng = np.random.default_rng(4)

    def side():
        return list(
            np.exp(
                rng.normal(rng.normal(0, run_noise, (runs, 1)), process_noise, (runs, processes))
            )
        )

    found = [intervals.between_runs(side(), side(), 0.01).interval for _ in range(600)]
    assert np.mean([not each.low < 0 < each.high for each in found]) <= 0.02


@pytest.mark.parametrize(
    ("ratio", "low", "high", "expected"),
    [
        (1.05, 1.01, 1.09, "slower"),
        (1.05, 0.99, 1.09, "inconclusive"),
        (1.01, 1.005, 1.015, "same"),
        (1.01, 1.005, 1.03, "inconclusive"),
        (1.02, 1.02, 1.02, "same"),
        (0.95, 0.9, 0.99, "faster"),
    ],
)
def test_the_verdict_follows_from_the_interval_and_the_margin(ratio, low, high, expected):
    assert verdict(*map(math.log, (ratio, low, high)), margin=0.02) == expected
