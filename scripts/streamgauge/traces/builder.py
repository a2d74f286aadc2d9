"""Collects the events that a reader finds, in any order, and links them to form a trace."""

import struct
from collections.abc import Hashable
from typing import TypeVar

import numpy as np

from streamgauge.traces import api
from streamgauge.traces.model import NONE, Intervals, Ints, Profiler, Stream, Thread, Trace, Work

MAX_EVENTS = 25_000_000

_Key = TypeVar("_Key", bound=Hashable)
_ROW = struct.Struct("5q")
_MAX_TIME = 2**62


class _Index(dict[_Key, int]):
    """Numbers its keys in the order of their first use."""

    def __missing__(self, key: _Key) -> int:
        self[key] = len(self)
        return self[key]


class _Table:
    def __init__(self) -> None:
        self.rows = bytearray()

    def add(self, start: int, end: int, lane: int, name: int, correlation: int) -> None:
        if not -_MAX_TIME < start <= end < _MAX_TIME:
            raise ValueError("invalid times")
        self.rows += _ROW.pack(start, end, lane, name, correlation)

    def take(self) -> tuple[Intervals, Ints]:
        """Returns the sorted intervals and their correlation IDs, and releases the rows."""
        start, end, lane, name, correlation = np.frombuffer(self.rows, np.int64).reshape(-1, 5).T
        self.rows = bytearray()
        order = np.lexsort((-end, start, lane))
        return Intervals(start, end, lane, name)[order], correlation[order]


class Builder:
    """A correlation ID links a call to its effect on the GPU. It must be unique in the trace.

    The methods that add an event raise one of `INVALID` if its values are unusable.
    """

    INVALID = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, struct.error)

    def __init__(self, source: str, profiler: Profiler) -> None:
        self.source = source
        self.profiler: Profiler = profiler
        self.device_names: dict[int, str] = {}
        self.stopped_by_pytorch = False
        self.truncated = False
        self.invalid_events = 0
        self._threads, self._streams = _Index[Thread](), _Index[Stream]()
        self._functions, self._range_names = _Index[str](), _Index[str]()
        self._calls, self._ranges, self._work, self._waits = _Table(), _Table(), _Table(), _Table()

    def call(self, start: int, end: int, thread: Thread, name: str, correlation: int) -> None:
        self._calls.add(start, end, self._threads[thread], self._functions[name], correlation)

    def range(self, start: int, end: int, thread: Thread, name: str) -> None:
        self._ranges.add(start, end, self._threads[thread], self._range_names[name], NONE)

    def work(self, start: int, end: int, stream: Stream, kind: Work, correlation: int) -> None:
        if start or end:  # CUPTI gives two zeros if it could not collect the times.
            self._work.add(start, end, self._streams[stream], kind, correlation)

    def wait(self, device: int, correlation: int) -> None:
        """Records which GPU a synchronize waited for."""
        self._waits.add(0, 0, device, 0, correlation)

    def __len__(self) -> int:
        return sum(len(t.rows) for t in (self._calls, self._ranges, self._work)) // _ROW.size

    def finish(self) -> Trace:
        calls, call_ids = self._calls.take()
        work, work_ids = self._work.take()
        waits, wait_ids = self._waits.take()
        threads, streams = list(self._threads), list(self._streams)
        if self.profiler == "PyTorch profiler" and _has_several_processes(calls, threads):
            call_ids[:] = NONE  # In traces that were merged, the IDs of the processes collide.

        functions = _Index[str]()
        plain = np.array([functions[api.plain_name(name)] for name in self._functions], np.int64)
        calls.name[:] = plain[calls.name]

        devices = np.array([stream.device for stream in streams], np.int64)
        call_work = np.maximum(_look_up(call_ids, work_ids, work.name), 0)
        call_device = np.maximum(
            _look_up(call_ids, work_ids, devices[work.lane]),
            _look_up(call_ids, wait_ids, waits.lane),
        )
        enqueued_at = _look_up(work_ids, call_ids, calls.start)
        inner, outer = _nested(calls, call_ids, list(functions))
        for column in (call_work, call_device):
            np.maximum.at(column, outer, column[inner])
        keep = np.ones(len(calls), bool)
        keep[inner] = False

        names = {self.device_names.get(device, "") for device in devices.tolist()}
        damage = ["is truncated"] * self.truncated
        if self.invalid_events:
            damage.append(f"has events with missing or invalid fields ({self.invalid_events:,})")
        return Trace(
            source=self.source,
            profiler=self.profiler,
            device_name=" and ".join(sorted((names or set(self.device_names.values())) - {""})),
            threads=threads,
            streams=streams,
            calls=calls[keep] if len(inner) else calls,
            functions=list(functions),
            ranges=self._ranges.take()[0],
            range_names=list(self._range_names),
            work=work,
            enqueued_at=np.where(enqueued_at == NONE, work.start, enqueued_at),
            call_work=call_work[keep],
            call_device=call_device[keep],
            stopped_by_pytorch=self.stopped_by_pytorch,
            damage=damage,
        )


def check_size(events: int) -> None:
    if events > MAX_EVENTS:
        raise ValueError(f"has more than {MAX_EVENTS:,} events; trace fewer steps")


def _has_several_processes(calls: Intervals, threads: list[Thread]) -> bool:
    return len({threads[lane].process for lane in np.unique(calls.lane)}) > 1


def _look_up(wanted: Ints, ids: Ints, values: Ints) -> Ints:
    """Returns the largest value that has each wanted ID, or NONE."""
    if not len(ids):
        return np.full(len(wanted), NONE)
    order = np.lexsort((values, ids))
    at = order[np.searchsorted(ids[order], wanted, side="right") - 1]
    return np.where((ids[at] == wanted) & (wanted != NONE), values[at], NONE)


def _nested(calls: Intervals, ids: Ints, functions: list[str]) -> tuple[Ints, Ints]:
    """Returns the driver calls that a runtime call made, and that runtime call for each of them."""
    is_driver = np.array([api.is_driver(name) for name in functions], bool)[calls.name]
    drivers, runtimes = np.flatnonzero(is_driver), np.flatnonzero(~is_driver)
    outer = np.full(len(drivers), NONE)
    if len(runtimes):
        # With a coarse clock, the two calls can have equal times, and so be in either order.
        for offset in (0, -1):
            near = runtimes[(np.searchsorted(runtimes, drivers) + offset) % len(runtimes)]
            start, same_id = calls.start[drivers], (ids[drivers] == ids[near]) & (ids[near] != NONE)
            inside = (calls.start[near] <= start) & (start < calls.end[near] + same_id)
            outer = np.where(inside & (calls.lane[drivers] == calls.lane[near]), near, outer)
    return drivers[outer != NONE], outer[outer != NONE]
