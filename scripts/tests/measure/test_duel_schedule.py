"""How a duel spends its time, with simulated benchmarks and a simulated clock."""

import re
import shlex
from dataclasses import replace

import pytest
from simulated_duel import Simulated, SimulatedDuel

from streamgauge.analysis.compare.conclusion import conclude
from streamgauge.analysis.duel.decision import decide
from streamgauge.errors import StreamgaugeError
from streamgauge.measure.duel_schedule import Costs, plan
from streamgauge.render.compare import sentences
from streamgauge.results.duel import min_pairs

QUIET, NOISY = Simulated(), Simulated(noise=0.03)
HOPELESS = Simulated(noise=0.5)


def many(count, case=QUIET, prefix="case"):
    return {f"{prefix}{n}": case for n in range(count)}


def test_each_case_stops_once_it_is_decided():
    duel = SimulatedDuel({"quiet": QUIET, "slowed": Simulated(1.1), "noisy": NOISY}, budget=60)
    assert duel.verdicts == {"quiet": "same", "slowed": "slower", "noisy": "same"}
    pairs = {name: row.pairs for name, row in duel.rows.items()}
    assert pairs["quiet"] == pairs["slowed"] < 15 < 50 < pairs["noisy"]
    assert duel.now < 10
    assert {name for name, *_ in duel.processes[-1]} == {"noisy"}


def test_a_given_number_of_pairs_is_measured_whatever_the_samples_say():
    duel = SimulatedDuel({"quiet": QUIET, "noisy": HOPELESS}, pairs=40)
    assert [row.pairs for row in duel.rows.values()] == [40, 40]
    assert not duel.measured.sequential
    assert duel.log == ["measuring 2 cases in 40 pairs, which take about 1 s"]


def test_stopping_early_keeps_the_error_rate():
    """The true ratio is on the margin, where a duel looks most often."""
    case = Simulated(1.02, noise=0.05)
    rows = [SimulatedDuel({"a": case}, "processes", budget=1, seed=n).rows["a"] for n in range(200)]
    assert sum(not row.low <= 1.02 <= row.high for row in rows) <= 4


def test_many_identical_cases_share_the_error_rate(monkeypatch):
    """Without a margin, every interval that misses 1 is a false alarm, and stops its case."""
    monkeypatch.setattr("streamgauge.analysis.duel.decision.ALPHA", 0.2)
    monkeypatch.setattr("streamgauge.measure.duel.ALPHA", 0.2)
    settings = {"start_up": 0.005, "margin": 0, "budget": 1.5}
    duels = [SimulatedDuel(many(10, NOISY), "processes", seed=n, **settings) for n in range(20)]
    assert sum(set(duel.verdicts.values()) != {"inconclusive"} for duel in duels) <= 4


def test_a_change_below_the_margin_is_not_reported_by_stopping_at_a_lucky_moment():
    case = Simulated(1.013, noise=0.01)
    found = [SimulatedDuel({"a": case}, "processes", budget=30, seed=n) for n in range(30)]
    assert {duel.verdicts["a"] for duel in found} == {"same"}


def test_the_first_slow_sample_keeps_a_case_from_stopping_as_the_same():
    case = Simulated(slow_share=0.2)
    rows = [SimulatedDuel({"a": case}, "processes", seed=n).rows["a"] for n in range(40)]
    missed = [row for row in rows if row.verdict != "slower"]
    assert len(missed) <= 6  # 12 pairs have no slow sample 7% of the time.
    assert all(row.pairs == 12 or row.pairs >= 64 for row in missed)


@pytest.mark.parametrize("mode", ["slices", "processes"])
@pytest.mark.parametrize("pairs", [None, 20])
def test_a_case_that_begins_to_skip_is_judged_by_its_complete_pairs(mode, pairs):
    cases = {f"after{count}": Simulated(1.1, skips_after=count) for count in (0, 1, 9)}
    rows = SimulatedDuel(cases | {"quiet": QUIET}, mode, pairs=pairs).rows
    assert [rows[name].reason for name in ("after0", "after1")] == ["skipped in new"] * 2
    late = rows["after9"]
    assert (late.verdict, late.detail) == ("inconclusive", "ended by a skip: busy")
    assert late.pairs == {"slices": 1, "processes": 8}[mode]
    assert late.ratio == pytest.approx(1.1, rel=0.01)
    assert rows["quiet"].verdict == "same"


