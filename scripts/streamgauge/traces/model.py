"""The in-memory form of a trace, whichever profiler wrote it. All times are in nanoseconds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntFlag
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamgauge.traces import api

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Profiler = Literal["PyTorch profiler", "Nsight Systems"]

NONE = -1  # An index or an ID that the trace does not give.


class Work(IntFlag):
    """What an interval on a stream was. A copy also has the flags that the trace gives."""

    KERNEL = 1  # Also a memset, or a graph that was traced as a whole.
    COPY = 2
    ON_DEVICE = 4  # Within a GPU, or between two GPUs.
    TO_DEVICE = 8
    TO_HOST = 16
    PINNED = 32  # Also managed memory.
    PAGEABLE = 64


class Thread(NamedTuple):
    process: str
    id: str


class Stream(NamedTuple):
    device: int
    id: str
    process: str = ""  # Empty if the trace has only one.


@dataclass(frozen=True, slots=True)
class Intervals:
    """Intervals on threads or streams, in columns, because a trace can hold many millions.

    They are sorted by lane and then by start. An interval comes before those that it contains.
    """

    start: Ints
    end: Ints
    lane: Ints  # An index into the trace's threads or streams.
    name: Ints  # An index into the trace's names of functions or ranges, or a value of `Work`.

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, which: Mask | Ints | slice) -> "Intervals":
        return Intervals(self.start[which], self.end[which], self.lane[which], self.name[which])

    def __iter__(self) -> Iterator[tuple[int, int, int, int]]:
        """Yields the start, end, lane and name of each interval, without copying the columns."""
        return zip(self.start.data, self.end.data, self.lane.data, self.name.data, strict=True)

    @property
    def duration(self) -> Ints:
        return self.end - self.start


@dataclass(frozen=True, slots=True)
class Trace:
    source: str  # The file name, for use in messages.
    profiler: Profiler
    device_name: str  # Empty if the trace does not name the GPU.
    threads: Sequence[Thread]
    streams: Sequence[Stream]

    calls: Intervals  # The API calls, without the driver calls inside runtime calls.
    functions: Sequence[str]
    ranges: Intervals  # Operators, annotations, Python frames and NVTX ranges.
    range_names: Sequence[str]
    work: Intervals  # What ran on the streams.

    enqueued_at: Ints  # For each piece of work, the start of its call, or else its own start.
    call_work: Ints  # For each call, the `Work` that it enqueued, or 0.
    call_device: Ints  # For each call, the GPU that it addressed, or NONE.

    stopped_by_pytorch: bool = False  # The trace has the record that PyTorch writes as it stops.
    damage: Sequence[str] = ()  # Why events are missing, each as a clause such as "is truncated".

    def is_call(self, *kinds: api.Kind) -> Mask:
        wanted = np.array([api.kind(name) in kinds for name in self.functions], dtype=bool)
        return wanted[self.calls.name]

    def is_launch_or_copy(self) -> Mask:
        return self.is_call("launch", "copy", "async_copy")

    def enqueued(self, any_of: Work) -> Mask:
        return np.asarray(self.call_work & int(any_of) != 0)

    def in_process(self, intervals: Intervals, process: str) -> Mask:
        """Selects the calls or ranges of one process."""
        return np.array([each.process == process for each in self.threads], bool)[intervals.lane]

    @property
    def processes(self) -> set[str]:
        """The processes that made a call."""
        return {self.threads[lane].process for lane in np.unique(self.calls.lane)}

    @property
    def span(self) -> tuple[int, int]:
        """The start of the first event, and the end of the last one."""
        tables = [table for table in (self.calls, self.ranges, self.work) if len(table)]
        return (
            min((int(table.start.min()) for table in tables), default=0),
            max((int(table.end.max()) for table in tables), default=0),
        )

    @property
    def duration_ns(self) -> int:
        first, last = self.span
        return last - first

    @property
    def seconds(self) -> float:
        return self.duration_ns / 1e9
