"""Draws plots on several cores. Matplotlib needs about 0.2 s for each plot and holds the GIL."""

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any, TypeVar

_MAX_WORKERS = 4
_MIN_JOBS_PER_WORKER = 4

T = TypeVar("T")

_inherited_jobs: list[Callable[[], Any]] = []  # Filled only in a worker.


def run_all(jobs: Sequence[Callable[[], T]]) -> list[T]:
    """Returns the results of the jobs in order. Jobs must have no side effects.

    If workers cannot start, or one is killed, the remaining jobs run in this process.
    """
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    workers = min(cores, _MAX_WORKERS, len(jobs) // _MIN_JOBS_PER_WORKER)
    results: list[T] = []
    if workers > 1:
        # NotImplementedError means that the system has no semaphores for the pool's queues.
        failures = BrokenExecutor, OSError, NotImplementedError
        with contextlib.suppress(*failures), _pool(workers, jobs) as pool:
            results.extend(pool.map(_run_inherited, range(len(jobs))))
    return results + [job() for job in jobs[len(results) :]]


@contextlib.contextmanager
def _pool(workers: int, jobs: Sequence[Callable[[], Any]]) -> Iterator[ProcessPoolExecutor]:
    """Forked workers inherit the jobs and the loaded modules, so only results are pickled."""
    other_children = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start_worker, (jobs,))
    try:
        with warnings.catch_warnings():
            # The only other threads are the idle ones of NumPy's BLAS, which handles a fork.
            warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)
            yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        # A pool that could start only some of its workers does not stop them.
        for worker in set(multiprocessing.active_children()) - other_children:
            worker.kill()
            worker.join()


def _start_worker(jobs: Sequence[Callable[[], Any]]) -> None:
    """Leaves Ctrl-C to the parent, and makes the worker exit if the parent is killed."""

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_DFL)
    threading.Thread(target=exit_with_parent, daemon=True).start()
    _inherited_jobs.extend(jobs)


def _run_inherited(index: int) -> Any:
    return _inherited_jobs[index]()
