"""`streamgauge compare`: verdicts, gates and formats."""

import csv
import io
import json

import pytest
from result_documents import failed, processes, row, run, text
from typer.testing import CliRunner

from streamgauge.analysis.compare.comparison import Difference
from streamgauge.analysis.compare.stored import compare
from streamgauge.analysis.metrics import Selection
from streamgauge.cli import app
from streamgauge.errors import StreamgaugeError

A = processes("a", 100)
HOSTILE = "=x|<img src=y>$\\frac$\x1b[31m/../z"


def verdicts(rows):
    return {each.name: each.verdict for each in rows}


def check(status):
    return {"checks": [{"id": "fifo", "subject": "device", "status": status}]}


@pytest.fixture
def cli(tmp_path):
    def invoke(base, new, *flags, tops=(None, None)):
        paths = [tmp_path / "base.json", tmp_path / "new.json"]
        for path, rows, top in zip(paths, (base, new), tops, strict=True):
            path.write_text(text(rows, top=top, repetition="process", device_kind="cpu"))
        arguments = ["compare", *map(str, paths), *map(str, flags)]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    return invoke


def test_rows_are_sorted_by_ratio_with_the_largest_first():
    base = run(*(processes(name, 100) for name in "abcd"))
    in_us = [each | {"time_unit": "us"} for each in processes("b", 0.125)]
    found = compare([base], [run(A, in_us, processes("c", 50), processes("d", 108))])
    assert list(verdicts(found.rows).items()) == [
        ("b", "slower"),
        ("d", "inconclusive"),
        ("a", "same"),
        ("c", "faster"),
    ]
    assert found.geomean == pytest.approx((1.25 * 1.08 * 0.5) ** 0.25)
    assert all(r.low < r.ratio == pytest.approx(r.new / r.base) for r in found.rows)


def test_repetitions_of_one_process_are_one_sample():
    sides = [[run(processes("a", time), repetition="")] for time in (100, 200)]
    (only,) = compare(*sides).rows
    assert (only.verdict, only.ratio, only.low) == ("inconclusive", pytest.approx(2), None)
    assert verdicts(compare(*sides, threshold=0.99).rows) == {"a": "slower"}
    assert verdicts(compare(*sides, threshold=1.0).rows) == {"a": "same"}


def test_single_process_files_count_as_samples_but_copies_do_not():
    def folder(*times):
        return [run([row("a", time)], repetition="") for time in times]

    assert verdicts(compare(folder(99, 100, 101), folder(129, 130, 131)).rows) == {"a": "slower"}
    copies = compare(folder(100, 100, 100), folder(130, 130, 130))
    assert verdicts(copies.rows) == {"a": "inconclusive"}
    assert "is a copy of" in copies.warnings[0]


def test_variation_between_runs_widens_the_interval():
    base, new = ([run(processes("a", t)) for t in ts] for ts in ((80, 100, 125), (95, 120, 150)))
    assert verdicts(compare(base, new).rows) == {"a": "inconclusive"}


def test_cases_that_cannot_be_compared_stay_out_of_the_geomean():
    def side(revision, version, time, *more):
        top = {"cases": [{"name": "revised", "revision": revision}]}
        both = (processes(name, time) for name in ("revised", "t/threads:2", "t/threads:1"))
        return [run(*both, *more, top=top, library_version=version)]

    base = side(1, "v1.8.5", 10, *(processes(name, 1) for name in ("gone", "broken", "skipped")))
    more = processes("added", 1), [failed("broken")], [row("skipped", 0, skipped=True)]
    found = compare(base, side(2, "v1.10.0", 20, *more))
    assert {r.name: (r.verdict, r.reason) for r in found.rows if r.ratio is None} == {
        "revised": ("missing", "not comparable"),
        "t/threads:2": ("missing", "not comparable"),
        "gone": ("missing", "removed"),
        "added": ("missing", "added"),
        "skipped": ("missing", "skipped in new"),
        "broken": ("error", "newly fails"),
    }
    assert found.geomean == pytest.approx(2)


@pytest.mark.parametrize(
    ("base", "new", "verdict"), [(0, 0, "same"), (0, 30, "slower"), (30, 0, "faster")]
)
def test_zero_has_a_verdict_but_no_ratio(base, new, verdict):
    found = compare([run(processes("z", base))], [run(processes("z", new))])
    assert [(r.verdict, r.ratio, r.low) for r in found.rows] == [(verdict, None, None)]
    assert found.geomean is None


def test_a_time_that_is_sometimes_zero_is_inconclusive():
    flickering = [row("z", time) for time in (0, 32) * 5]
    assert verdicts(compare([run(flickering)], [run(processes("z", 32))]).rows) == {
        "z": "inconclusive"
    }


def test_each_counter_is_judged_in_its_direction():
    better = {"rate": "higher", "tail": "lower", "error": "zero", "work": "neither"}
    top = {
        "cases": [{"name": "a", "counters": [{"name": n, "better": b} for n, b in better.items()]}]
    }
    base = [run(processes("a", 1, rate=10, tail=10, error=10, work=10, other=10), top=top)]
    new = [run(processes("a", 1, rate=5, tail=5, error=-30, work=5, other=20), top=top)]
    found = compare(base, new, selection=Selection(directions={"other": "higher"}))
    assert {r.counter.name: r.verdict for r in found.counters} == {
        "rate": "slower",
        "tail": "faster",
        "error": "slower",
        "other": "faster",
    }
    assert found.regressions == ["error of a is worse", "rate of a is worse"]
    with pytest.raises(StreamgaugeError, match="no case reports a counter 'rte'"):
        compare(base, new, selection=Selection(directions={"rte": "higher"}))


