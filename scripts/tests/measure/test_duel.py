"""`streamgauge duel`, with fake benchmarks whose times are known."""

import itertools
import json
import random
import re
import shlex
import sys
from collections import Counter
from pathlib import Path

import pytest
from typer.testing import CliRunner

from streamgauge.analysis.compare.conclusion import conclude
from streamgauge.analysis.duel.decision import decide
from streamgauge.cli import app
from streamgauge.measure.benchmark import Limits
from streamgauge.measure.duel import DuelOptions, duel
from streamgauge.results.context import Context
from streamgauge.results.duel import Duel
from streamgauge.results.model import Case, Result, Sample


@pytest.fixture
def fake_side(tmp_path):
    def command(side, times, **script):
        script |= {"side": side, "times": times, "log": str(tmp_path / "log")}
        fake = Path(__file__).parents[1] / "support" / "fake_benchmark.py"
        return [sys.executable, "-IS", str(fake), json.dumps(script)]

    command.log = lambda: [line.split() for line in (tmp_path / "log").read_text().splitlines()]
    random.seed(0)
    return command


def outcomes(measured):
    return {row.name: row.reason or row.verdict for row in decide(measured).rows}


@pytest.mark.parametrize(
    ("kinds", "mode", "max_running"),
    [(("cpu", "cpu"), "slices", 2), (("cpu", "gpu"), "processes", 1), (("cpu", None), "cases", 0)],
)
def test_the_default_mode_depends_on_the_binaries(fake_side, kinds, mode, max_running):
    base, new = (
        fake_side(side, {"a": 1, "f<(x)[1]>+": time}, **({"kind": kind} if kind else {}))
        for side, time, kind in zip("AB", (1, 1.05), kinds, strict=True)
    )
    measured = duel(base, new, DuelOptions(pairs=9))
    assert (measured.mode, measured.pairs) == (mode, 9)
    assert outcomes(measured) == {"a": "same", "f<(x)[1]>+": "slower"}
    log = fake_side.log()
    running = itertools.accumulate({"start": 1, "stop": -1}.get(what, 0) for *_, what in log)
    assert max(running) == max_running
    processes = {(side, pid) for side, pid, what in log if what == "measure"}
    fresh = 20 if mode == "cases" else 10  # This includes the warm-up pair.
    assert Counter(side for side, _ in processes) == {"A": fresh, "B": fresh}


def test_slices_are_measured_in_pairs_in_random_order(fake_side):
    duel(
        fake_side("A", {"a": 1}, kind="cpu"),
        fake_side("B", {"a": 1}, kind="cpu"),
        DuelOptions(pairs=8),
    )
    order = "".join(side for side, _, what in fake_side.log() if what == "measure")
    assert {order[i : i + 2] for i in range(0, len(order), 2)} == {"AB", "BA"}


@pytest.mark.parametrize("mode", ["slices", "processes", "cases"])
def test_a_failing_case_is_reported_and_the_others_are_compared(fake_side, mode):
    base = fake_side("A", {"crashes": 1, "fixed": "error", "gone": 1, "fine": 1}, kind="cpu")
    new = fake_side("B", {"crashes": "crash", "fixed": 1, "fine": 1, "added": "error"}, kind="cpu")
    assert outcomes(duel(base, new, DuelOptions(mode=mode, pairs=8))) == {
        "crashes": "newly fails",
        "added": "newly fails",
        "fixed": "no longer fails",
        "gone": "removed",
        "fine": "same",
    }


@pytest.mark.parametrize("crashes", [False, True])
def test_another_binary_can_measure_all_cases_in_one_process(fake_side, crashes):
    base = fake_side("A", {"a": [1, 2], "b|c": 3, "d": 1})
    new = fake_side("B", {"a": [1, 4], "b|c": 3, "d": "crash" if crashes else 1})
    assert outcomes(duel(base, new, DuelOptions(mode="processes", pairs=10))) == {
        **{"a#1": "same", "a#2": "slower", "b|c": "same"},
        "d": "newly fails" if crashes else "same",
    }
    processes = Counter(side for side, *_ in fake_side.log())
    assert processes["A"] <= 10 + 3  # The warm-up also measures the first and last case alone.


