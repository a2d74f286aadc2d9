"""Measures how long a GPU sat idle after each call that waited for it."""

from dataclasses import dataclass

import numpy as np

from streamgauge.traces.model import NONE, Ints, Mask, Trace, Work

_MIN_TRACED_LAUNCHES = 0.9  # The work of the first and last launches may lie outside the trace.


@dataclass(frozen=True, slots=True)
class Idle:
    """Each array has one entry for each call of the trace."""

    device: Ints  # The GPU that the call waited for, or NONE.
    # Only one of the next three is true, and none is if the trace does not show the GPU's state.
    drained: Mask  # The GPU ran out of work during the call.
    was_idle: Mask  # The GPU did nothing at all during the call.
    was_busy: Mask  # The GPU still had work when the call returned.
    after: Ints  # The time from the call's return until the GPU's next work.
    # The part of `after` that the call can explain. Without the call, the next work would have been
    # submitted earlier by the time that the thread was blocked, and by no more.
    explained: Ints
    total_ns: int  # All the idle time between each GPU's first and last work, whatever its cause.
    unexplained_ns: int  # The other gaps, during which work was enqueued but none was traced.


def why_unknown(trace: Trace) -> str:
    """Returns the reason why gaps between the GPU's work do not show idle time, if there is one."""
    if not len(trace.work):
        return "the trace has no GPU activity"
    if trace.damage:
        return "events are missing from the trace"
    traced = trace.call_work[trace.is_call("launch")] != 0
    if traced.any() and traced.mean() < _MIN_TRACED_LAUNCHES:
        return f"the trace has no GPU activity for {1 - traced.mean():.0%} of the launches"
    return ""


def measure(trace: Trace, blocking: Mask) -> Idle:
    """Each gap counts once, for the first of the `blocking` calls during which it began."""
    calls, size, total, unexplained = trace.calls, len(trace.calls), 0, 0
    device = np.full(size, NONE) if why_unknown(trace) else _devices(trace)
    drained, was_idle, was_busy = np.zeros((3, size), bool)
    after = np.zeros(size, np.int64)
    gpu_of_work = np.array([stream.device for stream in trace.streams], np.int64)[trace.work.lane]
    for gpu in np.unique(gpu_of_work):
        busy_from, busy_until, other_gaps = _busy_periods(trace, gpu_of_work == gpu)
        unexplained += other_gaps
        total += int((busy_from[1:] - busy_until[:-1]).sum())
        # Before its first traced work, the GPU may have run work that was enqueued earlier.
        own = np.flatnonzero(blocking & (device == gpu) & (calls.end >= busy_from[0]))
        own = own[np.argsort(calls.end[own], kind="stable")]
        start, end = calls.start[own], calls.end[own]

        period = np.searchsorted(busy_from, end, side="right") - 1  # The last one that has begun.
        ran_out = busy_until[period]
        was_idle[own], was_busy[own] = ran_out <= start, ran_out > end
        drained[own] = ~(was_idle[own] | was_busy[own])

        closed = np.flatnonzero(drained[own] & (period + 1 < len(busy_from)))
        first = closed[np.unique(period[closed], return_index=True)[1]]
        after[own[first]] = busy_from[period[first] + 1] - end[first]
    explained = np.minimum(after, _blocked_time(trace))
    return Idle(device, drained, was_idle, was_busy, after, explained, total, unexplained)


def _busy_periods(trace: Trace, selected: Mask) -> tuple[Ints, Ints, int]:
    """Returns the starts and ends of the periods in which a GPU had work, and the gaps in them.

    A gap is not idle time if later work was already enqueued when it began. The GPU was then
    waiting for something other than the host, or running work that the trace lacks.
    """
    order = np.flatnonzero(selected)[np.argsort(trace.work.start[selected], kind="stable")]
    start, reach = trace.work.start[order], np.maximum.accumulate(trace.work.end[order])
    next_enqueued = np.minimum.accumulate(trace.enqueued_at[order][::-1])[::-1]
    gaps = (start[1:] - reach[:-1]).clip(0)
    breaks = (gaps > 0) & (next_enqueued[1:] >= reach[:-1])
    return start[np.append(True, breaks)], reach[np.append(breaks, True)], int(gaps[~breaks].sum())


def _devices(trace: Trace) -> Ints:
    """A call that names no GPU gets the last one of its thread, or the only one of its process."""
    lane, named = trace.calls.lane, trace.call_device
    last = np.maximum.accumulate(np.where(named != NONE, np.arange(len(lane)), 0))
    device = np.where(lane[last] == lane, named[last], NONE)
    for process in trace.processes:
        used = {stream.device for stream in trace.streams if stream.process in ("", process)}
        if len(used) == 1:
            device[(device == NONE) & trace.in_process(trace.calls, process)] = used.pop()
    return device


def _blocked_time(trace: Trace) -> Ints:
    """PyTorch follows a copy with a synchronize. The thread may wait in either, so both count."""
    calls, time = trace.calls, trace.calls.duration
    is_pair = trace.enqueued(Work.PAGEABLE)[:-1] & (calls.lane[:-1] == calls.lane[1:])
    time[1:] += np.where(is_pair & trace.is_call("synchronize")[1:], time[:-1], 0)
    return time