@pytest.mark.parametrize("budget", [None, 20])
def test_an_undecided_duel_says_how_long_it_may_take_and_keeps_to_that(budget):
    duel = SimulatedDuel({"quiet": QUIET, "a": HOPELESS, "b": HOPELESS}, budget=budget)
    limit = budget or 10
    assert duel.log[0] == f"measuring 3 cases for at most {limit} s"
    assert re.fullmatch(rf"\d+ of {limit} s: 1 of 3 cases decided", duel.log[-1])
    assert 0.95 * limit < duel.now <= limit


def test_expensive_cases_do_not_keep_the_others_from_a_verdict():
    cases = many(60, Simulated(iteration=0.05), "expensive") | many(60, NOISY, "noisy")
    cases |= {"cheap": Simulated(1.1, noise=0.05), "core": Simulated(1.1, 0.05, 0.02, core=True)}
    duel = SimulatedDuel(cases, budget=60)
    assert (duel.verdicts["cheap"], duel.verdicts["core"]) == ("slower", "slower")
    assert duel.now <= 60
    left_out = [row for row in duel.rows.values() if row.reason == "too few processes"]
    assert {(row.name[:9], row.verdict) for row in left_out} == {("expensive", "inconclusive")}
    assert all(row.budget for row in left_out)


def test_without_a_budget_even_expensive_cases_get_a_verdict():
    duel = SimulatedDuel(many(3, Simulated(iteration=1.0)) | many(3, HOPELESS, "noisy"))
    assert [duel.verdicts[name] for name in many(3)] == ["same"] * 3
    assert duel.now <= float(re.search(r"at most (\d+) s", duel.log[0])[1])


def test_a_short_budget_reduces_the_rounds_before_the_pairs():
    costs = Costs(0.02, dict.fromkeys(many(10), 0.002))
    plans = [plan(costs, "slices", 0.001, 10, 15, budget=budget) for budget in (0.6, 2.6, 30)]
    assert [each.rounds["case0"] for each in plans] == [1, 4, 6]
    assert plans[0].pairs >= min_pairs(10)
    with pytest.raises(StreamgaugeError, match="give --budget 1 or more"):
        plan(costs, "slices", 0.001, 10, 15, budget=0.35)


def test_cases_with_different_environments_do_not_share_a_process():
    duel = SimulatedDuel({"a": QUIET, "b": Simulated(environment={"QUEUES": "1"})})
    assert duel.verdicts == {"a": "same", "b": "same"}
    assert all(len({name for name, *_ in process}) == 1 for process in duel.processes)


class TestTheSuggestedBudget:
    def test_decides_the_row_about_nine_times_in_ten(self):
        cases, decided = {"quiet": QUIET, "noisy": Simulated(noise=0.05)}, 0
        for seed in range(20):
            first = SimulatedDuel(cases, "processes", budget=0.6, seed=seed)
            row, words = first.rows["noisy"], shlex.split(conclude(first.comparison).command)
            assert sentences.note(row) == f"needs --budget {row.budget}"
            assert words == ["duel", "--filter", "^(noisy)$", "--budget", str(row.budget)]
            assert row.budget < 30
            again = SimulatedDuel(
                {"noisy": cases["noisy"]}, "processes", budget=row.budget, seed=100 + seed
            )
            decided += again.verdicts["noisy"] == "same"
        assert decided >= 17

    def test_gives_way_to_a_wider_margin_if_no_number_of_pairs_is_enough(self):
        first = SimulatedDuel({"a": HOPELESS}, budget=2)
        row, words = first.rows["a"], shlex.split(conclude(first.comparison).command)
        assert (row.budget, sentences.note(row)) == (None, "needs a wider --margin")
        margin = float(words[words.index("--margin") + 1]) / 100
        assert SimulatedDuel({"a": HOPELESS}, margin=margin, seed=1).verdicts == {"a": "same"}

    @pytest.mark.parametrize("noise", [0, 0.002, 0.3])
    def test_is_not_inflated_by_one_outlier_among_few_pairs(self, noise):
        measured = SimulatedDuel({"a": Simulated(noise=noise)}, "processes", pairs=9).measured
        case = measured.new.cases["a"]
        samples = (replace(case.samples[0], real_ns=1e6), *case.samples[1:])
        new = replace(measured.new, cases={"a": replace(case, samples=samples)})
        comparison = decide(replace(measured, new=new), command=["duel", "--pairs=9"])
        words = shlex.split(conclude(comparison).command)
        assert int(words[words.index("--margin" if noise == 0.3 else "--budget") + 1]) < 200
        assert "--pairs=9" not in words


