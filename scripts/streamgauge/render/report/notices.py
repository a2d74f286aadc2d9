"""Failures and warnings that a reader must see before trusting the measurements."""

from collections.abc import Iterator, Sequence

from streamgauge.analysis.statistics.summary import mixed_revisions
from streamgauge.render.labels import CPU_NOTE
from streamgauge.render.numbers import count, short_list
from streamgauge.render.report.device import MeasuredDevice
from streamgauge.results.model import Result

_MAX_FAILURES = 5  # The table of cases lists all of them.


def no_gpu(device: str, reason: str) -> str:
    return f"No GPU is usable, so this is {device} ({CPU_NOTE}). Reason: {reason}."


def failures(shown: Sequence[MeasuredDevice]) -> list[str]:
    """Lists the errors that kept a run from completing."""
    return [f"{s.label}: {line}" for s in shown for line in _failures(s)]


def cautions(shown: Sequence[MeasuredDevice]) -> list[str]:
    """Lists the conditions that may have distorted the measurements."""
    lines = [str(warning) for device in shown for warning in device.result.warnings]
    affected: dict[str, list[str]] = {}
    for device in shown:
        for line in _cautions(device):
            affected.setdefault(line, []).append(device.label)
    lines += [f"{short_list(labels)}: {line}" for line, labels in affected.items()]
    if noisy := {name: None for s in shown for name, time in s.times.items() if time.is_noisy}:
        lines.append(
            f"The samples of {short_list(list(noisy))} vary widely. The machine may have been busy."
        )
    if mixed := mixed_revisions([device.result for device in shown]):
        lines.append(
            f"Do not compare {short_list(mixed)} across these files: the case revisions differ."
        )
    return lines


def _failures(device: MeasuredDevice) -> Iterator[str]:
    if reason := device.result.context.incomplete:
        yield f"the run is incomplete: {reason}"
    if reason := device.result.context.checks_error:
        yield f"the checks could not run: {reason}"
    failed = [case for case in device.result.cases.values() if case.errors]
    for case in failed[:_MAX_FAILURES]:
        yield f"{case.name} failed: {case.errors[0]}"
    if rest := failed[_MAX_FAILURES:]:
        yield f"{count(len(rest), 'more case')} failed."


def _cautions(device: MeasuredDevice) -> Iterator[str]:
    context = device.result.context
    if context.why_no_gpu:
        yield f"this device was measured because no GPU was usable; {context.why_no_gpu}."
    if device.sample_count == 1:
        yield "each case was measured once, so its uncertainty is unknown."
    elif device.sample_count and not device.result.sample_is_process:
        yield "all repetitions come from one process, so the ranges understate the uncertainty."
    if device.sample_count > 1 and any(time.count == 1 for time in device.times.values()):
        yield "some cases were measured only once, so their uncertainty is unknown."
    if context.debug_build:
        yield "this is a Debug build, which is slower than a Release build."
    if context.launch_blocking:
        yield "CUDA_LAUNCH_BLOCKING=1 made every launch wait for its kernel."
    yield from _gpu_cautions(device.result)


def _gpu_cautions(result: Result) -> Iterator[str]:
    """Each process records the GPU's state when it starts. Warns if any of them saw a problem."""
    contexts = result.contexts
    if reasons := dict.fromkeys(reason for each in contexts for reason in each.throttle_reasons):
        yield f"the GPU was throttled ({', '.join(reasons)})."
    if any(each.gpu_has_other_processes for each in contexts):
        yield "other processes were using the GPU."
    if any(each.mps for each in contexts):
        yield "the GPU was shared through MPS, which changes how work is queued and overlaps."
    if any(each.display_watchdog for each in contexts):
        yield (
            "the GPU drives a display. The display's work can delay kernels, and its watchdog "
            "limits every gate to 1 s."
        )
    if any(each.confidential_computing for each in contexts):
        yield (
            "confidential computing was on, which encrypts copies and makes launches and "
            "synchronization slower."
        )
    if any(each.persistence_mode_off for each in contexts):
        yield (
            "persistence mode was off, so a process may have to initialize the GPU before its "
            "first call. That time is not part of create/context."
        )
