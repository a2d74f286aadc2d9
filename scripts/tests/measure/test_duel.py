"""`streamgauge duel`, against stand-ins whose times are known."""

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
from streamgauge.errors import StreamgaugeError
from streamgauge.measure.duel import DuelOptions, duel
from streamgauge.measure.duel_schedule import Costs, schedule
from streamgauge.results.context import Context
from streamgauge.results.duel import Duel, min_pairs
from streamgauge.results.model import Case, Result, Sample

TEN = Costs(0.02, {str(case): 0.002 for case in range(10)})


@pytest.fixture
def rival(tmp_path):
    def command(side, times, **script):
        script |= {"side": side, "times": times, "log": str(tmp_path / "log")}
        fake = Path(__file__).parents[1] / "support" / "fake_rival.py"
        return [sys.executable, "-IS", str(fake), json.dumps(script)]

    command.log = lambda: [line.split() for line in (tmp_path / "log").read_text().splitlines()]
    random.seed(0)
    return command


def outcomes(measured):
    return {row.name: row.reason or row.verdict for row in decide(measured).rows}


@pytest.mark.parametrize(
    ("kinds", "mode", "most_alive"),
    [(("cpu", "cpu"), "slices", 2), (("cpu", "gpu"), "processes", 1), (("cpu", None), "cases", 0)],
)
def test_the_mode_follows_the_binaries(rival, kinds, mode, most_alive):
    base, new = (
        rival(side, {"a": 1, "f<(x)[1]>+": time}, **({"kind": kind} if kind else {}))
        for side, time, kind in zip("AB", (1, 1.05), kinds, strict=True)
    )
    measured = duel(base, new, DuelOptions(pairs=9))
    assert (measured.mode, measured.pairs) == (mode, 9)
    assert outcomes(measured) == {"a": "same", "f<(x)[1]>+": "slower"}
    log = rival.log()
    alive = itertools.accumulate({"start": 1, "stop": -1}.get(what, 0) for *_, what in log)
    assert max(alive) == most_alive
    measurers = {(side, pid) for side, pid, what in log if what == "measure"}
    fresh = 20 if mode == "cases" else 10  # with the warm-up pair
    assert Counter(side for side, _ in measurers) == {"A": fresh, "B": fresh}


def test_slices_come_in_pairs_in_either_order(rival):
    duel(rival("A", {"a": 1}, kind="cpu"), rival("B", {"a": 1}, kind="cpu"), DuelOptions(pairs=8))
    order = "".join(side for side, _, what in rival.log() if what == "measure")
    assert {order[i : i + 2] for i in range(0, len(order), 2)} == {"AB", "BA"}


@pytest.mark.parametrize("mode", ["slices", "processes", "cases"])
def test_a_failing_case_is_named_and_the_rest_go_on(rival, mode):
    base = rival("A", {"crashes": 1, "mended": "error", "gone": 1, "fine": 1}, kind="cpu")
    new = rival("B", {"crashes": "crash", "mended": 1, "fine": 1, "born": "error"}, kind="cpu")
    assert outcomes(duel(base, new, DuelOptions(mode=mode, pairs=8))) == {
        "crashes": "newly fails",
        "born": "newly fails",
        "mended": "no longer fails",
        "gone": "removed",
        "fine": "same",
    }


def test_different_revisions_are_not_duelled(rival):
    new = rival("B", {"a": 2}, kind="cpu", revised={"a": 2})
    measured = duel(rival("A", {"a": 1}, kind="cpu"), new, DuelOptions())
    assert (outcomes(measured), measured.pairs) == ({"a": "not comparable"}, 0)
    assert decide(measured).regressions == ["no case could be compared"]


def test_one_binary_under_two_environments(rival):
    command = shlex.join(rival("A", {"a": 1, "b": 1}, kind="cpu"))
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
def test_refusals(rival, other, flag, cause):
    command = shlex.join(rival("A", {"a": 1}))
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


def test_a_budget_is_used_and_kept():
    plans = {budget: schedule(TEN, 10, "slices", budget=budget) for budget in (0.6, 2.2, 30)}
    assert all(0.7 * budget < plan.seconds <= budget for budget, plan in plans.items())
    assert [plan.rounds["0"] for plan in plans.values()] == [1, 4, 6]
    assert all(plan.pairs >= min_pairs(10) for plan in plans.values())
    with pytest.raises(StreamgaugeError, match="give --budget 1 or more"):
        schedule(TEN, 10, "slices", budget=0.4)


def test_without_a_budget_a_verdict_stays_possible_however_slow_the_cases():
    plan = schedule(Costs(5, {"slow": 1.0, "quick": 0.001}), 500, "slices")
    assert plan.rounds == {"slow": 1, "quick": 6}
    assert plan.pairs > min_pairs(500)
