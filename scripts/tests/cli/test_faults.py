"""After a signal, a full disk or a closed stream, no process remains and no result is lost."""

import contextlib
import errno
import itertools
import json
import os
import pty
import random
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest
from invented_histories import history, invoke
from scratch_repository import Scratch
from staged_binaries import CASES, COMMAND, has_ended

from streamgauge.cli import devices, signals
from streamgauge.cli.health import Reporting
from streamgauge.results import write
from streamgauge.results.read import load

DISK_FULL = "streamgauge: cannot write the output: No space left on device\n"
# Root ignores a folder's permissions unless it drops this capability.
AS_USER = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


def samples(path):
    return sum(len(case.samples) for case in load(path).cases.values())


def shell(line):
    """Runs a shell command line in which "$@" stands for streamgauge."""
    return subprocess.run(["sh", "-c", line, "-", *COMMAND], capture_output=True, text=True)


@pytest.fixture
def fill_disk(tmp_path, monkeypatch):
    """Returns a function that makes writes to the folder `out` fail after a number of files."""
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))

    def after(files):
        written = itertools.count()

        def fsync(descriptor):
            in_out = Path(f"/proc/self/fd/{descriptor}").resolve().parent.name == "out"
            if in_out and os.fstat(descriptor).st_size and next(written) >= files:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        monkeypatch.setattr(write.os, "fsync", fsync)

    return after


@pytest.mark.parametrize("seed", range(12))
def test_sigterm_at_any_point_of_a_run_keeps_the_finished_samples(
    stage, tmp_path, monkeypatch, seed
):
    staged = stage()
    monkeypatch.setattr(Reporting, "report", lambda *_: signal.raise_signal(signal.SIGTERM))
    steps, signal_step = itertools.count(), random.Random(seed).randrange(2500)

    def count(frame, *_):
        in_package = frame.f_globals.get("__name__", "").startswith("streamgauge.")
        if in_package and callable(signal.getsignal(signal.SIGHUP)) and next(steps) == signal_step:
            signal.raise_signal(signal.SIGTERM)

    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    sys.setprofile(count)
    try:
        done = invoke("run", "--device=host", "--processes=3", "--output=out")
    finally:
        sys.setprofile(None)
        signal.signal(signal.SIGHUP, before)
    assert (done.exit_code, done.stderr.splitlines()[-1]) == (143, "streamgauge: interrupted")
    assert not staged.survivors()
    requests = sum(what in CASES for _, what in staged.log)
    assert sum(map(samples, tmp_path.glob("out/*"))) in (requests, requests - 1)


def test_a_second_signal_lets_the_clean_up_finish():
    cleaned = []

    def stopped_twice():
        with signals.signals_as_exceptions():
            try:
                signal.raise_signal(signal.SIGTERM)
            finally:
                signal.raise_signal(signal.SIGTERM)
                cleaned.append(True)
                raise ImportError("an extension module was interrupted while loading")

    with pytest.raises(signals.Signalled):
        stopped_twice()
    assert cleaned


def test_a_signal_inside_a_finalizer_is_not_lost():
    class SignalsWhenDeleted:
        def __del__(self):
            signal.raise_signal(signal.SIGTERM)

    continued = []
    with contextlib.suppress(signals.Signalled), signals.signals_as_exceptions():
        SignalsWhenDeleted()
        continued.append(threading.Event().wait(60))
    assert not continued