@pytest.mark.parametrize("kind", [{"kind": "cpu"}, {}])
def test_a_hang_ends_within_the_budget_and_the_other_cases_are_compared(
    fake_side, monkeypatch, kind
):
    monkeypatch.setattr(DuelOptions, "limits", Limits(measurement=1))
    monkeypatch.setattr("streamgauge.measure.duel_warm_up._HANG_FACTOR", 1)
    base, new = (
        fake_side("A", {"a": 1, "b": 1}, **kind),
        fake_side("B", {"a": "hang", "b": 1}, **kind),
    )
    rows = decide(duel(base, new, DuelOptions(budget=600))).rows
    assert [(row.name, row.reason or row.verdict) for row in rows] == [
        ("b", "same"),
        ("a", "newly fails"),
    ]
    assert re.search("hung: .* 1 s$", rows[1].detail)


def test_the_budget_sets_the_time_limits():
    assert DuelOptions(budget=60).limits == Limits(start=60, measurement=15)
    assert DuelOptions(budget=0.5).limits == Limits(start=2, measurement=2)


def test_a_program_that_hangs_before_it_lists_its_cases_ends_with_the_budget():
    done = CliRunner().invoke(app, ["duel", *["sh -c 'sleep 600'"] * 2, "--budget=1"])
    assert (done.exit_code, "hung: not finished after 2 s" in done.stderr) == (2, True)


