"""Finding levels in one series."""

import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from invented_histories import noisy

from streamgauge.analysis.statistics import steps
from streamgauge.analysis.track.tracking import drifts, reportable


def found(levels, noise=0.01, seed=0):
    return [edge.at for edge in reportable(steps.edges(np.log(noisy(levels, noise, seed))), 0.05)]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ([100] * 200, []),
        ([100] * 5 + [130] * 5, [5]),
        ([100] * 18 + [110] * 12, [18]),
        ([100] * 60 + [200] * 60 + [220] * 60, [60, 120]),
        ([100] * 90 + [150] * 8 + [100] * 90, [90, 98]),
        ([100] * 40 + [110] * 40 + [121] * 40 + [133] * 40, [40, 80, 120]),
        ([100] * 50 + [300] + [100] * 20 + [30] + [100] * 50, []),
        ([100] * 15 + [200] * 4 + [100] * 15, []),
        ([100] * 50 + [200] * 4, []),
        ([200] * 4 + [100] * 50, []),
        ([100] * 50 + [200] * 5, [50]),
        ([100] * 50 + [103] * 50, []),
    ],
)
def test_steps_are_found_and_spikes_are_not(levels, expected, seed):
    assert found(levels, seed=seed) == expected


def test_a_series_without_noise():
    assert found([100] * 30, noise=0) == []
    (edge,) = steps.edges(np.log([100] * 30 + [107] * 30))
    assert (edge.at, edge.earliest, edge.latest) == (30, 30, 30)
    assert math.exp(edge.shift) == pytest.approx(1.07)


def test_a_step_on_a_machine_with_two_speeds():
    speeds = np.random.default_rng(1).choice([100, 100, 125], 200)
    assert found(speeds) == []
    assert found(speeds * np.repeat([1, 1.1], 100)) == [100]


def test_a_step_in_a_quiet_stretch_after_a_noisy_one():
    assert found(noisy([100] * 150, 0.1) + [100] * 40 + [108] * 40, noise=0.005) == [190]


def test_a_point_halfway_leaves_two_places_open():
    (edge,) = steps.edges(np.log(noisy([100] * 40 + [110] + [121] * 40)))
    assert (edge.earliest, edge.latest) == (40, 41)


@pytest.mark.parametrize("end", [70, 130])
def test_a_ramp_is_drift_and_not_steps(end):
    levels = np.geomspace(100, end, 200)
    assert found(levels) == []
    ((_, slope),) = drifts(np.log(noisy(levels)), [], 0.05)
    true = math.log(levels[slope.end] / levels[slope.start])
    assert (slope.start, slope.end, slope.shift) == (10, 190, pytest.approx(true, abs=0.01))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.floats(-700, 700), st.integers(1, 12)), min_size=1, max_size=8))
def test_any_series_gives_levels_of_the_shortest_length_or_more(stretches):
    logs = np.repeat(*map(list, zip(*stretches, strict=True)))
    edges = steps.edges(logs)
    lengths = [b - a for a, b in pairwise([0, *(edge.at for edge in edges), len(logs)])]
    assert not edges or min(lengths) >= steps.MIN_LEVEL_POINTS
    assert all(e.earliest <= e.at <= e.latest and math.isfinite(e.shift) for e in edges)


def test_the_published_score_counts_misses_and_false_reports(script):
    rates = script("track_rates")
    planted = rates.History("plain", np.ones(200), [50, 100])
    assert rates.score([planted], [[52, 53, 103]]) == pytest.approx((0.4, 1 / 3, 0.5))
