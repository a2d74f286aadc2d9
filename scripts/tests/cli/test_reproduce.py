"""The commands in the report of a comparison really measure the changed case again."""

import html
import json
import os
import re
import shlex
import subprocess

import pytest
from built import BUILD
from invented_histories import invoke
from other_tools import nvbench, pytest_benchmark, state, timed_test, write
from result_documents import processes, run, text
from scratch_repository import FAKE

from streamgauge.analysis.compare import reproduce
from streamgauge.analysis.compare.conclusion import conclude
from streamgauge.analysis.compare.stored import compare
from streamgauge.analysis.metrics import Selection
from streamgauge.render.compare import listings
from streamgauge.render.report.plots import layout
from streamgauge.results.sides import load_sides

OURS = {"streamgauge_format": "1", "executable": "streamgauge-bench", "device": "immediate:0"}
QUERY = "query/event/complete"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STREAMGAUGE_BIN", str(BUILD / "bin"))
    monkeypatch.setattr(layout, "panels", lambda *_: [])  # Plots would take most of the time.


def follow(tmp_path, *command):
    """Runs the commands of the first changed case, and returns the rows of the last one."""
    invoke(*command, "--output=report")
    card = re.search(r"<pre>(<code>.*?)</pre>", (tmp_path / "report/index.html").read_text(), re.S)
    for line in re.findall(r"<code>(.*?)</code>", card[1]):
        program, *words = shlex.split(html.unescape(re.sub(r"</?span>", "", line)))
        done = invoke(*words, "--format=json", *["--processes=2"] * (words[0] == "run"))
        assert (program, done.exit_code) == ("streamgauge", 0), done.output
    return {row["name"]: row["ratio"] for row in json.loads(done.stdout)["rows"]}


def install(path, times):
    script = {"times": times, "side": "", "log": os.devnull}
    path.write_text(f'#!/bin/sh\nexec {FAKE} {shlex.quote(json.dumps(script))} "$@"\n')
    path.chmod(0o755)


def test_a_built_in_case_is_measured_on_its_device(tmp_path):
    for side, time in (("a.json", 100), ("b.json", 200)):
        rows = processes(QUERY, time) + processes("sync/round_trip", 100, hits=1)
        (tmp_path / side).write_text(text(rows, repetition="process", **OURS))
    # The changed case has no such counter, so its command must not ask for it.
    assert list(follow(tmp_path, "compare", "a.json", "b.json", "--counter=hits=lower")) == [QUERY]
    assert (tmp_path / "NEW_FOLDER/immediate-0.json").exists()


@pytest.mark.parametrize("command", ["compare", "duel"])
def test_a_case_of_another_program_is_selected_exactly(tmp_path, command):
    name = "BM_sort<int, 'a b'>/8"
    for side, time in (("old", 1), ("new one", 3)):
        times = {name: time, f"{name}0": 1}
        install(tmp_path / side, times)
        rows = [each for case, ns in times.items() for each in processes(case, ns)]
        (tmp_path / f"{side}.json").write_text(text(rows, executable=f"./{side}"))
    sides = {"compare": ["old.json", "new one.json"], "duel": ["./old", "'./new one'", "--pairs=9"]}
    assert follow(tmp_path, command, *sides[command]) == {name: pytest.approx(3)}


def undecided(base, new, name="a", **options):
    sides = [run(processes(name, 100), **base)], [run(processes(name, 108), **new)]
    return conclude(compare(*sides, **options)).command


def test_a_suggested_duel_of_two_devices_runs():
    _, *words = shlex.split(undecided(OURS, OURS | {"device": "host:0"}, QUERY))
    done = invoke(*words, "--pairs=8", "--format=json")
    assert [row["name"] for row in json.loads(done.stdout)["rows"]] == [QUERY]


@pytest.mark.parametrize(
    ("base", "new", "name"),
    [
        ({"driver_version": "1"}, {"driver_version": "2"}, "a"),
        ({"host_name": "x"}, {"host_name": "y"}, "a"),
        ({"device_name": "Model A"}, {"device_name": "Model B"}, "a"),
        ({"measured_with": "streamgauge.time"}, {"measured_with": "streamgauge.time"}, "a"),
        (OURS | {"commit": "1"}, OURS | {"commit": "2"}, "layer/query/python"),
    ],
    ids=["two drivers", "two machines", "two GPUs", "saved timings", "a Python case"],
)
def test_no_duel_is_suggested_that_cannot_run(base, new, name):
    command = undecided(base, new, name)
    assert "duel" not in command
    assert command.endswith("\nstreamgauge compare BASE_FOLDER NEW_FOLDER")
    assert ("--python" in command) == name.endswith("python")


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (
            lambda time: nvbench(copy=[state(cold=time, axes={"N": 8})]),
            "bin/kernels --benchmark copy --json NEW_FOLDER/$i.json",
        ),
        (
            lambda time: pytest_benchmark(timed_test("test_sort[8]", time, params={"n": 8})),
            "pytest 'test_x.py::test_sort[8]' --benchmark-json=NEW_FOLDER/$i.json",
        ),
    ],
    ids=["NVBench", "pytest-benchmark"],
)
def test_another_tool_is_run_again_and_never_dueled(tmp_path, document, expected):
    files = (write(tmp_path / f"{time}.json", document(time)) for time in (1e-3, 2e-3))
    command = conclude(compare(*load_sides(*files))).command
    assert f"do {expected}; done" in command
    assert "duel" not in command


def test_the_settings_of_each_side_and_of_the_comparison_are_repeated():
    base = OURS | {"device": "toy:1", "CUDA_LAUNCH_BLOCKING": "unset"}
    new = OURS | {"device": "cuda:0", "CUDA_LAUNCH_BLOCKING": "1"}
    sides = ([run(processes("a", 100, hits=1), **context)] for context in (base, new))
    found = compare(*sides, margin=0.05, selection=Selection("cpu_time", {"hits": "lower"}))
    run_a = "streamgauge run --no-check {} --filter '^(a)$' --output {}_FOLDER"
    assert reproduce.commands(found, ["a"]).split("\n") == [
        run_a.format("--plugin=PLUGIN_FILE --device=toy:1", "BASE"),
        "env CUDA_LAUNCH_BLOCKING=1 " + run_a.format("--device=cuda:0", "NEW"),
        "streamgauge compare BASE_FOLDER NEW_FOLDER --margin=5 --metric=cpu_time "
        "--counter=hits=lower",
    ]


def test_a_shell_reads_a_broken_command_as_the_same_words():
    words = ["it's", "--filter", "^(a b|c)$", '"x"', "--flag", "--key=a b", "two  spaces"] * 6
    broken = listings.commands(shlex.join(["printf", r"%s\n", *words])).text
    assert broken.count("\\\n") > 3
    assert subprocess.check_output(["sh", "-c", broken], text=True).splitlines() == words
