"""Simulates `backfill` on a machine whose speed changes, and checks what `track` makes of it."""

import math
import random

import numpy as np
import pytest

from streamgauge.analysis.statistics.reduced import reduce_result
from streamgauge.analysis.track.tracking import track
from streamgauge.git.ancestry import Ancestry
from streamgauge.measure.windows import references, windows
from streamgauge.results.context import Context
from streamgauge.results.folder import Folder
from streamgauge.results.model import Case, Result, Sample


class History:
    """`times(commit)` maps each case to its true time. `noise` is that of a single sample."""

    def __init__(self, times, noise=0.0, seed=0):
        self.times, self.noise, self.rng = times, noise, random.Random(seed)
        self.runs, self.is_paired = [], {}

    def measure(self, commits, repeated=(), machine=lambda: 1, rounds=5, **facts):
        """`machine` returns the slowdown of the next round."""
        speeds = [machine() for _ in range(rounds)]
        if len(commits) + len(repeated) > 1:
            facts["paired_window"] = f"w{len(self.runs)}"
        for commit in (*commits, *repeated):
            cases = {
                name: Case(name, tuple(self._sample(ns * speed) for speed in speeds))
                for name, ns in self.times(commit).items()
            }
            context = {"commit": f"c{commit}", "repetition": "process", "host_name": len(self.runs)}
            context |= {"paired_reference": "true"} if commit in repeated else {}
            self.runs.append(reduce_result(Result("", Context(context | facts), cases)))
        self.is_paired |= dict.fromkeys(commits, "paired_window" in facts)

    def _sample(self, ns):
        return Sample(ns * self.rng.lognormvariate(0, self.noise))

    def backfill(self, commits, day=lambda: 1, **facts):
        """Chooses the windows and references as the command does. `day` is a window's slowdown."""
        for window in windows(commits, 16):
            known = sorted({*self.is_paired} - {*window}, key=lambda c: abs(c - max(window)))
            is_paired = bool(known) and self.is_paired[known[0]]
            wanted, order = references(known, nearest_is_paired=is_paired, rng=self.rng)
            speed = day()
            self.measure(window, order[:wanted], lambda speed=speed: speed, **facts)

    def any_day(self):
        return self.rng.lognormvariate(0, 0.2)

    def track(self, **options):
        ancestry = Ancestry("HEAD", {f"c{n}": "" for n in range(max(self.is_paired) + 1)})
        return track(Folder(self.runs, [], [], {}), ancestry, **options)

    def values(self, name="a", **options):
        (line,) = (each for each in self.track(**options).timelines if each.key.name == name)
        return np.array([point.times[line.key] for point in line.points])

    def errors(self):
        """For each case and commit, the logarithm of the tracked time over the true time."""
        (series,) = self.track().series
        rows = [
            [math.log(ns / self.times(p.position)[key.name]) for key, ns in p.times.items()]
            for p in series.points
        ]
        return np.array(rows).T

    def findings(self, margin):
        timelines = self.track(margin=margin).timelines
        return [(t.key.name, c.kind, c.point.position) for t in timelines for c in t.changes]


def step_at(commit, ratio):
    return lambda n: {"a": 100 * (ratio if n >= commit else 1), "b": 7}


def flat(cases):
    times = {f"case{n}": 100 for n in range(cases)}
    return lambda _: times


def test_a_small_step_is_found_although_the_rounds_differ_by_far_more():
    exact = 0
    for seed in range(20):
        history = History(step_at(commit := 5 + seed % 7, 1.03), 0.01, seed)
        history.measure(range(16), machine=lambda h=history: h.rng.choice([1, 2.5]), rounds=12)
        exact += history.findings(0.01) == [("a", "step", commit)]
    assert exact >= 19


@pytest.mark.parametrize("ratio", [1.03, 0.5])
@pytest.mark.parametrize("commit", range(1, 5))
def test_a_step_among_the_first_commits_is_found_only_if_they_are_paired(commit, ratio):
    history = History(step_at(commit, ratio), 0.003)
    history.measure(range(16))
    (change,) = (each for line in history.track(margin=0.01).timelines for each in line.changes)
    assert (change.kind, change.point.position) == ("step", commit)
    assert (change.before, change.ratio) == pytest.approx((100, ratio), rel=0.01)
    assert not history.track(margin=0.01, use_pairing=False).changes("step")


