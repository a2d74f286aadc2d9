"""Measures how long a GPU sat idle after each call that waited for it."""

from dataclasses import dataclass

import numpy as np

from streamgauge.traces.model import NONE, Intervals, Ints, Mask, Trace, Work

_MIN_TRACED_LAUNCHES = 0.9  # The work of the first and last launches may lie outside the trace.


@dataclass(frozen=True, slots=True)
class Idle:
    """Each array has one entry for each call of the trace."""

    device: Ints  # The GPU that the call waited for. It is NONE if the idle time is unknown.
    drained: Mask  # The GPU ran out of work during the call.
    was_idle: Mask  # The GPU did nothing at all during the call.
    after: Ints  # The time from the call's return until the GPU's next work.
    # The part of `after` that the call can explain. Without the call, the next work would have been
    # submitted earlier by the time that the thread was blocked, and by no more.
    explained: Ints


def why_unknown(trace: Trace) -> str:
    """Returns the reason why gaps between the GPU's work do not show idle time, if there is one."""
    if not len(trace.work):
        return "the trace has no GPU activity"
    if trace.damage:
        return "events are missing from the trace"
    traced = trace.call_work[trace.is_call("launch")] != NONE
    if traced.any() and traced.mean() < _MIN_TRACED_LAUNCHES:
        return f"the trace has no GPU activity for {1 - traced.mean():.0%} of the launches"
    return ""


def measure(trace: Trace, blocking: Mask) -> Idle:
    """Each gap counts once, for the first of the `blocking` calls during which it began."""
    calls, size = trace.calls, len(trace.calls)
    device = np.full(size, NONE) if why_unknown(trace) else _devices(trace)
    drained, was_idle, after = np.zeros(size, bool), np.zeros(size, bool), np.zeros(size, np.int64)
    stream_devices = np.array([stream.device for stream in trace.streams], np.int64)
    for gpu in np.setdiff1d(device[blocking], [NONE]):
        work = trace.work[stream_devices[trace.work.lane] == gpu]
        if not len(work):
            device[device == gpu] = NONE
            continue
        own = np.flatnonzero(blocking & (device == gpu))
        own = own[np.argsort(calls.end[own], kind="stable")]
        start, end = calls.start[own], calls.end[own]

        # Gap i ends when busy period i starts. The first and the last gap are open.
        busy_from, busy_until = busy_periods(work)
        gap = np.searchsorted(busy_from, end, side="right")
        began = np.append(np.iinfo(np.int64).min, busy_until)[gap]
        was_idle[own] = began <= start
        drained[own] = is_drained = (start < began) & (began <= end)

        closed = np.flatnonzero(is_drained & (gap < len(busy_from)))
        first = closed[np.unique(gap[closed], return_index=True)[1]]
        after[own[first]] = busy_from[gap[first]] - end[first]
    return Idle(device, drained, was_idle, after, np.minimum(after, _blocked_time(trace)))


def busy_periods(intervals: Intervals, tolerance: int = 0) -> tuple[Ints, Ints]:
    """Returns the starts and ends of the intervals' union. Gaps up to `tolerance` are closed."""
    order = np.argsort(intervals.start, kind="stable")
    start, reach = intervals.start[order], np.maximum.accumulate(intervals.end[order])
    breaks = start[1:] > reach[:-1] + tolerance
    return start[np.append(True, breaks)], reach[np.append(breaks, True)]


def _devices(trace: Trace) -> Ints:
    """A call that names no GPU gets the one that its thread used last, or its process's only one."""
    lane, named = trace.calls.lane, trace.call_device
    last = np.maximum.accumulate(np.where(named != NONE, np.arange(len(lane)), 0))
    device = np.where(lane[last] == lane, named[last], NONE)
    for process in {thread.process for thread in trace.threads}:
        used = {stream.device for stream in trace.streams if stream.process in ("", process)}
        if len(used) == 1:
            device[(device == NONE) & trace.in_process(trace.calls, process)] = used.pop()
    return device


def _blocked_time(trace: Trace) -> Ints:
    """PyTorch follows a copy with a synchronize. The thread may wait in either, so both count."""
    calls, time = trace.calls, trace.calls.duration
    is_pair = (trace.call_work[:-1] == Work.PAGEABLE_COPY) & (calls.lane[:-1] == calls.lane[1:])
    time[1:] += np.where(is_pair & trace.is_call("synchronize")[1:], time[:-1], 0)
    return time
