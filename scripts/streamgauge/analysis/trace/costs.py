"""The host time of each API function, beside what the suite measured for the same call."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from streamgauge.analysis.statistics.summary import summarize
from streamgauge.analysis.trace.steps import Steps
from streamgauge.results.model import Result
from streamgauge.traces import api
from streamgauge.traces.model import NONE, Mask, Trace

# The cases that time each operation alone. A trace does not show which state a call was in.
_CASES = {
    "EventQuery": ("query/event/pending", "query/event/complete"),
    "StreamQuery": ("query/stream/busy", "query/stream/idle"),
    "EventRecord(WithFlags)?": ("timing/record/untimed", "timing/record/timed"),
    "EventElapsedTime": ("timing/elapsed_call",),
    "StreamWaitEvent": ("wait/enqueue/complete", "wait/enqueue/pending"),
    "(Ext)?(Module)?LaunchKernel(ExC?)?": ("launch/enqueue",),
    "MemcpyAsync": ("launch/while_busy/copy",),
    "MemsetAsync": ("launch/while_busy/fill",),
    "Malloc": ("launch/while_busy/allocate",),
    "HostAlloc|MallocHost|HostMalloc": ("launch/while_busy/allocate_host",),
}
_MIN_TICKS = 5  # A time of fewer clock ticks can be wrong by more than 20%.


@dataclass(frozen=True, slots=True)
class Cost:
    name: str
    kind: api.Kind
    count: int
    total_ns: int
    median_ns: float
    share: float | None
    per_step: float | None
    per_step_ns: float | None
    is_coarse: bool  # The trace's clock is too coarse for this call.
    suite_ns: dict[str, float]  # The median of each case that times this call.


def costs(trace: Trace, steps: Steps, by_program: Mask, baseline: Sequence[Result]) -> list[Cost]:
    """Returns one entry for each function, with the largest total first."""
    durations, tick, available = trace.calls.duration, clock_tick(trace), traced_time(trace)
    in_step = by_program & (steps.of_call != NONE)
    found = []
    for index in np.unique(trace.calls.name):
        name, own = trace.functions[index], trace.calls.name == index
        times, stepped = durations[own], durations[own & in_step]
        total, median = int(times.sum()), float(np.median(times))
        found.append(
            Cost(
                name,
                api.kind(name),
                len(times),
                total,
                median,
                total / available if available else None,
                len(stepped) / steps.count if steps.count else None,
                int(stepped.sum()) / steps.count if steps.count else None,
                tick > 1 and median < _MIN_TICKS * tick,
                dict(_suite_times(name, baseline)),
            )
        )
    return sorted(found, key=lambda cost: (-cost.total_ns, cost.name))


def traced_time(trace: Trace) -> int:
    """Each process contributes the length of the trace, so a share is an average over them."""
    return trace.duration_ns * len(trace.processes)


def clock_tick(trace: Trace) -> int:
    """Older versions of the PyTorch profiler write whole microseconds."""
    is_whole = not ((trace.calls.start % 1000).any() or (trace.calls.end % 1000).any())
    return 1000 if is_whole and len(trace.calls) else 1


def closest_runs(trace: Trace, baseline: Sequence[Result]) -> list[Result]:
    """Chooses the runs of one model of device: the trace's if possible, and otherwise a GPU."""

    def likeness(run: Result) -> tuple[bool, bool]:
        return not run.on_cpu, run.context.device_name == trace.device_name

    best = max(baseline, key=likeness, default=None)
    return [run for run in baseline if best and run.context.hardware == best.context.hardware]


def _suite_times(function: str, baseline: Sequence[Result]) -> Iterator[tuple[str, float]]:
    operation = api.operation(function)
    for name in next((_CASES[each] for each in _CASES if re.fullmatch(each, operation)), ()):
        cases = (run.cases[name] for run in baseline if name in run.cases)
        if summary := summarize(sample.real_ns for case in cases for sample in case.samples):
            yield name, summary.median
