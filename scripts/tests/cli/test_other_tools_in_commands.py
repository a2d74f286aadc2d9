"""`report`, `compare`, `track` and `fleet` on the files of NVBench and pytest-benchmark."""

import os
from pathlib import Path

import pytest
from invented_histories import invoke, noisy, reported, sha
from other_tools import nvbench, pytest_benchmark, state, timed_test, write
from scratch_repository import Scratch

STEP = noisy([1e-3] * 10 + [1.5e-3] * 10)


def from_nvbench(seconds, number=0):
    return nvbench(a=[state(seconds)])


def from_pytest(seconds, number=0):
    test = timed_test("a", seconds, raw=True)
    return pytest_benchmark(test, commit=sha(number), day=number + 1, node=f"n{number}")


def two_gpus(first, second):
    return nvbench(("Model A", "Model B"), a=[state(first), state(second, device=1)])


each_tool = pytest.mark.parametrize("measure", [from_nvbench, from_pytest])


def verdicts(document):
    return {row["name"]: row["verdict"] for row in document["rows"]}


def test_a_report_shows_every_gpu_and_tool(tmp_path):
    write(tmp_path / "in/a.json", two_gpus(1e-3, 2e-3))
    write(tmp_path / "in/b.json", from_pytest(3e-3))
    assert invoke("report", tmp_path / "in", "--output", tmp_path / "out").exit_code == 0
    page = (tmp_path / "out/index.html").read_text().replace("\N{NO-BREAK SPACE}", " ")
    for text in ("Model A", "Model B", "a/cold", "test_x.py::a", "1.00 ms", "2.00 ms", "3.00 ms"):
        assert text in page


@each_tool
def test_one_file_on_each_side_gives_no_verdict_however_many_samples_it_has(tmp_path, measure):
    sides = [write(tmp_path / f"{t}.json", measure(t)) for t in (1e-3, 2e-3)]
    status, document = reported("compare", *sides)
    assert (status, [*verdicts(document).values()]) == (0, ["inconclusive"])
    assert document["rows"][0]["ratio"] == pytest.approx(2)
    assert "streamgauge compare BASE_FOLDER NEW_FOLDER" in invoke("compare", *sides).stdout
    assert reported("compare", *sides, "--threshold", "20")[0] == 1


