"""Google Benchmark's flags and variables, and --filter, in each mode of streamgauge-bench."""

import json
import re

import pytest
from built import run

from streamgauge.results.read import load

IDLE, BUSY = "query/stream/idle", "query/stream/busy"
ONE_CASE = f"--filter={IDLE}"
BRIEF = "--benchmark_min_time=0"


def bench(*flags, **keywords):
    done = run("streamgauge-bench", "--device=host", *flags, **keywords)
    assert done.returncode == 0, done.stderr
    return done.stdout


def rows(*flags, **variables):
    document = json.loads(bench(ONE_CASE, "--benchmark_format=json", *flags, **variables))
    return [row for row in document["benchmarks"] if row["run_type"] == "iteration"]


def served_rows(*flags, **variables):
    _, answer = bench("--serve", *flags, stdin=f"{IDLE} 0\n", **variables).splitlines()
    return json.loads(answer)["benchmarks"]


@pytest.mark.parametrize(
    "mode",
    [
        "--list",
        "--profile",
        "--serve",
        "--benchmark_list_tests",
        "--benchmark_format=csv",
        "--benchmark_format=json",
    ],
)
@pytest.mark.parametrize(
    ("flags", "variable"),
    [
        (["--benchmark_filter=^query/stream/.*/manual_time$"], "nothing"),
        ([], "^query/stream/"),
        (["--filter=^query/", "--benchmark_filter=-event"], ""),
        (["--benchmark_filter=wake", "--benchmark_filter=all", ONE_CASE, f"--filter={BUSY}"], ""),
    ],
)
def test_every_mode_applies_every_filter(mode, flags, variable):
    output = bench(mode, BRIEF, *flags, BENCHMARK_FILTER=variable)
    every_case = set(re.findall(r"^\| `(.*?)`", bench("--list"), re.MULTILINE))
    assert {name for name in every_case if name in output} == {IDLE, BUSY}


def test_the_checker_applies_every_filter():
    listed = run("streamgauge-check", "--list", "--filter=order.fifo$", "--filter=wait.orders$")
    assert re.findall(r"^\| `(.*?)`", listed.stdout, re.MULTILINE) == ["order.fifo", "wait.orders"]


def test_the_time_unit_applies_except_to_served_results(tmp_path):
    file = tmp_path / "result.json"
    (row,) = rows(BRIEF, "--benchmark_time_unit=us", f"--benchmark_out={file}")
    assert row["time_unit"] == "us"
    assert load(file).cases[IDLE].samples[0].real_ns == pytest.approx(1000 * row["real_time"])
    assert rows(BRIEF, BENCHMARK_TIME_UNIT="ms")[0]["time_unit"] == "ms"
    assert served_rows("--benchmark_time_unit=us")[0]["time_unit"] == "ns"


def test_variables_choose_the_output_unless_a_flag_does(tmp_path):
    file, other = tmp_path / "result", tmp_path / "other"
    variables = {"BENCHMARK_FORMAT": "json", "BENCHMARK_OUT": file, "BENCHMARK_OUT_FORMAT": "csv"}
    assert json.loads(bench(ONE_CASE, BRIEF, **variables))["cases"][0]["name"] == IDLE
    assert "\nname,iterations," in file.read_text()

    file.unlink()
    flags = ["--benchmark_format=csv", f"--benchmark_out={other}", "--benchmark_out_format=json"]
    assert bench(ONE_CASE, BRIEF, *flags, **variables).startswith("name,iterations,")
    assert json.loads(other.read_text())["cases"][0]["name"] == IDLE
    assert not file.exists()


@pytest.mark.parametrize("mode", ["--list", "--profile", "--serve", "--benchmark_list_tests"])
def test_a_mode_without_a_result_file_keeps_an_earlier_one(tmp_path, mode):
    file = tmp_path / "result.json"
    file.write_text("an earlier result")
    bench(ONE_CASE, mode, stdin=f"{IDLE} 0\n", BENCHMARK_OUT=file)
    assert file.read_text() == "an earlier result"


def test_a_count_is_rounded_up_to_whole_samples():
    """A sample of this case has 1,000 operations, and a measurement has at least 3 samples."""
    count = "--benchmark_min_time=4500x"
    assert rows("--benchmark_min_time=9", count)[0]["iterations"] == 5000
    assert rows(BENCHMARK_MIN_TIME="1x")[0]["iterations"] == 3000
    assert served_rows(count)[0]["iterations"] == 5000
    assert bench(ONE_CASE, "--profile", count) == f"Ran {IDLE}: 5 samples after the warm-up.\n"


def test_a_dry_run_is_one_shortest_repetition():
    measured = rows("--benchmark_dry_run", "--benchmark_repetitions=5", "--benchmark_min_time=9")
    assert [row["iterations"] for row in measured] == [3000]


@pytest.mark.parametrize("flags", [[], ["--benchmark_min_warmup_time=0.02s"]])
def test_repetitions_apply_in_every_mode_with_or_without_a_warm_up(flags):
    flags = [*flags, "--benchmark_repetitions=2"]
    assert len(rows(BRIEF, *flags)) == 2
    assert len(bench(ONE_CASE, "--profile", *flags).splitlines()) == 2
    served = served_rows(*flags, "--benchmark_report_aggregates_only=true")
    assert [row["run_type"] for row in served].count("iteration") == 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--benchmark_repetitions=0", "--benchmark_repetitions: '0' is not a count"),
        ("--benchmark_repetitions=-1", "--benchmark_repetitions: '-1' is not a count"),
        ("--benchmark_repetitions=2000000000", "give a number from 1 to 1000000"),
        ("--benchmark_min_time=0x", "--benchmark_min_time: '0' is not a count"),
        ("--benchmark_min_time=1ms", "--benchmark_min_time: '1ms' is not a time"),
        ("--benchmark_min_warmup_time=-1", "--benchmark_min_warmup_time: '-1' is not a time"),
        ("--benchmark_time_unit=h", "has an invalid value"),
        ("--benchmark_filter=(", "is not a regular expression"),
        ("--benchmark_out=result.json --list", "excludes"),
        ("--benchmark_out=result.json --profile", "excludes"),
        ("--benchmark_out=result.json --serve", "remove --benchmark_out"),
        ("--benchmark_list_tests --serve", "remove --benchmark_list_tests"),
    ],
)
def test_a_flag_without_a_meaning_is_refused(arguments, words):
    done = run("streamgauge-bench", "--device=host", ONE_CASE, *arguments.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr.splitlines()[-1]
