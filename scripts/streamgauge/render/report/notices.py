"""What a reader must know before trusting the numbers."""

from collections.abc import Iterator, Sequence

from streamgauge.analysis.statistics.summary import mixed_revisions
from streamgauge.render.numbers import count, short_list
from streamgauge.render.report.subject import CPU_NOTE, Subject
from streamgauge.results.model import Result

_MOST_FAILURES = 5  # the table has them all
_GPU_MODES = {
    ("mps", "on"): "the GPU was shared through MPS, which changes how work is queued and overlaps.",
    ("display_watchdog", "on"): (
        "the GPU drives a display, whose work can delay kernels and whose watchdog limits every "
        "gate to 1 s."
    ),
    ("confidential_computing", "on"): (
        "confidential computing was on, which encrypts copies and makes launches and "
        "synchronization slower."
    ),
    ("persistence_mode", "off"): (
        "persistence mode was off, so a process may have to initialize the GPU before its first "
        "call. That time is not part of create/context."
    ),
}


def no_gpu(device: str, reason: str) -> str:
    return f"No GPU is usable, so this is {device} ({CPU_NOTE}). The reason: {reason}."


def failures(shown: Sequence[Subject]) -> list[str]:
    """Why a run counts as not completed."""
    return [f"{s.label}: {line}" for s in shown for line in _failures(s)]


def cautions(shown: Sequence[Subject]) -> list[str]:
    lines = [str(warning) for subject in shown for warning in subject.result.warnings]
    affected: dict[str, list[str]] = {}
    for subject in shown:
        for line in _cautions(subject):
            affected.setdefault(line, []).append(subject.label)
    lines += [f"{short_list(labels)}: {line}" for line, labels in affected.items()]
    if noisy := {name: None for s in shown for name, time in s.times.items() if time.is_noisy}:
        lines.append(
            f"The samples of {short_list(list(noisy))} lie far apart. Was the machine busy?"
        )
    if mixed := mixed_revisions([subject.result for subject in shown]):
        lines.append(
            f"Do not compare {short_list(mixed)} across these files: the revisions differ."
        )
    return lines


def _failures(subject: Subject) -> Iterator[str]:
    if reason := subject.fact("incomplete"):
        yield f"the run is incomplete: {reason}"
    if reason := subject.fact("checks_error"):
        yield f"the checks could not run: {reason}"
    failed = [case for case in subject.result.cases.values() if case.errors]
    for case in failed[:_MOST_FAILURES]:
        yield f"{case.name} failed: {case.errors[0]}"
    if rest := failed[_MOST_FAILURES:]:
        yield f"{count(len(rest), 'more case')} failed."


def _cautions(subject: Subject) -> Iterator[str]:
    if reason := subject.fact("why_no_gpu"):
        yield f"measured because no GPU was usable; {reason}."
    if subject.sample_count == 1:
        yield "each case was measured once, so its uncertainty is unknown."
    elif subject.sample_count and not subject.result.sample_is_process:
        yield "all repetitions come from one process, so the ranges understate the uncertainty."
    if subject.sample_count > 1 and any(time.count == 1 for time in subject.times.values()):
        yield "some cases were measured only once, so their uncertainty is unknown."
    if subject.fact("build_type").lower() == "debug":
        yield "this is a Debug build, which is slower than a release."
    if subject.fact("CUDA_LAUNCH_BLOCKING") == "1" and not subject.result.on_cpu:
        yield "CUDA_LAUNCH_BLOCKING=1 made every launch wait for its kernel."
    yield from _gpu_cautions(subject.result)


def _gpu_cautions(result: Result) -> Iterator[str]:
    """Each process looks at the GPU as it starts, and one bad look is enough."""
    reasons = dict.fromkeys(
        reason
        for listed in result.values_of("gpu_throttle_reasons")
        for reason in listed.split(", ")
        if any(word in reason for word in ("slowdown", "thermal", "power"))
    )
    if reasons:
        yield f"the GPU was throttled ({', '.join(reasons)})."
    if any(n.isdecimal() and int(n) for n in result.values_of("gpu_other_processes")):
        yield "other processes were using the GPU."
    for (key, value), caution in _GPU_MODES.items():
        if value in result.values_of(key):
            yield caution
