"""streamgauge.save, and the commands on the files that it writes."""

import json
import math
import os
import socket
from dataclasses import replace

import pytest
from built import needs_cuda_build, run
from invented_histories import invoke, noisy, reported, sha
from python_programs import on_device
from scratch_repository import Scratch

import streamgauge as sg
from streamgauge import saving
from streamgauge.results.model import Axis
from streamgauge.results.read import load

BLOCKED = "The work blocked behind the gate."


@pytest.fixture(scope="module")
def report():
    stream = sg.Stream("host")
    measured = sg.time(stream.launch, stream, samples=3)
    return replace(measured, median_ns=1000.0, notes=measured.notes[:1])


@pytest.fixture
def save_as_process(monkeypatch, report):
    """Saves one time as if a new process had measured it."""
    host = saving.describe_host()
    monkeypatch.setattr(saving, "describe_host", lambda: host)

    def save(path, ns, **arguments):
        monkeypatch.setattr(saving, "_INTERPRETER", str(path))
        sg.save(path, {"a": replace(report, median_ns=ns)}, **arguments)

    return save


def test_a_file_holds_the_time_the_axes_and_the_notes(tmp_path, report):
    name = "ns::attention/dtype:bf16/gap:1.5us/p:0.1/iterations:8"
    blocked = replace(report, notes=(*report.notes, BLOCKED))
    sg.save(path := tmp_path / "new/folder/a.json", {name: report, "b": blocked}, commit="abc\n")
    result = load(path)
    case = result.cases[name]
    assert [sample.real_ns for sample in case.samples] == [1000]
    assert case.samples[0].counters["samples"] == 3
    assert case.template == "ns::attention/dtype:{dtype}/gap:{gap}/p:{p}/iterations:{iterations}"
    assert case.axes == (
        Axis("dtype", "bf16", "", "bf16"),
        Axis("gap", 1500, "ns", "1.5us"),
        Axis("p", 0.1, "", "0.1"),
        Axis("iterations", 8, "", "8"),
    )
    assert report.notes[0] in case.description
    assert list(map(str, result.warnings)) == [f"{path}: b: {BLOCKED}"]
    assert (result.context.commit, result.context.device) == ("abc", sg.current_device().name)


def test_the_machine_is_described_as_in_our_other_results(tmp_path, report):
    flags = "--device=host", "--filter=^floor/atomic_load$", "--benchmark_min_time=0.001s"
    ours = json.loads(run("streamgauge-bench", *flags, "--benchmark_format=json").stdout)["context"]
    sg.save(tmp_path / "a.json", {"a": report})
    saved = load(tmp_path / "a.json").context
    keys = "host_name num_cpus cpu_model cpu_quota cpu_governor hypervisor kernel device"
    keys += " device_name device_kind wait_policy CUDA_LAUNCH_BLOCKING streamgauge_version"
    assert {key: saved[key] for key in keys.split()} == {key: ours[key] for key in keys.split()}
    assert saved.date
    assert not {"commit", "dirty", "executable", "compiler", "repetition"} & saved.keys()


@needs_cuda_build
def test_a_gpu_is_described_with_its_driver(tmp_path):
    path = tmp_path / "a.json"
    on_device("cuda", f"sg.save({str(path)!r}, {{'a': sg.time(stream.launch, samples=1)}})")
    context = load(path).context
    assert (context.device, context["device_kind"]) == ("cuda:0", "gpu")
    assert all(map(context.text, ("gpu_uuid", "cuda_driver", "compute_capability", "cpu_model")))


def test_the_reports_are_saved_even_if_the_host_cannot_be_described(tmp_path, report, monkeypatch):
    monkeypatch.setenv("STREAMGAUGE_BIN", str(tmp_path))
    with pytest.warns(UserWarning, match="will not describe the host: no streamgauge-bench"):
        sg.save(tmp_path / "a.json", {"a": report})
    result = load(tmp_path / "a.json")
    assert (result.context.device, result.cases["a"].samples[0].real_ns) == ("host:0", 1000)


@pytest.mark.parametrize("name", ["", "a/", "a//b", " a", "a\nb", "a/{n}", "a/n:1/n:2", "\ud800"])
def test_an_invalid_name_is_rejected(tmp_path, report, name):
    with pytest.raises(ValueError, match=r"not a valid name|twice"):
        sg.save(tmp_path / "a.json", {name: report})
    assert not list(tmp_path.iterdir())


