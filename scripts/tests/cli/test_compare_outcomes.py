"""`compare` ends in one of three outcomes, and gives no all-clear that the data cannot support."""

import json
import re
import shlex

import pytest
from result_documents import failed, processes, row, run, text
from typer.testing import CliRunner

from streamgauge.analysis.compare.conclusion import conclude
from streamgauge.analysis.compare.stored import compare
from streamgauge.analysis.metrics import Selection
from streamgauge.cli import app

A = processes("a", 100)
RULE = {"checks": [{"id": "fifo", "subject": "device", "status": "pass"}]}


def document(rows, top=None, **context):
    return text(rows, top=top, repetition="process", **context)


@pytest.fixture
def cli(tmp_path):
    def invoke(base, new, *flags):
        paths = [tmp_path / "base.json", tmp_path / "new.json"]
        for path, content in zip(paths, (base, new), strict=True):
            path.write_text(content if isinstance(content, str) else document(content))
        arguments = ["compare", *map(str, paths), *flags]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    return invoke


def test_the_headline_counts_the_cases_that_the_base_lacks(cli):
    shown = cli(A, A + processes("b", 100)).stdout
    assert "no compared time changed by more than 10%, but 1 case could not be compared" in shown


def test_the_bound_is_the_largest_slowdown_that_an_interval_allows(cli):
    bounds = []
    for time in (100, 102):
        sides = A + processes("b", 100), A + processes("b", time)
        found = json.loads(cli(*sides, "--format=json").stdout)
        assert (found["outcome"], found["command"]) == ("no regression", None)
        assert found["bound"] == pytest.approx(max(each["high"] for each in found["rows"]) - 1)
        shown = re.search(r"No regression larger than ([\d.]+)%\.", cli(*sides).stdout)
        assert 0 <= float(shown[1]) - 100 * found["bound"] < 0.1
        bounds.append(found["bound"])
    assert bounds[1] - bounds[0] == pytest.approx(0.02, abs=0.002)


def test_no_bound_is_stated_if_every_case_is_faster(cli):
    assert "\nNo regression. 1 case: 1 faster.\n" in cli(A, processes("a", 50)).stdout


def test_a_regression_is_named(cli):
    shown = cli(A, processes("a", 150)).stdout
    assert re.search(r": a is 1\.50. slower\.\nRegression\. 1 case: 1 slower\.\n$", shown)


def test_cannot_tell_gives_the_reason_and_a_duel_of_the_undecided_cases(cli):
    base = document(A + processes("f<1>(x)", 100), executable="old/my bench")
    new = document(A + processes("f<1>(x)", 108), executable="new/bench", device="cuda:0")
    done = cli(base, new, "--format=json", "--fail-on-regression", "--metric=cpu_time")
    found = json.loads(done.stdout)
    assert (found["outcome"], found["reasons"]) == ("cannot tell", ["f<1>(x) (inconclusive)"])
    *words, pattern = shlex.split(found["command"])
    assert words == [
        *("streamgauge", "duel", "'old/my bench'", "new/bench --device=cuda:0"),
        *("--margin=10", "--metric=cpu_time", "--filter"),
    ]
    assert [name for name in ("a", "f<1>(x)") if re.search(pattern, name)] == ["f<1>(x)"]
    assert (done.exit_code, "Cannot tell" in done.stderr) == (0, True)


def test_many_undecided_cases_are_selected_by_family():
    names = [f"{family}/{size}" for family in ("copy", "sort") for size in range(5)]
    base, new = ([run(A, *(processes(name, time) for name in names))] for time in (100, 108))
    assert conclude(compare(base, new)).command.endswith("--filter '^(copy|sort)(/|$)'")


WHOLE = document(A + processes("b", 100), RULE)


@pytest.mark.parametrize(
    ("base", "new", "reason"),
    [
        (WHOLE, WHOLE[: WHOLE.index('"b"')], "new.json is truncated"),
        (WHOLE[: WHOLE.index('"b"')], WHOLE, "base.json is truncated"),
        (WHOLE, document(A, RULE, incomplete="interrupted"), "ended early (interrupted)"),
        (WHOLE, document(A, checks_error="it crashed"), "rules did not run"),
        (WHOLE, document(processes("c", 1), RULE), "no case could be compared"),
    ],
    ids=["new truncated", "base truncated", "ended early", "rules crashed", "nothing in common"],
)
def test_damaged_data_passes_no_gate(cli, base, new, reason):
    done = cli(base, new, "--fail-on-regression", "--format=json")
    found = json.loads(done.stdout)
    assert (done.exit_code, found["outcome"]) == (1, "cannot tell")
    assert reason in found["reasons"][0]
    assert found["command"].startswith("streamgauge ")


