"""Tests how `compare`, `track` and `fleet` judge the counters of a case."""

import pytest
from invented_histories import invoke, noisy, reported, store
from result_documents import processes, row, run

from streamgauge.analysis.compare.groups import groups
from streamgauge.analysis.compare.stored import compare
from streamgauge.render.compare.sentences import tally
from streamgauge.render.compare.tables import changes

NAME = "overlap/queue_depth"


def declared(**directions):
    counters = [{"name": n, "unit": "launches", "better": way} for n, way in directions.items()]
    return {"cases": [{"name": NAME, "counters": counters}]}


def stored(folder, number, depth, better="higher", **context):
    """The time stays the same."""
    rows = [row(NAME, 100, depth=depth, limited=number, blocks=0)]
    top = declared(depth=better, limited="neither", blocks="lower")
    store(folder, number, {}, more=rows, top=top, **context)


def test_compare_takes_a_counter_from_the_samples_that_have_it():
    def side(p99):
        rows = processes(NAME, 100, p99=p99)
        rows[3:] = processes(NAME, 100)[3:]
        return run(rows, top=declared(p99="lower"))

    (tail,) = compare([side(200)], [side(600)]).counters
    assert (tail.verdict, tail.ratio) == ("slower", pytest.approx(3))


def test_a_long_comparison_lists_what_changed_with_the_worst_first():
    def side(depth, p99):
        steady = (processes(f"steady/{n}", 100) for n in range(40))
        top = declared(depth="higher", p99="lower")
        top["cases"].append({"name": "elsewhere", "skip": "only on cuda"})
        return run(processes(NAME, 100, depth=depth, p99=p99), *steady, top=top)

    found = compare([side(1000, 200)], [side(250, 400)])
    assert [[cell.text for cell in each[:2]] for each in changes(found, groups(found)).rows] == [
        [f"depth of {NAME}", "4.00\N{MULTIPLICATION SIGN} worse"],
        [f"p99 of {NAME}", "2.00\N{MULTIPLICATION SIGN} worse"],
    ]
    assert tally(found) == "42 cases: 41 same, 1 skipped; 2 counters worse"


@pytest.mark.parametrize(("better", "verdict"), [("higher", "worse"), ("lower", "better")])
def test_track_reports_steps_of_counters_separately_from_steps_of_times(tmp_path, better, verdict):
    for number, depth in enumerate([1021] * 15 + [509] * 15):
        stored(tmp_path, number, depth, better)
    _, document = reported("track", tmp_path)
    (step,) = document["counters"]
    assert (document["steps"], document["warnings"]) == ([], [])
    assert (step["name"], step["counter"], step["verdict"]) == (NAME, "depth", verdict)
    assert (step["before_ns"], step["before"]) == (None, pytest.approx(1021))
    text = invoke("track", tmp_path).stdout
    assert f"1 step in 30 commits: 1 counter {verdict}" in text
    assert "1,021 launches 509 launches" in " ".join(text.split())


@pytest.mark.parametrize(("newest", "status"), [(500, 1), (2000, 0)])
def test_the_exit_status_of_track_follows_the_direction_of_a_counter(tmp_path, newest, status):
    for number, depth in enumerate([*noisy([1000] * 20), newest]):
        stored(tmp_path, number, depth)
    code, document = reported("track", tmp_path)
    assert code == status
    assert document["newest"]["regressions"] == [f"{NAME} depth is worse"] * status


@pytest.mark.parametrize(("odd", "verdict", "status"), [(500, "worse", 1), (2000, "better", 0)])
def test_fleet_finds_an_outlier_in_a_counter(tmp_path, odd, verdict, status):
    for number, depth in enumerate([1000] * 6 + [odd]):
        stored(tmp_path, number, depth, host_name=f"n{number}", commit="abc")
    code, document = reported("fleet", tmp_path)
    (found,) = document["outliers"]
    assert (code, found["node"], found["counter"], found["verdict"]) == (
        status,
        "n6",
        "depth",
        verdict,
    )
    assert (found["time_ns"], found["value"], document["groups"][0]["cases"]) == (None, odd, 1)
