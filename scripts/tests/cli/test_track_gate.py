"""`streamgauge track`: the three verdicts on the newest commit, and the flags that fail a job."""

import json
import math
import os
import shlex

import pytest
from invented_histories import check, history, invoke, noisy, reported, sha, store
from result_documents import failed, row
from scratch_repository import Scratch

FLAT = noisy([100] * 30)
GATES = ("--fail-on-regression", "--fail-on-inconclusive", "--fail-on-drift")


def statuses(*arguments):
    """Returns the exit status with each of `GATES`."""
    return [invoke("track", *arguments, flag).exit_code for flag in GATES]


def newest(*arguments):
    return reported("track", *arguments)[1]["newest"]


def outcomes(folder):
    return {case["name"]: case["outcome"] for case in newest(folder)["cases"]}


def suggested(summary):
    return shlex.split(summary.rpartition(": streamgauge ")[2])


def store_cases(folder, levels, noise=0.01, start=0, **context):
    """Stores eight cases that all follow `levels`."""
    cases = {f"case{i}": noisy(levels, noise, seed=start + i) for i in range(8)}
    for n in range(len(levels)):
        store(folder, start + n, {name: times[n] for name, times in cases.items()}, **context)


def test_an_all_clear_states_the_slowdown_that_it_excludes(tmp_path):
    history(tmp_path, noisy([100] * 60, 0.03))
    found = newest(tmp_path)
    (case,) = found["cases"]
    assert (found["outcome"], statuses(tmp_path)) == ("no regression", [0, 0, 0])
    assert 0.05 <= found["upper_bound"] < case["detectable"] < 0.2
    rounded_up = math.ceil(1000 * found["upper_bound"]) / 1000
    assert f"no regression larger than {rounded_up:.1%}" in found["summary"]


def test_a_history_that_is_too_noisy_gives_no_all_clear(tmp_path):
    store_cases(tmp_path, [*noisy([100] * 13, 0.35), 80, 250], noise=0.1)
    found = newest(tmp_path)
    assert (found["outcome"], statuses(tmp_path)) == ("cannot tell", [0, 1, 0])
    assert all(c["outcome"] == "too noisy" and c["detectable"] > 1 for c in found["cases"])
    cases = "|".join(f"case{i}" for i in range(8))
    duel = ["duel", "--commits", sha(13)[:8], sha(14)[:8], "--filter", f"^({cases})$"]
    assert suggested(found["summary"]) == duel
    text = invoke("track", tmp_path).stdout
    assert "no verdict on the newest commit" in text
    assert "no regression" not in text


def test_the_suggested_duel_starts_before_the_change_and_selects_the_case(tmp_path):
    for n, ns in enumerate(([100] * 8 + [150] * 2) * 3):
        store(tmp_path, n, {"fib(20)": ns, "other": 100})
    words = suggested(newest(tmp_path, "--metric", "cpu_time")["summary"])
    assert words[2:4] == [sha(27)[:8], sha(29)[:8]]
    assert words[4:] == ["--metric=cpu_time", "--filter", r"^(fib\(20\))$"]


def test_a_short_history_has_no_detectable_size(tmp_path):
    history(tmp_path, FLAT[:3])
    assert (newest(tmp_path)["cases"][0]["detectable"], statuses(tmp_path)) == (None, [0, 1, 0])


