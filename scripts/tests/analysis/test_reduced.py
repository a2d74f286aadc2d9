"""A reduced result keeps what `track` and `fleet` need, and agrees with `compare`."""

import pytest
from result_documents import failed, processes, run

from streamgauge.analysis.compare.stored import compare
from streamgauge.analysis.statistics.reduced import MetricKey, reduce_result, without_copies


def test_only_statistics_and_errors_replace_the_samples():
    result = run(processes("a", 100), [failed("b", "broke")], device="cuda:0")
    reduced = reduce_result(result)
    assert reduced.context == result.context
    assert reduced.times == {MetricKey("a", 1): compare([result], [result]).rows[0].base}
    assert reduced.errors == {"b": "broke"}
    assert not any(case.samples for case in reduced.cases.values())


@pytest.mark.parametrize("spelling", [True, 1, "True"])
def test_the_spelling_of_dirty_is_not_a_difference(spelling):
    results = [run(processes("a", 100), dirty=value) for value in ("true", spelling)]
    assert compare(results[:1], results[1:]).differences == ()
    assert len(without_copies([reduce_result(result) for result in results])[0]) == 1