def test_each_process_of_another_binary_gets_a_different_stack_position(
    fake_side, tmp_path, monkeypatch
):
    """Without address randomization, the size of the environment decides that position."""
    monkeypatch.setattr("streamgauge.measure.one_shot.random", random.Random(0))
    sizes = tmp_path / "sizes"
    wrapper = ["sh", "-c", f'env | wc -c >>{shlex.quote(str(sizes))}; exec "$@"', "sh"]
    command = [*wrapper, *fake_side("A", {"a": 1})]
    duel(command, command, DuelOptions(pairs=8))
    assert len({int(size) % 4096 // 16 for size in sizes.read_text().split()[-16:]}) > 12


def test_different_revisions_are_not_compared(fake_side):
    new = fake_side("B", {"a": 2}, kind="cpu", revised={"a": 2})
    measured = duel(fake_side("A", {"a": 1}, kind="cpu"), new, DuelOptions())
    assert (outcomes(measured), measured.pairs) == ({"a": "not comparable"}, 0)
    assert decide(measured).failures() == ["no case could be compared"]


def test_one_binary_can_be_compared_under_two_environments(fake_side):
    command = shlex.join(fake_side("A", {"a": 1, "b": 1}, kind="cpu"))
    flags = ["--filter=^a", "--pairs=8", "--format=json", "--fail-on-regression"]
    done = CliRunner().invoke(app, ["duel", command, f"SCALE=1.5 {command}", *flags])
    document = json.loads(done.stdout)
    (row,) = document["rows"]
    assert (done.exit_code, document["mode"], row["verdict"]) == (1, "slices", "slower")
    assert [row[key] for key in ("base_ns", "new_ns", "low", "high")] == pytest.approx(
        [1000, 1500, 1.5, 1.5]
    )
    assert document["differences"] == [{"key": "scale", "base": "1", "new": "1.5"}]
    assert document["detectable"]["median"] == pytest.approx(0.02)


@pytest.mark.parametrize(
    ("other", "flag", "cause"),
    [
        ("./absent", "--pairs=9", "cannot start ./absent"),
        ("'", "--pairs=9", "cannot split"),
        (" ", "--pairs=9", "is empty"),
        ("true", "--pairs=9", "lists no cases"),
        ("false", "--pairs=9", "exited with status 1"),
        (None, "--mode=slices", "needs streamgauge-bench"),
        (None, "--filter=zzz", "matches no case"),
        (None, "--filter=(", "not a valid regular expression"),
        (None, "--pairs=3", "give --pairs 8"),
        (None, "--budget=0.001", "give --budget"),
        (None, "--budget=nan", "not a valid duration"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(fake_side, other, flag, cause):
    command = shlex.join(fake_side("A", {"a": 1}))
    done = CliRunner().invoke(app, ["duel", command, other or command, flag])
    assert (done.exit_code, done.stderr.count("\n")) == (2, 1)
    assert cause in done.stderr


def test_benchmarks_that_share_a_name_are_kept_apart(fake_side):
    measured = duel(
        fake_side("A", {"a": [200, 1]}), fake_side("B", {"a": [200, 10]}), DuelOptions(pairs=9)
    )
    assert outcomes(measured) == {"a#1": "same", "a#2": "slower"}


@pytest.mark.parametrize(
    ("flags", "reasons"),
    [
        ([], ["items_per_second of a is worse"]),
        (["--counter=items_per_second=neither"], []),
        (["--counter=items_per_second=neither", "--metric=cpu_time"], ["a is slower"]),
    ],
)
def test_the_metric_and_the_counters_can_be_chosen(fake_side, flags, reasons):
    sides = (
        shlex.join(fake_side(side, {"a": 1}, more={"cpu_time": cpu, "items_per_second": 1 / cpu}))
        for side, cpu in (("A", 1), ("B", 2))
    )
    done = CliRunner().invoke(app, ["duel", *sides, "--pairs=8", "--format=json", *flags])
    assert json.loads(done.stdout)["reasons"] == reasons


def test_an_undecided_duel_suggests_its_own_command(fake_side):
    sides = [
        shlex.join(fake_side("A", times, kind="cpu")) for times in ({"a": 1, "b": 1}, {"a": 1})
    ]
    flags = ["--pairs", "8", "--counter", "x=neither", "--fail-on-inconclusive", "--format=json"]
    done = CliRunner().invoke(app, ["duel", *sides, *flags])
    found = json.loads(done.stdout)
    assert (done.exit_code, found["outcome"], found["reasons"]) == (
        1,
        "cannot tell",
        ["b (removed)"],
    )
    assert shlex.split(found["command"]) == [
        *("streamgauge", "duel", *sides, "--pairs=8", "--counter=x=neither", "--format=json"),
        *("--fail-on-inconclusive", "--filter", "^(b)$"),
    ]


@pytest.mark.parametrize(
    ("pairs", "slow", "verdict"),
    [(60, 15, "slower"), (20, 3, "inconclusive"), (60, 2, "same")],
)
@pytest.mark.parametrize("slices", [1, 3])
def test_many_slow_samples_are_not_the_same(pairs, slow, verdict, slices):
    count = pairs * slices
    # With three slices in a pair, at most one of them is slow, so no pair's median moves.
    new = [5.0 if n % slices == 0 and n < slow * slices**2 else 1.0 for n in range(count)]
    sides = (
        Result("", Context(), {"a": Case("a", tuple(map(Sample, t)))}) for t in ([1.0] * count, new)
    )
    found = decide(Duel(*sides, "slices", pairs, 1.0), command=["duel", "--budget=5"])
    assert (found.rows[0].verdict, found.rows[0].ratio) == (verdict, 1)
    if verdict == "inconclusive":
        assert conclude(found).command == "duel --filter '^(a)$' --budget 6"


def test_more_cases_need_more_agreeing_pairs():
    def verdict(cases):
        base, new = (
            Result(
                "",
                Context(),
                {str(n): Case(str(n), tuple(map(Sample, times))) for n in range(cases)},
            )
            for times in ([1.0] * 12, [0.9] + [2.0] * 11)
        )
        return decide(Duel(base, new, "cases", 12, 1.0)).rows[0].verdict

    assert (verdict(1), verdict(10)) == ("slower", "inconclusive")
