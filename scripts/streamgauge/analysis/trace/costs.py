"""The host time of each API function, beside what the suite measured for the same call."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from streamgauge.analysis.statistics.summary import summarize
from streamgauge.analysis.trace.steps import Steps
from streamgauge.results.model import Result
from streamgauge.traces import api
from streamgauge.traces.model import NONE, Mask, Trace

# The cases that time each operation. A trace does not show which of their states a call was in.
_CASES = {
    "EventQuery": ("query/event/pending", "query/event/complete"),
    "StreamQuery": ("query/stream/busy", "query/stream/idle"),
    "EventRecord": ("timing/record/untimed", "timing/record/timed"),
    "EventElapsedTime": ("timing/elapsed_call",),
    "StreamWaitEvent": ("wait/enqueue/complete", "wait/enqueue/pending"),
    "LaunchKernel": ("launch/enqueue",),
    "MemcpyAsync": ("launch/while_busy/copy",),
    "MemsetAsync": ("launch/while_busy/fill",),
}
_MIN_TICKS = 5  # A time of fewer clock ticks can be wrong by more than 20%.


@dataclass(frozen=True, slots=True)
class Cost:
    name: str
    kind: api.Kind
    count: int
    total_ns: int
    median_ns: float
    share: float | None  # Of the traced time. Several threads can bring it above 1.
    per_step: float | None
    per_step_ns: float | None
    is_coarse: bool  # The trace's clock is too coarse for this call.
    suite_ns: dict[str, float]  # The median of each case that times this call.


def costs(trace: Trace, steps: Steps, in_step: Mask, baseline: Result | None) -> list[Cost]:
    """Returns one entry for each function, with the largest total first."""
    first, last = trace.span
    durations, tick = trace.calls.duration, clock_tick(trace)
    found = []
    for index in np.unique(trace.calls.name):
        name, own = trace.functions[index], trace.calls.name == index
        times, stepped = durations[own], durations[own & in_step & (steps.of_call != NONE)]
        total, median = int(times.sum()), float(np.median(times))
        found.append(
            Cost(
                name,
                api.kind(name),
                len(times),
                total,
                median,
                total / (last - first) if last > first else None,
                len(stepped) / steps.count if steps.count else None,
                int(stepped.sum()) / steps.count if steps.count else None,
                tick > 1 and median < _MIN_TICKS * tick,
                dict(_suite_times(name, baseline)) if baseline else {},
            )
        )
    return sorted(found, key=lambda cost: (-cost.total_ns, cost.name))


def clock_tick(trace: Trace) -> int:
    """Older versions of the PyTorch profiler write whole microseconds."""
    is_whole = not ((trace.calls.start % 1000).any() or (trace.calls.end % 1000).any())
    return 1000 if is_whole and len(trace.calls) else 1


def _suite_times(function: str, baseline: Result) -> Iterator[tuple[str, float]]:
    operation = api.operation(function).removesuffix("WithFlags").partition("Ex")[0]
    for name in _CASES.get(operation, ()):
        case = baseline.cases.get(name)
        if case and (summary := summarize(sample.real_ns for sample in case.samples)):
            yield name, summary.median
