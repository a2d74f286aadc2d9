"""Drawing plots in worker processes."""

import multiprocessing
import os
import signal
import subprocess
import sys
from functools import partial

import pytest
from staged_binaries import has_ended

from streamgauge.render.parallel import run_all

WORKERS_THAT_WAIT = """
import os, time
from streamgauge.render.parallel import run_all

def job():
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(0.5)

os.sched_getaffinity = lambda _: {0, 1}
try:
    run_all([job] * 1000)
except KeyboardInterrupt:
    raise SystemExit(130)
"""


@pytest.fixture(autouse=True)
def three_cores(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1, 2})


def with_pid(n):
    return n, os.getpid()


def test_results_come_in_order_from_several_workers_that_then_exit():
    all_started = multiprocessing.Barrier(3)

    def job(n):
        if n < 3:
            all_started.wait(60)
        return with_pid(n)

    numbers, pids = zip(*run_all([partial(job, n) for n in range(13)]), strict=True)
    assert numbers == tuple(range(13))
    workers = set(pids) - {os.getpid()}
    assert len(workers) == 3
    for pid in workers:
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


def test_an_error_in_a_worker_is_raised_in_the_parent():
    with pytest.raises(ZeroDivisionError):
        run_all([partial(divmod, 1, n - 1) for n in range(12)])


@pytest.mark.parametrize("allowed", [0, 1])
def test_the_parent_runs_the_jobs_if_workers_cannot_start(monkeypatch, allowed):
    forks = [os.fork] * allowed

    def limited_fork():
        if not forks:
            raise BlockingIOError
        return forks.pop()()

    monkeypatch.setattr(os, "fork", limited_fork)
    assert run_all([partial(with_pid, n) for n in range(12)]) == [with_pid(n) for n in range(12)]
    assert not multiprocessing.active_children()


def test_the_parent_runs_the_jobs_of_a_killed_worker():
    parent = os.getpid()

    def job(n):
        if n == 5 and os.getpid() != parent:
            signal.raise_signal(signal.SIGKILL)
        return n

    assert run_all([partial(job, n) for n in range(12)]) == list(range(12))
    assert not multiprocessing.active_children()


@pytest.mark.parametrize("ctrl_c", [True, False])
def test_workers_exit_quietly_after_ctrl_c_or_a_killed_parent(ctrl_c):
    command = ["env", "--default-signal", sys.executable, "-c", WORKERS_THAT_WAIT]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        workers = set()
        while len(workers) < 2:
            workers.add(int(process.stdout.readline()))
        if ctrl_c:
            os.killpg(process.pid, signal.SIGINT)
        else:
            process.kill()
        _, errors = process.communicate(timeout=60)
    assert (process.returncode, errors) == (130 if ctrl_c else -signal.SIGKILL, b"")
    assert all(map(has_ended, workers))
