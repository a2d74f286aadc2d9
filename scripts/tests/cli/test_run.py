"""`streamgauge run`, `check` and `devices` with fake binaries that inject faults."""

import json
import os
import signal
import subprocess

import pytest
from staged_binaries import CASES, COMMAND
from typer.testing import CliRunner

from streamgauge.cli import app
from streamgauge.measure import binaries
from streamgauge.measure.run import Run
from streamgauge.measure.run_schedule import QUICK
from streamgauge.measure.suite import default_folder
from streamgauge.results.read import load


def run(*flags):
    return CliRunner().invoke(
        app, ["run", "--quick", "--processes=3", "--output=out", *flags], catch_exceptions=False
    )


def counts(path):
    return {name: (len(c.samples), len(c.errors)) for name, c in load(path).cases.items()}


def test_a_run_writes_results_and_a_report(stage, tmp_path):
    staged = stage(skip={"a/two": "no gates"})
    done = run()
    assert done.exit_code == 0
    assert "No GPU is usable, so this is host:0" in done.output
    assert "Reason: cuda: no driver." in done.output
    assert "host:0 (CPU threads, not a GPU)" in done.stdout
    assert "medians of 3 processes" in done.stdout
    assert done.stdout.splitlines()[-1] == "out/index.html"
    names = {path.name for path in (tmp_path / "out").iterdir()}
    assert names == {"host-0.json", "a.svg", "a.png", "report.md", "index.html"}
    result = load(tmp_path / "out/host-0.json")
    assert result.sample_is_process
    assert "incomplete" not in result.context
    assert result.cases["a/two"].skip == "no gates"
    assert [check.id for check in result.checks] == ["order.fifo"]
    requests = [what for _, what in staged.log if what != "start"]
    assert requests[0] == "check"
    assert sorted(requests[1:]) == ["a/one"] * 3 + ["a/three"] * 3


def test_each_round_uses_a_fresh_process_and_a_new_order(stage, tmp_path):
    names = [f"a/{n}" for n in range(20)]
    staged = stage(cases=names)
    device_run = Run("host", QUICK, processes=3)
    assert len(list(device_run.measure(tmp_path))) == 60
    for case in load(device_run.file.path).cases.values():
        assert len({sample.counters["pid"] for sample in case.samples}) == 3
    requests = [what for _, what in staged.log if what != "start"]
    assert len({tuple(requests[i : i + 20]) for i in (0, 20, 40)} | {tuple(names)}) == 4
    document = json.loads(device_run.file.path.read_text())
    rows = document["benchmarks"][:3]
    assert [(r["repetitions"], r["repetition_index"]) for r in rows] == [(3, 0), (3, 1), (3, 2)]
    clocks = [(document["context"] | changes)["clock"] for changes in document["processes"]]
    assert clocks == [str(row["pid"]) for row in rows]


def test_each_device_gets_a_file_and_earlier_results_are_kept(stage, tmp_path):
    staged = stage()
    (tmp_path / "out").mkdir()
    (tmp_path / "out/host-0.json").write_text("earlier")
    done = run("--device=host", "--device=host:0", "--device=host:1", "--no-check", "--processes=1")
    assert done.exit_code == 0
    names = sorted(path.name for path in tmp_path.glob("out/*.json"))
    assert names == ["host-0.json", "host-0_2.json", "host-1.json"]
    assert (tmp_path / "out/host-0.json").read_text() == "earlier"
    assert "check" not in [what for _, what in staged.log]


@pytest.mark.parametrize(
    ("fault", "kept", "message"),
    [
        (["crash", 2], (1, 1), "a/two failed: crashed (Killed): free(): invalid pointer"),
        (["hang", 2], (1, 1), "a/two failed: hung: no answer within"),
        (["error", 1], (0, 2), "a/two failed: the gate timed out"),
    ],
)
def test_a_failing_case_is_reported_and_the_others_are_measured(
    stage, tmp_path, fault, kept, message
):
    staged = stage(faults={"a/two": fault})
    done = run("--case-timeout=2")
    assert done.exit_code == 2
    assert message in done.stdout
    assert message in (tmp_path / "out/index.html").read_text()
    assert counts(tmp_path / "out/host-0.json") == {
        "a/one": (3, 0),
        "a/two": kept,
        "a/three": (3, 0),
    }
    assert not staged.survivors()


def test_a_process_is_not_reused_after_a_failed_case(stage, tmp_path):
    staged = stage(faults={name: ["error", 1] for name in CASES})
    list(Run("host", QUICK, processes=3).measure(tmp_path))
    pids = [pid for pid, what in staged.log if what != "start"]
    assert len(set(pids)) == len(pids) == 6


def test_samples_are_kept_if_the_device_stops_working(stage, tmp_path):
    stage(faults={"start": ["refuse", 3]})
    done = run()
    assert done.exit_code == 2
    assert "The run is incomplete: the driver is gone" in done.stdout
    assert counts(tmp_path / "out/host-0.json") == dict.fromkeys(CASES, (1, 0))