def test_an_invalid_argument_leaves_the_file_unchanged(tmp_path, report):
    (path := tmp_path / "a.json").write_text("old")
    for error, cause, arguments in [
        (TypeError, "name: report", {"reports": report}),
        (ValueError, "empty", {"reports": {}}),
        (TypeError, "must be a string, not 1", {"reports": {1: report}}),
        (TypeError, "'a' is a float", {"reports": {"a": 1.5}}),
        (ValueError, "median_ns of 'a'", {"reports": {"a": replace(report, median_ns=math.nan)}}),
        (TypeError, "commit", {"commit": b"abc"}),
        (ValueError, "commit", {"commit": ""}),
        (ValueError, "end in .json", {"path": tmp_path}),
        (ValueError, "start with a dot", {"path": tmp_path / ".a.json"}),
        (NotADirectoryError, "a.json/b.json", {"path": path / "b.json"}),
    ]:
        with pytest.raises(error, match=cause):
            sg.save(**{"path": path, "reports": {"a": report}} | arguments)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_a_file_is_replaced_whole_or_not_at_all(tmp_path, save_as_process, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    save_as_process(path := tmp_path / "a.json", 1)
    save_as_process(path, 2)
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match=r"No space left on device: .*a\.json"):
        save_as_process(path, 3)
    assert (list(tmp_path.iterdir()), load(path).cases["a"].samples[0].real_ns) == ([path], 2)


def test_report_shows_the_cases_and_their_warnings(tmp_path, report):
    sg.save(tmp_path / "a.json", {"attention/seq:1024": replace(report, notes=(BLOCKED,))})
    done = invoke("report", tmp_path / "a.json", "--output", tmp_path / "out")
    page = (tmp_path / "out/index.html").read_text()
    assert (done.exit_code, BLOCKED in done.output) == (0, True)
    assert "attention/seq:1024" in page
    assert BLOCKED in page


def test_compare_finds_a_slowdown_and_a_change_of_the_machine(tmp_path, save_as_process):
    for index, ns in enumerate(noisy([100] * 5 + [150] * 5)):
        saving.describe_host()["kernel"] = side = ("base", "new")[index // 5]
        save_as_process(tmp_path / side / f"{index}.json", ns)
    status, document = reported("compare", tmp_path / "base", tmp_path / "new")
    assert (status, document["rows"][0]["verdict"]) == (1, "slower")
    assert [each["key"] for each in document["differences"]] == ["kernel"]


def test_compare_counts_the_files_of_one_process_as_one_run(tmp_path, report):
    for index, ns in enumerate(noisy([100] * 3 + [150] * 3)):
        path = tmp_path / ("base", "new")[index // 3] / f"{index}.json"
        sg.save(path, {"a": replace(report, median_ns=ns), f"b{index % 3}": report})
    status, document = reported("compare", tmp_path / "base", tmp_path / "new")
    assert (status, [row["verdict"] for row in document["rows"]]) == (0, ["inconclusive"] * 4)
    assert "from the same process" in document["warnings"][0]


def test_track_finds_the_commit_of_a_step(tmp_path, save_as_process):
    repo = Scratch(tmp_path / "repo")
    for index, ns in enumerate(noisy([100] * 10 + [150] * 10)):
        save_as_process(tmp_path / f"history/{sha(index)}.json", ns, commit=repo.commit(ns))
    document = reported("track", tmp_path / "history", "--repo", repo.root)[1]
    assert [step["commit"] for step in document["steps"]] == [repo.commits[10]]


def test_fleet_finds_the_slow_node(tmp_path, save_as_process, monkeypatch):
    for index, ns in enumerate(noisy([100] * 7 + [150])):
        monkeypatch.setattr(socket, "gethostname", lambda index=index: f"n{index}")
        save_as_process(tmp_path / f"{index}.json", ns)
    status, document = reported("fleet", tmp_path)
    assert (status, [each["node"] for each in document["outliers"]]) == (1, ["n7"])


def test_the_device_is_that_of_the_timed_stream(tmp_path):
    first, second = (sg.time(list, sg.Stream(name), samples=1) for name in ("host:0", "host:1"))
    sg.save(tmp_path / "a.json", {"a": second})
    assert load(tmp_path / "a.json").context.device == "host:1"
    with pytest.raises(ValueError, match="host:0 and host:1"):
        sg.save(tmp_path / "a.json", {"a": first, "b": second})