DAMAGES = {
    "empty": lambda text: "",
    "cut in the context": lambda text: text[:30],
    "cut in the rows": lambda text: text[:-20],
    "no rows": lambda text: json.dumps(json.loads(text) | {"benchmarks": []}),
    "only errors": lambda text: json.dumps(json.loads(text) | {"benchmarks": [failed("a")]}),
    "zero": lambda text: json.dumps(json.loads(text) | {"benchmarks": [row("a", 0)]}),
    "interrupted": lambda text: text.replace('"commit"', '"incomplete": "it was killed", "commit"'),
    "no date": lambda text: text.replace('"date"', '"day"'),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_newest_result_passes_no_gate(tmp_path, damage):
    path = history(tmp_path, FLAT)[-1]
    path.write_text(DAMAGES[damage](path.read_text()))
    assert statuses(tmp_path) == [1, 1, 1]
    done = invoke("track", tmp_path)
    assert (done.exit_code, "no regression" in done.stdout) == (0, False)


@pytest.mark.parametrize("evidence", ["context", "number", "hash", "file time"])
def test_a_damaged_file_that_is_known_to_be_old_fails_no_gate(tmp_path, evidence):
    paths = history(tmp_path, FLAT, more=[row("b", 1)])
    if evidence == "number":
        paths = [path.rename(tmp_path / f"run-{n}.json") for n, path in enumerate(paths)]
    old = tmp_path / f"{sha(9)[:12]}-retry.json" if evidence == "hash" else paths[9]
    old.write_text(paths[9].read_text()[:-20] if evidence == "context" else "")
    if evidence == "file time":
        os.utime(old, (0, 0))
    assert statuses(tmp_path) == [0, 0, 0]


def test_with_a_repository_the_commit_under_judgement_is_its_head(tmp_path):
    repo, folder = Scratch(tmp_path / "repo"), tmp_path / "history"
    for n in range(7):
        store(folder, n, {"a": FLAT[n]}, commit=repo.commit(n + 1))
    arguments = folder, "--repo", repo.root
    (folder / "unrelated.json").touch()
    assert statuses(*arguments) == [0, 0, 0]

    (second_device := folder / f"{repo.commits[-1][:12]}-cuda1.json").touch()
    assert statuses(*arguments) == [1, 1, 1]
    second_device.unlink()

    repo.git("commit", "--amend", "--message", "Amended")
    found = newest(*arguments)
    assert (found["outcome"], statuses(*arguments)) == ("cannot tell", [1, 1, 1])
    assert suggested(found["summary"])[:4] == ["backfill", "HEAD^..HEAD", "--output", str(folder)]


def test_a_case_that_vanishes_is_reported_at_that_commit(tmp_path):
    for n, ns in enumerate(FLAT):
        store(tmp_path, n, {"a": ns, "b": ns})
    store(tmp_path, 30, {"a": 100})
    assert outcomes(tmp_path) == {"a": "within noise", "b": "missing"}
    assert statuses(tmp_path) == [0, 1, 0]
    assert "not at this one: b." in newest(tmp_path)["summary"]
    store(tmp_path, 31, {"a": 100})
    assert statuses(tmp_path) == [0, 0, 0]


def test_a_device_that_vanishes_is_reported_but_alternating_runners_are_not(tmp_path):
    history(tmp_path / "both", FLAT)
    history(tmp_path / "both", FLAT[:-1], device_name="A100")
    assert statuses(tmp_path / "both") == [0, 1, 0]
    assert "cuda A100 on Xeon has no result" in newest(tmp_path / "both")["summary"]
    for n, ns in enumerate(FLAT):
        store(tmp_path / "either", n, {"a": ns}, cpu_model=f"CPU {n % 2}")
    assert statuses(tmp_path / "either") == [0, 0, 0]


@pytest.mark.parametrize(
    ("earlier", "last"),
    [
        ({"more": [failed("b")]}, {"more": [failed("b")]}),
        ({"top": check("pass")}, {"top": check("inconclusive")}),
        ({}, {"checks_error": "the checker crashed"}),
    ],
)
def test_a_case_or_rule_without_a_result_is_inconclusive(tmp_path, earlier, last):
    history(tmp_path, FLAT, **earlier)
    store(tmp_path, 30, {"a": 100}, **last)
    assert statuses(tmp_path) == [0, 1, 0]


@pytest.mark.parametrize("commits", range(2, 8))
@pytest.mark.parametrize("higher_is_better", [False, True])
def test_a_speed_up_does_not_hide_the_regression_after_it(tmp_path, commits, higher_is_better):
    for n, ns in enumerate(noisy([1000] * 30 + [100] * commits + [150])):
        rows = [row("a", 1, items_per_second=1e6 / ns) if higher_is_better else row("a", ns)]
        store(tmp_path, n, {}, more=rows)
    status, document = reported("track", tmp_path)
    changes = document["counters" if higher_is_better else "provisional"]
    (ratio,) = (change["ratio"] for change in changes if change["commit"] == sha(30 + commits))
    assert (status, ratio) == (1, pytest.approx(1 / 1.5 if higher_is_better else 1.5, rel=0.05))


@pytest.mark.parametrize("tail", [[10, 15], [10, 100], [50, 50, 100]])
def test_the_loss_of_an_unconfirmed_improvement_is_inconclusive(tmp_path, tail):
    history(tmp_path, [*FLAT, *tail])
    assert (outcomes(tmp_path), statuses(tmp_path)) == ({"a": "improvement undone"}, [0, 1, 0])


@pytest.mark.parametrize(
    "tail",
    [
        [200, 200, 200, 100, 125],
        [200, 200, 200, 100, 200],
        [74, 74, 45, 45, 56],
        [95, 90, 86, 82, 78, 74, 70, 67, 84],
    ],
    ids=["after a revert", "revert undone", "after two gains", "after steady gains"],
)
def test_a_slowdown_among_other_recent_changes_gets_no_all_clear(tmp_path, tail):
    history(tmp_path, [*FLAT, *tail])
    assert newest(tmp_path)["outcome"] != "no regression"


def test_a_slowdown_that_was_reverted_is_no_step(tmp_path):
    history(tmp_path, [*FLAT, 200, 200, 200, 100, 100])
    assert (outcomes(tmp_path), reported("track", tmp_path)[1]["steps"]) == (
        {"a": "within noise"},
        [],
    )


def test_one_very_fast_commit_does_not_excuse_a_slowdown_beyond_the_old_level(tmp_path):
    history(tmp_path, [*FLAT, 10, 150])
    assert (outcomes(tmp_path), statuses(tmp_path)) == ({"a": "slower"}, [1, 1, 1])


@pytest.mark.parametrize(
    ("before", "now", "outcome"),
    [(0, 4, "slow tail"), (0, 1, "within noise"), (4, 4, "within noise"), (4, 0, "within noise")],
)
def test_new_slow_repetitions_get_no_all_clear(tmp_path, before, now, outcome):
    for n, ns in enumerate(FLAT):
        slow = now if n == len(FLAT) - 1 else before
        store(tmp_path, n, {}, more=[row("a", ns * (5 if i < slow else 1)) for i in range(10)])
    is_open = outcome == "slow tail"
    assert (outcomes(tmp_path), statuses(tmp_path)) == ({"a": outcome}, [0, is_open, 0])
    assert ("over 2 times the typical time: a." in newest(tmp_path)["summary"]) == is_open


@pytest.mark.parametrize("old_version", [None, "v1.8.5"])
def test_threaded_cases_are_not_compared_across_google_benchmark_1_9(tmp_path, old_version):
    for n, ns in enumerate(FLAT):
        store(tmp_path, n, {"a/threads:1": ns, "a/threads:8": ns / 8}, library_version=old_version)
    for n in range(30, 40):
        store(tmp_path, n, {"a/threads:1": 100, "a/threads:8": 100}, library_version="v1.9.1")
        if n == 30:
            expected = {"a/threads:1": "within noise", "a/threads:8": "not comparable"}
            assert (outcomes(tmp_path), statuses(tmp_path)) == (expected, [0, 1, 0])
    status, document = reported("track", tmp_path)
    assert (status, document["steps"], document["machine_steps"]) == (0, [], [])


@pytest.mark.parametrize(
    ("values", "flags", "regressions"),
    [
        ({"items_per_second": 50}, [], ["a items_per_second is worse"]),
        ({"items_per_second": 50}, ["--counter", "items_per_second=neither"], []),
        ({"misses": 200}, [], []),
        ({"misses": 200}, ["--counter", "misses=lower"], ["a misses is worse"]),
        ({"cpu_time": 200}, [], []),
        ({"cpu_time": 200}, ["--metric", "cpu_time"], ["a is slower"]),
    ],
)
def test_rates_counters_and_cpu_time_are_judged(tmp_path, values, flags, regressions):
    for n, level in enumerate(FLAT):
        usual = row("a", level) | dict.fromkeys(("items_per_second", "misses", "cpu_time"), level)
        store(tmp_path, n, {}, more=[usual | values if n == len(FLAT) - 1 else usual])
    assert newest(tmp_path, *flags)["regressions"] == regressions


def test_a_misspelled_counter_is_refused(tmp_path):
    history(tmp_path, FLAT[:2])
    done = invoke("track", tmp_path, "--counter", "mises=lower")
    assert (done.exit_code, "'mises'" in done.stderr) == (2, True)


@pytest.mark.parametrize(("load", "expected"), [(14, [0, 1, 0]), (0.6, [1, 1, 1])])
def test_a_common_slowdown_is_blamed_on_the_commit_unless_the_machine_was_loaded(
    tmp_path, load, expected
):
    store_cases(tmp_path, [100] * 19, num_cpus=4, load_avg=[0.5])
    store_cases(tmp_path, [140], start=19, num_cpus=4, load_avg=[load])
    _, document = reported("track", tmp_path)
    summary = document["newest"]["summary"]
    assert statuses(tmp_path) == expected
    assert "all 8 cases moved together" in summary
    assert f"the load went from 0.5 to {load} on 4 CPUs" in summary
    assert len(document["machine_steps" if load > 4 else "provisional"]) == 8


def test_load_does_not_excuse_a_case_that_slowed_far_more_than_the_rest(tmp_path):
    for n, ns in enumerate(FLAT):
        store(tmp_path, n, dict.fromkeys("abcdef", ns), num_cpus=4, load_avg=[0.5])
    store(tmp_path, 30, dict.fromkeys("abcde", 140) | {"f": 500}, num_cpus=4, load_avg=[14])
    assert newest(tmp_path)["regressions"] == ["f is slower"]


RISE = [100 * 1.01**n for n in range(60)]


@pytest.mark.parametrize(
    ("levels", "status"),
    [(RISE, 1), (RISE[::-1], 0), (RISE + [100] * 10, 0), (RISE + RISE[-1:] * 120, 0)],
    ids=["rising", "falling", "undone", "long ago"],
)
def test_only_a_recent_drift_for_the_worse_fails_with_its_flag(tmp_path, levels, status):
    history(tmp_path, noisy(levels))
    regression, _, drift = statuses(tmp_path)
    assert (regression, drift) == (0, status)