def test_a_changed_machine_is_reported_and_changes_no_verdict():
    base = run(A, processes("floor/load", 2), driver_version="550", date="monday")
    new = run(processes("a", 150), processes("floor/load", 3), driver_version="560", date="friday")
    found = compare([base], [new])
    assert found.differences == (Difference("driver_version", "550", "560"),)
    assert "the machine changed" in found.warnings[0]
    assert verdicts(found.rows)["a"] == "slower"
    assert compare([base], [base]).warnings == ()


@pytest.mark.parametrize("key", ["device", "device_name", "driver_version"])
def test_a_folder_that_mixes_devices_or_drivers_is_rejected(key):
    mixed = [run(A, source=f"{value}.json", **{key: value}) for value in "xy"]
    with pytest.raises(StreamgaugeError, match=f"{key} is x in x.json and y in y.json"):
        compare(mixed, [run(A)])


@pytest.mark.parametrize(
    ("base", "new", "tops", "statuses"),
    [
        (A, A, (None, None), (0, 0)),
        (A, processes("a", 50), (None, None), (0, 0)),
        (A, A + processes("b", 1), (None, None), (0, 0)),
        ([*A, failed("b")], A + processes("b", 1), (None, None), (0, 0)),
        (A, A, (check("fail"), check("fail")), (0, 0)),
        (A, processes("a", 108), (None, None), (0, 1)),
        (A + processes("b", 1), A, (None, None), (0, 1)),
        ([*A, failed("b")], [*A, failed("b")], (None, None), (0, 1)),
        (A, A, (check("pass"), check("inconclusive")), (0, 1)),
        (A, processes("a", 125), (None, None), (1, 1)),
        (A, [*A, failed("a")], (None, None), (1, 1)),
        (A, [*A, failed("b")], (None, None), (1, 1)),
        (A, processes("b", 100), (None, None), (1, 1)),
        (A, A, (check("pass"), check("fail")), (1, 1)),
        (A, A, (None, check("fail")), (1, 1)),
    ],
)
def test_exit_statuses(cli, base, new, tops, statuses):
    gates = [], ["--fail-on-regression"], ["--fail-on-inconclusive"]
    assert [cli(base, new, *gate, tops=tops).exit_code for gate in gates] == [0, *statuses]


@pytest.mark.parametrize("flag", ["--margin=-1", "--margin=nan", "--threshold=x", "--counter=a"])
def test_bad_flags_get_one_line(cli, flag):
    done = cli(A, A, flag)
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (2, "", 1)


def test_text_shows_each_row_and_says_how_to_get_a_verdict(cli):
    shown = cli([row("a", 1.2)], [row("a", 1.4)]).stdout
    table = shown.partition("Cases: inconclusive\n")[2].splitlines()
    assert table[2].split() == ["a", "1.167", "1.20", "ns", "1.40", "ns"]
    assert shown.count("--threshold") == 1
    assert "CPU threads, not a GPU" in shown


def test_json_and_csv_hold_the_same_rows(cli):
    sides = A + processes("gone", 1), processes("a", 200)
    document = json.loads(cli(*sides, "--format=json", "--margin=5%").stdout)
    lines = list(csv.DictReader(io.StringIO(cli(*sides, "--format=csv").stdout)))
    assert (document["geomean"], document["margin"]) == (pytest.approx(2), 0.05)
    assert [(r["verdict"], r["new_ns"] is None) for r in document["rows"]] == [
        ("slower", False),
        ("missing", True),
    ]
    for line, each in zip(lines, document["rows"], strict=True):
        for key in ("name", "base_ns", "new_ns", "ratio", "low", "high", "verdict"):
            assert line[key] == str(each[key] or "")


def test_names_are_escaped_in_every_format(cli, tmp_path):
    sides = processes(HOSTILE, 1), processes(HOSTILE, 2)
    assert "\x1b" not in cli(*sides).stdout
    assert "\n'=x|" in cli(*sides, "--format=csv").stdout
    assert r"=x\|\<img" in cli(*sides, "--format=markdown").stdout
    cli(*sides, "--output", tmp_path / "out")
    files = {path.name for path in (tmp_path / "out").iterdir()}
    assert files == {"index.html", "report.md", "ratios.svg", "ratios.png"}
    assert "<img src=y>" not in (tmp_path / "out" / "index.html").read_text()


def test_many_cases_fit_a_pull_request(cli, tmp_path):
    base, new = ([r for n in range(500) for r in processes(f"c/{n}", 100 + k * n)] for k in (0, 1))
    shown = cli(base, new, "--format=markdown", "--output", tmp_path / "out").stdout
    assert "the first 200 of 500 rows" in shown
    assert len(shown) < 65_536
    assert (tmp_path / "out" / "ratios-all.png").exists()
