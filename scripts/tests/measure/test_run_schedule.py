"""How a run shares its time among the cases."""

import itertools
from dataclasses import replace

import pytest
from staged_binaries import Stage

from streamgauge.measure.run import Run
from streamgauge.measure.run_schedule import DEFAULT, QUICK, RunSchedule
from streamgauge.results.read import load

SCHEDULES = [QUICK, *DEFAULT.values()]


def due_rounds(schedule, cost, share):
    """Returns the rounds that a case takes part in, if each sample takes `cost` seconds."""
    rounds = []
    for number in range(1, schedule.rounds + 1):
        if schedule.is_due(number, len(rounds), len(rounds) * cost, share):
            rounds.append(number)
    return rounds


def measured(tmp_path, schedule, pattern="", **script):
    stage = Stage(tmp_path / "bin", **script)
    run = Run("host", schedule, programs=[[stage.bench]], pattern=pattern)
    steps = list(run.measure(tmp_path))
    return load(run.file.path).cases, steps


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("cases", [1, 200, 1000])
@pytest.mark.parametrize("cost", [0.001, 0.02, 0.15, 60])
def test_a_case_stays_within_its_share_but_gets_the_minimum_samples(schedule, cases, cost):
    affordable = int(schedule.budget / cases / cost + 1e-9)
    expected = min(max(affordable, schedule.min_samples), schedule.rounds)
    assert len(due_rounds(schedule, cost, 1 / cases)) == pytest.approx(expected, abs=1)
    assert len(due_rounds(schedule, cost, 1 / cases)) >= schedule.min_samples


@pytest.mark.parametrize("cost", [0.005, 0.02, 5])
def test_samples_are_spread_over_the_whole_run(cost):
    rounds = due_rounds(DEFAULT["cpu"], cost, 1 / 200)
    gaps = [later - earlier for earlier, later in itertools.pairwise([*rounds, 101])]
    assert max(gaps) <= 2 * 100 / len(rounds)


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_a_fixed_sample_count_also_applies_to_an_expensive_case(schedule):
    assert due_rounds(schedule.with_samples(7), 60, 1 / 200) == [1, 2, 3, 4, 5, 6, 7]


def test_core_cases_are_first_in_every_round_and_the_others_take_turns(tmp_path):
    core, others = ["query/a", "sync/round_trip"], ["poll/a", "sync/crowded"]
    schedule = RunSchedule(rounds=6, seconds=0.07, min_samples=2, budget=0.0)
    cases, steps = measured(tmp_path, schedule, cases=[*others, *core])
    assert [len(cases[name].samples) for name in (*core, *others)] == [6, 6, 2, 2]
    assert [cases[n].samples[0].counters["seconds"] for n in ("query/a", "poll/a")] == [0.07, 0.02]
    assert {step.case for step in steps[:2]} == set(core)
    assert [step.done for step in steps] == sorted(step.done for step in steps)
    assert steps[-1].done == 1


def test_a_slow_case_gets_fewer_samples(tmp_path):
    schedule = RunSchedule(rounds=6, seconds=0.001, min_samples=1, budget=0.11)
    cases, _ = measured(tmp_path, schedule, cases=["a/slow"], faults={"a/slow": ["slow", 1]})
    assert len(cases["a/slow"].samples) <= 2


@pytest.mark.parametrize(("pattern", "long"), [("", [0.004] * 4), ("a/", [6] + [0.004] * 3)])
def test_a_few_samples_are_long_enough_for_a_tail(tmp_path, pattern, long):
    schedule = replace(DEFAULT["cpu"], rounds=4, min_samples=4)
    cases, _ = measured(tmp_path, schedule, pattern, tails={"a/one": 0.4, "a/two": 6})
    requested = {
        name: [s.counters["seconds"] for s in case.samples] for name, case in cases.items()
    }
    assert requested == {"a/one": [0.4] * 3 + [0.004], "a/two": long, "a/three": [0.004] * 4}
