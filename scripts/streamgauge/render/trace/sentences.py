"""Describes a trace and its findings in words."""

from collections.abc import Iterator

from streamgauge.analysis.trace.findings import MIN_QUERIES, Finding, Kind
from streamgauge.analysis.trace.profile import Profile
from streamgauge.render.numbers import count, duration, short_list

TITLES: dict[Kind, str] = {
    "host_wait": "Host wait",
    "device_synchronize": "Device-wide synchronize",
    "pageable_copy": "Pageable copy",
    "blocking_allocation": "Blocking allocation or free",
    "polling": "Polling",
    "event_churn": "Short-lived events",
}
FIXES: dict[Kind, str] = {
    "host_wait": "Keep the value on the GPU, or read it a step later. In PyTorch, .item(), .cpu() "
    "and a copy without non_blocking=True all wait. To order two streams, make one wait for an "
    "event of the other.",
    "device_synchronize": "Wait only for the stream or event that produces the result, or remove "
    "the call if it is left over from timing code.",
    "pageable_copy": "Use pinned host memory and an asynchronous copy (in PyTorch, pin_memory=True "
    "and non_blocking=True), or create the tensor on the GPU.",
    "blocking_allocation": "Allocate during warm-up and reuse the memory, or use a caching or "
    "stream-ordered allocator. Avoid torch.cuda.empty_cache() in a loop. The first such call of a "
    "process may include the initialization of a library.",
    "polling": "Wait for the event instead of querying it in a loop, and query only the oldest "
    "event of each stream. Queries inside operators that allocate usually come from PyTorch's "
    "allocator, which checks the events that record_stream leaves behind.",
    "event_churn": "Keep the events in a pool and record them again, and create them without "
    "timing unless you need it.",
}


def headline(profile: Profile) -> str:
    if not profile.costs:
        return "The trace has no CUDA or HIP calls"
    if not profile.stalls:
        if profile.trace.damage:
            return "Cannot tell whether the host waited for the GPU, because events are missing"
        if profile.unclassified_copies:
            return "No synchronize was found, but the trace does not show whether copies blocked"
        text = "No synchronize, pageable copy or blocking allocation was found"
        others = " and ".join(TITLES[each.kind].lower() for each in profile.findings)
        return f"{text}, but the trace shows {others}" if others else text
    calls = count(sum(each.count for each in profile.stalls), "call")
    text = f"{calls} blocked the host for {duration(profile.blocked_ns)}"
    if (idle := profile.explained_idle_ns) is None:
        return f"{text}; the effect on the GPU is unknown"
    if idle:
        return f"{text} and left the GPU idle for up to {duration(idle)}"
    return f"{text}, and no idle time of the GPU is attributed to that"


def source(profile: Profile) -> str:
    trace, steps = profile.trace, profile.steps
    processes = len({thread.process for thread in trace.threads})
    gpus = len({stream.device for stream in trace.streams})
    facts = [
        trace.profiler,
        trace.device_name,
        duration(profile.duration_ns),
        count(processes, "process") if processes > 1 else "",
        count(gpus, "GPU") if gpus > 1 else "",
        f"{count(steps.count, 'step')} from {steps.example}" if steps.count else "no steps marked",
    ]
    return f"{trace.source} ({', '.join(filter(None, facts))})"


def warnings(profile: Profile) -> list[str]:
    trace = profile.trace
    found = [f"{trace.source}: {each}; only its complete events were read" for each in trace.damage]
    if not profile.costs and not trace.damage:
        how = "--trace=cuda" if trace.profiler == "Nsight Systems" else "ProfilerActivity.CUDA"
        found.append(f"{trace.source}: has no CUDA or HIP calls; record it with {how}")
    return found + [str(each) for each in profile.baseline.warnings] if profile.baseline else found


def title(finding: Finding) -> str:
    return f"{TITLES[finding.kind]} in {where(finding)}"


def where(finding: Finding) -> str:
    others = finding.other_places
    return finding.where + (f" and {count(others, 'other place')}" if others else "")


def evidence(profile: Profile, finding: Finding) -> str:
    """For example, "3 calls of cudaFree took 2.00 ms. The GPU was already idle."."""
    text = f"{count(finding.count, 'call')} of {' and '.join(finding.functions)}"
    if finding.kind == "polling":
        text += f", in runs of {MIN_QUERIES} or more,"
    text += f" took {duration(finding.total_ns)}"
    if any(cost.is_coarse and cost.name in finding.functions for cost in profile.costs):
        text += " by the trace's coarse clock"
    return f"{text}. {_aftermath(finding)}".rstrip()


def _aftermath(finding: Finding) -> str:
    if not (after := finding.aftermath):
        return ""
    if after.was_idle == finding.count:
        return "The GPU was already idle."
    if not after.drained:
        state = "was already idle or " * bool(after.was_idle)
        return f"The GPU {state}still had work when the host continued."
    during = "it" if finding.count == 1 else f"{after.drained:,} of them"
    text = f"The GPU ran out of work during {during}"
    if not after.idle_ns:
        return f"{text}."
    text += f", and then sat idle for {duration(after.idle_ns)}"
    if duration(after.explained_ns) != duration(after.idle_ns):
        text += f", of which the blocking explains at most {duration(after.explained_ns)}"
    return f"{text}."


def baseline(profile: Profile) -> str:
    """Says where the suite's costs come from, or why there are none."""
    traced = profile.trace.device_name
    if not (result := profile.baseline):
        cause = f"There is no built-in reference for {traced}" if traced else "The GPU is unnamed"
        return (
            f"{cause}. To see each call's cost without a profiler, pass a result of "
            "`streamgauge run` as --baseline."
        )
    measured = result.context.device_name or "an unnamed device"
    if not any(cost.suite_ns for cost in profile.costs):
        return f"The baseline from {measured} has no case that times one of these calls."
    text = f"The Suite column is the cost without a profiler on {measured}"
    if result.on_cpu:
        text += ", which is not a GPU"
    elif not traced:
        text += "; the trace does not name its GPU"
    elif measured != traced:
        text += f", which is a different GPU from the trace's {traced}"
    return (
        f"{text}. A range covers the states that the suite measures, such as pending and complete."
    )


def limits(profile: Profile) -> Iterator[str]:
    """What the trace cannot show, and what its numbers leave out."""
    if profile.why_no_idle:
        yield f"The GPU's idle time is unknown, because {profile.why_no_idle}."
    if copies := profile.unclassified_copies:
        yield (
            f"For {count(copies, 'copy call')}, the trace does not show whether the memory is "
            "pageable."
        )
    if coarse := [cost.name for cost in profile.costs if cost.is_coarse and cost.kind != "other"]:
        yield (
            f"The trace's clock counts whole microseconds, which is too coarse for "
            f"{short_list(coarse)}. Their counts are exact, but their times are not."
        )
    if (time := profile.profiler_synchronize_ns) is not None:
        yield (
            f"The last device synchronize ({duration(time)}) is the profiler's own. It is in the "
            "totals, but it is not a finding and belongs to no step."
        )
    yield "A profiler adds time to every call, so it inflates the short ones most."
    yield "A trace does not show event flags, such as timing or blocking synchronization."
    if profile.trace.profiler == "PyTorch profiler" and not any(
        cost.kind == "event_create" for cost in profile.costs
    ):
        yield "The PyTorch profiler omits the calls that create and destroy events."