def test_a_typer_that_would_pass_every_gate_is_refused(tmp_path):
    (tmp_path / "typer.py").write_text("__version__ = '0.12.5'")
    command = ["env", f"PYTHONPATH={tmp_path}", *COMMAND, "compare", "a", "b"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "has Typer 0.12.5; run `pip install 'typer>=0.18'`" in done.stderr


def test_ctrl_c_during_imports_prints_no_traceback(tmp_path):
    (tmp_path / "typer.py").write_text("import signal; signal.raise_signal(signal.SIGINT)")
    command = ["env", "--default-signal", f"PYTHONPATH={tmp_path}", *COMMAND, "devices"]
    done = subprocess.run(command, capture_output=True)
    assert (done.returncode, done.stderr) == (-signal.SIGINT, b"")


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_duel_ends_both_benchmarks(stage, number):
    staged = stage(faults={"a/two": ["gate", 3]})
    command = ["env", "--default-signal", *COMMAND, "duel", staged.bench, staged.bench]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        staged.wait_for_gate()
        process.send_signal(number)
    assert process.returncode == (130 if number == signal.SIGINT else -number)
    assert not staged.survivors()


@pytest.mark.slow
def test_reader_processes_end_when_their_parent_is_killed(tmp_path):
    history(tmp_path, [1] * 200)
    os.mkfifo(gate := tmp_path / "0.json")
    with subprocess.Popen([*COMMAND, "track", tmp_path]) as process, gate.open("w"):
        tasks = Path(f"/proc/{process.pid}/task").iterdir()
        readers = [int(pid) for task in tasks for pid in (task / "children").read_text().split()]
        process.kill()
        assert readers
        assert all(map(has_ended, readers))


@pytest.mark.slow
def test_closing_the_terminal_loses_no_sample(stage, tmp_path):
    staged = stage(faults={"a/two": ["gate", 2]})
    controller, terminal = pty.openpty()
    command = ["env", "--default-signal", "TERM=xterm", "setsid", "--ctty", *COMMAND, "run"]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen([*command, "--processes=2", "--output=out"], **streams) as process:
        os.close(terminal)
        staged.wait_for_gate()
        assert b"measuring" in os.read(controller, 1 << 16)
        os.close(controller)
    assert process.returncode == 128 + signal.SIGHUP
    assert samples(tmp_path / "out/host-0.json") == sum(w in CASES for _, w in staged.log) - 1
    assert not staged.survivors()


def test_a_disk_that_fills_during_a_run_loses_no_sample(stage, tmp_path, fill_disk):
    stage()
    fill_disk(1)
    done = invoke("run", "--device=host", "--processes=3", "--output=out")
    rescued = tmp_path / "tmp/streamgauge-host-0.json"
    assert (done.exit_code, done.stderr.splitlines()[-2:]) == (
        2,
        [
            f"host:0: saved {rescued}",
            "streamgauge: cannot write out/host-0.json: No space left on device; "
            "choose another --output",
        ],
    )
    assert [samples(path) for path in (*tmp_path.glob("out/*"), rescued)] == [3, 6]


def test_the_summary_is_printed_if_the_report_does_not_fit_on_the_disk(stage, tmp_path, fill_disk):
    stage()
    fill_disk(2)
    done = invoke("run", "--device=host", "--processes=1", "--output=out")
    assert (done.exit_code, "a/three" in done.stdout) == (2, True)
    assert "No space left on device" in done.stderr.splitlines()[-1]
    assert "incomplete" not in load(tmp_path / "out/host-0.json").context


def test_backfill_saves_to_the_temporary_folder_if_the_disk_is_full(tmp_path, fill_disk):
    repo = Scratch(tmp_path / "repo")
    commit = repo.commit(1)
    fill_disk(0)
    done = invoke("backfill", "main", *repo.flags, "--processes=1", "--output", tmp_path / "out")
    (rescued,) = (tmp_path / "tmp").iterdir()
    assert (done.exit_code, f"saved {rescued}" in done.stderr) == (2, True)
    assert load(rescued).context["commit"] == commit


@pytest.mark.slow
@pytest.mark.parametrize("command", ["run --device=host", "duel a b"])
def test_a_read_only_folder_is_rejected_before_any_work(stage, tmp_path, command):
    staged = stage()
    (tmp_path / "out").mkdir(0o555)
    done = subprocess.run(
        [*AS_USER, *COMMAND, *command.split(), "--output=out"], capture_output=True, text=True
    )
    message = "streamgauge: cannot write out: Permission denied; choose another --output\n"
    assert (done.returncode, done.stderr) == (2, message)
    assert {what for _, what in staged.log} <= {"start"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("devices >/dev/full", 2, DISK_FULL),
        ("--help >/dev/full", 2, DISK_FULL),
        ("--no-such-flag 2>/dev/full", 2, ""),
        ("devices <&- >&-", 0, ""),
    ],
)
def test_exit_status_with_full_or_closed_standard_streams(stage, line, status, message):
    stage()
    done = shell(f'"$@" {line}')
    assert (done.returncode, done.stderr) == (status, message)


@pytest.mark.slow
def test_messages_stay_out_of_standard_output_if_standard_error_is_closed(stage):
    stage()
    assert json.loads(shell('"$@" check --format=json 2>&-').stdout)["checks"]


@pytest.mark.slow
def test_an_internal_error_exits_with_2_instead_of_1():
    planted = f"import {devices.__name__} as d, streamgauge.cli as c; d.list_devices = 0; c.main()"
    done = subprocess.run([sys.executable, "-c", planted, "devices"], capture_output=True)
    assert (done.returncode, b"TypeError" in done.stderr) == (2, True)


def test_missing_python_packages_are_named():
    source = Path(devices.__file__).parents[2]
    command = [sys.executable, "-S", *COMMAND[1:], "--version"]
    done = subprocess.run(command, env={"PYTHONPATH": source}, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "pip install jinja2 matplotlib" in done.stderr
