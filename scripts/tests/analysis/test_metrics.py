"""`--metric` and `--counter` choose the same values for every command."""

import pytest
from result_documents import row, run

from streamgauge.analysis.metrics import Selection
from streamgauge.analysis.statistics.reduced import reduce_result, require_counters
from streamgauge.errors import StreamgaugeError

RESULT = run([row("a", 100, cpu_time=40, items_per_second=5e6, misses=7)])


def judged(selection):
    times = reduce_result(RESULT, selection).times
    return {key.counter: (value, key.higher_is_better) for key, value in times.items()}


def test_real_time_and_the_standard_rates_are_judged_by_default():
    assert judged(Selection()) == {"": (100, False), "items_per_second": (5e6, True)}


def test_a_selection_replaces_the_time_and_adds_or_removes_counters():
    selection = Selection("cpu_time", {"misses": "lower", "items_per_second": "neither"})
    assert judged(selection) == {"": (40, False), "misses": (7, False)}


def test_a_case_without_the_chosen_time_is_an_error():
    reduced = reduce_result(run([row("a", 100, cpu_time=None)]), Selection("cpu_time"))
    assert (reduced.times, reduced.errors) == ({}, {"a": "it has no valid cpu_time"})


@pytest.mark.parametrize(
    ("directions", "message"), [({"mises": "lower"}, "spelling"), ({"misses": "zero"}, "only with")]
)
def test_a_counter_that_cannot_be_judged_is_refused(directions, message):
    selection = Selection(directions=directions)
    with pytest.raises(StreamgaugeError, match=message):
        require_counters(selection, [reduce_result(RESULT, selection)])
