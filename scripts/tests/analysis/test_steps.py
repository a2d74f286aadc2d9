"""Finding steps and drift in one series."""

import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from invented_histories import noisy

from streamgauge.analysis.statistics import steps
from streamgauge.analysis.track.tracking import drifts, reportable

MARGIN = math.log1p(0.05)


def found(levels, noise=0.01, seed=0):
    edges = steps.edges(np.log(noisy(levels, noise, seed)), MARGIN)
    return [edge.at for edge in reportable(edges, 0.05)]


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
        ([100] * 40 + [120] * 6 + [144] * 40, [40, 46]),
    ],
)
def test_steps_are_found_and_spikes_are_not(levels, expected, seed):
    assert found(levels, seed=seed) == expected


def test_a_series_without_noise():
    assert found([100] * 30, noise=0) == []
    (edge,) = steps.edges(np.log([100] * 30 + [107] * 30), MARGIN)
    assert (edge.at, edge.earliest, edge.latest) == (30, 30, 30)
    assert math.exp(edge.shift) == pytest.approx(1.07)


def test_a_step_on_a_machine_with_two_speeds():
    speeds = np.random.default_rng(1).choice([100, 100, 125], 200)
    assert found(speeds) == []
    assert found(speeds * np.repeat([1, 1.1], 100)) == [100]


def test_a_step_in_a_quiet_stretch_after_a_noisy_one():
    assert found(noisy([100] * 150, 0.1) + [100] * 40 + [108] * 40, noise=0.005) == [190]


@pytest.mark.parametrize("seed", range(5))
def test_a_short_level_with_soft_edges_and_a_small_step_after_it(seed):
    levels = [100] * 46 + [101.5, 114] + [121] * 5 + [113] + [100] * 5 + [102.5] * 31
    assert found(levels, noise=0.001, seed=seed) == [47, 54]


@pytest.mark.parametrize("before", [100, 1200, 5000])
def test_a_short_level_is_found_after_a_history_of_any_length(before):
    levels = [100] * before + [102] * 15 + [119] * 11 + [102] * 26
    assert found(levels, noise=0.008) == [before + 15, before + 26]


@pytest.mark.parametrize("seed", range(5))
def test_a_short_noisy_level_in_a_quiet_series(seed):
    levels = [100] * 300 + noisy([150] * 10, 0.08, seed) + [100] * 300
    assert found(levels, noise=0.002, seed=seed) == [300, 310]


def test_a_step_in_two_parts_that_are_each_within_the_margin():
    (at,) = found([100] * 60 + [104.5] * 6 + [108] * 60, noise=0.002)
    assert at in (60, 66)


def test_a_point_halfway_leaves_two_places_open():
    (edge,) = steps.edges(np.log(noisy([100] * 40 + [110] + [121] * 40)), MARGIN)
    assert (edge.earliest, edge.latest) == (40, 41)


@pytest.mark.parametrize("end", [70, 130])
def test_a_ramp_is_drift_and_not_steps(end):
    levels = np.geomspace(100, end, 200)
    assert found(levels) == []
    ((_, slope),) = drifts(np.log(noisy(levels)), [], 0.05)
    true = math.log(levels[slope.end] / levels[slope.start])
    assert (slope.start, slope.end, slope.shift) == (10, 190, pytest.approx(true, abs=0.01))


@pytest.mark.parametrize("seed", range(20))
def test_a_step_is_still_reported_after_the_history_grows_at_either_end(script, seed):
    times = script("histories").history(seed, steps=8, commits=1500).times
    for at, length in ((560, 6), (640, 9), (720, 14)):
        times[at : at + length] *= 1.6

    def reported(start, end):
        return [start + at for at in found(times[start:end], noise=0)]

    # An edge near either end is still gathering evidence, and may turn out to be noise.
    settled = [at for at in reported(500, 800) if 500 + steps.REACH <= at <= 800 - steps.REACH]
    assert settled
    for start, end in ((500, 900), (500, 1500), (0, 800), (0, 1500)):
        later = reported(start, end)
        assert [at for at in settled if all(abs(at - other) > 2 for other in later)] == []


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("after", [0, 300, 3000])
def test_a_gradual_rise_is_still_reported_after_the_history_grows(seed, after):
    levels = [*np.geomspace(100, 115, 80), *[115] * after]
    cuts = found(levels, seed=seed)
    slopes = drifts(np.log(noisy(levels, seed=seed)), cuts, 0.05)
    rises = [start + slope.start for start, slope in slopes if slope.shift > 0]
    assert any(at < 80 for at in cuts + rises)


def test_an_edge_is_not_abrupt_if_one_side_is_a_ramp_up_to_it():
    flat, ramp = np.zeros(40), np.linspace(0, 0.2, 20)
    assert steps._sharpness(flat, ramp, steps.median_shift(flat, ramp)) < 0
    assert steps._sharpness(flat, np.full(20, 0.1), 0.1) > 0


def test_two_small_excursions_far_apart_are_not_a_drift():
    levels = [100] * 500 + [97] * 20 + [100] * 1000 + [103] * 20 + [100] * 500
    assert list(drifts(np.log(noisy(levels, 0.002)), [], 0.05)) == []


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.floats(-700, 700), st.integers(1, 12)), min_size=1, max_size=8))
def test_any_series_gives_levels_of_the_shortest_length_or_more(stretches):
    logs = np.repeat(*map(list, zip(*stretches, strict=True)))
    edges = steps.edges(logs, MARGIN)
    lengths = [b - a for a, b in pairwise([0, *(edge.at for edge in edges), len(logs)])]
    assert not edges or min(lengths) >= steps.MIN_LEVEL_POINTS
    assert all(e.earliest <= e.at <= e.latest and math.isfinite(e.shift) for e in edges)


def test_the_published_score_counts_misses_and_false_reports(script):
    rates = script("track_rates")
    planted = rates.History("plain", np.ones(200), [50, 100])
    assert rates.score([planted], [[52, 53, 103]]) == pytest.approx((0.4, 1 / 3, 0.5))
