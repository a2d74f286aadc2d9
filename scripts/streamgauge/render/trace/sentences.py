"""Sums up a trace in words, and says what it cannot show."""

from collections.abc import Iterator

from streamgauge.analysis.trace.profile import Profile
from streamgauge.render.numbers import count, duration, percent, short_list
from streamgauge.render.table import Tone
from streamgauge.render.trace import findings
from streamgauge.traces import api

_NOTABLE_SHARE, _NOTABLE_GAPS = 0.01, 0.1  # Fractions of the traced time.


def headline(profile: Profile) -> tuple[str, Tone]:
    trace, blocked = profile.trace, profile.blocked
    if blocked.count:
        amount = share(blocked.share).replace("<", "less than")
        text = f"Blocking calls take {amount} of the traced time"
        if trace.damage:
            return f"{text}, but events are missing", "warn"
        return text, "warn" if blocked.share >= _NOTABLE_SHARE else "muted"
    if trace.damage:
        return "Cannot tell whether the host waited for the GPU, because events are missing", "warn"
    if not profile.costs:
        return "The trace has no CUDA or HIP calls", "warn"
    if profile.unclassified_copies:
        return "No synchronize was found, but the trace does not show if copies blocked", "muted"
    text = "No synchronize, pageable copy or blocking allocation was found"
    if others := " and ".join(findings.name(each).lower() for each in profile.findings):
        return f"{text}, but the trace shows {others}", "muted"
    return text, "good"


def summary(profile: Profile) -> str:
    """Says what the blocking cost the GPU, which is what decides whether it matters."""
    blocked = profile.blocked
    if not blocked.count:
        return ""
    text = f"{count(blocked.count, 'call')} took {duration(blocked.total_ns)}."
    if profile.why_no_idle:
        return f"{text} The effect on the GPU is unknown, because {profile.why_no_idle}."
    gpus = len({stream.device for stream in profile.trace.streams})
    gpu, was = ("GPU", "was") if gpus == 1 else (f"{gpus} GPUs", "were")
    if blocked.idle_ns:
        idle = findings.idle_time(blocked.idle_ns, blocked.explained_ns)
        text += f" Directly afterwards, the {gpu} sat idle for {idle}."
    total = (
        f"idle for {duration(profile.gpu_idle_ns)} in all" if profile.gpu_idle_ns else "never idle"
    )
    text += f" Between the first and the last traced work, the {gpu} {was} {total}."
    if profile.unexplained_ns > _NOTABLE_GAPS * profile.trace.duration_ns:
        text += (
            f" For another {duration(profile.unexplained_ns)}, work was enqueued but none is shown "
            "running, so the trace may lack some kernels."
        )
    return text


def share(fraction: float | None) -> str:
    return "< 0.1%" if fraction is not None and fraction < 0.001 else percent(fraction)


def source(profile: Profile) -> str:
    trace, steps = profile.trace, profile.steps
    processes, gpus = len(trace.processes), len({stream.device for stream in trace.streams})
    marked = f"{count(steps.count, 'step')} such as {steps.example}"
    facts = [
        trace.profiler,
        trace.device_name,
        duration(trace.duration_ns),
        count(processes, "process") * (processes > 1),
        count(gpus, "GPU") * (gpus > 1),
        marked if steps.count else "no steps marked",
    ]
    return " · ".join(filter(None, facts))


def warnings(profile: Profile) -> list[str]:
    trace = profile.trace
    found = [f"{trace.source}: {each}; only its complete events were read" for each in trace.damage]
    if not profile.costs and not trace.damage:
        how = "--trace=cuda" if trace.profiler == "Nsight Systems" else "ProfilerActivity.CUDA"
        found.append(f"{trace.source}: has no CUDA or HIP calls; record it with {how}")
    return found + [str(each) for run in profile.baseline for each in run.warnings]


def baseline(profile: Profile) -> str:
    """Says where the suite's costs come from, or why there are none."""
    traced = profile.trace.device_name
    if not profile.baseline:
        cause = f"There is no built-in reference for {traced}"
        return (
            f"{cause if traced else 'The trace does not name its GPU'}. To see what each call "
            "costs without a profiler, pass a result of streamgauge run to --baseline."
        )
    run = profile.baseline[0]
    measured = run.context.device_name or "an unnamed device"
    if not any(cost.suite_ns for cost in profile.costs):
        return f"The reference from {measured} has no case that times one of these calls."
    text = f"The column Suite is the cost without a profiler on {measured}"
    if run.on_cpu:
        text += ", which is not a GPU"
    elif not traced:
        text += "; the trace does not name its GPU"
    elif measured != traced:
        text += f", but the trace is from {traced}"
    return f"{text}. A range covers the variants of a call, such as a pending and a complete event."


def limits(profile: Profile) -> Iterator[str]:
    """What the trace cannot show, and what its numbers leave out."""
    if copies := profile.unclassified_copies:
        calls = count(copies, "copy call")
        yield f"For {calls}, the trace does not show whether the memory is pageable."
    if outside := profile.outside_steps:
        yield (
            f"The counts per step leave out {count(outside, 'call')} that can block, before the "
            "first or after the last whole step."
        )
    if unnamed := sum(cost.count for cost in profile.costs if cost.name == "INVALID"):
        yield f"The profiler did not know the name of {count(unnamed, 'call')}, and wrote INVALID."
    if coarse := [cost.name for cost in profile.costs if cost.is_coarse and cost.kind != "other"]:
        yield (
            "The trace's clock counts whole microseconds, which is too coarse for "
            f"{short_list(coarse)}. The counts are exact, but the times are not."
        )
    if (time := profile.profiler_synchronize_ns) is not None:
        yield (
            f"The last device synchronize ({duration(time)}) is the profiler's own. It is in the "
            "totals, but it is not a finding and belongs to no step."
        )
    yield "A profiler adds time to every call, which inflates the short calls most."
    yield "A trace does not show event flags, such as timing or blocking synchronization."
    if profile.trace.profiler == "PyTorch profiler":
        yield from _omitted_by_pytorch(profile)


def _omitted_by_pytorch(profile: Profile) -> Iterator[str]:
    kinds = {cost.kind for cost in profile.costs}
    if any(api.is_hip(cost.name) for cost in profile.costs):
        if not kinds & {"record", "event_create"}:
            yield "On ROCm, the PyTorch profiler omits calls that create, record or query events."
    elif "event_create" not in kinds:
        yield "The PyTorch profiler omits event creation and destruction, and most driver calls."
