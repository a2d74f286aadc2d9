"""Cuts out what the threads and streams did around one call."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from streamgauge.analysis.trace.findings import Finding
from streamgauge.analysis.trace.idle import Idle
from streamgauge.traces.model import NONE, Intervals, Mask, Stream, Thread, Trace, Work

Activity = Literal["call", "wait", "kernel", "copy"]

_MAX_THREADS, _MAX_STREAMS = 4, 6
_RESOLUTION = 1000  # Bars that are closer than this fraction of the width are drawn as one.
_MIN_MARGIN_NS = 20_000
_MAX_IDLE_FACTOR = 3  # A longer idle time is cut off, so that the call remains visible.


@dataclass(frozen=True, slots=True)
class Bar:
    activity: Activity
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Excerpt:
    """Times are relative to the start of the call."""

    finding: Finding
    at: int  # The time from the start of the trace to the call.
    duration: int
    idle_ns: int
    start: int
    end: int
    threads: Mapping[Thread, Sequence[Bar]]  # The thread that made the call comes first.
    streams: Mapping[Stream, Sequence[Bar]]
    omitted_lanes: int


def excerpt(trace: Trace, idle: Idle, blocking: Mask, finding: Finding) -> Excerpt:
    """Shows the finding's worst call, with the busiest threads and streams of its process."""
    call = finding.worst
    origin, lane = int(trace.calls.start[call]), int(trace.calls.lane[call])
    duration, idle_ns = int(trace.calls.end[call]) - origin, int(idle.after[call])
    length = duration + min(idle_ns, max(_MAX_IDLE_FACTOR * duration, 5 * _MIN_MARGIN_NS))
    margin = max(length // 4, _MIN_MARGIN_NS)
    start, end = origin - margin, origin + length + margin

    def visible(intervals: Intervals) -> Mask:
        return (intervals.end >= start) & (intervals.start <= end)

    def bars(on: int, layers: Mapping[Activity, Intervals]) -> Iterator[Bar]:
        for activity, layer in layers.items():
            if len(own := layer[layer.lane == on]):
                for first, last in _merged(own, (end - start) // _RESOLUTION):
                    yield Bar(activity, max(first, start) - origin, min(last, end) - origin)

    process, device = trace.threads[lane].process, idle.device[call]
    shown = visible(trace.calls) & trace.in_process(trace.calls, process)
    calls: dict[Activity, Intervals] = {
        "call": trace.calls[shown & ~blocking],
        "wait": trace.calls[shown & blocking],
    }
    threads = list(dict.fromkeys([lane, *_busiest_first(trace.calls[shown])]))

    relevant = [
        s.process in ("", process) if device == NONE else s.device == device for s in trace.streams
    ]
    work = trace.work[visible(trace.work) & np.array(relevant, bool)[trace.work.lane]]
    is_kernel = work.name == int(Work.KERNEL)
    layers: dict[Activity, Intervals] = {"kernel": work[is_kernel], "copy": work[~is_kernel]}
    streams = _busiest_first(work) or [i for i, each in enumerate(relevant) if each][:1]
    return Excerpt(
        finding,
        origin - trace.span[0],
        duration,
        idle_ns,
        start - origin,
        end - origin,
        {trace.threads[i]: list(bars(i, calls)) for i in threads[:_MAX_THREADS]},
        {trace.streams[i]: list(bars(i, layers)) for i in streams[:_MAX_STREAMS]},
        len(threads[_MAX_THREADS:]) + len(streams[_MAX_STREAMS:]),
    )


def _merged(lane: Intervals, tolerance: int) -> Iterator[tuple[int, int]]:
    reach = np.maximum.accumulate(lane.end)
    breaks = lane.start[1:] > reach[:-1] + tolerance
    starts, ends = lane.start[np.append(True, breaks)], reach[np.append(breaks, True)]
    return zip(starts.data, ends.data, strict=True)


def _busiest_first(intervals: Intervals) -> list[int]:
    time = np.bincount(intervals.lane, weights=intervals.duration)
    return sorted(map(int, np.unique(intervals.lane)), key=lambda lane: -time[lane])
