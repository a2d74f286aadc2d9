"""How a duel plans its pairs and slices."""

import pytest

from streamgauge.errors import StreamgaugeError
from streamgauge.measure.duel_schedule import Costs, schedule
from streamgauge.results.duel import min_pairs

TEN_CASES = Costs(0.02, {str(case): 0.002 for case in range(10)})


def test_a_plan_uses_most_of_the_budget_and_never_exceeds_it():
    plans = {budget: schedule(TEN_CASES, 10, "slices", budget=budget) for budget in (0.6, 2.2, 30)}
    assert all(0.7 * budget < plan.seconds <= budget for budget, plan in plans.items())
    assert [plan.rounds["0"] for plan in plans.values()] == [1, 4, 6]
    assert all(plan.pairs >= min_pairs(10) for plan in plans.values())
    with pytest.raises(StreamgaugeError, match="give --budget 1 or more"):
        schedule(TEN_CASES, 10, "slices", budget=0.4)


def test_without_a_budget_even_slow_cases_get_enough_pairs_for_a_verdict():
    plan = schedule(Costs(5, {"slow": 1.0, "quick": 0.001}), 500, "slices")
    assert plan.rounds == {"slow": 1, "quick": 6}
    assert plan.pairs > min_pairs(500)
