"""Drawing in child processes."""

import os
from functools import partial

import pytest

from streamgauge.render.forked import run_all


@pytest.fixture(autouse=True)
def three_cores(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1, 2})


def where(n):
    return n, os.getpid()


def test_results_come_in_order_from_several_processes_that_are_then_gone():
    numbers, pids = zip(*run_all([partial(where, n) for n in range(13)]), strict=True)
    assert numbers == tuple(range(13))
    children = set(pids) - {os.getpid()}
    assert len(children) == 2
    for pid in children:
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


def test_an_error_in_a_child_s_share_is_raised_here():
    with pytest.raises(ZeroDivisionError):
        run_all([partial(divmod, 1, n - 1) for n in range(12)])


def test_the_work_is_done_where_no_process_can_be_started(monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    assert run_all([partial(where, n) for n in range(12)]) == [where(n) for n in range(12)]