@pytest.mark.parametrize("start_up", [1.0, 2.0])
@pytest.mark.parametrize(("mode", "one_shot"), [("processes", False), ("cases", True)])
class TestASlowStart:
    CASES = many(9) | {"slowed": Simulated(1.05)}

    def test_is_shared_by_all_cases(self, start_up, mode, one_shot):
        duel = SimulatedDuel(self.CASES, mode, start_up=start_up, one_shot=one_shot)
        assert duel.verdicts == dict.fromkeys(many(9), "same") | {"slowed": "slower"}
        assert duel.measured.mode == "processes"
        assert len(duel.processes) <= 2 * (15 + 3)
        last = duel.processes[-1]
        assert {name for name, *_ in last} == set(self.CASES)
        assert sum(seconds for _, seconds, _ in last) == pytest.approx(start_up / 4, rel=0.05)

    def test_still_gives_verdicts_if_the_budget_has_room_for_few_pairs(
        self, start_up, mode, one_shot
    ):
        budget = 36 * start_up
        duel = SimulatedDuel(self.CASES, mode, start_up=start_up, one_shot=one_shot, budget=budget)
        assert duel.verdicts == dict.fromkeys(many(9), "same") | {"slowed": "slower"}
        assert not duel.measured.sequential
        assert duel.now <= budget

    def test_is_refused_with_a_budget_that_is_enough(self, start_up, mode, one_shot):
        settings = {"start_up": start_up, "one_shot": one_shot}
        with pytest.raises(StreamgaugeError, match="do not fit in 20 s") as refusal:
            SimulatedDuel(self.CASES, mode, budget=20, **settings)
        budget = int(re.search(r"--budget (\d+)", str(refusal.value))[1])
        duel = SimulatedDuel(self.CASES, mode, budget=budget, **settings)
        assert duel.verdicts["slowed"] == "slower"


def test_one_expensive_case_is_not_mistaken_for_a_slow_start():
    duel = SimulatedDuel({"a": Simulated(setup=1), "b": QUIET}, "cases", one_shot=True, pairs=9)
    assert duel.measured.mode == "cases"


def test_only_short_iterations_with_a_short_setup_get_many_repetitions():
    cases = {"short": QUIET, "medium": Simulated(iteration=0.00025)}
    cases |= {"long": Simulated(iteration=0.01), "setup": Simulated(setup=0.1)}
    duel = SimulatedDuel(cases, "cases", one_shot=True, pairs=10)
    after_warm_up = {request for process in duel.processes[8:] for request in process}
    assert {(name, count) for name, _, count in after_warm_up} == {
        *(("short", 10), ("medium", 4), ("long", 1), ("setup", 1))
    }


def test_a_case_that_is_too_slow_for_the_budget_on_both_sides_is_not_called_a_hang():
    hangs, slow = Simulated(new_setup=15), Simulated(setup=5, new_setup=15)
    assert SimulatedDuel({"a": hangs, "b": QUIET}, budget=60).rows["a"].reason == "newly fails"
    with pytest.raises(StreamgaugeError, match="of a took 5 s on one side"):
        SimulatedDuel({"a": slow, "b": QUIET}, budget=60)


def test_many_hanging_cases_end_the_duel_with_the_budget():
    with pytest.raises(StreamgaugeError, match=r"in 60 s, of which case[0-4] took 15 s"):
        SimulatedDuel(many(100, Simulated(new_setup=15)), budget=60)
