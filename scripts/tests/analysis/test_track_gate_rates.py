"""The sizes that the gate of `track` states, checked by simulation."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from invented_histories import noisy

from streamgauge.analysis.track.newest import judge


def judged(logs, cases=1):
    return judge(logs, [0, len(logs)], logs[-1:], math.log(1.05), 0.01 / cases)


@pytest.mark.parametrize(("commits", "cases"), [(10, 1), (100, 1), (100, 300)])
def test_the_detectable_slowdown_is_caught_nine_times_in_ten_and_half_of_it_is_not(
    script, commits, cases
):
    caught = np.zeros(2)
    for seed in range(100):  # The seeds cover every kind of noise.
        logs = np.log(script("histories").history(seed, 0).times[:commits])
        newest = np.arange(commits) == commits - 1
        size = judged(logs, cases).detectable * newest
        caught += [judged(logs + part * size, cases).outcome == "slower" for part in (1, 0.5)]
    assert caught[0] >= 90
    assert caught[1] < 50


@pytest.mark.parametrize("noise", [0.01, 0.1, 0.2, 0.5])
def test_a_doubled_commit_never_gets_an_all_clear(noise):
    for seed in range(50):
        outcome = judged(np.log(noisy([100] * 30 + [200], noise, seed))).outcome
        assert outcome not in ("within noise", "faster")


def test_spikes_that_come_in_bursts_need_more_repeats_than_single_ones():
    quiet = [100] * 40
    single, bursts = ([*quiet, 150, 100, 150] * 3, [*quiet, 100, 150, 150] * 3)
    assert judged(np.log(noisy([*single, *quiet, 150, 150, 150]))).outcome == "slower"
    assert judged(np.log(noisy([*bursts, *quiet, 150, 150, 150]))).outcome == "like earlier spikes"


def test_the_replay_counts_a_spike_as_a_false_alarm_and_a_step_as_a_true_one(script):
    levels = [100] * 20 + [300] + [100] * 20 + [120] * 10
    counts = script("track_gate").replay([{"a": ns} for ns in noisy(levels)])
    assert counts["build: failed for a change that did not last"] == 1
    assert counts["build: regression"] == 5


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.tuples(st.floats(-5, 5), st.integers(1, 6)), min_size=6, max_size=9))
def test_any_series_gets_bounds_that_agree_with_its_outcome(stretches):
    logs = np.repeat(*map(list, zip(*stretches, strict=True)))
    found = judged(logs)
    assert math.log(1.05) <= min(found.detectable, found.upper_bound) < math.inf
    assert found.outcome != "within noise" or found.upper_bound <= math.log(1.25)
    assert found.outcome != "slower" or found.departures[-1].shift > math.log(1.05)
    assert 0 < found.points < len(logs)
