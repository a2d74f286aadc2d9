"""Runs that share a folder leave only complete files, even if they are killed while saving."""

import itertools
import json
import multiprocessing
import os
import random
import resource
import signal
import sys

from staged_binaries import CASES, Stage

from streamgauge.measure.run import Run
from streamgauge.measure.run_schedule import QUICK
from streamgauge.results import write
from streamgauge.results.read import load


def run_until_killed(folder, seed):
    """Is killed after a random number of steps in saving, or in the middle of a write."""
    rng = random.Random(seed)
    run = Run("host", QUICK, processes=50)
    steps, fatal = itertools.count(), rng.randrange(300)

    def count(frame, *_):
        if frame.f_code.co_filename == write.__file__ and next(steps) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)

    if seed % 2:
        sys.setprofile(count)
    else:
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (rng.randrange(500, 4000),) * 2)
    list(run.measure(folder))


def test_killed_writers_leave_only_complete_files(tmp_path, monkeypatch):
    stage = Stage(tmp_path / "bin")
    (stage.folder / "log").unlink()
    (stage.folder / "log").symlink_to(os.devnull)  # A shared log would reach the size limit first.
    monkeypatch.setenv("STREAMGAUGE_BIN", str(stage.folder))
    folder = write.prepare_folder(tmp_path / "out")
    fork = multiprocessing.get_context("fork")
    writers = [fork.Process(target=run_until_killed, args=(folder, seed)) for seed in range(20)]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert [writer.exitcode for writer in writers] == [-signal.SIGXFSZ, -signal.SIGKILL] * 10
    assert len(list(folder.glob(".*.tmp"))) >= 10
    stored = list(folder.glob("*.json"))
    assert len(stored) >= 10
    for path in stored:
        assert json.loads(path.read_bytes())["context"]["incomplete"]
        assert sorted(n for n, case in load(path).cases.items() if case.samples) == sorted(CASES)