@pytest.mark.parametrize(
    ("base", "new"),
    [
        (A + processes("b", 1), A),
        ([*A, failed("b")], [*A, failed("b")]),
        (document(A, RULE), A),
        (processes("a", 100, items_per_second=1), A),
    ],
    ids=["removed", "still fails", "no rules", "rate removed"],
)
def test_missing_evidence_is_never_an_all_clear(cli, base, new):
    done = cli(base, new, "--fail-on-inconclusive")
    assert (done.exit_code, "Cannot tell" in done.stdout) == (1, True)
    assert "No regression" not in done.stdout


def test_one_failure_in_the_base_does_not_excuse_a_slowdown():
    found = compare([run(A, [failed("a")])], [run(processes("a", 1000))])
    assert found.regressions == ["a is slower"]


def test_the_metric_decides_which_time_is_compared(cli):
    busier = [each | {"cpu_time": 2 * each["cpu_time"]} for each in A]
    flags = [], ["--metric=real_time"], ["--metric=cpu_time"]
    assert [cli(A, busier, "--fail-on-regression", *f).exit_code for f in flags] == [0, 0, 1]
    absent = [each | {"cpu_time": None} for each in A]
    assert cli(A, absent, "--fail-on-regression", "--metric=cpu_time").exit_code == 1


def test_a_named_counter_must_be_decided():
    base, new = ([run([row("a", 100, hits=n * k) for n in range(1, 11)])] for k in (1, 1.2))
    assert conclude(compare(base, new)).outcome == "no regression"
    named = compare(base, new, selection=Selection(directions={"hits": "lower"}))
    assert conclude(named).reasons == ("hits of a (inconclusive)",)


def copying(time, size, clock="cpu_time"):
    rows = [each | {"cpu_time": 50} for each in processes("a", time)]
    return [run([each | {"bytes_per_second": 1e9 * size / each[clock]} for each in rows])]


def test_a_rate_that_halves_at_a_constant_time_is_a_regression():
    found = compare(copying(100, 1000), copying(100, 500))
    assert found.regressions == ["bytes_per_second of a is worse"]


@pytest.mark.parametrize("clock", ["real_time", "cpu_time"])
def test_a_change_of_the_work_is_reported_with_the_time(clock):
    (same_work,) = compare(copying(100, 1000, clock), copying(160, 1000, clock)).rows
    assert (same_work.verdict, same_work.reason) == ("slower", None)
    (more,) = compare(copying(100, 1000, clock), copying(100, 2000, clock)).rows
    assert (more.reason, more.detail) == (
        "work changed",
        "an iteration processes 2 times as many bytes",
    )


def test_more_work_at_a_higher_rate_is_not_just_slower(cli):
    sides = (
        [each | {"items_per_second": size / each["cpu_time"]} for each in processes("a", time)]
        for time, size in ((100, 1e9), (160, 2e9))
    )
    shown = cli(*sides).stdout
    assert "The work per iteration changed in 1 case" in shown
    assert re.search(r"Counters: better\n.*\n.*\na items_per_second +1.250", shown)


@pytest.mark.parametrize(
    ("load", "times", "outcome"),
    [
        (14, (140, 138, 143, 140, 141), "cannot tell"),
        (0.4, (140, 138, 143, 140, 141), "regression"),
        (14, (140, 138, 143, 140, 900), "regression"),
    ],
)
def test_cases_that_moved_together_under_load_do_not_blame_the_code(cli, load, times, outcome):
    base, new = (
        document(
            [r for n, t in enumerate(ts) for r in processes(f"c{n}", t)], num_cpus=4, load_avg=[at]
        )
        for ts, at in (((100,) * 5, 0.5), (times, load))
    )
    done = cli(base, new, "--fail-on-regression", "--format=json")
    assert (done.exit_code, json.loads(done.stdout)["outcome"]) == (1, outcome)
    shown = cli(base, new).stdout
    assert "5 cases moved together, by a median of +40%" in shown
    assert f"the load went from 0.5 to {load} on 4 CPUs" in shown


def test_a_loaded_base_gives_no_all_clear():
    base, new = (
        [run(*(processes(name, time) for name in "abc"), num_cpus=4, load_avg=[load])]
        for time, load in ((140, 14), (100, 0.5))
    )
    assert conclude(compare(base, new)).outcome == "cannot tell"


@pytest.mark.parametrize("threshold", [None, 0.1])
@pytest.mark.parametrize(
    ("repetition", "slow", "verdict"),
    [
        ("process", 4, "inconclusive"),
        ("", 9, "inconclusive"),
        ("process", 1, "same"),
        ("", 1, "same"),
    ],
)
def test_many_slow_repetitions_are_not_the_same(repetition, slow, verdict, threshold):
    def folder(slow):
        times = [500] * slow + [100] * (20 - slow)
        return [run([row("a", t + n / 10) for t in times], repetition=repetition) for n in range(5)]

    (found,) = compare(folder(0), folder(slow), threshold=threshold).rows
    assert (found.verdict, found.ratio) == (verdict, pytest.approx(1))
    assert found.detail.startswith(f"{5 * slow}% of the new samples") == (verdict != "same")
    assert compare(folder(slow), folder(slow)).rows[0].verdict == "same"