def test_windows_of_a_long_range_are_joined_without_a_seam():
    history = History(step_at(40, 1.03))
    history.backfill(range(100), history.any_day)
    values = history.values()
    assert values / values[0] == pytest.approx([1] * 40 + [1.03] * 60)
    assert np.ptp(np.log(history.values(use_pairing=False))) > 0.2


def test_errors_do_not_add_up_over_commits_that_are_added_one_by_one():
    def growth(add):
        """The error between commits 300 apart, relative to that between neighbors."""
        history = History(flat(12), 0.01)
        for commit in range(400):
            add(history, commit)
        errors = history.errors()
        return np.std(errors[:, 300:] - errors[:, :-300]) / np.std(np.diff(errors)), history

    chained, _ = growth(lambda history, n: history.measure([n], [n - 1] if n else []))
    chosen, history = growth(lambda history, n: history.backfill([n], history.any_day))
    assert chained > 10  # The simulation does show the random walk of a simple chain.
    assert chosen < 1.5
    assert history.findings(0.01) == []


def test_the_newest_commit_is_no_noisier_than_the_history_that_judges_it():
    history = History(flat(400), 0.01)
    history.backfill(range(16))
    for commit in range(16, 50):
        history.backfill([commit], history.any_day)
    errors = history.errors()
    spread = np.std(errors - np.median(errors, axis=1, keepdims=True), axis=0)
    assert spread[-1] < 1.2 * np.mean(spread[16:-1])


@pytest.mark.parametrize(("ratio", "machine"), [(1, 1.5), (1.2, 1 / 1.2), (1.2, 2)])
def test_only_the_commit_is_judged_when_the_machine_changes_with_it(ratio, machine):
    history = History(lambda n: dict.fromkeys("abc", ratio if n == 16 else 1), 0.002)
    history.backfill(range(16), driver_version="550", load_avg=[0.1], num_cpus=2)
    history.backfill([16], lambda: machine, driver_version="560", load_avg=[9], num_cpus=2)
    tracking = history.track()
    expected = "slower" if ratio > 1 else "within noise"
    assert [each.newest for each in tracking.timelines] == [expected] * 3
    assert [each.point.position for each in tracking.series[0].setup_changes] == [16]
    assert tracking.warnings == []


def test_a_paired_history_continues_an_unpaired_one_that_ends_in_a_spike():
    history = History(step_at(30, 1.1))
    for commit in range(20):
        history.measure([commit], machine=lambda n=commit: 3 if n < 10 else 2 if n == 19 else 1)
    for commit in range(20, 40):
        history.backfill([commit], lambda: 1.5)
    assert history.values() == pytest.approx(
        [300] * 10 + [100] * 9 + [200] + [100] * 10 + [110] * 10
    )


def test_paired_results_replace_unpaired_ones_of_the_same_commits():
    history = History(step_at(8, 1.03))
    for commit in range(16):
        history.measure([commit], machine=history.any_day)
    history.backfill(range(16))
    assert history.findings(0.01) == [("a", "step", 8)]


def test_an_unpaired_newest_commit_is_judged_with_a_warning():
    history = History(step_at(16, 2))
    history.backfill(range(16))
    history.measure([16])
    tracking = history.track()
    assert [each.newest for each in tracking.timelines] == ["slower", "within noise"]
    assert "the newest commit is not paired" in tracking.warnings[0]


def test_cases_that_come_and_go_or_are_zero_are_paired_where_they_exist():
    def times(n):
        return {"zero": 0, **({"a": 100} if n < 20 else {}), **({"b": 7} if n >= 10 else {})}

    history = History(times)
    for commit in range(30):
        history.backfill([commit], history.any_day)
    for name in "ab":
        values = history.values(name)
        assert values / values[0] == pytest.approx([1] * 20)


def test_a_reference_from_before_a_rewrite_has_little_weight():
    history = History(step_at(8, 0.5))
    history.backfill(range(16))
    history.times = lambda n: {"a": 130 if n < 8 else 50}  # Only the old code suffers today.
    history.measure([16], [15, 2])
    values = history.values()
    assert values[16] / values[15] == pytest.approx(1, abs=0.01)


def test_other_hardware_is_joined_only_within_a_named_series():
    history = History(step_at(99, 1))
    history.backfill(range(16), cpu_model="fast")
    history.backfill([16], lambda: 2, cpu_model="slow")
    assert [len(series.points) for series in history.track().series] == [16, 1]
    values = history.track(name="all").timelines[0]
    assert [point.times[values.key] for point in values.points[-2:]] == pytest.approx([100, 100])