def test_a_failed_rule_exits_with_1(stage):
    stage(checks=[{"id": "event.rerecord", "subject": "device", "status": "fail"}])
    done = run()
    assert done.exit_code == 1
    assert "The rule event.rerecord failed." in done.stdout


def test_cases_are_measured_even_if_the_checker_crashes(stage, tmp_path):
    stage(faults={"check": ["crash", 1]})
    done = run()
    assert done.exit_code == 2
    assert "The checks could not run" in done.stdout
    assert counts(tmp_path / "out/host-0.json") == dict.fromkeys(CASES, (3, 0))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--device=host", "--device=cuda"], "no CUDA driver found; use --device host"),
        (["--device="], "--device is empty; `streamgauge devices` lists the names"),
        (
            ["--device=host", "--filter=zzz"],
            "--filter 'zzz' matches no case; `streamgauge-bench --list` shows them all",
        ),
        (
            ["--device=host", "--filter=two"],
            "--filter 'two' matches only cases that host:0 skips, such as a/two: no gates",
        ),
        (["--plugin=absent.so"], "there is no plugin at absent.so; give its shared library's path"),
        (["--profile"], "--profile runs one process and saves nothing; drop --output"),
        (
            ["--device=host", "--output=bin/log"],
            "cannot write bin/log: it is not a folder; choose another --output",
        ),
    ],
)
def test_bad_input_is_rejected_in_one_line_before_any_work(stage, tmp_path, flags, message):
    staged = stage(skip={"a/two": "no gates"})
    done = run(*flags)
    assert (done.exit_code, done.output) == (2, f"streamgauge: {message}\n")
    assert {what for _, what in staged.log} <= {"start"}
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_finished_rows_survive_a_signal(stage, tmp_path, number):
    staged = stage(faults={"a/two": ["gate", 3]})
    command = ["env", "--default-signal", *COMMAND, "run", "--processes=9", "--output=out"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        staged.wait_for_gate()
        process.send_signal(number)
        stderr = process.communicate(timeout=60)[1]
    requests = [what for _, what in staged.log]
    if number == signal.SIGKILL:  # Only the samples of finished processes were saved.
        expected = dict.fromkeys(CASES, (2, 0))
    else:
        assert process.returncode == 128 + number
        assert stderr.endswith("saved out/host-0.json\nstreamgauge: interrupted\n")
        expected = {name: (requests.count(name), 0) for name in CASES} | {"a/two": (2, 0)}
    assert counts(tmp_path / "out/host-0.json") == expected
    assert load(tmp_path / "out/host-0.json").context["incomplete"] == "it was interrupted"
    assert not staged.survivors()


def test_a_closed_pipe_prints_no_error_and_the_report_is_written(stage, tmp_path):
    stage()
    reader, writer = os.pipe()
    os.close(reader)
    command = [*COMMAND, "run", "--quick", "--output=out"]
    assert subprocess.run(command, stdout=writer, stderr=writer).returncode == 141
    assert (tmp_path / "out/index.html").exists()
    listed = subprocess.run([*COMMAND, "devices"], stdout=writer, stderr=subprocess.PIPE)
    assert (listed.returncode, listed.stderr) == (141, b"")
    os.close(writer)


def test_the_default_folder_depends_on_the_checkout(tmp_path, monkeypatch):
    monkeypatch.setattr(binaries, "ROOT", tmp_path)
    monkeypatch.chdir(tmp_path)
    assert default_folder().resolve().parent == tmp_path / "streamgauge-results"
    (tmp_path / "pyproject.toml").touch()
    assert default_folder().parent == tmp_path / "reports/local"


def test_every_filter_selects_cases(stage):
    staged = stage()
    flags = ["--filter=one", "--filter=three"]
    subprocess.run(
        [*COMMAND, "run", "--device=host", "--quick", "--output=out", *flags], check=True
    )
    assert {what for _, what in staged.log if what.startswith("a/")} == {"a/one", "a/three"}
    checked = subprocess.check_output([*COMMAND, "check", "--format=json", *flags])
    assert "--filter=one|three" in json.loads(checked)["arguments"]


def test_check_passes_on_its_flags_and_exit_status(stage):
    stage(checks=[{"id": "x", "status": "fail"}])
    flags = ["--format=json", "--filter=x y", "--seed=0", "--allow-faults"]
    done = subprocess.run([*COMMAND, "check", *flags], capture_output=True, text=True)
    assert done.returncode == 1
    assert json.loads(done.stdout)["arguments"] == ["--device=host:0", *flags]
    assert "No GPU is usable" in done.stderr


def test_devices_says_why_a_back_end_is_unavailable(stage):
    stage()
    words = " ".join(CliRunner().invoke(app, ["devices"]).stdout.split())
    assert "host:0 (default) CPU threads, not a GPU Fake Unavailable: cuda: no driver" in words
