"""Puts a trace's findings into words."""

from streamgauge.analysis.trace.findings import MIN_QUERIES, Direction, Finding, Kind
from streamgauge.analysis.trace.profile import Profile
from streamgauge.render.numbers import count, duration, number

_NAMES: dict[Kind, str] = {
    "host_wait": "Host wait",
    "device_synchronize": "Device-wide synchronize",
    "pageable_copy": "Pageable copy",
    "blocking_allocation": "Blocking allocation or free",
    "polling": "Polling",
    "event_churn": "Short-lived events",
}
_DESTINATIONS: dict[Direction, str] = {"to_device": "to the GPU", "to_host": "to the host"}
_FIXES: dict[Kind, str] = {
    "host_wait": "Enqueue more work before the wait, or wait less often. To order two streams, "
    "make one wait for an event of the other, which does not block the host.",
    "device_synchronize": "Wait only for the stream or event that produces the result, or remove "
    "the call if it is left over from timing code.",
    "pageable_copy": "Use pinned host memory and an asynchronous copy.",
    "blocking_allocation": "Allocate during warm-up and reuse the memory, or use a caching or "
    "stream-ordered allocator. If this is the first step, the call may include the initialization "
    "of a library, so trace later steps.",
    "polling": "Wait for the event instead of querying it in a loop, and query only the oldest "
    "event of each stream. Queries inside operators that allocate usually come from PyTorch's "
    "allocator, which checks the events that record_stream leaves behind.",
    "event_churn": "Keep the events in a pool and record them again. Create them without timing "
    "unless you need it.",
}
_COPY_FIXES: dict[Direction, str] = {
    "to_device": "Create the data on the GPU, or copy it from pinned memory without waiting (in "
    "PyTorch, pin_memory=True and non_blocking=True).",
    "to_host": "Keep the value on the GPU, or copy it to pinned memory without waiting and read it "
    "a step later. In PyTorch, .item(), .cpu(), .tolist() and testing a tensor all wait.",
}


def name(finding: Finding) -> str:
    """For example, "Host wait for a copy to the GPU"."""
    if not finding.direction:
        return _NAMES[finding.kind]
    copy = " for a copy" * (finding.kind == "host_wait")
    return f"{_NAMES[finding.kind]}{copy} {_DESTINATIONS[finding.direction]}"


def where(finding: Finding) -> str:
    others = finding.other_places
    first = finding.where or "no operator or range"
    return first + (f" and {count(others, 'other place')}" if others else "")


def title(finding: Finding) -> str:
    if finding.where or finding.other_places:
        return f"{name(finding)} in {where(finding)}"
    return f"{name(finding)} outside any operator or range"


def fix(finding: Finding) -> str:
    return _COPY_FIXES[finding.direction] if finding.direction else _FIXES[finding.kind]


def evidence(profile: Profile, finding: Finding) -> str:
    """For example, "3 calls of cudaFree took 2.00 ms. The GPU still had work afterwards."."""
    text = f"{count(finding.count, 'call')} of {' and '.join(finding.functions)}"
    if finding.kind == "polling":
        text += f", in runs of {MIN_QUERIES} or more,"
    if finding.kind == "event_churn" and profile.trace.seconds:
        text += f" ({number(finding.count / profile.trace.seconds)} per second)"
    text += f" took {duration(finding.total_ns)}"
    if any(cost.is_coarse and cost.name in finding.functions for cost in profile.costs):
        most = finding.total_ns + finding.count * profile.clock_tick_ns
        text += f", or up to {duration(most)} because the clock is coarse"
    return f"{text}. {_aftermath(finding)}".rstrip()


def idle_time(idle_ns: int, explained_ns: int) -> str:
    """A gap that is longer than the wait before it also has another cause, such as host code."""
    idle, explained = duration(idle_ns), duration(explained_ns)
    return idle + f", of which the blocking explains at most {explained}" * (idle != explained)


def _aftermath(finding: Finding) -> str:
    if not (after := finding.aftermath):
        return "The trace does not show what the GPU was doing." * finding.is_blocking
    them = "it" if finding.count == 1 else "them"
    if after.was_idle == finding.count:
        return f"The GPU had no work during {them}, so the host was not waiting for the GPU."
    if after.was_busy == finding.count:
        return f"The GPU still had work after {them}."
    if not after.drained:
        if unknown := finding.count - after.was_idle - after.was_busy:
            return (
                f"The trace does not show what the GPU was doing during {unknown:,} of them. "
                "It did not run out of work during the rest."
            )
        return "The GPU did not run out of work during any of them."
    which = them if finding.count == 1 else f"{after.drained:,} of them"
    then = f", and then sat idle for {idle_time(after.idle_ns, after.explained_ns)}"
    return f"The GPU ran out of work during {which}{then * bool(after.idle_ns)}."
