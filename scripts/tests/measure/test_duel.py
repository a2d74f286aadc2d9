"""`streamgauge duel`, with fake benchmarks whose times are known."""

import itertools
import json
import random
import shlex
import sys
from collections import Counter
from pathlib import Path

import pytest
from typer.testing import CliRunner

from streamgauge.analysis.duel.decision import decide
from streamgauge.cli import app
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


def test_different_revisions_are_not_compared(fake_side):
    new = fake_side("B", {"a": 2}, kind="cpu", revised={"a": 2})
    measured = duel(fake_side("A", {"a": 1}, kind="cpu"), new, DuelOptions())
    assert (outcomes(measured), measured.pairs) == ({"a": "not comparable"}, 0)
    assert decide(measured).regressions == ["no case could be compared"]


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