@each_tool
def test_folders_of_files_give_a_verdict(tmp_path, measure):
    for index, seconds in enumerate(STEP):
        write(tmp_path / ("base", "new")[index // 10] / f"{index}.json", measure(seconds))
    status, document = reported("compare", tmp_path / "base", tmp_path / "new")
    assert (status, [*verdicts(document).values()]) == (1, ["slower"])


def test_compare_matches_the_gpus_of_a_file_by_index(tmp_path):
    base = write(tmp_path / "base.json", two_gpus(1.0, 2.0))
    new = write(tmp_path / "new.json", two_gpus(1.0, 3.0))
    document = reported("compare", base, new, "--threshold", "10")[1]
    assert verdicts(document) == {"a/cold on cuda:0": "same", "a/cold on cuda:1": "slower"}
    document = reported("compare", base, write(new, from_nvbench(1.0)), "--threshold", "10")[1]
    assert verdicts(document) == {"a/cold on cuda:0": "same", "a/cold on cuda:1": "missing"}


def test_an_exception_in_nvbench_is_a_regression(tmp_path):
    base = write(tmp_path / "base.json", from_nvbench(1.0))
    new = write(tmp_path / "new.json", nvbench(a=[state(skip="Unexpected error: bad launch")]))
    status, document = reported("compare", base, new)
    assert (status, verdicts(document)) == (1, {"a/cold": "error"})


def steps(*arguments):
    document = reported("track", *arguments)[1]
    return [(each["series"], each["commit"], round(each["ratio"], 1)) for each in document["steps"]]


def test_track_reads_the_folder_in_which_pytest_benchmark_saves(tmp_path):
    for number, seconds in enumerate(STEP):
        write(tmp_path / f".benchmarks/Linux/{sha(number)}.json", from_pytest(seconds, number))
    assert steps(tmp_path / ".benchmarks") == [("Some CPU", sha(10), 1.5)]


def test_track_takes_the_commit_of_an_nvbench_file_from_its_path(tmp_path):
    repo, folder = Scratch(tmp_path / "repo"), tmp_path / "history"
    repo.commit(0)
    write(folder / "20260314.json", from_nvbench(1.0))
    done = invoke("track", folder, "--repo", repo.root)
    assert (done.exit_code, "name each file after its commit" in done.output) == (2, True)
    for seconds, steady in zip(STEP, noisy([1e-3] * 20, seed=1), strict=True):
        write(folder / f"run-{repo.commit(seconds)[:7]}.json", two_gpus(steady, seconds))
    assert steps(folder, "--repo", repo.root) == [("cuda Model B", repo.commits[11], 1.5)]


def test_track_orders_nvbench_files_by_the_date_in_their_names(tmp_path):
    for day, seconds in enumerate(STEP, 1):
        name = f"2025-01-01/{sha(day)[:4]}_2026-03-{day:02}T09-30.json"
        write(tmp_path / name, from_nvbench(seconds))
    assert steps(tmp_path) == [("cuda Model A", None, 1.5)]


def test_a_hash_after_a_date_is_not_a_time_and_equal_dates_get_a_warning(tmp_path):
    for day, seconds in enumerate(STEP, 1):
        write(tmp_path / f"2026-03-{day:02}-3129a9c.json", from_nvbench(seconds))
    assert steps(tmp_path) == [("cuda Model A", None, 1.5)]
    assert "order is unknown" not in invoke("track", tmp_path).output
    write(tmp_path / "2026-03-20-1234abc.json", from_nvbench(1.0))
    assert "order is unknown" in invoke("track", tmp_path).output


def test_track_uses_modification_times_only_if_the_files_are_not_copies(tmp_path):
    paths = [write(tmp_path / f"{sha(i)}.json", from_nvbench(t)) for i, t in enumerate(STEP)]
    for index, path in enumerate(paths):
        os.utime(path, (0, 1e9 + 60 * index))
    assert steps(tmp_path) == [("cuda Model A", None, 1.5)]
    assert "order of modification" in invoke("track", tmp_path).output
    os.utime(paths[1], (0, 1e9 + 0.01))
    done = invoke("track", tmp_path)
    assert (done.exit_code, "NVBench records no date" in done.output) == (2, True)


@each_tool
def test_fleet_finds_the_slow_node(tmp_path, measure):
    for number, seconds in enumerate(noisy([1e-3] * 7 + [1.5e-3])):
        document = measure(seconds, number) | {"context": {"commit": "abc"}}
        write(tmp_path / f"n{number}.json", document)
    status, document = reported("fleet", tmp_path)
    (outlier,) = document["outliers"]
    assert (status, Path(outlier["node"]).stem) == (1, "n7")


def test_fleet_treats_each_gpu_of_a_file_as_a_device(tmp_path):
    times = noisy([1e-3] * 5 + [1.5e-3] + [1e-3] * 2)
    states = [state(seconds, device=index) for index, seconds in enumerate(times)]
    write(tmp_path / "node.json", nvbench(["Model A"] * 8, a=states))
    assert [each["device"] for each in reported("fleet", tmp_path)[1]["outliers"]] == ["cuda:5"]


@pytest.mark.parametrize(
    ("measure", "command", "tool"),
    [(from_nvbench, "bin/kernels --json ", "NVBench"), (from_pytest, "pytest --bench", "pytest")],
)
def test_the_advice_names_the_tool_that_wrote_the_files(tmp_path, measure, command, tool):
    write(tmp_path / "2026-03-01.json", measure(1.0))
    assert command in invoke("fleet", tmp_path).stdout
    assert f"add more results from {tool}" in invoke("track", tmp_path).stdout
