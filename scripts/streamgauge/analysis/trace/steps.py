"""Assigns each call to a step of the program, such as a training iteration."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from streamgauge.errors import StreamgaugeError
from streamgauge.traces.model import NONE, Intervals, Ints, Mask, Trace

_PROFILER_STEP = re.compile(r"ProfilerStep#\d+")
# A name without a number, such as "step", often covers only the optimizer.
_NUMBERED_STEP = re.compile(r"(train(ing)?[ _]?)?(step|iter|iteration)[ _#:=-]*\d+", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Steps:
    """Each process has its own steps, so two processes with five steps each make ten."""

    by_process: Sequence[range]  # The numbers of the steps of each process that has any.
    example: str  # The name of the first range that marks a step.
    marks: frozenset[int]  # The indexes of the range names that mark steps.
    of_call: Ints  # For each call, the number of its step, or NONE.

    @property
    def count(self) -> int:
        return sum(map(len, self.by_process))

    def calls_in_each(self, selected: Mask) -> list[int]:
        """Adds up the first steps of all processes, then their second steps, and so on."""
        calls = np.bincount(self.of_call[selected & (self.of_call != NONE)], minlength=self.count)
        return [int(calls[list(same)].sum()) for same in zip(*self.by_process, strict=False)]


def find_steps(trace: Trace, pattern: re.Pattern[str] | None = None) -> Steps:
    """A step lasts until the next one starts, so that no call falls between two steps."""
    marks = _marks(trace, pattern)
    of_call, by_process, count = np.full(len(trace.calls), NONE), [], 0
    is_work = trace.is_launch_or_copy()
    marking = {trace.threads[lane].process for lane in np.unique(marks.lane)}
    for process in sorted(marking & trace.processes):
        own = trace.in_process(trace.calls, process)
        bounds = _bounds(marks[trace.in_process(marks, process)])
        bounds = _without_partial_end(bounds, trace.calls.start[own & is_work])
        step = np.searchsorted(bounds, trace.calls.start[own], side="right") - 1
        of_call[own] = np.where((step >= 0) & (step < len(bounds) - 1), count + step, NONE)
        by_process.append(range(count, count := count + len(bounds) - 1))
    example = trace.range_names[marks.name[marks.start.argmin()]] if count else ""
    return Steps(by_process, example, frozenset(marks.name.tolist()), of_call)


def profiler_synchronize(trace: Trace) -> Mask:
    """Selects the device synchronize that the PyTorch profiler makes as it stops a process."""
    calls, ranges, found = trace.calls, trace.ranges, np.zeros(len(trace.calls), bool)
    is_candidate, is_work = trace.is_call("device_synchronize"), ~trace.is_call("query", "other")
    for process in trace.processes if trace.profiler == "PyTorch profiler" else ():
        if not len(own := np.flatnonzero(is_candidate & trace.in_process(calls, process))):
            continue
        last = own[calls.start[own].argmax()]
        start, lane = calls.start[last], calls.lane[last]
        continues = (is_work & (calls.lane == lane) & (calls.start > start)).any()
        # In a trace that was cut short, the last synchronize may be the program's own.
        is_enclosed = ((ranges.lane == lane) & (ranges.start <= start) & (start < ranges.end)).any()
        found[last] = not continues and (trace.stopped_by_pytorch or not is_enclosed)
    return found


def _marks(trace: Trace, pattern: re.Pattern[str] | None) -> Intervals:
    for each in [pattern] if pattern else [_PROFILER_STEP, _NUMBERED_STEP]:
        is_step = np.array([bool(each.fullmatch(name)) for name in trace.range_names], bool)
        if len(marks := trace.ranges[is_step[trace.ranges.name]]):
            break
    if pattern and not len(marks):
        raise StreamgaugeError(
            f"no range in {trace.source} has a whole name that matches --step {pattern.pattern}"
        )
    return marks


def _bounds(marks: Intervals) -> Ints:
    """Returns the start of each step, and then the end of the last one. Nested marks are merged."""
    marks = marks[np.lexsort((-marks.end, marks.start))]
    reach = np.maximum.accumulate(marks.end)
    is_outermost = np.append(True, marks.end[1:] > reach[:-1])
    return np.append(marks.start[is_outermost], reach[-1])


def _without_partial_end(bounds: Ints, enqueued: Ints) -> Ints:
    """Drops the last step if it enqueued less than half as much as every other one.

    A profiler that stops in the middle of a step closes its range. One that starts in the middle
    of a step does not record its range at all.
    """
    work = np.diff(np.searchsorted(np.sort(enqueued), bounds))
    return bounds[:-1] if len(work) > 1 and 2 * work[-1] < work[:-1].min() else bounds
