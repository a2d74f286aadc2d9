"""Everything that `trace` found in one trace."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from streamgauge.analysis.trace import counts, findings, idle
from streamgauge.analysis.trace.costs import Cost, clock_tick, costs
from streamgauge.analysis.trace.findings import Finding
from streamgauge.analysis.trace.steps import Steps, find_steps, profiler_synchronize
from streamgauge.analysis.trace.timeline import Excerpt, excerpt
from streamgauge.results.measurement import Measurement
from streamgauge.results.model import Result
from streamgauge.traces.model import Trace

_MAX_EXCERPTS = 3


@dataclass(frozen=True, slots=True)
class Profile:
    trace: Trace
    duration_ns: int
    clock_tick_ns: int
    steps: Steps
    costs: Sequence[Cost]
    findings: Sequence[Finding]
    excerpts: Sequence[Excerpt]
    counts: Sequence[Measurement]
    baseline: Result | None
    profiler_synchronize_ns: int | None
    unclassified_copies: int
    why_no_idle: str  # The reason why some findings have no idle time.

    @property
    def stalls(self) -> list[Finding]:
        """The findings whose calls blocked the host."""
        return [each for each in self.findings if each.kind not in ("polling", "event_churn")]

    @property
    def blocked_ns(self) -> int:
        return sum(each.total_ns for each in self.stalls)

    @property
    def explained_idle_ns(self) -> int | None:
        """The GPU's idle time that the stalls can explain, or None if it is unknown."""
        if self.why_no_idle:
            return None
        return sum(each.aftermath.explained_ns for each in self.stalls if each.aftermath)


def analyse(
    trace: Trace, *, step: re.Pattern[str] | None = None, baseline: Result | None = None
) -> Profile:
    steps, by_profiler = find_steps(trace, step), profiler_synchronize(trace)
    blocking = findings.may_block(trace) & ~by_profiler
    gaps = idle.measure(trace, blocking)
    found = findings.find(trace, gaps, ~by_profiler)
    stalls = [each for each in found if blocking[each.worst]]
    why_no_idle = idle.why_unknown(trace)
    if not why_no_idle and not all(each.aftermath for each in stalls):
        why_no_idle = "the trace does not show which GPU some of the calls waited for"
    first, last = trace.span
    return Profile(
        trace,
        last - first,
        clock_tick(trace),
        steps,
        costs(trace, steps, ~by_profiler, baseline),
        found,
        [excerpt(trace, gaps, blocking, each) for each in (stalls or found)[:_MAX_EXCERPTS]],
        list(counts.measurements(trace, steps, ~by_profiler)),
        baseline,
        int(trace.calls[by_profiler].duration.sum()) if by_profiler.any() else None,
        int(findings.unclassified_copies(trace).sum()),
        why_no_idle,
    )
