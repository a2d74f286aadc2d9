"""Everything that `trace` found in one trace."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from streamgauge.analysis.trace import costs, counts, findings, idle
from streamgauge.analysis.trace.costs import Cost
from streamgauge.analysis.trace.findings import Finding
from streamgauge.analysis.trace.steps import Steps, find_steps, profiler_synchronize
from streamgauge.analysis.trace.timeline import Excerpt, excerpt
from streamgauge.results.measurement import Measurement
from streamgauge.results.model import Result
from streamgauge.traces.model import NONE, Trace

_MAX_EXCERPTS = 3


@dataclass(frozen=True, slots=True)
class Blocked:
    """The sum of the findings whose calls can block the host."""

    count: int
    total_ns: int
    share: float
    idle_ns: int
    explained_ns: int


@dataclass(frozen=True, slots=True)
class Profile:
    trace: Trace
    clock_tick_ns: int
    steps: Steps
    costs: Sequence[Cost]
    findings: Sequence[Finding]
    blocked: Blocked
    excerpts: Sequence[Excerpt]
    counts: Sequence[Measurement]
    baseline: Sequence[Result]  # The runs that gave the suite's costs.
    profiler_synchronize_ns: int | None
    outside_steps: int  # The calls that can block, but that no count per step includes.
    unclassified_copies: int
    gpu_idle_ns: int  # See `Idle.total_ns`.
    unexplained_ns: int  # See `Idle.unexplained_ns`.
    why_no_idle: str  # The reason why the idle times are unknown or incomplete, if they are.


def analyse(
    trace: Trace, *, step: re.Pattern[str] | None = None, baseline: Sequence[Result] = ()
) -> Profile:
    steps, by_profiler = find_steps(trace, step), profiler_synchronize(trace)
    blocking = findings.may_block(trace) & ~by_profiler
    gaps = idle.measure(trace, blocking)
    found = findings.find(trace, steps, gaps, ~by_profiler)
    stalls = [each for each in found if each.is_blocking]
    why_no_idle = idle.why_unknown(trace)
    if not why_no_idle and any(gaps.device[each.worst] == NONE for each in stalls):
        why_no_idle = "the trace does not show which GPU some of the calls waited for"
    baseline = costs.closest_runs(trace, baseline)
    return Profile(
        trace,
        costs.clock_tick(trace),
        steps,
        costs.costs(trace, steps, ~by_profiler, baseline),
        found,
        _sum(trace, stalls),
        [excerpt(trace, gaps, blocking, each) for each in (stalls or found)[:_MAX_EXCERPTS]],
        list(counts.measurements(trace, steps, ~by_profiler)),
        baseline,
        int(trace.calls[by_profiler].duration.sum()) if by_profiler.any() else None,
        int((blocking & (steps.of_call == NONE)).sum()) if steps.count else 0,
        int(findings.unclassified_copies(trace).sum()),
        gaps.total_ns,
        gaps.unexplained_ns,
        why_no_idle,
    )


def _sum(trace: Trace, stalls: Sequence[Finding]) -> Blocked:
    total = sum(each.total_ns for each in stalls)
    aftermaths = [each.aftermath for each in stalls if each.aftermath]
    return Blocked(
        sum(each.count for each in stalls),
        total,
        total / max(costs.traced_time(trace), 1),
        sum(each.idle_ns for each in aftermaths),
        sum(each.explained_ns for each in aftermaths),
    )
